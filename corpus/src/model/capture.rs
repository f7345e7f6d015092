//! What the proxy captured of another reviewer's run: its exchanges with a provider, and its review.

use std::collections::BTreeSet;

use retrial_harness::{agent::Billing, policy::Policy, sha256_hex};
use retrial_wire::{Completion, read_completion};
use serde_json::Value;

use super::{Review, Usage};

/// What is known before the reviewer starts. Its command is not kept, so no file can run one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CaptureHeader {
    pub case: String,
    pub reviewer: String,
    /// Tells repeated runs of one case apart.
    pub run: Option<String>,
    pub pull_request: Option<String>,
    pub base: Option<String>,
    pub head: Option<String>,
    /// Seconds since 1970.
    pub started_at: i64,
    pub folders: RunFolders,
}

/// The folders that a reviewer may name in a request, and that differ from machine to machine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunFolders {
    pub working: String,
    pub others: Vec<String>,
}

/// One request and its reply, without any header but the reply's type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exchange {
    pub method: String,
    /// The path below the base URL, with those parts of its query that are known to hold no secret.
    pub path: String,
    pub request: String,
    pub status: u16,
    pub content_type: Option<String>,
    pub response: String,
    /// Why the reply is not whole, if it is not.
    pub broken: Option<String>,
    pub took_ms: u64,
    pub cost_usd: Option<f64>,
}

/// How the reviewer ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CaptureEnd {
    /// `None` if a signal ended it.
    pub exit_code: Option<i32>,
    /// Its standard output.
    pub output: String,
    /// What it wrote to the file that `--findings` names.
    pub findings_file: Option<String>,
    /// What was made of those and of the last answer.
    pub review: Review,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CaptureLine {
    Exchange(Exchange),
    End(Box<CaptureEnd>),
    /// The reviewer was started again, so any end above no longer holds.
    Resumed(RunFolders),
}

impl Exchange {
    /// Whether it has a whole reply that is no error, in its status or in its body.
    pub fn succeeded(&self) -> bool {
        self.has_reply()
            && (!self.is_in_a_known_dialect()
                || self.completion().is_some_and(|it| is_without_error(&it)))
    }

    fn has_reply(&self) -> bool {
        (200..300).contains(&self.status) && self.broken.is_none()
    }

    fn ends_in(&self, ends: &[&str]) -> bool {
        let path =
            self.path.split('?').next().unwrap_or_default().trim_end_matches('/').to_lowercase();
        self.method == "POST" && ends.iter().any(|end| path.ends_with(end))
    }

    fn is_in_a_known_dialect(&self) -> bool {
        self.ends_in(&["/chat/completions", "/responses", "/messages"])
    }

    /// Whether it asks a model, where other requests list models, count tokens or go to a forge.
    pub fn asks_a_model(&self) -> bool {
        let others = [
            "/completions",
            "/compact",
            "generatecontent",
            "rawpredict",
            "/invoke",
            "/converse",
            "/chat",
            "/generate",
        ];
        self.is_in_a_known_dialect() || self.ends_in(&others)
    }

    /// A stream that stops before its end gives none.
    pub fn completion(&self) -> Option<Completion> {
        (self.asks_a_model() && self.has_reply()).then(|| read_completion(&self.response)).flatten()
    }

    /// What is asked, which a retry with other parameters or another model shares.
    fn question(&self) -> String {
        let body: Value = serde_json::from_str(&self.request).unwrap_or_default();
        let asked = body.get("messages").or(body.get("input"));
        sha256_hex(asked.map_or(self.request.clone(), Value::to_string))
    }
}

fn is_without_error(reply: &Completion) -> bool {
    reply.error.is_none() && reply.generation_error.is_none() && reply.stream_error.is_none()
}

/// Adds up exchanges into what a run spent and what the model said last.
#[derive(Clone, Debug)]
pub struct ExchangeTotals {
    pub usage: Usage,
    /// The text of the last reply that called no tool.
    pub last_answer: Option<String>,
    /// The replies that called no tool.
    pub answers: u64,
    /// The questions that no request has had a whole answer to.
    unanswered: BTreeSet<String>,
}

impl Default for ExchangeTotals {
    fn default() -> Self {
        let usage = Usage::NOTHING;
        Self { usage, last_answer: None, answers: 0, unanswered: BTreeSet::new() }
    }
}

impl ExchangeTotals {
    /// Whether something that was asked failed, or was cut off or filtered, and no retry mended that.
    pub fn lacks_an_answer(&self) -> bool {
        !self.unanswered.is_empty()
    }

    pub fn add(&mut self, exchange: &Exchange) {
        if !exchange.asks_a_model() {
            return;
        }
        let completion = exchange.completion();
        // A refused request costs nothing. One that broke off may have cost anything.
        let is_refused = exchange.status >= 400;
        let mut spent = if is_refused { Usage::NOTHING } else { Usage::default() };
        spent.model_requests = Some(1);
        spent.tool_calls = Some(completion.as_ref().map_or(0, |it| it.calls.len() as u64));
        let is_whole = |it: &Completion| {
            let says_something = !it.text.trim().is_empty() || !it.calls.is_empty();
            says_something
                && is_without_error(it)
                && it.broken_off().is_none()
                && !it.is_cut(u64::MAX)
        };
        let is_answered = match exchange.is_in_a_known_dialect() {
            true => completion.as_ref().is_some_and(is_whole),
            false => exchange.has_reply(),
        };
        if !is_answered {
            self.unanswered.insert(exchange.question());
        } else if self.lacks_an_answer() {
            self.unanswered.remove(&exchange.question());
        }
        if let Some(completion) = completion {
            let billed = Billing::new(&Policy::default()).reported(&completion);
            spent.input_tokens = billed.input_tokens;
            spent.output_tokens = billed.output_tokens;
            spent.cost_usd = exchange.cost_usd.or(billed.cost_usd);
            if completion.calls.is_empty() && is_answered {
                self.answers += 1;
                self.last_answer = Some(completion.text);
            }
        }
        self.usage = self.usage.plus(spent);
    }
}
