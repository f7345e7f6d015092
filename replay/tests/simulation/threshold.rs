//! The threshold, when a person has labelled every finding.

use retrial_replay::calibrate::{ConfidenceReport, ThresholdAdvice};

use crate::{
    findings::{CORRELATED, JUST_UNDER, Reviewer, calibrate, table},
    rate, read, trials,
};

fn reports(reviewer: Reviewer, pull_requests: u32, count: u64) -> Vec<ConfidenceReport> {
    trials(pull_requests.into(), count, |rng| {
        let findings = reviewer.review(rng, pull_requests);
        calibrate(&read(&[&table(&findings, |it| format!("{},person", it.real))]).1)
    })
}

#[test]
fn the_advice_rarely_misses_and_keeps_most_of_the_recall_that_is_possible() {
    assert!((0.805..0.815).contains(&CORRELATED.best_recall()), "{}", CORRELATED.best_recall());
    for (pull_requests, count, least_recall) in [(30, 300, 0.3), (100, 200, 0.6), (1000, 120, 0.74)]
    {
        let name = format!("correlated, {pull_requests} pull requests");
        let (missed, recall) = CORRELATED.score(&name, &reports(CORRELATED, pull_requests, count));
        assert!(missed <= 0.05 && recall >= least_recall, "{name}");
    }
}

#[test]
fn a_reviewer_just_under_the_target_is_rarely_certified() {
    for pull_requests in [30, 100] {
        let name = format!("0.798 throughout, {pull_requests} pull requests");
        assert!(JUST_UNDER.score(&name, &reports(JUST_UNDER, pull_requests, 300)).0 <= 0.05);
    }
}

#[test]
fn an_overconfident_top_band_does_not_end_the_search() {
    let chance = |confidence: f64| match confidence {
        0.975.. => 0.56,
        _ => 1.0 / (1.0 + (-12.0 * (confidence - 0.69)).exp()),
    };
    let reviewer = Reviewer { chance, ..CORRELATED };
    let (missed, recall) = reviewer.score("overconfident top band", &reports(reviewer, 1000, 40));
    assert!(missed <= 0.05 && recall >= 0.7);
}

#[test]
fn noise_justifies_no_stricter_threshold_and_a_poor_reviewer_is_told_so() {
    let noise = reports(Reviewer { chance: |_| 0.88, ..CORRELATED }, 40, 200);
    assert!(rate(&noise, |it| it.recommended.is_some_and(|advised| advised > it.current)) <= 0.05);
    assert!(rate(&noise, |it| it.recommended.is_some()) > 0.4, "AUROC has no veto");
    let poor = reports(Reviewer { chance: |it| (it - 0.45) / 0.9, ..CORRELATED }, 100, 5);
    assert!(poor.iter().all(|it| matches!(it.advice, ThresholdAdvice::OutOfReach { .. })));
}
