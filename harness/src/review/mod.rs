//! A whole review under one budget: discovery, risk lanes, a cold verifier, rescue, publication.
//!
//! Phases run one after another, so that handles, the budget and the clock have one order, and a
//! replay can repeat it exactly.

mod change;
mod discovery;
mod lanes;
mod leads;
mod loss;
mod prompts;
mod rescue;
mod route;
mod submission;
pub mod tools;
mod verifier;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    change::{Change, ChangedFile, FileStatus, Guidance},
    discovery::Discovery,
    lanes::{Lane, risk_lanes},
    loss::Loss,
    prompts::fingerprint,
    rescue::{Attempt, Rescue},
    submission::{can_be_clean, submission},
};
use crate::{
    agent::{Machine, Phase, PhaseName, Port, Stop},
    evidence::Tool,
    finding::CandidateId,
    policy::Policy,
    verification::{Publication, ReviewRecord, VerifiedReview},
};

/// What a review is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Assignment {
    /// What to review.
    pub change: Change,
    /// The candidates of an earlier run, in place of discovery.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discovery: Option<Discovery>,
    /// Whether each request begins with the whole output ceiling, as the longest thinkers need.
    pub starts_at_ceiling: bool,
}

/// How a review ended.
#[derive(Debug)]
pub struct Ending {
    /// The review, or what stopped it. A review that is stopped publishes nothing.
    pub review: Result<Reviewed, Stop>,
    /// The candidates, if it got that far.
    pub discovery: Option<Discovery>,
    /// What was lost on the way.
    pub losses: Vec<Loss>,
}

/// A review that ran to its end.
#[derive(Debug)]
pub struct Reviewed {
    /// What the models produced.
    pub record: ReviewRecord,
    /// What the evidence rules make of that.
    pub verified: VerifiedReview,
    /// What the policy publishes.
    pub publication: Publication,
    /// The candidates of each verification phase.
    pub clusters: Vec<Vec<CandidateId>>,
    /// What became of the second verification.
    pub rescue: Rescue,
}

/// Begins a review that offers these tools.
pub fn start<'a>(
    assignment: &'a Assignment,
    policy: &'a Policy,
    tools: &'static [Tool],
) -> Machine<'a, Ending> {
    Machine::new(policy.budget, async move |port| {
        let mut review = Review { port, assignment, policy, tools, losses: Vec::new() };
        let discovery = match &assignment.discovery {
            Some(given) => Ok(given.clone()),
            None => review.discover().await,
        };
        let reviewed = match discovery.clone() {
            Ok(discovery) => review.verify(discovery).await,
            Err(stop) => Err(stop),
        };
        Ending { review: reviewed, discovery: discovery.ok(), losses: review.losses }
    })
}

struct Review<'a> {
    port: Port,
    assignment: &'a Assignment,
    policy: &'a Policy,
    tools: &'static [Tool],
    losses: Vec<Loss>,
}

impl Review<'_> {
    /// A phase whose requests may write at most `ceiling` tokens.
    fn phase(&self, name: PhaseName, system: &'static str, prompt: String, ceiling: u64) -> Phase {
        let mut policy = self.policy.agent;
        policy.max_request_output_tokens = policy.max_request_output_tokens.min(ceiling);
        let starts_at_ceiling = self.assignment.starts_at_ceiling;
        Phase {
            name,
            system,
            prompt,
            policy,
            tools: self.tools,
            starts_at_ceiling,
            is_strict: true,
        }
    }
}
