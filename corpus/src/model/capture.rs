//! What the proxy captured of another reviewer's run: its exchanges with a provider, and its review.

use retrial_harness::{agent::Billing, policy::Policy};
use retrial_wire::{Completion, read_completion};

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
    /// Whether it has a whole reply that is no error.
    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.status) && self.broken.is_none()
    }

    /// Whether it asks a model, where other requests list models or count tokens.
    pub fn asks_a_model(&self) -> bool {
        let path = self.path.split('?').next().unwrap_or_default().to_lowercase();
        let is_errand = ["count_tokens", "input_tokens", "counttokens", "embeddings"]
            .iter()
            .any(|end| path.ends_with(end));
        self.method == "POST" && !is_errand
    }

    pub fn completion(&self) -> Option<Completion> {
        read_completion(&self.response).filter(|_| self.asks_a_model() && self.succeeded())
    }
}

/// Adds up exchanges into what a run spent and what the model said last.
#[derive(Clone, Debug)]
pub struct ExchangeTotals {
    pub usage: Usage,
    /// The text of the last reply that called no tool.
    pub last_answer: Option<String>,
    /// The replies that called no tool.
    pub answers: u64,
    /// Whether the last request to a model got no whole reply.
    pub ends_in_failure: bool,
}

impl Default for ExchangeTotals {
    fn default() -> Self {
        let usage = Usage::NOTHING;
        Self { usage, last_answer: None, answers: 0, ends_in_failure: false }
    }
}

impl ExchangeTotals {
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
        let has_error = |it: &Completion| {
            it.error.is_some() || it.generation_error.is_some() || it.stream_error.is_some()
        };
        self.ends_in_failure = !exchange.succeeded() || completion.as_ref().is_some_and(has_error);
        if let Some(completion) = completion {
            let billed = Billing::new(&Policy::default()).reported(&completion);
            spent.input_tokens = billed.input_tokens;
            spent.output_tokens = billed.output_tokens;
            spent.cost_usd = exchange.cost_usd.or(billed.cost_usd);
            if completion.calls.is_empty() && !self.ends_in_failure {
                self.answers += 1;
                self.last_answer = Some(completion.text);
            }
        }
        self.usage = self.usage.plus(spent);
    }
}
