//! Checks the expectations that Gaston's files carry.

use std::collections::HashMap;

use itertools::Itertools;
use retrial_corpus::gaston::seed::Expectation;
use retrial_harness::policy::Settings;

use super::{Check, Verdict};
use crate::{
    cases::{Corpus, Named, ReviewCase},
    run::TranscriptRow,
};

/// The `gates` of each transcript file, and what each case misses of its `expected`.
pub(super) fn of_transcripts(
    corpus: &Corpus,
    overrides: &Settings,
) -> (Vec<Check>, HashMap<String, Vec<String>>) {
    use rayon::prelude::*;
    let rows: Vec<_> =
        corpus.transcripts.par_iter().map(|case| TranscriptRow::new(case, overrides)).collect();
    let (mut checks, mut failures) = (Vec::new(), HashMap::new());
    for (origin, evaluation) in TranscriptRow::evaluate(&rows) {
        let missed = evaluation.cases.into_iter().filter(|case| !case.passed);
        failures.extend(missed.map(|case| (case.name, case.failures)));
        if origin.gates.is_some() {
            let is_met = evaluation.gate_failures.is_empty();
            let detail =
                if is_met { "all are met".to_owned() } else { evaluation.gate_failures.join("; ") };
            checks.push(Check::rule(
                format!("gates of {}", origin.path),
                Verdict::of(is_met),
                detail,
            ));
        }
    }
    (checks, failures)
}

/// Replays each review of each expected case, and compares the candidate's states.
pub(super) fn of_seed(seed: &[Expectation], corpus: &Corpus, overrides: &Settings) -> Vec<Check> {
    let reviews = corpus.reviews.iter().into_group_map_by(|review| &review.case.name);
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
        let publication = verified.publish(&review.policy(overrides).verification);
        let got =
            (candidate.reason.state(), publication.reasons[expected.candidate.index()].state());
        let detail = format!(
            "{} and {}; expected {} and {}",
            got.0, got.1, expected.verification, expected.publication
        );
        Ok((Verdict::of(got == (expected.verification, expected.publication)), detail))
    };
    let checks = seed.iter().map(|expected| {
        let takes = reviews.get(&expected.case).into_iter().flatten();
        // A take that has the candidate says more than one that has not, and a failure says most.
        let most_telling =
            takes.map(|review| check(expected, review)).min_by_key(|checked| match checked {
                Ok((Verdict::Fail, _)) => 0,
                Ok(_) => 1,
                Err(_) => 2,
            });
        let (verdict, detail) = most_telling
            .unwrap_or(Err("the inputs have no completed review of this case"))
            .unwrap_or_else(|why| (Verdict::NotEvaluated, why.to_owned()));
        Check::rule(format!("expect {} in {}", expected.candidate, expected.case), verdict, detail)
    });
    checks.collect()
}
