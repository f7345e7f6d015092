//! The threshold, when a model has labelled every finding and a person has labelled a few.

use std::collections::HashMap;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use retrial_corpus::ReadOptions;
use retrial_harness::policy::Settings;
use retrial_replay::{
    calibrate::{ConfidenceReport, ThresholdAdvice},
    cases::Evaluation,
    label::{Amount, FindingsToLabel},
    precision::TargetStanding,
    stats::SEED,
};

use crate::{
    findings::{CORRELATED, JUST_UNDER, Reviewer, calibrate, table},
    read, trials,
};

/// The shares of the real and of the false findings that a judge gets right.
type Judge = Option<(f64, f64)>;

const GOOD: Judge = Some((0.9, 0.9));
const LENIENT: Judge = Some((0.95, 0.5));

/// A table with the judge's labels, and the rows that a person would fill in, in order.
fn judged(
    rng: &mut ChaCha8Rng,
    reviewer: Reviewer,
    judge: Judge,
    labels: usize,
) -> (String, Vec<String>) {
    let mut findings = reviewer.review(rng, 300);
    // The order depends on the names, and must differ from trial to trial as real names do.
    let first_case = rng.random_range(0..1_000_000) * 1000;
    findings.iter_mut().for_each(|finding| finding.case += first_case);
    let table = table(&findings, |finding| match judge {
        Some((on_real, on_false)) => {
            let is_right = rng.random_bool(if finding.real { on_real } else { on_false });
            format!("{},model", finding.real == is_right)
        }
        None => ",".into(),
    });
    let truth: HashMap<_, _> =
        findings.iter().map(|it| (format!("{},{}", it.case, it.number), it.real)).collect();
    let (inputs, corpus) = read(&[&table]);
    let settings = Settings::default();
    let evaluation = Evaluation::new(&corpus, &settings);
    let chosen = FindingsToLabel::new(&evaluation, Amount::Sample(labels), SEED);
    let cards = chosen.cards(&inputs, &ReadOptions::default());
    let keys = cards.iter().map(|card| format!("{},{}", card.case, card.finding.id));
    (table, keys.map(|key| format!("{key},{},person", truth[&key])).collect())
}

fn with_sheet(table: &str, rows: &[String], selection: &str) -> ConfidenceReport {
    let rows: String = rows.iter().map(|row| format!("{row},{selection}\n")).collect();
    calibrate(&read(&[table, &format!("case,finding,label,labelled_by,selection\n{rows}")]).1)
}

fn reports(reviewer: Reviewer, judge: Judge, labels: usize) -> Vec<ConfidenceReport> {
    trials(labels as u64, 80, |rng| {
        let (table, rows) = judged(rng, reviewer, judge, labels);
        with_sheet(&table, &rows, "weighted-sample")
    })
}

#[test]
fn a_judge_alone_certifies_nothing_and_fails_nothing() {
    for judge in [LENIENT, Some((0.5, 0.95))] {
        for report in
            trials(1, 5, |rng| calibrate(&read(&[&judged(rng, CORRELATED, judge, 0).0]).1))
        {
            assert_eq!(
                (report.recommended, report.advice, report.current_standing),
                (None, ThresholdAdvice::Unchecked, TargetStanding::Unknown)
            );
        }
    }
}

#[test]
fn a_good_judge_and_150_labels_give_half_of_the_recall() {
    let (missed, with_judge) =
        CORRELATED.score("150 labels, good judge", &reports(CORRELATED, GOOD, 150));
    let (_, alone) = CORRELATED.score("150 labels, no judge", &reports(CORRELATED, None, 150));
    assert!(missed <= 0.05 && with_judge >= 0.5 && with_judge > alone);
}

#[test]
fn a_lenient_judge_does_not_sway_a_sample() {
    for (name, reviewer) in [("correlated", CORRELATED), ("0.798 throughout", JUST_UNDER)] {
        let name = format!("150 labels, lenient judge, {name}");
        assert!(reviewer.score(&name, &reports(reviewer, LENIENT, 150)).0 <= 0.05);
    }
}

#[test]
fn looking_at_the_advice_again_and_again_rarely_finds_a_wrong_one() {
    let first_advice = trials(2, 30, |rng| {
        let (table, rows) = judged(rng, JUST_UNDER, GOOD, 300);
        let mut looks =
            (30..300).step_by(30).map(|seen| with_sheet(&table, &rows[..seen], "weighted"));
        looks
            .find(|it| it.recommended.is_some())
            .unwrap_or_else(|| with_sheet(&table, &rows, "weighted"))
    });
    assert!(JUST_UNDER.score("a look after every 30 labels", &first_advice).0 <= 0.05);
}
