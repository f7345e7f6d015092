//! A whole review under one budget: discovery, risk lanes, a cold verifier, rescue, publication.
//!
//! Phases that do not depend on each other overlap their waits. They take turns in a fixed order,
//! so a replay can repeat a review exactly.

mod assignment;
mod change;
mod discovered;
mod discovery;
mod doubt;
mod lanes;
mod leads;
mod parts;
mod prompts;
mod rescue;
mod route;
mod shortfall;
mod submission;
pub mod tools;
mod verifier;
mod verifier_state;

pub use self::{
    assignment::{Assignment, Protocol, Selection},
    change::{ChangeUnderReview, ChangedFile, FileMode, FileStatus, Guidance},
    discovered::{Discovery, PhaseSummary},
    doubt::{ReviewDoubt, doubts},
    lanes::{Lane, risk_lanes},
    prompts::fingerprint,
    rescue::Rescue,
    shortfall::Shortfall,
    submission::{NoRound, submission},
    verifier_state::RescueAttempt,
};
use crate::{
    agent::{Adapted, AnswerFormat, Machine, Phase, PhaseName, Port, Scrutiny, Stop},
    evidence::TrackerOptions,
    finding::CandidateId,
    policy::Policy,
    verification::{Publication, ReviewRecord, VerifiedReview},
};

#[derive(Debug)]
pub struct ReviewEnding {
    /// The review, or what stopped it. A review that is stopped publishes nothing.
    pub review: Result<Reviewed, Stopped>,
    /// The candidates, if it got that far.
    pub discovery: Option<Discovery>,
    /// The changed files that `review.ignore` left out.
    pub ignored: Vec<String>,
    pub shortfalls: Vec<Shortfall>,
    /// What the provider asked to have changed in the requests.
    pub adapted: Adapted,
}

/// The phase that ended a review short, and why.
#[derive(Clone, Debug)]
pub struct Stopped {
    pub phase: PhaseName,
    pub stop: Stop,
}

/// A review that ran to its end.
#[derive(Debug)]
pub struct Reviewed {
    /// What the models produced.
    pub record: ReviewRecord,
    /// What the evidence rules make of that.
    pub verified: VerifiedReview,
    /// What the policy publishes.
    pub publication: Publication,
    /// The candidates of each verification phase.
    pub clusters: Vec<Vec<CandidateId>>,
    pub rescue: Rescue,
}

pub fn start<'a>(assignment: &'a Assignment, policy: &'a Policy) -> Machine<'a, ReviewEnding> {
    Machine::new(policy, async move |port| {
        let Selection { change, ignored } = assignment.select(policy);
        let mut review = RunningReview {
            port,
            assignment,
            change: &change,
            ignored: &ignored,
            policy,
            shortfalls: Vec::new(),
        };
        let discovery = match &assignment.discovery {
            Some(given) => Ok(review.reuse(given)),
            None => review.discover().await,
        };
        let reviewed = match discovery.clone() {
            Ok(discovery) => review.verify(discovery).await,
            Err(stop) => Err(stop),
        };
        let adapted = *review.port.adapted();
        ReviewEnding {
            adapted,
            review: reviewed,
            discovery: discovery.ok(),
            shortfalls: review.shortfalls,
            ignored,
        }
    })
}

struct RunningReview<'a> {
    port: Port,
    assignment: &'a Assignment,
    /// The assignment's change without the ignored files, and their paths.
    change: &'a ChangeUnderReview,
    ignored: &'a [String],
    policy: &'a Policy,
    shortfalls: Vec<Shortfall>,
}

impl RunningReview<'_> {
    /// A phase whose requests may write at most `ceiling` tokens.
    fn phase(&self, name: PhaseName, format: AnswerFormat, prompt: String, ceiling: u64) -> Phase {
        let mut policy = self.policy.agent;
        policy.max_request_output_tokens = policy.max_request_output_tokens.min(ceiling);
        let starts_at_ceiling = self.assignment.starts_at_ceiling;
        Phase {
            name,
            system: prompts::system(format),
            prompt,
            policy,
            tools: self.assignment.tools(format),
            starts_at_ceiling,
            format,
            scrutiny: Scrutiny::of(self.policy, Scrutiny::WholeAnswers),
            watches_the_provider: self.assignment.protocol == Protocol::V3,
            is_expendable: false,
        }
    }

    /// What a phase that answers for `files` must make up for with its tools.
    fn gaps(&self, files: &[&ChangedFile], is_diff_cut: bool) -> TrackerOptions {
        match self.assignment.protocol {
            Protocol::V1 => self.change.gaps(files, is_diff_cut),
            // The parts show all that can be shown, and account for the rest themselves.
            Protocol::V2 | Protocol::V3 => TrackerOptions {
                total_changed_files: self.change.files.len() as u64,
                ..TrackerOptions::default()
            },
        }
    }
}
