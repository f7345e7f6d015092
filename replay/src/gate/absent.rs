//! Judges the cases that the baseline has and the run has not.

use std::{collections::HashSet, ffi::OsStr, path::Path};

use retrial_corpus::{Case, baseline::CaseKind, ids};

use super::{CheckResult, GateCheck, Rules};
use crate::{cases::Evaluation, diff::GuardedMetric, outcome::CaseOutcome};

/// Each is missing, unless it is clear that nothing is lost unseen.
pub(super) fn check(
    absent: &[&CaseOutcome],
    evaluation: &Evaluation,
    rules: Option<&Rules>,
) -> Vec<GateCheck> {
    if absent.is_empty() {
        return Vec::new();
    }
    let ignored = evaluation.corpus.inventory.ignored.iter();
    let ignored: HashSet<_> = ignored.filter_map(|file| Path::new(file).file_stem()).collect();
    let with_rows: HashSet<_> =
        evaluation.tables().iter().map(|it| ids::loose(&it.case.name)).collect();
    let check = |case: &&CaseOutcome| {
        let entry = &case.entry;
        let name = Case::name_of(&entry.id);
        let file_name = OsStr::new(name.rsplit('/').next().unwrap_or(name));
        let is_passed_over = entry.kind == CaseKind::Loop && ignored.contains(file_name);
        let has_no_row = entry.kind == CaseKind::Review
            && evaluation.is_tables_only()
            && !with_rows.contains(&ids::loose(name));
        let explained =
            |verdict, why: &str| GateCheck { detail: why.into(), ..GateCheck::case(case, verdict) };
        if is_passed_over && !entry.status.can_pass() {
            explained(CheckResult::Unjudged, "it never had a result, and its file is now ignored")
        } else if has_no_row && rules.is_some_and(|rules| would_see_any_loss(rules, case)) {
            explained(CheckResult::Pass, "it has no row, so nothing was found")
        } else {
            GateCheck::case(case, CheckResult::Missing)
        }
    };
    absent.iter().map(check).collect()
}

/// Whether every bug that the `accepted` review may have published counts against a run without it.
fn would_see_any_loss(rules: &Rules, accepted: &CaseOutcome) -> bool {
    let guards_recall =
        rules.min_recall.is_some() || rules.guarded().contains(&GuardedMetric::Recall);
    let entry = &accepted.entry;
    entry.status.can_pass()
        && entry
            .score
            .is_some_and(|score| score.unlabelled == 0 && (score.tp == 0 || guards_recall))
}
