//! A whole review, from its first request.

use std::sync::Arc;

use retrial_harness::{
    agent::{Adapted, Billing, PhaseName, Provider, RequestKind, Response, Signature, Spent, Stop},
    evidence::ToolResult,
    heads::EarlierFindings,
    policy::{Policy, Settings},
    review::{Assignment, Discovery, ReviewEnding, Shortfall},
    verification::ReviewRecord,
};

pub use super::tape::Tape;
use super::{Recorded, RecordedFate, Usage};

/// A whole review, from its first request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// What was reviewed, and how.
    pub header: RecordingHeader,
    /// Every provider attempt, in the order in which they ended.
    pub attempts: Vec<Attempt>,
    /// The attempts that a retry took back. They were paid for, and are no part of the review.
    pub abandoned: Vec<Attempt>,
    /// Every executed tool call, in order.
    pub tools: Vec<ToolRun>,
    /// How it ended, unless it was interrupted.
    pub end: Option<RecordingEnd>,
    /// What its pull request held, if it was delivered to one.
    pub delivery: Option<EarlierFindings>,
}

/// What is known before the first request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordingHeader {
    /// The name that reports and labels use.
    pub case: String,
    /// The pull request. Its recordings, in order of `started_at`, form a loop.
    pub pull_request: Option<String>,
    /// The commit that the diff starts from.
    pub base: String,
    /// The commit that was reviewed.
    pub head: String,
    /// When the run began, in milliseconds since 1970.
    pub started_at: u64,
    /// The endpoint's host. It is never contacted on a recording's word.
    pub host: String,
    /// The model, and the dialect it was asked in.
    pub provider: Provider,
    /// The fingerprint of the prompts.
    pub prompts: String,
    /// Whether a script played the model.
    pub synthetic: bool,
    /// Every setting.
    pub policy: Policy,
    /// The patches and all else that the review was given.
    pub assignment: Assignment,
}

/// One provider attempt.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// The phase that made it.
    pub phase: PhaseName,
    /// What it was for.
    pub kind: RequestKind,
    /// The hash of all that the model saw.
    pub digest: String,
    /// The size of the body that was sent.
    pub request_bytes: usize,
    /// The most tokens that the model could write.
    pub output_limit: u64,
    /// The pause before it, if it was a retry.
    pub waited_ms: u64,
    /// How long it took.
    pub elapsed_ms: u64,
    /// What came back.
    pub response: Response,
    /// What it showed the model that the phase's earlier attempts had not.
    pub news: String,
}

/// One executed tool call.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolRun {
    /// The phase that made it.
    pub phase: PhaseName,
    /// The tool and its arguments.
    pub signature: Signature,
    /// How long it took.
    pub elapsed_ms: u64,
    /// Its result, before handles replace its scopes.
    pub result: Arc<ToolResult>,
}

/// How the live run ended, which a replay under the same settings must repeat.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordingEnd {
    /// What stopped it short, if anything did.
    pub stop: Option<Stop>,
    /// The phase that it stopped in, if it stopped and its recording says where.
    pub stopped_in: Option<PhaseName>,
    /// What the provider asked to have changed in the requests.
    pub adapted: Adapted,
    /// What it published.
    pub outcome: Recorded,
    /// Its candidates, for a later run to verify again.
    pub discovery: Option<Discovery>,
    /// What the models produced, for a version whose prompts differ from the recorded ones.
    pub review: Option<ReviewRecord>,
    /// What it lost without failing.
    pub shortfalls: Vec<Shortfall>,
    /// What it spent.
    pub usage: Usage,
}

/// Any line after the header.
#[derive(Clone, Debug)]
pub enum RecordingLine {
    /// A provider attempt.
    Attempt(Attempt),
    /// An executed tool call.
    Tool(ToolRun),
    /// How the review ended.
    End(Box<RecordingEnd>),
    /// A review that had failed goes on, and a phase is taken up from an earlier point.
    Retry {
        /// The phase.
        phase: PhaseName,
        /// How many of its attempts still stand.
        kept_attempts: usize,
    },
    /// Settings that a resumed run added to the header's.
    Settings(Settings),
    /// The review was delivered to a pull request that held this.
    Delivery(EarlierFindings),
}

impl Attempt {
    /// The time that it takes off the review's clock.
    pub fn took_ms(&self) -> u64 {
        self.waited_ms.saturating_add(self.elapsed_ms)
    }
}

impl RecordingEnd {
    /// Whether two runs stopped, found and published the same.
    pub fn agrees_with(&self, other: &Self) -> bool {
        // Version 1 holds no more of discovery than this.
        let [ours, theirs] = [self, other]
            .map(|end| end.discovery.as_ref().map(|all| (&all.candidates, &all.coverage)));
        self.stop == other.stop && self.outcome == other.outcome && ours == theirs
    }

    /// The last line of a review that ended so.
    pub fn new(ending: &ReviewEnding, spent: &Spent) -> Self {
        let outcome = ending.review.as_ref().map(|review| {
            let published =
                review.publication.published.iter().map(|&id| review.verified.candidate(id).key());
            let fates = review.verified.candidates.iter().zip(&review.publication.reasons);
            let fates =
                fates.map(|(c, &publication)| RecordedFate { verification: c.reason, publication });
            Recorded { published: Some(published.collect()), fates: Some(fates.collect()) }
        });
        let stopped = ending.review.as_ref().err();
        Self {
            stop: stopped.map(|stopped| stopped.stop.clone()),
            stopped_in: stopped.map(|stopped| stopped.phase.clone()),
            adapted: ending.adapted,
            outcome: outcome.unwrap_or_default(),
            discovery: ending.discovery.clone(),
            review: ending.review.as_ref().ok().map(|review| review.record.clone()),
            shortfalls: ending.shortfalls.clone(),
            usage: spent.into(),
        }
    }
}

impl Recording {
    /// Adds what a line says.
    pub fn push(&mut self, line: RecordingLine) {
        match line {
            RecordingLine::Attempt(attempt) => self.attempts.push(attempt),
            RecordingLine::Tool(run) => self.tools.push(run),
            RecordingLine::End(end) => self.end = Some(*end),
            RecordingLine::Delivery(earlier) => self.delivery = Some(earlier),
            RecordingLine::Retry { phase, kept_attempts } => {
                let mut seen = 0;
                let is_taken_back = |attempt: &mut Attempt| {
                    seen += usize::from(attempt.phase == phase);
                    attempt.phase == phase && seen > kept_attempts
                };
                self.abandoned.extend(self.attempts.extract_if(.., is_taken_back));
                self.end = None;
            }
            RecordingLine::Settings(settings) => {
                self.header.policy = self.header.policy.clone().with(&settings)
            }
        }
    }

    /// The phase that ended the review short, if one did.
    pub fn stopping_phase(&self) -> Option<&PhaseName> {
        let end = self.end.as_ref().filter(|end| end.stop.is_some())?;
        // A recording that does not name it ran its phases one after another.
        end.stopped_in.as_ref().or(self.attempts.last().map(|attempt| &attempt.phase))
    }

    /// What the attempts that stand have used, as `policy` counts it.
    pub fn spent(&self, policy: &Policy) -> Spent {
        let billing = Billing::new(policy);
        self.attempts.iter().map(|attempt| billing.bill(&attempt.response)).collect()
    }
}
