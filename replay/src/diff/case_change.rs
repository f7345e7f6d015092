//! How one case differs between two sides.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::{CaseRuns, Runs};
use crate::outcome::{CaseOutcome, ShownFinding};

/// A case whose outcome differs. Of several runs, it has one whose outcome is commoner on its side.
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

    /// `None` if each outcome is as common among the runs of one side as of the other.
    pub(super) fn of_runs(case: &CaseRuns) -> Option<Self> {
        let bugs = case.outcomes().map(CaseOutcome::bugs).max()?;
        let silent = CaseOutcome::of_missed(case.name, bugs);
        let [before, after] = case.sides.each_ref().map(|runs| with_silent_runs(runs, &silent));
        let commoner_before = commoner(&before, &after)?;
        let commoner_after = commoner(&after, &before)?;
        Some(Self {
            gained: in_no_run(&after, &before),
            lost: in_no_run(&before, &after),
            before: commoner_before.clone(),
            after: commoner_after.clone(),
        })
    }
}

fn with_silent_runs<'a>(runs: &Runs<'a>, silent: &'a CaseOutcome) -> Vec<&'a CaseOutcome> {
    runs.outcomes.iter().copied().chain((0..runs.without_row).map(|_| silent)).collect()
}

fn commoner<'a>(own: &[&'a CaseOutcome], other: &[&CaseOutcome]) -> Option<&'a CaseOutcome> {
    own.iter().copied().find(|run| {
        let count = |runs: &[&CaseOutcome]| runs.iter().filter(|it| are_alike(it, run)).count();
        count(own) * other.len() > count(other) * own.len()
    })
}

fn are_alike(a: &CaseOutcome, b: &CaseOutcome) -> bool {
    // A benchmark has scores and no findings, so there the score is the outcome.
    let score = |run: &CaseOutcome| run.entry.score.map(|score| (score.tp, score.fp));
    let is_benchmark = a.entry.findings.is_empty();
    a.entry.agrees_with(&b.entry)
        && (!is_benchmark || score(a) == score(b))
        && a.findings_not_in(b).is_empty()
}

/// The findings of `own` that no run of `other` is known to have.
fn in_no_run(own: &[&CaseOutcome], other: &[&CaseOutcome]) -> Vec<ShownFinding> {
    let known = other.iter().filter(|run| !run.entry.status.is_unknown()).collect_vec();
    if known.is_empty() {
        return Vec::new();
    }
    let all = own.iter().flat_map(|run| &run.shown).collect_vec();
    let extra = known.iter().fold(all, |extra, run| run.lacking(extra.into_iter()));
    extra.into_iter().unique_by(|found| (&found.key, &found.text)).cloned().collect()
}
