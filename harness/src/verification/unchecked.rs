//! What a review left unchecked. The strict rules hold all of it against the review.

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::finding::{ProposedFinding, Severity};

/// What discovery did not read, and what it found that no verifier saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Unchecked {
    /// The files with a changed line that no phase was shown.
    pub unread_files: Vec<UnreadFile>,
    /// The findings that never reached the verifier.
    pub unverified_findings: Vec<UnverifiedFinding>,
    /// The phases whose model said that it could not review what it was shown.
    pub declined_phases: Vec<String>,
}

/// A changed file that was not read in full.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnreadFile {
    /// The file.
    pub path: String,
    /// Why it was not read.
    pub cause: UnreadCause,
}

/// Why a file was not read. It displays with its remedy.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnreadCause {
    #[strum(
        to_string = "Binary or too large to show (list a file under review.ignore if it needs no review)"
    )]
    NoPatch,
    #[strum(
        to_string = "With a line too long to show (list a file under review.ignore if it needs no review)"
    )]
    LongLine,
    #[strum(
        to_string = "Not read in full before the budget ran out (raise the budget, or split the change)"
    )]
    OutOfBudget,
    #[strum(to_string = "In a part of the diff whose review failed")]
    PartFailed,
    #[strum(to_string = "Left out by review.ignore in the run whose candidates were reused")]
    IgnoredEarlier,
    #[strum(to_string = "Shown to the model with cuts")]
    DiffCut,
}

/// A finding that was neither confirmed nor refuted, because no verifier saw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnverifiedFinding {
    /// The file.
    pub path: String,
    /// The line.
    pub line: u64,
    /// How bad discovery took it to be.
    pub severity: Severity,
    /// The title.
    pub title: String,
    /// Why no verifier saw it.
    pub cause: UnverifiedCause,
}

/// Why no verifier saw a finding.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnverifiedCause {
    #[strum(to_string = "the change does not touch its line")]
    OffTheDiff,
    #[strum(to_string = "it was dropped from the shortlist")]
    NotShortlisted,
}

impl Unchecked {
    /// Whether nothing was left unchecked.
    pub fn is_empty(&self) -> bool {
        !self.leaves_code_unread() && self.unverified_findings.is_empty()
    }

    pub(super) fn leaves_code_unread(&self) -> bool {
        !self.unread_files.is_empty() || !self.declined_phases.is_empty()
    }

    /// A sentence for each cause of unread code, which names all its files.
    pub(super) fn limitations(&self) -> Vec<String> {
        let files = self.unread_files.iter().sorted_by_key(|file| file.cause);
        let mut sentences = Vec::new();
        for (cause, files) in &files.chunk_by(|file| file.cause) {
            sentences.push(format!("{cause}: {}", files.map(|file| &file.path).format(", ")));
        }
        for phase in &self.declined_phases {
            sentences
                .push(format!("In {phase}, the model's answer says that it could not review the change (review it again, or with another model)."));
        }
        sentences
    }
}

impl UnverifiedFinding {
    pub(crate) fn new(finding: &ProposedFinding, cause: UnverifiedCause) -> Self {
        Self {
            path: finding.path.clone(),
            line: finding.line,
            severity: finding.severity,
            title: finding.title.clone(),
            cause,
        }
    }
}

impl fmt::Display for UnverifiedFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, line, severity, title, cause } = self;
        write!(f, "the {severity} finding at {path}:{line} ({title}) was not verified: {cause}")
    }
}
