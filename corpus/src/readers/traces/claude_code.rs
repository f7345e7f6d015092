//! Claude Code's transcripts, and what it prints with `--output-format stream-json`.

use indexmap::IndexMap;
use retrial_wire::{Billed, read_usage};
use serde_json::{Value, json};

use super::{batch, review_in_answer};
use crate::{
    InputError,
    files::{Blocks, limits},
    json::{self, Outline},
    model::{Review, ReviewStatus, Usage},
    reading::{Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read),
    ..Reader::new("claude_code_transcript", "Claude Code transcript", Detector::JsonKeys(detect))
};

/// A transcript opens with a message, a summary, a snapshot or the session's set-up.
fn detect(outline: &Outline) -> bool {
    let marks = ["sessionId", "session_id", "leafUuid", "messageId", "total_cost_usd"];
    outline.has("type")
        && (outline.member("message").has("role") || marks.iter().any(|key| outline.has(key)))
}

/// One response of the model, which may be spread over a line for each of its blocks.
#[derive(Default)]
struct Response {
    billed: Billed,
    tool_calls: Vec<String>,
    text: String,
}

#[derive(Default)]
struct Session {
    responses: IndexMap<String, Response>,
    /// The key of the last response that is not a subagent's.
    last_of_main_agent: Option<String>,
    /// The line that closes a run with its totals.
    result: Option<Value>,
    is_cut: bool,
}

fn read(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let mut session = Session::default();
    let mut number = 0;
    blocks.each_line(limits::TEXT, |line| {
        number += 1;
        match json::value::<Value>(line) {
            Ok(line) => session.add(line),
            Err(_) if line.trim_ascii().is_empty() => {}
            Err(_) if !line.ends_with(b"\n") => session.is_cut = true,
            Err(malformed) => {
                return Err(malformed.within(&blocks.name, "").at(format!("line {number}")));
            }
        }
        Ok(())
    })?;
    emit(batch(&READER, blocks, session.review(), session.usage()));
    Ok(())
}

impl Session {
    fn add(&mut self, line: Value) {
        let message = &line["message"];
        match line["type"].as_str() {
            Some("result") => self.result = Some(line),
            // Claude Code writes its own error messages as those of a model of this name.
            Some("assistant") if message["model"] == "<synthetic>" => {
                self.last_of_main_agent = None
            }
            Some("assistant") => {
                let unnamed = || format!("#{}", self.responses.len());
                let key = message["id"].as_str().map_or_else(unnamed, str::to_owned);
                if line["isSidechain"] != true && line["parent_tool_use_id"].is_null() {
                    self.last_of_main_agent = Some(key.clone());
                }
                self.responses.entry(key).or_default().add(message);
            }
            _ => {}
        }
    }

    fn usage(&self) -> Usage {
        let of_responses = self.responses.values().map(Response::usage);
        let summed = of_responses.reduce(Usage::plus).unwrap_or_default();
        let Some(result) = &self.result else { return summed };
        // The totals also count requests that failed, and so left no line.
        let flat = json!({
            "input_tokens": result["total_input_tokens"],
            "output_tokens": result["total_output_tokens"],
            "cache_read_input_tokens": result["total_cache_read_input_tokens"],
            "cache_creation_input_tokens": result["total_cache_creation_input_tokens"],
        });
        let totals = read_usage(result.get("usage").unwrap_or(&flat));
        let has_flat_totals = result.get("total_input_tokens").is_some();
        // Claude Code's own count of turns has the tool results too, so it is no count of requests.
        let turns = result["num_turns"].as_u64().filter(|_| has_flat_totals);
        Usage {
            model_requests: summed.model_requests.max(turns),
            input_tokens: summed.input_tokens.max(totals.input_tokens),
            output_tokens: summed.output_tokens.max(totals.output_tokens),
            cost_usd: result["total_cost_usd"].as_f64().filter(|&cost| cost >= 0.0),
            ..summed
        }
    }

    fn review(&self) -> Option<Review> {
        let result = self.result.as_ref().unwrap_or(&Value::Null);
        let last = self.last_of_main_agent.as_ref().map(|key| &self.responses[key]);
        let last = last.filter(|response| response.tool_calls.is_empty());
        let structured = result.get("structured_output").map(Value::to_string);
        let answer = structured.as_deref().or(result["result"].as_str());
        let review = review_in_answer(answer.or(last.map(|response| response.text.as_str()))?)?;
        let has_failed = self.is_cut || result["is_error"] == true;
        Some(Review {
            reviewer: Some("claude".into()),
            status: if has_failed { ReviewStatus::Partial } else { review.status },
            ..review
        })
    }
}

impl Response {
    /// Each line repeats the usage, and the last has the final count.
    fn add(&mut self, message: &Value) {
        self.billed = read_usage(&message["usage"]);
        for block in message["content"].as_array().into_iter().flatten() {
            let id = block["id"].as_str().unwrap_or_default().to_owned();
            if block["type"] == "tool_use" && (id.is_empty() || !self.tool_calls.contains(&id)) {
                self.tool_calls.push(id);
            } else if block["type"] == "text" {
                self.text.push_str(block["text"].as_str().unwrap_or_default());
            }
        }
    }

    fn usage(&self) -> Usage {
        Usage {
            model_requests: Some(1),
            tool_calls: Some(self.tool_calls.len() as u64),
            input_tokens: self.billed.input_tokens,
            output_tokens: self.billed.output_tokens,
            cost_usd: None,
        }
    }
}
