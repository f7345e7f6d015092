//! The reviews and tokens in one rollout.

use std::ops::Range;

use jiff::Timestamp;
use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    InputError,
    files::{File, Source},
    json,
    model::{Review, RoundNote, Usage},
    readers::codex::{Reading, structured},
};

const UNFINISHED: Reading = Reading::Unreadable("the review never finished");

/// A line without one of these says nothing about a review, and need not be parsed.
const MARKS: [&[u8]; 3] = [b"ReviewMode\"", b"_review_mode\"", b"\"token_usage_record\""];

/// A quoted one has backslashes, so these are found without parsing the long lines that hold them.
const TOOL_CALLS: [&[u8]; 4] = [
    b"\"function_call\"",
    b"\"custom_tool_call\"",
    b"\"local_shell_call\"",
    b"\"web_search_call\"",
];

/// What the first line says.
#[derive(Deserialize)]
pub(super) struct SessionMeta {
    pub(super) id: String,
    pub(super) cwd: String,
    pub(super) parent_thread_id: Option<String>,
    pub(super) forked_from_id: Option<String>,
    pub(super) git: Option<GitState>,
    #[serde(default)]
    source: Value,
}

/// The repository as it was when the session began.
#[derive(Default, Deserialize)]
pub(super) struct GitState {
    pub(super) commit_hash: Option<String>,
    pub(super) branch: Option<String>,
    pub(super) repository_url: Option<String>,
}

#[derive(Deserialize)]
struct RolloutLine<P> {
    timestamp: Option<String>,
    payload: P,
}

pub(super) struct Rollout {
    pub(super) session: SessionMeta,
    pub(super) bytes: usize,
    /// Whether it is the child that did the work of another session's review.
    pub(super) is_reviewer: bool,
    pub(super) reviews: Vec<SessionReview>,
    started: Timestamp,
    pub(super) usage: Usage,
}

pub(super) struct SessionReview {
    pub(super) started: Timestamp,
    pub(super) review: Review,
    pub(super) note: Option<RoundNote>,
    /// Its result as Codex stored it, by which the copy in a fork is known.
    pub(super) output: String,
    is_open: bool,
}

impl Rollout {
    pub(super) fn read(file: &File) -> Result<Self, InputError> {
        let source = Source::load(&file.blocks()?)?;
        let bytes = source.bytes().trim_ascii_start();
        let first_line = line_around(bytes, 0);
        let first: RolloutLine<SessionMeta> = json::value(&bytes[first_line.clone()])
            .map_err(|malformed| malformed.within(&source.name, "").at("line 1"))?;
        let mut rollout = Self {
            bytes: bytes.len(),
            is_reviewer: first.payload.source["subagent"] == "review",
            reviews: Vec::new(),
            started: time_of(&first).unwrap_or(Timestamp::UNIX_EPOCH),
            usage: Usage::default(),
            session: first.payload,
        };
        let mut marks: Vec<_> =
            MARKS.iter().flat_map(|mark| memmem::find_iter(bytes, mark)).collect();
        marks.sort_unstable();
        let mut read_to = first_line.end;
        for at in marks {
            if at >= read_to {
                let line = line_around(bytes, at);
                read_to = line.end;
                rollout.add_line(&bytes[line]);
            }
        }
        if rollout.usage.model_requests.is_some() {
            let calls = TOOL_CALLS.iter().map(|mark| memmem::find_iter(bytes, mark).count() as u64);
            rollout.usage.tool_calls = Some(calls.sum());
        }
        Ok(rollout)
    }

    fn add_line(&mut self, line: &[u8]) {
        let Ok(line) = json::value::<RolloutLine<Value>>(line) else {
            // The review in a damaged line took place all the same.
            if memmem::find(line, MARKS[2]).is_none() && !self.has_open_review() {
                self.begin_review(None);
            }
            return;
        };
        let time = time_of(&line);
        let event = line.payload.get("item").unwrap_or(&line.payload);
        match event["type"].as_str() {
            _ if line.payload["type"] == "item_started" => {}
            Some("EnteredReviewMode" | "entered_review_mode") => self.begin_review(time),
            Some("ExitedReviewMode" | "exited_review_mode") => {
                if !self.has_open_review() {
                    self.begin_review(time);
                }
                self.end_review(&event["review_output"]);
            }
            None if event["usage"].is_object() => self.add_request(&event["usage"]),
            _ => {}
        }
    }

    fn has_open_review(&self) -> bool {
        self.reviews.last().is_some_and(|review| review.is_open)
    }

    fn begin_review(&mut self, time: Option<Timestamp>) {
        let latest = self.reviews.last().map_or(self.started, |review| review.started);
        self.reviews.push(SessionReview {
            started: time.unwrap_or(latest),
            review: UNFINISHED.review(),
            note: UNFINISHED.note(),
            output: String::new(),
            is_open: true,
        });
    }

    fn end_review(&mut self, output: &Value) {
        let Some(open) = self.reviews.last_mut() else { return };
        let reading = structured::read(output).unwrap_or(UNFINISHED).relative_to(&self.session.cwd);
        open.review = reading.review();
        open.note = reading.note();
        open.output = output.to_string();
        open.is_open = false;
    }

    fn add_request(&mut self, tokens: &Value) {
        let is_first = self.usage.model_requests.is_none();
        let add = |sum: Option<u64>, key: &str| {
            let so_far = if is_first { 0 } else { sum? };
            Some(so_far.saturating_add(tokens[key].as_u64()?))
        };
        self.usage = Usage {
            model_requests: Some(self.usage.model_requests.unwrap_or(0) + 1),
            input_tokens: add(self.usage.input_tokens, "input_tokens"),
            output_tokens: add(self.usage.output_tokens, "output_tokens"),
            ..self.usage
        };
    }

    /// A child does the work of the last review that began before it.
    pub(super) fn add_usage_of(&mut self, child: &Self) {
        if let Some(own) = self.reviews.iter_mut().rfind(|it| it.started <= child.started) {
            own.review.usage = child.usage;
        }
    }
}

/// What the model said last in `file`.
pub(super) fn last_answer(file: &File) -> Result<Option<String>, InputError> {
    let source = Source::load(&file.blocks()?)?;
    let bytes = source.bytes();
    let answers = memmem::rfind_iter(bytes, b"\"assistant\"").filter_map(|at| {
        let line: RolloutLine<Value> = json::value(&bytes[line_around(bytes, at)]).ok()?;
        let parts =
            line.payload["content"].as_array().filter(|_| line.payload["role"] == "assistant")?;
        Some(parts.iter().filter_map(|part| part["text"].as_str()).collect())
    });
    Ok(answers.into_iter().next())
}

fn time_of<P>(line: &RolloutLine<P>) -> Option<Timestamp> {
    line.timestamp.as_ref()?.parse().ok()
}

fn line_around(bytes: &[u8], at: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1);
    let end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
    start..end
}
