//! Gaston's transcript files, as `eval:harness` reads them.

use std::sync::Arc;

use retrial_harness::{
    agent::Response,
    evidence::{Evidence, ToolResult, ToolStatus},
    policy::{Setting, Settings},
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::{
    Body, Case, Format, InputError, Origin,
    inputs::{Batch, Blocks, Emit},
    json::{List, Name},
};

/// The provider responses and tool results of one agent phase.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedResult {
    /// The tool.
    pub name: String,
    /// Its result.
    pub result: Arc<ToolResult>,
}

/// What one transcript must find and may spend. A limit that is absent does not apply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    gates: Option<TranscriptGates>,
    /// Our addition to the format.
    synthetic: bool,
}

#[derive(Deserialize)]
struct WireCase {
    name: Name,
    phase: Option<String>,
    responses: Vec<WireResponse>,
    tools: Option<Vec<WireTool>>,
    expected: Option<Expected>,
}

#[derive(Deserialize)]
struct WireResponse {
    status: Option<u16>,
    #[serde(default, deserialize_with = "json_text")]
    body: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireTool {
    name: String,
    status: Option<ToolStatus>,
    content: String,
    retryable: Option<bool>,
    error_code: Option<String>,
    evidence: Option<Box<Evidence>>,
    suggested_action: Option<String>,
    is_error: Option<bool>,
}

/// Keeps a body as text, in which `null` differs from no body at all.
fn json_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Box::<RawValue>::deserialize(deserializer).map(|raw| Box::<str>::from(raw).into())
}

pub(crate) fn read(blocks: &Blocks, emit: Emit) -> Result<(), InputError> {
    let file = blocks.name.as_str();
    let list = List { blocks, key: "cases", name_key: "name", header_key: Some("gates") };
    let mut shared = None;
    list.read(|Header { gates, synthetic }: &Header, cases, bytes| {
        let origin = shared.get_or_insert_with(|| {
            let plain = Origin::new(file, Format::GastonTranscripts);
            let settings = Settings(vec![Setting::lenient()]);
            Arc::new(Origin { settings, gates: gates.clone(), synthetic: *synthetic, ..plain })
        });
        emit(Batch::convert(cases, bytes, |_, wire: WireCase| case(wire, origin)));
    })
}

fn case(wire: WireCase, origin: &Arc<Origin>) -> Case {
    let response =
        |WireResponse { status, body }| Response::Http { status: status.unwrap_or(200), body };
    let transcript = Transcript {
        phase: wire.phase,
        responses: wire.responses.into_iter().map(response).collect(),
        tools: wire.tools.into_iter().flatten().map(named_result).collect(),
        expected: wire.expected.unwrap_or_default(),
    };
    let body = Body::Transcript(Box::new(transcript));
    Case { id: wire.name.into(), origin: Arc::clone(origin), body }
}

fn named_result(tool: WireTool) -> NamedResult {
    let WireTool { name, content, error_code, evidence, suggested_action, .. } = tool;
    let result = match tool.status {
        Some(status) => {
            let retryable = tool.retryable.unwrap_or(false);
            ToolResult { status, content, retryable, error_code, evidence, suggested_action }
        }
        None if tool.is_error == Some(true) => {
            ToolResult { status: ToolStatus::PermanentError, ..ToolResult::ok(content) }
        }
        None => ToolResult::ok(content),
    };
    NamedResult { name, result: Arc::new(result) }
}
