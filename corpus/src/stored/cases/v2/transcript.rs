//! One agent phase, and what is expected of it.

use std::sync::Arc;

use super::agent::{Response, ToolResult};
use crate::{
    model::transcript,
    stored::conversion::{Stored, stored},
};

stored! {
    /// The provider responses and tool results of one agent phase.
    #[derive(Default)]
    #[serde(default)]
    struct Transcript for transcript::Transcript {
        /// The phase that was recorded. It is only a label.
        "phase" => phase: Option<String>,
        /// One for each attempt, in order.
        "responses" => responses: Vec<Response>,
        /// One for each executed call, in order.
        "tools" => tools: Vec<NamedResult>,
        /// What the phase must find and may spend.
        "expected" => expected: Expected,
    }

    /// A tool result and the tool that gave it.
    struct NamedResult for transcript::NamedResult {
        "name" => name: String,
        "result" => result: Arc<ToolResult>,
    }

    /// What one transcript must find and may spend. A limit that is absent does not apply.
    #[derive(Default)]
    #[serde(default)]
    struct Expected for transcript::Expected {
        /// Every finding that should be reported, as `path:line:title`.
        "mustFind" => must_find: Vec<String>,
        /// Findings that are known to be wrong.
        "mustNotFind" => must_not_find: Vec<String>,
        /// The most provider attempts.
        "maxModelRequests" => max_model_requests: Option<f64>,
        /// The most tool calls.
        "maxToolCalls" => max_tool_calls: Option<f64>,
        /// The most cost.
        "maxCostUsd" => max_cost_usd: Option<f64>,
    }

    /// Limits on a file's transcripts as a whole. One that is absent does not apply.
    #[derive(Default)]
    #[serde(default)]
    struct TranscriptGates for transcript::TranscriptGates {
        /// The least pooled precision.
        "minPrecision" => min_precision: Option<f64>,
        /// The least pooled recall.
        "minRecall" => min_recall: Option<f64>,
        /// The most provider attempts, at the 95th percentile.
        "maxP95ModelRequests" => max_p95_model_requests: Option<f64>,
        /// The most tool calls, likewise.
        "maxP95ToolCalls" => max_p95_tool_calls: Option<f64>,
        /// The most cost, likewise.
        "maxP95CostUsd" => max_p95_cost_usd: Option<f64>,
    }
}
