//! Sweeps and the threshold curve share work between policies, and must equal plain replay.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

use std::sync::Arc;

use proptest::prelude::*;
use retrial_corpus::{Format, Inputs, Loop, Origin, policy_file::parse_setting};
use retrial_harness::{
    convergence::{Round, SeverityWord},
    policy::{Key, Setting, Settings},
};
use retrial_replay::{
    calibrate::{Calibration, Options, Stage},
    cases::{Corpus, LoadOptions, LoopCase, Named},
    run::Replay,
    sweep::{Grid, Sweep},
    synth::Simulator,
};

fn synthetic(seed: u64, cases: u32) -> Corpus {
    let inputs = Inputs::from_memory(Simulator { seed, cases }.corpus()).unwrap();
    Corpus::load(&inputs, &LoadOptions::default(), &Settings::default(), &|_| {})
}

fn assert_sweep_equals_replay(corpus: &Corpus, axes: &[&str]) {
    let grid = Grid::new(axes.iter().map(|axis| axis.parse().unwrap()).collect()).unwrap();
    for row in Sweep::new(corpus, &Settings::default(), &grid, &|_| {}).policies {
        let plain = Replay::new(corpus, &row.settings).totals;
        assert_eq!(row.loops.unwrap_or_default(), plain.loops, "{:?}", row.settings);
        assert_eq!(row.reviews.map(|r| r.totals).unwrap_or_default(), plain.reviews);
        assert_eq!(row.transcripts.unwrap_or_default(), plain.transcripts);
    }
}

fn round() -> impl Strategy<Value = Round> {
    prop_oneof![
        20 => prop::array::uniform4(0..3u32).prop_map(Round::from),
        6 => Just(Round::from([0, 0, 1, 0])),
        2 => Just(Round::from_iter([SeverityWord::High])),
        1 => Just(Round::from_iter([SeverityWord::Unrated])),
        1 => prop_oneof![Just(Round::Accepted), Just(Round::Rejected), Just(Round::Unreadable)],
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_sweep_of_loops_equals_plain_replay(loops in prop::collection::vec(prop::collection::vec(round(), 0..10), 1..25)) {
        let (mut corpus, origin) = (Corpus::default(), Arc::new(Origin::new("synthetic", Format::ReviewRounds)));
        for (number, rounds) in loops.into_iter().enumerate() {
            let case = LoopCase(Loop { rounds, ..Loop::default() });
            corpus.loops.push(Named { id: number.to_string(), origin: origin.clone(), case });
        }
        assert_sweep_equals_replay(&corpus, &[
            "convergence.weights.P0=100,1000",
            "convergence.stall_window=1,3,5",
            "convergence.max_rounds=1,2,4,30",
            "convergence.clean_rounds=1..3",
            "convergence.stall_rule=previous,best",
            "severity.high=P1,P3",
        ]);
    }

    #[test]
    fn a_sweep_of_reviews_and_transcripts_equals_plain_replay(seed: u64) {
        assert_sweep_equals_replay(&synthetic(seed, 8), &[
            "verification.min_confidence=0.6..0.9:0.15",
            "verification.max_findings=1,8",
            "budget.max_model_requests=2,15",
        ]);
    }

    #[test]
    fn the_curve_and_the_funnel_equal_plain_replay(seed: u64, cap in 1..5u32) {
        let mut corpus = synthetic(seed, 20);
        (corpus.transcripts, corpus.loops) = (Vec::new(), Vec::new());
        let mut settings = parse_setting("verification.min_confidence_by_severity.low=0.9").unwrap();
        settings.0.push(Setting::new(Key::MaxFindings, cap).unwrap());
        let calibration = Calibration::new(&corpus, &settings, Options::default());
        let funnel = calibration.funnel.unwrap();
        prop_assert_eq!(funnel.bugs, corpus.bugs());
        prop_assert_eq!(funnel.at(Stage::Published).count, Replay::new(&corpus, &settings).totals.reviews.findings.bugs_found);
        for point in calibration.confidence.curve {
            settings.0.push(Setting::new(Key::MinConfidence, point.threshold.get()).unwrap());
            prop_assert_eq!(point.totals, Replay::new(&corpus, &settings).totals.reviews);
        }
    }
}
