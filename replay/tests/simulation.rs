//! Seeded simulations with known truth, which hold the recommendations to their error rates.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

use std::{fmt::Write, sync::Arc};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use retrial_corpus::{Inputs, Origin, readers::review_rounds};
use retrial_harness::{
    convergence::{LoopOutcome, Round},
    policy::{ConvergencePolicy, Policy, Settings, VerificationPolicy},
};
use retrial_replay::{
    calibrate::{
        BoundsAdvice, CalibrationOptions, ConfidenceReport, ConvergenceReport, ThresholdAdvice,
    },
    cases::{Basis, Corpus, Evaluation, LoadOptions, LoopCase, Named, PullRequests},
    diff::{ComparedRun, Diff},
    stats::Level,
};

const TRIALS: u64 = 250;

fn trials<T: Send>(seed: u64, trial: impl Fn(&mut ChaCha8Rng) -> T + Sync) -> Vec<T> {
    (0..TRIALS)
        .into_par_iter()
        .map(|n| trial(&mut ChaCha8Rng::seed_from_u64(seed << 32 | n)))
        .collect()
}

fn rate<T>(results: &[T], holds: impl Fn(&T) -> bool) -> f64 {
    results.iter().filter(|result| holds(result)).count() as f64 / results.len() as f64
}

fn table(rows: &str) -> Corpus {
    let csv = format!("case,finding,confidence,label\n{rows}");
    let inputs = Inputs::from_memory([("synthetic.csv".to_owned(), csv.into_bytes())]).unwrap();
    Corpus::load(&inputs, &LoadOptions::default(), &|_| {})
}

/// Confidences are uniform on 50..=99 hundredths. A pull request shifts all its findings' chances
/// up or down together, which leaves the mean alone.
fn advice(
    rng: &mut ChaCha8Rng,
    pull_requests: u32,
    chance: impl Fn(u32) -> f64,
) -> ThresholdAdvice {
    let mut rows = String::new();
    for case in 0..pull_requests {
        let mood = if rng.random_bool(0.5) { 0.7 } else { -0.7 };
        for finding in 0..rng.random_range(1..14) {
            let percent = rng.random_range(50..100);
            let mean = chance(percent);
            let real = rng.random_bool(mean + mood * mean * (1.0 - mean));
            writeln!(rows, "{case},{finding},0.{percent},{real}").unwrap();
        }
    }
    let corpus = table(&rows);
    let policy = VerificationPolicy::default();
    let settings = Settings::default();
    let evaluation = Evaluation::new(&corpus, &settings);
    ConfidenceReport::new(
        &PullRequests::new(&evaluation),
        &policy,
        Basis::All,
        &CalibrationOptions::default(),
    )
    .advice
}

#[test]
fn the_recommended_threshold_rarely_misses_its_target_and_usually_exists() {
    // Precision is just under 0.8 at 0.62. Every finding is more often real than not, so the
    // loosest certified threshold is the most useful one, which is the hardest case.
    let chance = |percent: u32| 0.507 + 0.0096 * f64::from(percent - 50);
    let precision = |from: u32| (from..100).map(chance).sum::<f64>() / f64::from(100 - from);
    assert!(precision(62) < 0.8 && precision(62) > 0.795 && precision(63) > 0.8);
    for (pull_requests, least_answered) in [(30, 0.1), (100, 0.8)] {
        let results = trials(1, |rng| match advice(rng, pull_requests, chance) {
            ThresholdAdvice::Recommended { threshold, .. } => {
                Some((threshold.get() * 100.0).round() as u32)
            }
            _ => None,
        });
        let missed = rate(&results, |threshold| threshold.is_some_and(|t| precision(t) < 0.8));
        let answered = rate(&results, Option::is_some);
        println!("{pull_requests} pull requests: {missed} missed, {answered} answered");
        assert!(missed <= 0.05 && answered >= least_answered);
    }
}

#[test]
fn noise_gets_no_recommendation_and_a_poor_reviewer_is_told_so() {
    let noise = trials(2, |rng| advice(rng, 40, |_| 0.93));
    assert!(rate(&noise, |advice| matches!(advice, ThresholdAdvice::Recommended { .. })) <= 0.05);
    assert!(rate(&noise, |advice| matches!(advice, ThresholdAdvice::NoSignal { .. })) > 0.9);
    let poor =
        advice(&mut ChaCha8Rng::seed_from_u64(3), 100, |percent| f64::from(percent - 45) / 90.0);
    assert!(matches!(poor, ThresholdAdvice::OutOfReach { .. }), "{poor:?}");
}

#[test]
fn equal_reviewers_are_rarely_called_different_and_unequal_ones_usually_are() {
    let different = |seed, after: f64| {
        let results = trials(seed, |rng| {
            let bugs: Vec<(u32, f64)> =
                (0..40).map(|_| (rng.random_range(1..6), rng.random_range(0.6..1.2))).collect();
            let mut run = |skill: f64| {
                let mut rows = String::new();
                for (case, &(bugs, ease)) in bugs.iter().enumerate() {
                    // A run has good and bad moments, which move a pull request's findings together.
                    let recall = (skill * ease * rng.random_range(0.6..1.4)).min(1.0);
                    for finding in 0..bugs + 3 {
                        let published = rng.random_bool(if finding < bugs { recall } else { 0.3 });
                        let confidence = if published { 0.9 } else { 0.5 };
                        writeln!(rows, "{case},{finding},{confidence},{}", finding < bugs).unwrap();
                    }
                }
                table(&rows)
            };
            let corpora = [run(0.7), run(after)];
            let settings = Settings::default();
            let labels = Default::default();
            let side = |at: usize| {
                ComparedRun::new("run", &Evaluation::new(&corpora[at], &settings), &labels)
            };
            Diff::new(side(0), side(1), Level::default(), 0.1).unwrap().different
        });
        rate(&results, |&different| different)
    };
    let false_alarms = different(4, 0.7);
    let power = different(5, 0.35);
    println!("{false_alarms} false alarms, {power} power");
    assert!(false_alarms <= 0.05 && power > 0.8);
}

/// A loop that gets one or two findings better, or now and then stays. One in five is stuck, and
/// swings between two counts until it is merged.
fn simulated_loop(rng: &mut ChaCha8Rng) -> Vec<u32> {
    if rng.random_bool(0.2) {
        return (0..16).map(|round| 2 + round % 2).collect();
    }
    let mut counts = vec![rng.random_range(1..6_u32)];
    while let Some(&last @ 1..) = counts.last().filter(|_| counts.len() < 30) {
        counts.push(last.saturating_add_signed(
            [-2, -2, -2, -1, -1, -1, -1, -1, -1, 0][rng.random_range(0..10)],
        ));
    }
    counts
}

fn loop_case(counts: &[u32]) -> LoopCase {
    LoopCase {
        rounds: counts.iter().map(|&p1| Round::from([0, p1, 0, 0])).collect(),
        ..LoopCase::default()
    }
}

#[test]
fn the_recommended_bounds_rarely_exceed_their_tolerance() {
    let policy = Policy::default();
    let origin = Arc::new(Origin::new("synthetic", review_rounds::READER.key));
    let rng = &mut ChaCha8Rng::seed_from_u64(6);
    let population: Vec<_> = (0..20_000).map(|_| simulated_loop(rng)).collect();
    let true_rate = |&(stall_window, max_rounds): &(u32, u32)| {
        let candidate = ConvergencePolicy { stall_window, max_rounds, ..policy.convergence };
        rate(&population, |counts| {
            let result = loop_case(counts).replay(&candidate, &policy.severity);
            let (seen, later) = counts.split_at(result.rounds_spent() as usize);
            result.outcome() == LoopOutcome::Escalated
                && later.iter().any(|count| Some(count) < seen.iter().min())
        })
    };
    let results = trials(7, |rng| {
        let named = |number: u32| Named {
            id: number.to_string(),
            origin: origin.clone(),
            case: loop_case(&simulated_loop(rng)),
        };
        let loops: Vec<_> = (0..200).map(named).collect();
        let report = ConvergenceReport::new(
            &loops.iter().collect::<Vec<_>>(),
            &policy,
            &CalibrationOptions::default(),
        );
        let bounds = report.recommended.filter(|bounds| !bounds.provisional);
        (report.advice, bounds.map(|bounds| (bounds.stall_window, bounds.max_rounds)))
    });
    let advised: std::collections::BTreeSet<_> =
        results.iter().filter_map(|(_, bounds)| *bounds).collect();
    let too_tight: Vec<_> = advised.into_iter().filter(|bounds| true_rate(bounds) > 0.1).collect();
    let exceeded =
        rate(&results, |(_, bounds)| bounds.is_some_and(|bounds| too_tight.contains(&bounds)));
    let tightened = rate(&results, |(advice, _)| *advice == BoundsAdvice::Tighten);
    println!("{exceeded} exceeded, {tightened} tightened");
    assert!(
        (0.1..0.11).contains(&true_rate(&(3, 4))),
        "one bound is just too tight, the hardest case"
    );
    assert!(exceeded <= 0.05 && tightened > 0.8);
}

#[test]
fn other_weights_are_recommended_only_when_they_also_win_on_held_out_loops() {
    // Two P1 become one P0 and then two P0, and then the loop converges. Only weights that put a
    // P0 under two P1 see progress in the first step.
    let trade = [[0, 2, 0, 0], [1, 0, 0, 0], [2, 0, 0, 0], [0; 4]];
    let origin = Arc::new(Origin::new("synthetic", review_rounds::READER.key));
    let weights = |copies: usize, uncounted: usize| {
        let of_rounds = |rounds| LoopCase { rounds, ..LoopCase::default() };
        let counted = vec![of_rounds(trade.map(Round::from).into()); copies];
        let uncounted = vec![of_rounds(vec![Round::Rejected, Round::Accepted]); uncounted];
        let loops: Vec<_> = (0..)
            .zip([counted, uncounted].concat())
            .map(|(n, case)| Named { id: format!("{n}"), origin: origin.clone(), case })
            .collect();
        ConvergenceReport::new(
            &loops.iter().collect::<Vec<_>>(),
            &Policy::default(),
            &CalibrationOptions::default(),
        )
        .weights
    };
    let few = weights(10, 0);
    let many = weights(30, 0);
    let classes: Vec<_> =
        many.axes[0].classes.iter().map(|c| (c.from, c.includes_from, c.current, c.lost)).collect();
    assert_eq!(classes, [(0.0, false, false, 0), (2.0, true, true, 30)]);
    assert_eq!((few.recommended, many.recommended), (None, Some([199, 100, 10, 1])));
    // The advice is then that there is not enough evidence, so no policy may be written.
    assert_eq!(weights(30, 31).recommended, None);
    assert_eq!(weights(30, 30).recommended, many.recommended);
}
