//! The decision of `diff`, and the gate's test over repeated runs.

use std::fmt::Write;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use retrial_corpus::Inputs;
use retrial_harness::policy::Settings;
use retrial_replay::{
    cases::{Corpus, Evaluation, LabelsFingerprint},
    diff::{ComparedRun, DEFAULT_MARGIN, Decision, Diff, GuardedMetric, ShipAnswer},
    gate::{BaselineUpdate, Gate, Requirements, Rules},
    stats::Level,
};

use crate::{rate, read, trials};

const TRIALS: u64 = 200;

/// For each pull request, how much easier than the average each of its bugs is to find.
fn pull_requests(rng: &mut ChaCha8Rng, count: usize) -> Vec<Vec<f64>> {
    let bugs = |_| {
        let ease = rng.random_range(-0.08..0.08);
        (0..rng.random_range(1..5)).map(|_| ease + rng.random_range(-0.08..0.08)).collect()
    };
    (0..count).map(bugs).collect()
}

#[derive(Clone, Copy)]
struct Reviewer {
    recall: f64,
    /// The chance of each of three false findings on a pull request.
    noise: f64,
    runs: u32,
    /// The share of reviews in which it finds nothing, and which have no row.
    silence: f64,
    /// Whether no two runs name a bug alike.
    rewords: bool,
}

const USUAL: Reviewer =
    Reviewer { recall: 0.75, noise: 0.2, runs: 1, silence: 0.0, rewords: false };

impl Reviewer {
    /// Its runs as one table. As in a real one, a bug that it misses has no row.
    fn review(self, rng: &mut ChaCha8Rng, pull_requests: &[Vec<f64>]) -> (Inputs, Corpus) {
        let mut csv = "case,run,finding,confidence,label\n".to_owned();
        for run in 0..self.runs {
            let wording = if self.rewords { rng.random() } else { 0_u32 };
            for (case, bugs) in pull_requests.iter().enumerate() {
                if rng.random_bool(self.silence) {
                    continue;
                }
                writeln!(csv, "pr-{case},{run},,,").unwrap();
                // A run has good and bad moments, which move a pull request's findings together.
                let mood = rng.random_range(-0.08..0.08);
                for (bug, ease) in bugs.iter().enumerate() {
                    if rng.random_bool((self.recall + ease + mood).clamp(0.0, 1.0)) {
                        writeln!(csv, "pr-{case},{run},bug{bug}-{wording},0.9,true").unwrap();
                    }
                }
                for alarm in (0..3).filter(|_| rng.random_bool(self.noise)) {
                    writeln!(csv, "pr-{case},{run},alarm{alarm}-{wording},0.9,false").unwrap();
                }
            }
        }
        read(&[&csv])
    }
}

fn answer(rng: &mut ChaCha8Rng, count: usize, reviewers: [Reviewer; 2]) -> ShipAnswer {
    let pull_requests = pull_requests(rng, count);
    let settings = Settings::default();
    let sides = reviewers.map(|reviewer| reviewer.review(rng, &pull_requests));
    let [before, after] = sides.each_ref().map(|(inputs, corpus)| {
        ComparedRun::new("run", &Evaluation::new(corpus, &settings), inputs.labels())
    });
    Diff::new(before, after, Level::default(), DEFAULT_MARGIN).unwrap().answer
}

fn decisions(what: &str, seed: u64, count: usize, reviewers: [Reviewer; 2]) -> Vec<Decision> {
    use Decision::*;
    let decisions = trials(seed, TRIALS, |rng| answer(rng, count, reviewers).decision);
    let rates = [Better, NoWorse, Worse, TradeOff, Inconclusive]
        .map(|decision| (decision, rate(&decisions, |&it| it == decision)));
    println!("diff, {what}, {count} pull requests, {} runs: {rates:?}", reviewers[1].runs);
    decisions
}

fn ships(decision: &Decision) -> bool {
    matches!(decision, Decision::Better | Decision::NoWorse)
}

/// The share of gates on recall that pass, over 50 pull requests.
fn pass_rate(what: &str, seed: u64, reviewers: [Reviewer; 2]) -> f64 {
    let rules = Rules { non_inferior: vec![GuardedMetric::Recall], ..Rules::default() };
    let settings = Settings::default();
    let passed = trials(seed, TRIALS, |rng| {
        let pull_requests = pull_requests(rng, 50);
        let [(inputs, accepted), (_, fresh)] = reviewers.map(|it| it.review(rng, &pull_requests));
        let labels = inputs.labels();
        let fingerprint = LabelsFingerprint::new(labels, None, false);
        let accepted = Evaluation::new(&accepted, &settings);
        let baseline = BaselineUpdate::new(&accepted, labels, &fingerprint, Vec::new()).baseline;
        let requirements = Requirements {
            baseline: Some(&baseline),
            rules: Some(&rules),
            seed: &[],
            labels,
            fingerprint: &fingerprint,
            level: Level::default(),
        };
        Gate::new(&Evaluation::new(&fresh, &settings), requirements).passed
    });
    let passed = rate(&passed, |&passed| passed);
    println!("gate, {what}, {} and {} runs: {passed}", reviewers[0].runs, reviewers[1].runs);
    passed
}

#[test]
fn with_three_runs_a_side_an_equal_reviewer_passes_and_a_loss_at_the_margin_does_not() {
    let thrice = Reviewer { runs: 3, ..USUAL };
    let equal = pass_rate("equal", 1, [thrice, thrice]);
    assert!(equal >= 0.8);
    assert!(pass_rate("equal", 2, [USUAL, USUAL]) < equal - 0.2, "repeats must add evidence");
    assert!(
        pass_rate("loss at the margin", 3, [thrice, Reviewer { recall: 0.65, ..thrice }]) <= 0.07
    );
}

#[test]
fn neither_fewer_runs_nor_new_words_nor_missing_rows_let_a_loss_through_a_gate() {
    let thrice = Reviewer { runs: 3, ..USUAL };
    let lossy = Reviewer { recall: 0.65, ..thrice };
    let reworded = [thrice, lossy].map(|it| Reviewer { rewords: true, ..it });
    let silent = Reviewer { silence: 0.1 / 0.75, ..thrice };
    for (what, reviewers) in [
        ("loss at the margin", [USUAL, lossy]),
        ("loss at the margin in new words", reworded),
        ("loss at the margin by silence", [thrice, silent]),
    ] {
        assert!(pass_rate(what, 4, reviewers) <= 0.07, "{what}");
    }
}

#[test]
fn equal_reviewers_are_rarely_called_unequal_and_with_enough_data_are_no_worse() {
    let is_unequal = |it: &Decision| !matches!(it, Decision::NoWorse | Decision::Inconclusive);
    for (count, runs, least_no_worse) in [(15, 1, 0.0), (50, 3, 0.8), (200, 1, 0.8)] {
        let decisions = decisions("equal", 5, count, [Reviewer { runs, ..USUAL }; 2]);
        assert!(rate(&decisions, is_unequal) <= 0.05);
        assert!(rate(&decisions, |&it| it == Decision::NoWorse) >= least_no_worse);
    }
}

#[test]
fn a_loss_at_the_margin_is_rarely_shipped() {
    let lossy = Reviewer { recall: 0.65, ..USUAL };
    assert!(rate(&decisions("loss at the margin", 6, 100, [USUAL, lossy]), ships) <= 0.07);
    let reworded = [USUAL, lossy].map(|it| Reviewer { rewords: true, ..it });
    assert!(rate(&decisions("the same in new words", 7, 100, reworded), ships) <= 0.07);
}

#[test]
fn a_real_difference_is_usually_named() {
    for (what, after, expected) in [
        ("silent on 30%", Reviewer { silence: 0.3, ..USUAL }, Decision::Worse),
        ("20 points more recall", Reviewer { recall: 0.95, ..USUAL }, Decision::Better),
        (
            "more recall and noise",
            Reviewer { recall: 0.95, noise: 0.7, ..USUAL },
            Decision::TradeOff,
        ),
    ] {
        let decisions = decisions(what, 8, 100, [USUAL, after]);
        assert!(rate(&decisions, |&it| it == expected) >= 0.8, "{what}");
        assert!(expected == Decision::Better || !decisions.iter().any(ships), "{what}");
    }
}
