//! What one delivery asks for, and how far that has got.

use retrial_live::github::Comparison;
use retrial_reports::words::count;
use strum::{EnumString, IntoStaticStr};

use crate::webhook::Request;

#[derive(Clone, Debug)]
pub(crate) struct Job {
    pub(crate) id: i64,
    pub(crate) request: Request,
    /// Times are in milliseconds since 1970.
    pub(crate) received_at: i64,
    /// No two writes have the same, so it also serves as a revision.
    pub(crate) updated_at: i64,
    /// It is not taken up before this.
    pub(crate) due_at: i64,
    pub(crate) state: State,
    /// `None` until triage has found work for it.
    pub(crate) target: Option<Target>,
    /// How often it was taken up, and how often that ended in an error.
    pub(crate) starts: u32,
    pub(crate) failures: u32,
    /// The latest error. It may quote a provider or a file, so it is never logged.
    pub(crate) error: Option<String>,
    /// The phase of the review that it was last in.
    pub(crate) phase: Option<String>,
    pub(crate) outcome: Option<Outcome>,
    pub(crate) open_findings: u32,
    /// As it counts against the limits, so with estimates.
    pub(crate) spent_usd: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum State {
    /// Triage is still to look at it.
    Received,
    Queued,
    Running,
    /// It is a dead letter, but its pull request has not been told, so that is still tried.
    Failing,
    Dead,
    Done,
}

/// The work that triage found for a job.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) task: Task,
    pub(crate) repository_id: i64,
    pub(crate) title: String,
    pub(crate) comparison: Comparison,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Task {
    Review,
    /// Say that a stranger's pull request needs a command.
    AwaitCommand,
    /// Bring the verdict up to date with the threads.
    UpdateVerdict,
    /// It only marks that the pull request was closed or a draft, when events go unheeded.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Outcome {
    Passed,
    FindingsOpen,
    InDoubt,
    NoReview,
    Superseded,
    AwaitsCommand,
    OverDailyLimit,
    OverPullRequestLimit,
    NoChange,
    Duplicate,
    NotACommand,
    NotOpen,
    UpToDate,
}

/// A job that was given up on.
pub struct DeadLetter {
    pub id: i64,
    pub pull_request: String,
    pub error: String,
}

impl Outcome {
    /// Whether a review was posted, so that its commits need no other.
    pub(crate) fn is_delivered(self) -> bool {
        matches!(self, Self::Passed | Self::FindingsOpen | Self::InDoubt | Self::NoReview)
    }

    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Passed => "Passed",
            Self::FindingsOpen => "Findings are open",
            Self::InDoubt => "No verdict, so a person should look",
            Self::NoReview => "Ended without a review",
            Self::Superseded => "Superseded or closed before it was posted",
            Self::AwaitsCommand => "Waits for a command from someone who can write",
            Self::OverDailyLimit => "Not reviewed, because the day's spending limit was reached",
            Self::OverPullRequestLimit => "Not reviewed, because it has reached its spending limit",
            Self::NoChange => "Not reviewed, because it changes nothing",
            Self::Duplicate => "Skipped, because another job has these commits",
            Self::NotACommand => "Skipped, because it is no command by someone who can write",
            Self::NotOpen => "Skipped, because the pull request is closed or a draft",
            Self::UpToDate => "The verdict is up to date with the threads",
        }
    }
}

impl Job {
    pub(crate) fn is_for(&self, task: Task, comparison: &Comparison) -> bool {
        self.target.as_ref().is_some_and(|own| own.task == task && own.comparison == *comparison)
    }

    pub(crate) fn is_given_up(&self) -> bool {
        matches!(self.state, State::Failing | State::Dead)
    }

    pub(crate) fn finish(&mut self, outcome: Outcome) {
        self.state = State::Done;
        self.outcome = Some(outcome);
        self.error = None;
    }

    /// Puts it back to wait for the step that it is at.
    pub(crate) fn requeue(&mut self, due_at: i64) {
        self.state = if self.target.is_some() { State::Queued } else { State::Received };
        self.due_at = due_at;
    }

    /// Gives a dead letter its attempts again. It goes on from its recording.
    pub(crate) fn revive(&mut self) {
        if self.is_given_up() {
            self.requeue(0);
            self.starts = 0;
            self.failures = 0;
        }
    }

    /// Where it stands, in words.
    pub(crate) fn status(&self) -> String {
        match (self.state, self.outcome) {
            (State::Done, Some(Outcome::FindingsOpen)) => {
                format!("{} open", count(self.open_findings, "finding"))
            }
            (State::Done, Some(outcome)) => outcome.in_words().into(),
            (State::Running, _) => {
                format!("Running: {}", self.phase.as_deref().unwrap_or("starting"))
            }
            (State::Failing, _) => "Failed, which its pull request is yet to be told".into(),
            (State::Dead, _) => "Failed, and given up on".into(),
            _ if self.failures > 0 => "Failed, and will be tried again".into(),
            _ => "Queued".into(),
        }
    }
}

impl From<&Job> for DeadLetter {
    fn from(job: &Job) -> Self {
        let error = job.error.clone().unwrap_or_default();
        Self { id: job.id, pull_request: job.request.to_string(), error }
    }
}

pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
