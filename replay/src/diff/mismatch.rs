//! The ways in which two sides are not runs of the same thing.

use std::collections::BTreeSet;

use itertools::Itertools;
use retrial_corpus::RunIdentity;
use schemars::JsonSchema;
use serde::Serialize;

use super::{CaseRuns, matching};
use crate::context::Context;

/// A way in which two sides are not runs of the same thing.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "in", rename_all = "snake_case")]
pub enum Mismatch {
    /// Some cases are on one side only.
    Cases {
        /// Those of the first side.
        only_before: Vec<String>,
        /// Those of the second.
        only_after: Vec<String>,
    },
    /// Some cases have rows in only one side's findings table. They are compared, as reviews in
    /// which the other side found nothing.
    Rows {
        /// Those that have rows on the first side.
        only_before: Vec<String>,
        /// Those that have rows on the second.
        only_after: Vec<String>,
    },
    /// Some runs of a side have no row for a case that its other runs have. They are taken to have
    /// found nothing.
    RunsWithoutRow {
        /// How many such reviews each side has.
        reviews: [u64; 2],
    },
    /// One side lacks findings that are labelled true and has unlabelled ones, which may be the
    /// same in other words. Its recall and precision are then only lower bounds.
    Labels {
        /// How many such findings there are.
        findings: u64,
    },
    /// One side labels findings true that the other labels false. They count as unlabelled.
    DisputedLabels {
        /// How many such findings there are.
        findings: u64,
    },
    /// They reviewed different corpora.
    CorpusHash {
        /// Each side's hashes.
        values: [String; 2],
    },
    /// The reviewer's prompts or code differ.
    HarnessFingerprint {
        /// Each side's fingerprints.
        values: [String; 2],
    },
    /// The models differ.
    Model {
        /// Each side's models.
        values: [String; 2],
    },
}

impl Mismatch {
    pub(super) fn all(cases: &[CaseRuns], contexts: [&Context; 2]) -> Vec<Self> {
        let differing = |part: fn(&RunIdentity) -> &Option<String>| {
            let [a, b] = contexts.map(|context| {
                let sources = context.inputs.sources.iter();
                sources.filter_map(|source| part(&source.run).as_ref()).collect::<BTreeSet<_>>()
            });
            (a != b && !a.is_empty() && !b.is_empty())
                .then(|| [a, b].map(|values| values.iter().join(", ")))
        };
        let (shared, unpaired): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| case.is_on_both_sides());
        let reviews = [0, 1].map(|side| {
            let runs = shared.iter().map(|case| &case.sides[side]);
            runs.filter(|it| !it.outcomes.is_empty()).map(|it| u64::from(it.without_row)).sum()
        });
        let scores = shared.iter().flat_map(|case| case.outcomes()).flat_map(|it| it.entry.score);
        let findings = scores.map(|score| u64::from(score.maybe_found)).sum();
        let disputed = shared.iter().map(|case| matching::disputed(case).len() as u64).sum();
        let mismatches = [
            one_sided(&unpaired)
                .map(|[only_before, only_after]| Self::Cases { only_before, only_after }),
            one_sided(&shared)
                .map(|[only_before, only_after]| Self::Rows { only_before, only_after }),
            (reviews != [0, 0]).then_some(Self::RunsWithoutRow { reviews }),
            (findings > 0).then_some(Self::Labels { findings }),
            (disputed > 0).then_some(Self::DisputedLabels { findings: disputed }),
            differing(|run| &run.corpus_sha256).map(|values| Self::CorpusHash { values }),
            differing(|run| &run.harness_fingerprint)
                .map(|values| Self::HarnessFingerprint { values }),
            differing(|run| &run.model).map(|values| Self::Model { values }),
        ];
        mismatches.into_iter().flatten().collect()
    }
}

/// The names of the `cases` of which only the first side has an outcome, and then only the second.
fn one_sided(cases: &[&CaseRuns]) -> Option<[Vec<String>; 2]> {
    let names = [0, 1].map(|side| {
        let has_outcome = |case: &CaseRuns, side: usize| !case.sides[side].outcomes.is_empty();
        let own =
            cases.iter().filter(|case| has_outcome(case, side) && !has_outcome(case, 1 - side));
        own.map(|case| case.name.to_owned()).collect_vec()
    });
    names.iter().any(|names| !names.is_empty()).then_some(names)
}
