//! JSON Lines of events: a session's rollout, or the output of `codex exec --json`.

use itertools::Itertools;
use memchr::memmem;
use serde_json::Value;

use super::{Reading, lines::is_log, read_message, reading::CODEX, structured, text};
use crate::{
    json::{self, Outline},
    model::Usage,
    pattern::pattern,
};

const UNFINISHED: Reading = Reading::Unreadable("the review never finished");

pub(super) fn is_stream(outline: &Outline) -> bool {
    outline.has("type") && ["payload", "thread_id", "item"].iter().any(|key| outline.has(key))
        || outline.member("msg").has("type")
}

/// A rollout without a review in it is of some other session.
pub(super) fn detect(outline: &Outline, content: &[u8]) -> bool {
    is_stream(outline)
        && (outline.has("thread_id") || memmem::find(content, b"_review_mode\"").is_some())
}

/// The events of `codex exec --json 2>&1`, unless the text around them is a review or a log.
pub(super) fn below_stderr(content: &[u8]) -> Option<&[u8]> {
    let first_event = pattern!(r#"(?mR)^\{.*"type"\s*:\s*"(?:thread|turn)\.started""#);
    let (stderr, events) = content.split_at(first_event.find(content)?.start());
    let lines = content.split_inclusive(|&byte| byte == b'\n');
    let around: Vec<u8> = lines.filter(|line| !line.starts_with(b"{")).flatten().copied().collect();
    (!is_log(stderr) && !text::detect(&around)).then_some(events)
}

/// The reviews of each thread in turn, since runs may be appended to one file.
pub(super) fn read(content: &[u8]) -> Vec<Reading> {
    let thread_start = pattern!(r#"(?mR)^\{\s*"type"\s*:\s*"thread\.started""#);
    let later_starts = thread_start.find_iter(content).skip(1).map(|found| found.start());
    let bounds = [0].into_iter().chain(later_starts).chain([content.len()]).tuple_windows();
    let readings = bounds.flat_map(|(start, end)| read_thread(&content[start..end]));
    readings.map(|reading| reading.by(CODEX)).collect()
}

/// A reading for each review that began, or else of the last message.
fn read_thread(content: &[u8]) -> Vec<Reading> {
    let wanted =
        pattern!(r#""type"\s*:\s*"(?:\w+_review_mode|agent_message|task_\w+|turn[._]\w+)""#);
    let mut reviews = Vec::new();
    let mut is_open = false;
    let mut message = None;
    let mut is_complete = false;
    let mut turns = Vec::new();
    let lines = content.split(|byte| b"\r\n".contains(byte)).filter(|line| wanted.is_match(line));
    for line in lines {
        let Ok(line_value) = json::value::<Value>(line) else {
            // The review in a damaged line took place all the same.
            if !is_open && memmem::find(line, b"_review_mode\"").is_some() {
                reviews.push(UNFINISHED);
                is_open = true;
            }
            is_complete = false;
            continue;
        };
        let event = ["payload", "msg", "item"]
            .iter()
            .find_map(|key| line_value.get(key))
            .unwrap_or(&line_value);
        match event["type"].as_str().unwrap_or_default() {
            "entered_review_mode" => {
                reviews.push(UNFINISHED);
                is_open = true;
            }
            "exited_review_mode" => {
                reviews.truncate(reviews.len() - usize::from(is_open));
                reviews.push(structured::read(&event["review_output"]).unwrap_or(UNFINISHED));
                is_open = false;
            }
            "agent_message" => {
                message = event["text"].as_str().or(event["message"].as_str()).map(str::to_owned);
                is_complete = false;
            }
            "task_complete" | "turn.completed" => {
                is_complete = true;
                turns.push(event["usage"].clone());
            }
            "turn.failed" | "turn_aborted" => is_complete = false,
            "task_started" | "turn.started" => (message, is_complete) = (None, false),
            _ => {}
        }
    }
    if reviews.is_empty() {
        let reading =
            message.filter(|_| is_complete).map_or(UNFINISHED, |text| read_message(&text));
        reviews.push(reading.with_usage(usage(&turns)));
    }
    reviews
}

/// Codex reports 0 tokens for a review whose tokens it did not count. After several turns, its
/// counts may or may not include the earlier ones.
fn usage(turns: &[Value]) -> Usage {
    let [turn] = turns else { return Usage::default() };
    let tokens = |key: &str| turn[key].as_u64().filter(|&count| count > 0);
    Usage {
        input_tokens: tokens("input_tokens"),
        output_tokens: tokens("output_tokens"),
        ..Usage::default()
    }
}
