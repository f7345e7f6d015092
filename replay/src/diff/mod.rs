//! What changes between two policies, runs or tools: the result of `retrial diff`.

mod join;
mod metrics;
mod without_rows;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use retrial_corpus::RunIdentity;
use retrial_harness::policy::Settings;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::join::{Joined, Surplus};
pub use self::metrics::{Metric, MetricComparison};
use self::without_rows::WithoutRows;
use crate::{
    cases::{Corpus, Evaluation},
    context::Context,
    findings_change::FindingsChange,
    outcome::{CaseOutcome, ShownFinding},
    stats::Level,
};

/// One side of a comparison.
pub struct ComparedRun {
    name: String,
    context: Context,
    outcomes: Vec<CaseOutcome>,
    /// The labelled bugs of each case that it lacks.
    absent_cases: BTreeMap<String, u64>,
    is_tables_only: bool,
}

/// Two sides that cannot be compared.
#[derive(Debug, thiserror::Error)]
pub enum DiffError {
    #[error("the two sides have no case in common; for a benchmark, name two tools with --tools")]
    NothingShared,
    #[error("no tool is named `{name}`; the inputs have {known}")]
    NoSuchTool { name: String, known: String },
}

impl ComparedRun {
    /// `evaluation`.
    pub fn new(name: impl ToString, evaluation: &Evaluation) -> Self {
        Self {
            name: name.to_string(),
            context: Context::of(evaluation),
            outcomes: CaseOutcome::all(evaluation),
            absent_cases: evaluation
                .absent_cases()
                .map(|(name, bugs)| (name.to_owned(), bugs))
                .collect(),
            is_tables_only: evaluation.is_tables_only(),
        }
    }

    /// One tool of a benchmark.
    pub fn of_tool(corpus: &Corpus, tool: &str) -> Result<Self, DiffError> {
        let outcomes = CaseOutcome::of_tool(corpus, tool.trim());
        if outcomes.is_empty() {
            let tools =
                corpus.cases.scores.iter().flat_map(|case| &case.case).map(|score| &score.tool);
            let known = Some(tools.sorted().dedup().join(", ")).filter(|known| !known.is_empty());
            return Err(DiffError::NoSuchTool {
                name: tool.into(),
                known: known.unwrap_or("none".into()),
            });
        }
        Ok(Self {
            name: tool.into(),
            context: Context::new(corpus.inventory.clone(), &corpus.recorded, &Settings::default()),
            outcomes,
            absent_cases: BTreeMap::new(),
            is_tables_only: false,
        })
    }

    /// The cases with labelled bugs that both this side and `other` lack, and those bugs.
    fn absent_like(&self, other: &Self) -> impl Iterator<Item = (&str, u64)> {
        let in_both = self.absent_cases.iter().filter_map(|(name, &bugs)| {
            Some((name.as_str(), bugs.max(*other.absent_cases.get(name)?)))
        });
        in_both.filter(|&(_, bugs)| bugs > 0)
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
    /// Cases that are compared.
    pub paired: u64,
    /// Those that one side cannot answer. No figure counts them.
    pub unknown: Vec<String>,
    /// The labelled bugs of cases that are not compared, which recall leaves out.
    pub bugs_not_compared: u64,
    /// Whether any test shows a difference.
    pub different: bool,
    pub conclusion: DiffConclusion,
    /// The findings that only one side publishes, over all changed cases.
    pub findings: FindingsChange,
    /// Each figure on both sides.
    pub comparisons: Vec<MetricComparison>,
    /// The cases whose outcome differs.
    pub changed: Vec<CaseChange>,
}

/// Whether two sides differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DiffConclusion {
    /// A test shows a difference.
    Different,
    /// Some outcomes differ, but no test rules out chance.
    CouldBeChance,
    /// No known outcome differs, but some cases are on one side only.
    SameWhereShared,
    /// No known outcome differs, but some outcomes are unknown.
    SameWhereKnown,
    /// Both sides have the same cases, and no outcome differs.
    Same,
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
    /// Some cases have rows in only one side's findings table. They are compared, as reviews in
    /// which the other side found nothing.
    Rows {
        /// Those that have rows on the first side.
        only_before: Vec<String>,
        /// Those that have rows on the second.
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
pub struct CaseChange {
    /// The first side's outcome.
    pub before: CaseOutcome,
    /// The second side's.
    pub after: CaseOutcome,
    /// Findings that only the second side publishes.
    pub gained: Vec<ShownFinding>,
    /// Findings that only the first side publishes.
    pub lost: Vec<ShownFinding>,
}

impl CaseChange {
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

impl Diff {
    pub fn new(before: ComparedRun, after: ComparedRun, level: Level) -> Result<Self, DiffError> {
        let mut joined = Joined::new(&before.outcomes, &after.outcomes, Surplus::Last);
        if joined.pairs.is_empty() {
            return Err(DiffError::NothingShared);
        }
        let without_rows = WithoutRows::take_from(&mut joined, &before, &after);
        let Joined { mut pairs, only_before, only_after } = joined;
        let stand_ins = without_rows.only_before.iter().chain(&without_rows.only_after);
        pairs.extend(stand_ins.map(<[_; 2]>::each_ref));

        let ids =
            |cases: &[&CaseOutcome]| cases.iter().map(|case| case.entry.id.clone()).collect_vec();
        let unpaired = (!only_before.is_empty() || !only_after.is_empty()).then(|| {
            Mismatch::Cases { only_before: ids(&only_before), only_after: ids(&only_after) }
        });
        let has_unpaired = unpaired.is_some();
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
            unpaired,
            without_rows.mismatch(),
            Some(reworded)
                .filter(|&findings| findings > 0)
                .map(|findings| Mismatch::Labels { findings }),
            differing(|run| &run.corpus_sha256).map(|values| Mismatch::CorpusHash { values }),
            differing(|run| &run.harness_fingerprint)
                .map(|values| Mismatch::HarnessFingerprint { values }),
            differing(|run| &run.model).map(|values| Mismatch::Model { values }),
        ];

        let (unknown, mut known): (Vec<[&CaseOutcome; 2]>, Vec<_>) =
            pairs.iter().partition(|pair| pair.iter().any(|case| case.entry.status.is_unknown()));
        known.extend(without_rows.on_neither.iter().map(|missed| [missed, missed]));
        let comparisons = metrics::compare(&known, level);
        let on_neither = before.absent_like(&after).map(|(_, bugs)| bugs);
        let bugs_not_compared = (only_before.iter().chain(&only_after).map(|case| case.bugs()))
            .chain(unknown.iter().map(|[before, after]| before.bugs().max(after.bugs())))
            .chain(on_neither.filter(|_| without_rows.on_neither.is_empty()))
            .sum();
        // A benchmark has scores and no findings, so there the score is the outcome.
        let differs = |[a, b]: &&[&CaseOutcome; 2]| {
            !a.entry.agrees_with(&b.entry)
                || a.entry.findings.is_empty()
                    && a.entry.score.map(|s| (s.tp, s.fp)) != b.entry.score.map(|s| (s.tp, s.fp))
        };
        let changed =
            pairs.iter().filter(differs).map(|[a, b]| CaseChange::new(a, b)).collect_vec();
        let labels_of = |findings: fn(&CaseChange) -> &Vec<ShownFinding>| {
            changed.iter().flat_map(findings).map(|found| found.real).collect()
        };
        let different = comparisons.iter().any(|comparison| comparison.significant);
        let conclusion = if different {
            DiffConclusion::Different
        } else if !changed.is_empty() {
            DiffConclusion::CouldBeChance
        } else if has_unpaired {
            DiffConclusion::SameWhereShared
        } else if !unknown.is_empty() {
            DiffConclusion::SameWhereKnown
        } else {
            DiffConclusion::Same
        };
        Ok(Self {
            mismatches: mismatches.into_iter().flatten().collect(),
            level,
            paired: pairs.len() as u64,
            unknown: unknown.iter().map(|[before, _]| before.entry.id.clone()).collect(),
            bugs_not_compared,
            different,
            conclusion,
            findings: FindingsChange {
                gained: labels_of(|change| &change.gained),
                lost: labels_of(|change| &change.lost),
            },
            comparisons,
            changed,
            names: [before.name, after.name],
            before: before.context,
            after: after.context,
        })
    }
}
