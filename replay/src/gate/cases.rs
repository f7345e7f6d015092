//! Judges each case of the run and of the baseline.

use std::collections::HashSet;

use itertools::Itertools;

use super::{CheckResult, GateCheck, Requirements, absent, run::GatedRun};
use crate::{diff::CaseChange, outcome::CaseOutcome};

/// The cases that both have, then those that only the run has, then those that it lacks.
pub(super) fn check(run: &GatedRun, requirements: &Requirements) -> Vec<GateCheck> {
    let joined = &run.with_baseline;
    // Rules are for fresh runs, whose cases differ from the baseline by chance alone, and which
    // may be more or fewer than the baseline's.
    let is_fresh = requirements.rules.is_some();
    let [paired_before, paired_after] = [0, 1].map(|side| {
        let paired = joined.pairs.iter().filter(|_| is_fresh);
        paired.map(|pair| (pair[side].entry.kind, pair[side].name())).collect::<HashSet<_>>()
    });

    let mut checks = Vec::new();
    for [accepted, now] in &joined.pairs {
        if is_fresh || accepted.entry.accepts(&now.entry) {
            checks.push(passed_if_it_has_a_result(now));
        } else {
            let change = Some(Box::new(CaseChange::new(accepted, now)));
            checks.push(GateCheck { change, ..GateCheck::case(now, CheckResult::Fail) });
        }
    }
    for case in &joined.only_after {
        let is_further_run = paired_after.contains(&(case.entry.kind, case.name()));
        checks.push(match requirements.baseline.is_some() && !is_further_run {
            true => GateCheck::case(case, CheckResult::New),
            false => passed_if_it_has_a_result(case),
        });
    }
    let is_absent = |case: &&CaseOutcome| !paired_before.contains(&(case.entry.kind, case.name()));
    let absent = joined.only_before.iter().copied().filter(is_absent).collect_vec();
    checks.extend(absent::check(&absent, run.evaluation, requirements.rules));
    checks
}

fn passed_if_it_has_a_result(case: &CaseOutcome) -> GateCheck {
    let verdict =
        if case.entry.status.can_pass() { CheckResult::Pass } else { CheckResult::Unjudged };
    GateCheck::case(case, verdict)
}
