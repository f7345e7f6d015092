//! Gaston's transcript files, as `eval:harness` reads them.

use std::sync::Arc;

use retrial_harness::{
    agent::Response,
    evidence::{Evidence, ToolResult, ToolStatus},
    policy::{Setting, Settings},
};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::{
    InputError,
    files::Blocks,
    json::{List, Outline, TextOrNumber},
    model::{
        Body, Case, Origin,
        transcript::{Expected, NamedResult, Transcript, TranscriptGates},
    },
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
};

pub const READER: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read),
    ..Reader::new("gaston_transcripts", "Gaston transcripts", Detector::JsonKeys(detect))
};

fn detect(outline: &Outline) -> bool {
    outline.member("cases").first().has("responses") || outline.has("cases") && outline.has("gates")
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TranscriptsHeader {
    gates: Option<TranscriptGates>,
    /// Our addition to the format.
    synthetic: bool,
}

#[derive(Deserialize)]
struct TranscriptCase {
    name: TextOrNumber,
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

fn read(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let file = blocks.name.as_str();
    let list = List { blocks, key: "cases", name_key: "name", header_key: Some("gates") };
    let mut shared = None;
    list.read(|TranscriptsHeader { gates, synthetic }: &TranscriptsHeader, cases, bytes| {
        let origin = shared.get_or_insert_with(|| {
            let plain = READER.origin(file);
            let settings = Settings(vec![Setting::lenient()]);
            Arc::new(Origin { settings, gates: gates.clone(), synthetic: *synthetic, ..plain })
        });
        emit(Batch::convert(cases, bytes, |_, wire: TranscriptCase| case(wire, origin)));
    })
}

fn case(wire: TranscriptCase, origin: &Arc<Origin>) -> Case {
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
