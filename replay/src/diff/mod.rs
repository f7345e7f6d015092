//! What changes between two policies, runs or tools: the result of `retrial diff`.

mod measures;

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use retrial_corpus::{RunIdentity, baseline::Kind};
use retrial_harness::policy::Settings;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::measures::{Comparison, Measure};
use crate::{
    cases::Corpus,
    context::Context,
    outcome::{CaseOutcome, ShownFinding},
    stats::Level,
};

/// One side of a comparison.
pub struct Side {
    name: String,
    context: Context,
    outcomes: Vec<CaseOutcome>,
}

/// Two sides that cannot be compared.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum DiffError {
    #[error("the two sides have no case in common; for a benchmark, name two tools with --tools")]
    NothingShared,
    #[error("no tool is named `{name}`; the inputs have {known}")]
    NoSuchTool { name: String, known: String },
}

impl Side {
    /// `corpus` under `overrides`.
    pub fn new(name: impl ToString, corpus: &Corpus, overrides: &Settings) -> Self {
        let (context, outcomes) =
            (Context::of(corpus, overrides), CaseOutcome::all(corpus, overrides));
        Self { name: name.to_string(), context, outcomes }
    }

    /// One tool of a benchmark.
    pub fn of_tool(corpus: &Corpus, tool: &str) -> Result<Self, DiffError> {
        let outcomes = CaseOutcome::of_tool(corpus, tool.trim());
        if outcomes.is_empty() {
            let tools = corpus.scores.iter().flat_map(|case| &case.case).map(|score| &score.tool);
            let known = Some(tools.sorted().dedup().join(", ")).filter(|known| !known.is_empty());
            return Err(DiffError::NoSuchTool {
                name: tool.into(),
                known: known.unwrap_or("none".into()),
            });
        }
        Ok(Self { name: tool.into(), context: Context::of(corpus, &Settings::default()), outcomes })
    }
}

/// What changes from one side to the other.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Diff {
    /// What the two sides are called.
    pub names: [String; 2],
    /// The first side's inputs and policy.
    pub before: Context,
    /// The second side's.
    pub after: Context,
    /// Ways in which the sides are not runs of the same thing.
    pub mismatches: Vec<Mismatch>,
    /// The confidence level.
    pub level: Level,
    /// Cases that both sides have.
    pub paired: u64,
    /// Those that one side cannot answer. No figure counts them.
    pub unknown: Vec<String>,
    /// Whether any test shows a difference.
    pub different: bool,
    /// Each figure on both sides.
    pub comparisons: Vec<Comparison>,
    /// The cases whose outcome differs.
    pub changed: Vec<Change>,
}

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
    /// One side lacks findings that are labelled true and has unlabelled ones, which may be the
    /// same in other words. Its recall and precision are then only lower bounds.
    Labels {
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

/// A case whose outcome differs.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    /// The first side's outcome.
    pub before: CaseOutcome,
    /// The second side's.
    pub after: CaseOutcome,
    /// Findings that only the second side publishes.
    pub gained: Vec<ShownFinding>,
    /// Findings that only the first side publishes.
    pub lost: Vec<ShownFinding>,
}

impl Change {
    /// The change from one outcome of a case to another.
    pub fn new(before: &CaseOutcome, after: &CaseOutcome) -> Self {
        Self {
            gained: after.findings_not_in(before),
            lost: before.findings_not_in(after),
            before: before.clone(),
            after: after.clone(),
        }
    }
}

/// The cases of two sides, joined by kind and id.
pub(crate) struct Joined<'a> {
    pub(crate) pairs: Vec<[&'a CaseOutcome; 2]>,
    pub(crate) only_before: Vec<&'a CaseOutcome>,
    pub(crate) only_after: Vec<&'a CaseOutcome>,
}

impl<'a> Joined<'a> {
    pub(crate) fn new(before: &'a [CaseOutcome], after: &'a [CaseOutcome]) -> Self {
        let mut unmatched: HashMap<(Kind, &str), _> =
            before.iter().map(|case| (case.entry.key(), case)).collect();
        let (mut pairs, mut only_after) = (Vec::new(), Vec::new());
        for case in after {
            match unmatched.remove(&case.entry.key()) {
                Some(earlier) => pairs.push([earlier, case]),
                None => only_after.push(case),
            }
        }
        let only_before =
            before.iter().filter(|case| unmatched.contains_key(&case.entry.key())).collect();
        Self { pairs, only_before, only_after }
    }
}

impl Diff {
    /// Compares two sides.
    pub fn new(before: Side, after: Side, level: Level) -> Result<Self, DiffError> {
        let Joined { pairs, only_before, only_after } =
            Joined::new(&before.outcomes, &after.outcomes);
        let ids =
            |cases: &[&CaseOutcome]| cases.iter().map(|case| case.entry.id.clone()).collect_vec();
        let (only_before, only_after) = (ids(&only_before), ids(&only_after));
        let has_own_cases = !only_before.is_empty() || !only_after.is_empty();
        let differing = |part: fn(&RunIdentity) -> &Option<String>| {
            let [a, b] = [&before, &after].map(|side| {
                side.context
                    .inputs
                    .sources
                    .iter()
                    .filter_map(|s| part(&s.run).as_ref())
                    .collect::<BTreeSet<_>>()
            });
            (a != b && !a.is_empty() && !b.is_empty())
                .then(|| [a, b].map(|values| values.iter().join(", ")))
        };
        let reworded = pairs
            .iter()
            .flatten()
            .filter_map(|case| case.entry.score)
            .map(|score| u64::from(score.maybe_found))
            .sum();
        let mismatches = [
            has_own_cases.then_some(Mismatch::Cases { only_before, only_after }),
            Some(reworded)
                .filter(|&findings| findings > 0)
                .map(|findings| Mismatch::Labels { findings }),
            differing(|run| &run.corpus_sha256).map(|values| Mismatch::CorpusHash { values }),
            differing(|run| &run.harness_fingerprint)
                .map(|values| Mismatch::HarnessFingerprint { values }),
            differing(|run| &run.model).map(|values| Mismatch::Model { values }),
        ];

        let (unknown, known): (Vec<_>, Vec<_>) =
            pairs.iter().partition(|pair| pair.iter().any(|case| case.entry.status.is_unknown()));
        let comparisons = measures::compare(&known, level);
        // A benchmark has scores and no findings, so there the score is the outcome.
        let differs = |[a, b]: &&[&CaseOutcome; 2]| {
            !a.entry.agrees_with(&b.entry)
                || a.entry.findings.is_empty()
                    && a.entry.score.map(|s| (s.tp, s.fp)) != b.entry.score.map(|s| (s.tp, s.fp))
        };
        Ok(Self {
            mismatches: mismatches.into_iter().flatten().collect(),
            level,
            paired: pairs.len() as u64,
            unknown: unknown
                .iter()
                .map(|pair: &[&CaseOutcome; 2]| pair[0].entry.id.clone())
                .collect(),
            different: comparisons.iter().any(|comparison| comparison.significant),
            comparisons,
            changed: pairs.iter().filter(differs).map(|[a, b]| Change::new(a, b)).collect(),
            names: [before.name, after.name],
            before: before.context,
            after: after.context,
        })
    }
}
