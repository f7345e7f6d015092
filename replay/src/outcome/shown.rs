//! A finding as a comparison shows it, with what tells it apart from others.

use std::collections::HashSet;

use itertools::Itertools;
use retrial_corpus::{Finding, Gist, labels::Labeller};
use retrial_harness::{
    finding::{CandidateId, Confidence},
    sha256_hex,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases::{ReviewCase, TableCase};

/// A published finding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct ShownFinding {
    /// Its hash, as baselines and label sheets have it.
    pub key: String,
    /// `path:line:title`, or its name in a table.
    pub text: String,
    /// Whether it is real.
    pub real: Option<bool>,
    /// The known bugs that it describes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bugs: Vec<String>,
    /// The name that labels know it by.
    #[serde(skip)]
    pub(crate) id: String,
    /// Whether `text` says what or where it is, and is not merely an id.
    #[serde(skip)]
    pub(crate) has_words: bool,
    /// Its file and line.
    #[serde(skip)]
    pub(crate) place: Option<(String, u64)>,
    #[serde(skip)]
    pub(crate) gist: Option<Gist>,
    #[serde(skip)]
    pub(crate) confidence: Option<Confidence>,
    /// The known bug that it counts as finding.
    #[serde(skip)]
    pub(crate) credited_bug: Option<String>,
    /// Whether `real` is the word of a model alone.
    #[serde(skip)]
    pub(crate) is_labelled_by_model: bool,
    /// Whether it is from a baseline, and nothing tells what its label was.
    #[serde(skip)]
    pub(crate) is_label_lost: bool,
}

impl ShownFinding {
    /// `bug` is the position of the known bug that the candidate is credited with.
    pub(super) fn of_candidate(
        review: &ReviewCase,
        id: CandidateId,
        real: Option<bool>,
        bug: Option<usize>,
    ) -> Self {
        let found = review.verified.candidate(id);
        let labels = review.labels.as_ref();
        let known_bugs = labels.and_then(|labels| labels.known_bugs.as_ref());
        let judged = review.truth(id).filter(|truth| truth.label.real.is_some());
        let by = judged.map(|truth| truth.label.by).or(labels.map(|labels| labels.bugs_by));
        let key = found.content_key();
        Self {
            id: key.clone(),
            key,
            text: found.key(),
            real,
            bugs: review.bugs_described(id).sorted().map_into().collect(),
            has_words: true,
            place: Some((found.path.clone(), found.line)),
            gist: None,
            confidence: Some(found.confidence),
            credited_bug: known_bugs.zip(bug).map(|(known, bug)| known[bug].clone()),
            is_labelled_by_model: real.is_some() && by == Some(Labeller::Model),
            is_label_lost: false,
        }
    }

    /// A candidate as it would be if nothing were published beside it.
    pub(crate) fn of_lone_candidate(review: &ReviewCase, id: CandidateId) -> Self {
        let bug = review.truth(id).and_then(|truth| truth.bugs.first().copied());
        Self::of_candidate(review, id, review.judge_alone(id), bug)
    }

    pub(crate) fn of_row(table: &TableCase, row: &Finding) -> Self {
        let credited_bug = table.credits.get(&row.id).cloned();
        let comment = row.comment.as_deref();
        let text = row.key();
        Self {
            key: Self::key_of_name(&row.id),
            id: row.id.clone(),
            has_words: text != row.id,
            text,
            real: row.label,
            place: comment.and_then(|comment| comment.path.clone().zip(comment.line)),
            bugs: Vec::from_iter(credited_bug.clone()),
            credited_bug,
            gist: row.gist(),
            confidence: row.confidence,
            is_labelled_by_model: row.label.is_some() && row.labelled_by == Labeller::Model,
            ..Self::default()
        }
    }

    /// A finding that has only a name.
    pub(crate) fn named(name: &str) -> Self {
        Self { key: Self::key_of_name(name), id: name.into(), text: name.into(), ..Self::default() }
    }

    /// A finding of a baseline, which keeps only its hash.
    pub(super) fn hashed(key: &str, gist: Option<Gist>) -> Self {
        Self { key: key.into(), gist, is_label_lost: true, ..Self::default() }
    }

    /// The hash of a finding that has only a name, as in a table.
    pub(crate) fn key_of_name(name: &str) -> String {
        format!("f-{}", &sha256_hex(name)[..12])
    }

    /// Whether `other`, which has its key, is plainly another finding.
    pub(super) fn contradicts(&self, other: &Self) -> bool {
        // The key of a candidate is a hash of what it says, and no choice of a table's author.
        if self.id == self.key {
            return false;
        }
        let labels_differ = self.real.zip(other.real).is_some_and(|(own, other)| own != other);
        self.says_otherwise(other) || labels_differ
    }

    /// Whether its title and place rule out that it is `other`.
    pub(crate) fn says_otherwise(&self, other: &Self) -> bool {
        self.gist.as_ref().zip(other.gist.as_ref()).is_some_and(|(own, it)| own.contradicts(it))
    }

    /// `findings` of one run, without the real ones that repeat the place and title of another.
    pub(crate) fn without_repeats<'a, T>(
        findings: impl Iterator<Item = (&'a Self, T)>,
    ) -> impl Iterator<Item = (&'a Self, T)> {
        let mut seen = HashSet::new();
        findings.filter(move |(found, _)| {
            found.real != Some(true)
                || found.place.is_none()
                || seen.insert(found.text.to_lowercase())
        })
    }

    /// How many of `findings` that leaves out.
    pub(crate) fn repeats<'a>(findings: impl Iterator<Item = &'a Self> + Clone) -> usize {
        findings.clone().count() - Self::without_repeats(findings.map(|found| (found, ()))).count()
    }

    /// The best name that it has.
    pub fn name(&self) -> &str {
        if self.text.is_empty() { &self.key } else { &self.text }
    }
}
