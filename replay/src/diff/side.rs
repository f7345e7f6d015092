//! One side of a comparison.

use std::collections::BTreeMap;

use itertools::Itertools;
use retrial_corpus::{ids, labels::Labels};

use super::{CaseRuns, Joined};
use crate::{
    cases::{Evaluation, PostedReview},
    context::Context,
    outcome::CaseOutcome,
};

/// One side of a comparison.
pub struct ComparedRun<'a> {
    pub(super) name: String,
    pub(super) context: Context,
    pub(super) labels: &'a Labels,
    outcomes: Vec<CaseOutcome>,
    /// The labelled bugs of each case that it lacks.
    absent_cases: BTreeMap<String, u64>,
    pub(super) absence: Absence,
    empty_tables: usize,
}

/// What it means that a side lacks a review that the other has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absence {
    /// The side is tables, which need no row for a review that found nothing.
    NothingFound,
    /// What it would have published is unknown.
    Unknown,
    /// It is a reviewer whose clean reviews are on record, so it did not review there.
    NotReviewed,
    /// It is a reviewer that has no clean review on record, so it may have been silent there.
    NotReviewedOrSilent,
}

/// Two sides that cannot be compared.
#[derive(Debug, thiserror::Error)]
pub enum DiffError {
    #[error(
        "the two sides have no case in common; to compare two reviewers or tools in one input, \
         name them with --reviewers"
    )]
    NothingShared,
    #[error("no pull request was reviewed by both {0} and {1}")]
    NothingReviewedByBoth(String, String),
    #[error("no reviewer or tool is named `{name}`; the inputs have {known}")]
    NoSuchReviewer { name: String, known: String },
    #[error("both names mean {0}; name two different reviewers")]
    SameReviewer(String),
}

impl<'a> ComparedRun<'a> {
    /// `evaluation`, whose corpus was loaded with `labels`.
    pub fn new(name: impl ToString, evaluation: &Evaluation<'a>, labels: &'a Labels) -> Self {
        let labels = in_force(evaluation, labels);
        let absent_cases = evaluation.absent_cases().map(|(name, bugs)| (name.to_owned(), bugs));
        Self {
            name: name.to_string(),
            context: Context::of(evaluation),
            labels,
            outcomes: CaseOutcome::all(evaluation, labels),
            absent_cases: absent_cases.collect(),
            empty_tables: evaluation.empty_tables(),
            absence: match evaluation.is_tables_only() {
                true => Absence::NothingFound,
                false => Absence::Unknown,
            },
        }
    }

    /// Two tools of a benchmark, or two reviewers of the same pull requests.
    pub fn of_reviewers(
        names: [&str; 2],
        evaluation: &Evaluation<'a>,
        labels: &'a Labels,
    ) -> Result<[Self; 2], DiffError> {
        let labels = in_force(evaluation, labels);
        let scores = evaluation.corpus.cases.scores.iter().flat_map(|case| &case.case);
        let tools = scores.map(|score| score.tool.as_str()).sorted().dedup().collect_vec();
        let reviews = evaluation.posted().flat_map(|posted| &posted.case.reviews);
        let all = reviews.map(PostedReview::reviewer_name).chain(tools.iter().copied());
        let known = all.sorted().dedup().collect_vec();
        let first = meant_by(names[0], &known)?;
        let second = meant_by(names[1], &known)?;
        if first == second {
            return Err(DiffError::SameReviewer(first.into()));
        }
        Ok([first, second].map(|name| {
            let is_tool = tools.contains(&name);
            let outcomes = match is_tool {
                true => CaseOutcome::of_tool(evaluation.corpus, name),
                false => CaseOutcome::of_reviewer(evaluation, labels, name),
            };
            Self {
                name: name.into(),
                context: Context::of(evaluation),
                labels,
                absence: match is_tool || outcomes.iter().any(|run| run.is_clean_on_record) {
                    true => Absence::NotReviewed,
                    false => Absence::NotReviewedOrSilent,
                },
                outcomes,
                absent_cases: BTreeMap::new(),
                empty_tables: 0,
            }
        }))
    }

    /// Every case of either side.
    pub(super) fn cases<'b>(sides: [&'b Self; 2]) -> Result<Vec<CaseRuns<'b>>, DiffError> {
        let [before, after] = sides;
        let joined = Joined::new(&before.outcomes, &after.outcomes);
        if joined.pairs.is_empty() {
            return Err(match before.is_reviewer() {
                true => DiffError::NothingReviewedByBoth(before.name.clone(), after.name.clone()),
                false => DiffError::NothingShared,
            });
        }
        let mut cases = CaseRuns::all(&joined);
        for (side, compared) in sides.into_iter().enumerate() {
            if compared.absence != Absence::Unknown {
                CaseRuns::add_runs_without_row(&mut cases, side, compared.empty_tables);
            }
            if compared.is_reviewer() {
                CaseRuns::remove_wholly_silent(&mut cases, side);
            }
        }
        Ok(cases)
    }

    /// The cases with labelled bugs that both this side and `other` lack, and those bugs.
    pub(super) fn absent_like(&self, other: &Self) -> impl Iterator<Item = (&str, u64)> {
        let in_both = self.absent_cases.iter().filter_map(|(name, &bugs)| {
            Some((name.as_str(), bugs.max(*other.absent_cases.get(name)?)))
        });
        in_both.filter(|&(_, bugs)| bugs > 0)
    }

    pub(super) fn is_reviewer(&self) -> bool {
        matches!(self.absence, Absence::NotReviewed | Absence::NotReviewedOrSilent)
    }
}

/// The labels with their ids spelt as the inputs spell them.
fn in_force<'a>(evaluation: &Evaluation<'a>, written: &'a Labels) -> &'a Labels {
    evaluation.corpus.respelled.as_ref().map_or(written, |respelled| &respelled.labels)
}

/// The one of `known` that is `typed`, or else the only one that has it in its name.
fn meant_by<'a>(typed: &str, known: &[&'a str]) -> Result<&'a str, DiffError> {
    const SHORTEST_PART: usize = 3;
    let wanted = ids::loose(typed.trim().trim_end_matches("[bot]"));
    let exact =
        known.iter().find(|name| [&wanted, &ids::loose(typed)].contains(&&ids::loose(name)));
    let partial = known.iter().filter(|name| ids::loose(name).contains(&wanted)).exactly_one();
    let found = exact.or(partial.ok().filter(|_| wanted.len() >= SHORTEST_PART));
    found.copied().ok_or_else(|| DiffError::NoSuchReviewer {
        name: typed.into(),
        known: if known.is_empty() { "none".into() } else { known.join(", ") },
    })
}
