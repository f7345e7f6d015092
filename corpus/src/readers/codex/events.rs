//! JSON Lines of events: a session's rollout, or the output of `codex exec --json`.

use memchr::memmem;
use serde_json::Value;

use super::{Reading, read_message, structured};
use crate::{
    json::{self, Outline},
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

/// A reading for each review that began, or else of the last message.
pub(super) fn read(content: &[u8]) -> Vec<Reading> {
    let wanted =
        pattern!(r#""type"\s*:\s*"(?:\w+_review_mode|agent_message|task_\w+|turn[._]\w+)""#);
    let mut reviews = Vec::new();
    let mut is_open = false;
    let mut message = None;
    let mut is_complete = false;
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
            "task_complete" | "turn.completed" => is_complete = true,
            "task_started" | "turn.started" => (message, is_complete) = (None, false),
            _ => {}
        }
    }
    if reviews.is_empty() {
        reviews
            .push(message.filter(|_| is_complete).map_or(UNFINISHED, |text| read_message(&text)));
    }
    reviews
}
