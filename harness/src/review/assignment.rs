//! What a review is given, and which of it the policy asks it to read.

use std::borrow::Cow;

use super::{ChangeUnderReview, ChangedFile, Discovery};
use crate::{
    agent::{AnswerFormat, ParsedResponse, Response},
    evidence::Tool,
    policy::{IgnoredPaths, Policy},
};

/// The default budget has room for the output limits of this many requests.
const MOST_PHASES_AT_ONCE: usize = 4;

/// What a review is given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assignment {
    /// What to review.
    pub change: ChangeUnderReview,
    /// The candidates of an earlier run, in place of discovery.
    pub discovery: Option<Discovery>,
    /// Whether each request begins with the whole output ceiling, as the longest thinkers need.
    pub starts_at_ceiling: bool,
    /// How the models are asked.
    pub protocol: Protocol,
    /// Whether each phase waits for the one before, as a server with room for one request needs.
    pub one_at_a_time: bool,
    /// Whether every phase with tools has `dependency_source`.
    pub reads_dependencies: bool,
    /// Whether discovery has `repository_terminal`. Its output is no proof, so no verifier has it.
    pub has_terminal: bool,
}

/// How a review asks its models. A recording replays only under the protocol that made it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    /// A long diff is cut to fit one prompt, and twelve findings of each phase are verified.
    /// Version 1 recordings name no protocol, and have this one.
    #[default]
    V1,
    /// A long diff is read in parts, every finding is verified, and a model can decline to review.
    V2,
    /// Phases run side by side, a refused output limit is adapted, and a cut prompt is noticed.
    V3,
}

/// A change, divided by `review.ignore`.
pub struct Selection<'a> {
    /// The change without its ignored files. Prompts and tools show only this.
    pub change: Cow<'a, ChangeUnderReview>,
    /// The paths of the others.
    pub ignored: Vec<String>,
}

impl Protocol {
    pub const CURRENT: Self = Self::V3;

    /// A recorded response, as the review that got it read it.
    pub fn read(self, response: &Response) -> ParsedResponse {
        if self == Self::V1 { ParsedResponse::as_version_1(response) } else { response.into() }
    }
}

impl Assignment {
    pub(super) fn most_phases_at_once(&self) -> usize {
        if self.protocol == Protocol::V3 && !self.one_at_a_time { MOST_PHASES_AT_ONCE } else { 1 }
    }

    /// The tools of a phase that answers in `format`.
    pub(super) fn tools(&self, format: AnswerFormat) -> &'static [Tool] {
        let has_terminal = self.has_terminal && format != AnswerFormat::Verdicts;
        match (self.reads_dependencies, has_terminal) {
            (false, false) => Tool::GIT,
            (true, false) => Tool::ALL.split_at(Tool::GIT.len() + 1).0,
            (false, true) => Tool::GIT_AND_TERMINAL,
            (true, true) => Tool::ALL,
        }
    }

    /// What `policy` leaves to review.
    pub fn select(&self, policy: &Policy) -> Selection<'_> {
        let matcher = policy.review.ignore.matcher().expect("a setting is checked when it is read");
        let is_ignored = |file: &ChangedFile| {
            // Renaming `auth.py` to `auth.png` removes code, so both names must be ignored.
            let mut names = file.previous_path.iter().chain([&file.path]);
            // A script or a link is no image, whatever it is called.
            let has_text = file.patch.as_ref().is_some_and(|patch| !patch.is_empty());
            let is_disguised = has_text && IgnoredPaths::is_named_like_media(&file.path);
            names.all(|name| matcher.matches(name)) && !is_disguised
        };
        let ignored = self.change.files.iter().filter(|file| is_ignored(file));
        let ignored: Vec<_> = ignored.map(|file| file.path.clone()).collect();
        let mut change = Cow::Borrowed(&self.change);
        if !ignored.is_empty() {
            change.to_mut().files.retain(|file| !is_ignored(file));
        }
        Selection { change, ignored }
    }
}
