//! Checks the expectations that Gaston's files carry.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::{baseline::CaseKind, readers::gaston::seed::Expectation};

use super::{CheckResult, GateCheck};
use crate::{
    cases::{Evaluation, Named, ReviewCase},
    run::TranscriptRow,
};

/// How the transcripts do against what their files expect.
#[derive(Default)]
pub(super) struct TranscriptExpectations {
    /// A check for each file that has `gates`.
    pub(super) file_gates: Vec<GateCheck>,
    /// What each case misses of its `expected`, by id.
    unmet: HashMap<String, Vec<String>>,
}

impl TranscriptExpectations {
    pub(super) fn check(evaluation: &Evaluation) -> Self {
        let rows: Vec<_> = evaluation
            .corpus
            .cases
            .transcripts
            .par_iter()
            .map(|case| TranscriptRow::new(case, evaluation.overrides))
            .collect();
        let mut checked = Self::default();
        for (origin, evaluation) in TranscriptRow::evaluate(&rows) {
            let missed = evaluation.cases.into_iter().filter(|case| !case.passed);
            checked.unmet.extend(missed.map(|case| (case.name, case.failures)));
            if origin.gates.is_some() {
                let name = format!("gates of {}", origin.path);
                checked.file_gates.push(match &evaluation.gate_failures[..] {
                    [] => GateCheck::rule(name, CheckResult::Pass, "all are met"),
                    failures => GateCheck::rule(name, CheckResult::Fail, failures.join("; ")),
                });
            }
        }
        checked
    }

    /// Fails each transcript that misses an expectation, whatever the baseline says of it.
    pub(super) fn fail_unmet(&mut self, cases: &mut [GateCheck]) {
        for check in cases.iter_mut().filter(|check| check.kind == Some(CaseKind::Transcript)) {
            if let Some(failures) = self.unmet.remove(&check.name) {
                check.verdict = CheckResult::Fail;
                check.detail = failures.join("; ");
            }
        }
    }
}

/// Replays each review of each expected case, and compares the candidate's states.
pub(super) fn of_seed(seed: &[Expectation], evaluation: &Evaluation) -> Vec<GateCheck> {
    let reviews = evaluation.reviews().iter().into_group_map_by(|review| &review.case.name);
    let check = |expected: &Expectation, review: &Named<ReviewCase>| {
        let verified = &review.case.verified;
        let candidate = verified
            .candidates
            .get(expected.candidate.index())
            .ok_or("the review has no such candidate")?;
        if expected
            .anchor
            .as_ref()
            .is_some_and(|(path, line)| (path, *line) != (&candidate.path, candidate.line))
        {
            return Err("the review has another finding at this position than the seed");
        }
        let publication = verified.publish(&review.policy(evaluation.overrides).verification);
        let got =
            (candidate.reason.state(), publication.reasons[expected.candidate.index()].state());
        let detail = format!(
            "{} and {}; expected {} and {}",
            got.0, got.1, expected.verification, expected.publication
        );
        Ok((CheckResult::of(got == (expected.verification, expected.publication)), detail))
    };
    let checks = seed.iter().map(|expected| {
        let takes = reviews.get(&expected.case).into_iter().flatten();
        // A take that has the candidate says more than one that has not, and a failure says most.
        let most_telling =
            takes.map(|review| check(expected, review)).min_by_key(|checked| match checked {
                Ok((CheckResult::Fail, _)) => 0,
                Ok(_) => 1,
                Err(_) => 2,
            });
        let (verdict, detail) = most_telling
            .unwrap_or(Err("the inputs have no completed review of this case"))
            .unwrap_or_else(|why| (CheckResult::NotEvaluated, why.to_owned()));
        GateCheck::rule(
            format!("expect {} in {}", expected.candidate, expected.case),
            verdict,
            detail,
        )
    });
    checks.collect()
}
