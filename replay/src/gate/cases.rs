//! Judges each case of the run and of the baseline.

use std::collections::HashMap;

use retrial_corpus::baseline::CaseKind;

use super::{CheckResult, GateCheck, Requirements, absent, run::GatedRun};
use crate::{cases::ReviewCase, diff::CaseChange, outcome::CaseOutcome};

/// The cases that both have, then those that only the run has, then those that it lacks.
pub(super) fn check(run: &GatedRun, requirements: &Requirements) -> Vec<GateCheck> {
    let joined = &run.with_baseline;
    let reviews: HashMap<_, _> = (run.evaluation.reviews().iter())
        .map(|review| ((CaseKind::Review, review.id.as_str()), &review.case))
        .collect();

    let mut checks = Vec::new();
    for [accepted, now] in &joined.pairs {
        // Rules are for fresh runs, whose cases differ from the baseline by chance alone.
        if requirements.rules.is_some() || accepted.entry.accepts(&now.entry) {
            checks.push(passed_if_it_has_a_result(now));
        } else {
            checks.push(changed(accepted, now, reviews.get(&now.entry.key()).copied()));
        }
    }
    for case in &joined.only_after {
        checks.push(match requirements.baseline {
            Some(_) => GateCheck::case(case, CheckResult::New),
            None => passed_if_it_has_a_result(case),
        });
    }
    checks.extend(absent::check(&joined.only_before, run.evaluation, requirements.rules));
    checks
}

fn passed_if_it_has_a_result(case: &CaseOutcome) -> GateCheck {
    let verdict =
        if case.entry.status.can_pass() { CheckResult::Pass } else { CheckResult::Unjudged };
    GateCheck::case(case, verdict)
}

/// A baseline has only the hashes of findings, so their words come from `review`.
fn changed(accepted: &CaseOutcome, now: &CaseOutcome, review: Option<&ReviewCase>) -> GateCheck {
    let mut before = accepted.clone();
    if let Some(review) = review {
        before.name_findings(review);
    }
    GateCheck {
        change: Some(Box::new(CaseChange::new(&before, now))),
        ..GateCheck::case(now, CheckResult::Fail)
    }
}
