//! A case with its id and origin.

use std::sync::Arc;

use retrial_corpus::{Origin, transcript::Transcript};
use retrial_harness::policy::{Policy, Settings};

use crate::transcript::{self, TranscriptResult};

/// A case's identity, with what was recorded of it.
#[derive(Clone, Debug)]
pub struct Named<T> {
    /// The name that reports use.
    pub id: String,
    /// The file it came from.
    pub origin: Arc<Origin>,
    pub case: T,
}

impl<T> Named<T> {
    /// The policy that this case was recorded under.
    pub fn recorded_policy(&self) -> Policy {
        self.origin.policy()
    }

    /// The policy that applies to this case: its own settings, then `overrides`.
    pub fn policy(&self, overrides: &Settings) -> Policy {
        self.recorded_policy().with(overrides)
    }

    /// The same identity, with `case` in place of this one.
    pub(super) fn holding<U>(self, case: U) -> Named<U> {
        Named { id: self.id, origin: self.origin, case }
    }

    /// The same identity for something derived from this case.
    pub fn with<U>(&self, case: U) -> Named<U> {
        Named { id: self.id.clone(), origin: Arc::clone(&self.origin), case }
    }
}

impl Named<Box<Transcript>> {
    /// Runs the agent phase under `overrides`.
    pub fn replay(&self, overrides: &Settings) -> TranscriptResult {
        transcript::replay(&self.case, &self.recorded_policy(), &self.policy(overrides))
    }
}
