//! How a replayed phase ended.

use retrial_corpus::Usage;
use retrial_harness::{
    agent::{Failure, Limit, RequestKind, Spent, Stop},
    policy::Policy,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

/// One phase under one policy.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct TranscriptResult {
    /// How it ended.
    pub outcome: PhaseOutcome,
    /// Its findings as `path:line:title`, in answer order. Empty unless it completed.
    pub findings: Vec<String>,
    /// Provider attempts, retries included. If it diverged, this and the rest are lower bounds.
    pub model_requests: u64,
    /// Tool calls that were executed.
    pub tool_calls: u64,
    /// Input tokens. Under the strict rules it is null unless every attempt reported them, and
    /// otherwise it is the sum of those that did.
    pub input_tokens: Option<u64>,
    /// Output tokens, likewise.
    pub output_tokens: Option<u64>,
    /// US dollars, likewise.
    pub cost_usd: Option<f64>,
    /// The sum of the costs that are known.
    pub known_cost_usd: f64,
    /// Whether that is all of the cost.
    pub cost_complete: bool,
    /// The amounts that are known in full.
    #[serde(skip)]
    pub usage: Usage,
    /// Why it did not complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<StopCause>,
    /// Recorded responses that no attempt took.
    pub unused_responses: usize,
    /// Recorded tool results that no call took.
    pub unused_tool_results: usize,
}

/// How a phase ended.
#[derive(Clone, Copy, Debug, Display, VariantArray, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PhaseOutcome {
    /// With an answer.
    Completed,
    /// The provider or the model let it down.
    Failed,
    /// At a limit.
    BudgetExhausted,
    /// The recording cannot say.
    Diverged,
}

/// Why a phase did not complete.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum StopCause {
    /// How it failed.
    #[error(transparent)]
    Failed(Failure),
    /// The limit it reached.
    #[error("{}", Stop::Exhausted(*.0))]
    BudgetExhausted(Limit),
    /// Where it left the recording.
    #[error(transparent)]
    Diverged(#[from] Divergence),
}

/// Where a replay needs something that was not recorded. Requests and calls count from 1.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, thiserror::Error)]
#[serde(tag = "rule", rename_all = "snake_case")]
pub enum Divergence {
    #[error("request {request} ({kind}) has no recorded response")]
    NoResponse { request: usize, kind: RequestKind },
    #[error("tool call {call} ({tool}) {}", match recorded {
        Some(other) => format!("meets a result recorded for {other}"),
        None => "has no recorded result".to_owned(),
    })]
    NoToolResult { call: usize, tool: String, recorded: Option<String> },
    #[error("request {request} ({kind}) meets a response {}", match recorded {
        Some(other) => format!("recorded for another kind of request ({other})"),
        None => "that the recorded run never asked for".to_owned(),
    })]
    OtherKind { request: usize, kind: RequestKind, recorded: Option<RequestKind> },
    #[error("request {request} ({kind}) would show the model something else than was recorded")]
    OtherRequest {
        request: usize,
        kind: RequestKind,
        /// The two requests as text. They are long and hold code, so JSON leaves them out.
        #[serde(skip)]
        recorded: String,
        #[serde(skip)]
        replayed: String,
    },
    #[error(
        "request {request} ({kind}) may write {replayed} tokens, and was recorded with {recorded}"
    )]
    OtherOutputLimit { request: usize, kind: RequestKind, recorded: u64, replayed: u64 },
    #[error("request {request} ({kind}) times out under one policy and not the other")]
    OtherTimeout { request: usize, kind: RequestKind },
    #[error("the call {call} has no recorded result")]
    UnrecordedCall { call: String },
}

impl From<Stop> for StopCause {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Failed(failure) => Self::Failed(failure),
            Stop::Exhausted(limit) => Self::BudgetExhausted(limit),
        }
    }
}

impl StopCause {
    pub fn outcome(&self) -> PhaseOutcome {
        match self {
            Self::Failed(_) => PhaseOutcome::Failed,
            Self::BudgetExhausted(_) => PhaseOutcome::BudgetExhausted,
            Self::Diverged(_) => PhaseOutcome::Diverged,
        }
    }
}

impl TranscriptResult {
    pub(crate) fn new(
        findings: Vec<String>,
        cause: Option<StopCause>,
        spent: &Spent,
        policy: &Policy,
    ) -> Self {
        let outcome = cause.as_ref().map_or(PhaseOutcome::Completed, StopCause::outcome);
        let usage = if outcome == PhaseOutcome::Diverged { Usage::default() } else { spent.into() };
        // Gaston's figures are sums of whatever was reported.
        let takes_partial_sums = !policy.verification.strict;
        Self {
            outcome,
            findings,
            model_requests: spent.model_requests,
            tool_calls: spent.tool_calls,
            input_tokens: usage.input_tokens.or(takes_partial_sums.then_some(spent.input_tokens)),
            output_tokens: usage
                .output_tokens
                .or(takes_partial_sums.then_some(spent.output_tokens)),
            cost_usd: usage.cost_usd.or_else(|| takes_partial_sums.then(|| spent.cost_usd())),
            known_cost_usd: spent.cost_usd(),
            cost_complete: usage.cost_usd.is_some(),
            usage,
            cause,
            unused_responses: 0,
            unused_tool_results: 0,
        }
    }
}
