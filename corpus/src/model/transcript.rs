//! One agent phase as it was recorded, and what is expected of it.

use std::sync::Arc;

use retrial_harness::{agent::Response, evidence::ToolResult};
use serde::Deserialize;

/// The provider responses and tool results of one agent phase.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// The phase that was recorded. It is only a label.
    pub phase: Option<String>,
    /// One for each attempt, in order.
    pub responses: Vec<Response>,
    /// One for each executed call, in order.
    pub tools: Vec<NamedResult>,
    /// What the phase must find and may spend.
    pub expected: Expected,
}

/// A tool result and the tool that gave it.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedResult {
    pub name: String,
    pub result: Arc<ToolResult>,
}

/// What one transcript must find and may spend. A limit that is absent does not apply.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Expected {
    /// Every finding that should be reported, as `path:line:title`.
    pub must_find: Vec<String>,
    /// Findings that are known to be wrong.
    pub must_not_find: Vec<String>,
    /// The most provider attempts.
    pub max_model_requests: Option<f64>,
    /// The most tool calls.
    pub max_tool_calls: Option<f64>,
    /// The most cost.
    pub max_cost_usd: Option<f64>,
}

/// Limits on a file's transcripts as a whole. One that is absent does not apply.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TranscriptGates {
    /// The least pooled precision.
    pub min_precision: Option<f64>,
    /// The least pooled recall.
    pub min_recall: Option<f64>,
    /// The most provider attempts, at the 95th percentile.
    pub max_p95_model_requests: Option<f64>,
    /// The most tool calls, likewise.
    pub max_p95_tool_calls: Option<f64>,
    /// The most cost, likewise.
    pub max_p95_cost_usd: Option<f64>,
}
