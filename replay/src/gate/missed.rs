//! The known bugs that no run publishes.

use std::collections::HashSet;

use itertools::Itertools;

use super::{AbsentFindings, run::GatedRun, since_baseline::missed_known_bugs};
use crate::diff::{CaseLabels, CaseRuns, MatchedFinding, Trust, matched_findings};

pub(super) fn all(run: &GatedRun) -> Vec<AbsentFindings> {
    let absent = run.evaluation.absent_cases().filter(|_| run.evaluation.is_tables_only());
    let in_baseline: HashSet<_> = run.reviews().map(|case| case.name).collect();
    let absent = absent.filter(|(name, _)| !in_baseline.contains(name));
    let silent = absent.map(|(name, _)| CaseRuns::without_rows(name)).collect_vec();
    let reviews = run.reviews().chain(&silent).filter(|case| case.sides[1].answered() > 0);
    let mut all = reviews.flat_map(|case| missed_in(case, run)).collect_vec();
    AbsentFindings::put_in_order(&mut all);
    all
}

fn missed_in(case: &CaseRuns, run: &GatedRun) -> Vec<AbsentFindings> {
    let labels = CaseLabels::new(&case.names(), &[run.labels]);
    let findings = matched_findings(case, &labels, Trust::AllLabels);
    let unpublished = findings.iter().filter(|it| it.is_real() && it.published_in()[1] == 0);
    let is_only_listed =
        |it: &MatchedFinding| it.first.credited_bug.is_some() && it.published_in()[0] == 0;
    let in_words = unpublished.filter(|it| !is_only_listed(it));
    let mut names = in_words.map(|it| labels.name_of(it.first).to_owned()).collect_vec();
    let in_sheet = labels.only_in_sheet(case, Trust::AllLabels).into_iter();
    names.extend(in_sheet.map(|id| labels.description(id).unwrap_or(id).to_owned()));
    // A table's rows are not matched to listed bugs, so it misses them for sure only if it has none.
    let finds_none = findings.iter().all(|it| !it.is_real() || it.published_in()[1] == 0);
    if case.outcomes().any(|run| run.matches_known_bugs) || finds_none && names.is_empty() {
        names.extend(missed_known_bugs(&findings, &labels));
    }
    names.into_iter().map(|name| AbsentFindings::named(case.name, Some(true), name)).collect()
}
