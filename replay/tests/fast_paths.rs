//! Sweeps, calibrations and explanations share work or leave it out, and must equal plain replay.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

use proptest::prelude::*;
use retrial_corpus::{Inputs, stored::policy_file::parse_setting};
use retrial_harness::{
    convergence::Round,
    finding::{Grade, SeverityWord},
    policy::{Key, Setting, Settings},
};
use retrial_replay::{
    calibrate::{Calibration, CalibrationOptions, Stage},
    cases::{Corpus, Evaluation, LoadOptions, ReplayedCorpus},
    explain::Explanation,
    label::{Amount, FindingsToLabel},
    run::{Replay, ReplayOptions},
    sweep::{Grid, Sweep, SweepRow},
    synth::{Simulator, SyntheticFile},
};
use serde_json::{Value, json};

const RECORDING: &str = include_str!("fixtures/recordings/version-1.jsonl");

fn load(inputs: &Inputs) -> Corpus {
    let corpus = Corpus::load(inputs, &LoadOptions::default(), &|_| {});
    assert_eq!(corpus.inventory.errors, []);
    corpus
}

fn plain_replay(inputs: &Inputs, settings: &Settings) -> Replay {
    Replay::new(inputs, &ReplayOptions::default(), settings, &|_| {})
}

fn calibration(inputs: &Inputs, settings: &Settings) -> Calibration {
    Calibration::new(&Evaluation::new(&load(inputs), settings), CalibrationOptions::default())
}

fn sweep(inputs: &Inputs, axes: &[&str]) -> Vec<SweepRow> {
    let grid = Grid::new(axes.iter().map(|axis| axis.parse().unwrap()).collect()).unwrap();
    Sweep::new(&Evaluation::new(&load(inputs), &Settings::default()), &grid, &|_| {}).policies
}

fn assert_sweep_equals_replay(inputs: &Inputs, axes: &[&str]) {
    for row in sweep(inputs, axes) {
        let plain = plain_replay(inputs, &row.settings).totals;
        assert_eq!(row.loops.unwrap_or_default(), plain.loops, "{:?}", row.settings);
        assert_eq!(row.reviews.map(|r| r.totals).unwrap_or_default(), plain.reviews);
        assert_eq!(row.transcripts.unwrap_or_default(), plain.transcripts);
    }
}

fn graded(word: SeverityWord) -> Round {
    Round::Findings([Grade::Word(word)].into_iter().collect())
}

fn case_lines(loops: &[Vec<Round>]) -> Inputs {
    let mut lines = json!({"retrial_cases": 2}).to_string();
    for (number, rounds) in loops.iter().enumerate() {
        let case =
            json!({"case": {"id": number.to_string(), "body": {"loop": {"rounds": rounds}}}});
        lines += &format!("\n{case}");
    }
    Inputs::from_memory([("synthetic.jsonl".to_owned(), lines.into())]).unwrap()
}

fn round() -> impl Strategy<Value = Round> {
    prop_oneof![
        20 => prop::array::uniform4(0..3u32).prop_map(Round::from),
        6 => Just(Round::from([0, 0, 1, 0])),
        2 => Just(graded(SeverityWord::High)),
        2 => prop::array::uniform4(0..2u32).prop_map(|counts| Round::from(counts).unsettled()),
        1 => Just(graded(SeverityWord::Unrated)),
        1 => prop_oneof![Just(Round::Accepted), Just(Round::Rejected), Just(Round::Unreadable)],
    ]
}

/// One run of the recorded review, as a head of some pull request.
#[derive(Clone, Debug)]
struct Run {
    pull_request: u8,
    head: u8,
    started_at: u8,
    /// The verifier's, in tenths.
    confidence: u8,
    /// Whether it was recorded under a policy that makes its finding block a loop.
    blocks: bool,
    /// Whether the recording stops halfway, so that it gives no review.
    is_cut: bool,
}

prop_compose! {
    fn run()(
        pull_request in 0..2u8,
        head in 0..3u8,
        started_at in 0..9u8,
        confidence in 6..10u8,
        blocks: bool,
        is_cut in prop::bool::weighted(0.15),
    ) -> Run {
        Run { pull_request, head, started_at, confidence, blocks, is_cut }
    }
}

impl Run {
    /// The fixture finds one bug, which the verifier confirms only after a rescue.
    fn recording(&self, case: &str) -> String {
        let (header, events) = RECORDING.split_once('\n').unwrap();
        let mut header: Value = header.parse().unwrap();
        header["case"] = case.into();
        header["pull_request"] = format!("pr-{}", self.pull_request).into();
        header["head"] = self.head.to_string().into();
        header["started_at"] = self.started_at.into();
        header["policy"]["severity"]["high"] = if self.blocks { "P1" } else { "P2" }.into();

        let mut events: Vec<_> = events.lines().map(String::from).collect();
        let rescue = events.iter().rposition(|event| event.starts_with(r#"{"attempt""#)).unwrap();
        let confidence = |tenths: u8| format!(r#"confidence\\\": 0.{tenths}"#);
        assert!(events[rescue].contains(&confidence(9)));
        events[rescue] = events[rescue].replace(&confidence(9), &confidence(self.confidence));
        if self.is_cut {
            events.truncate(events.len() / 2);
        }
        format!("{header}\n{}\n", events.join("\n"))
    }
}

fn recorded(runs: &[Run]) -> Inputs {
    let files = runs.iter().enumerate().map(|(number, run)| {
        let case = format!("run-{number}");
        (format!("{case}.jsonl"), run.recording(&case).into())
    });
    let inputs = Inputs::from_memory(files).unwrap();
    assert_eq!(load(&inputs).cases.recordings.len(), runs.len());
    inputs
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_sweep_of_loops_equals_plain_replay(loops in prop::collection::vec(prop::collection::vec(round(), 0..10), 1..25)) {
        assert_sweep_equals_replay(&case_lines(&loops), &[
            "convergence.weights.P0=100,1000",
            "convergence.stall_window=1,3,5",
            "convergence.max_rounds=1,2,4,30",
            "convergence.clean_rounds=1..3",
            "convergence.stall_rule=previous,best",
            "severity.high=P1,P3",
        ]);
    }

    #[test]
    fn calibrating_loops_that_repeat_equals_plain_replay(
        courses in prop::collection::vec(prop::collection::vec(round(), 1..8), 1..6),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 1..30),
    ) {
        let loops: Vec<_> = picks.iter().map(|pick| pick.get(&courses).clone()).collect();
        let inputs = case_lines(&loops);
        for cell in calibration(&inputs, &Settings::default()).convergence.grid {
            let window = Setting::new(Key::StallWindow, cell.stall_window).unwrap();
            let bound = Setting::new(Key::MaxRounds, cell.max_rounds).unwrap();
            let plain = plain_replay(&inputs, &Settings(vec![window, bound]));
            prop_assert_eq!(cell.effect.totals, plain.totals.loops);
        }
    }

    #[test]
    fn a_sweep_of_loops_with_confidences_equals_plain_replay(findings in prop::collection::vec((0..8u8, 1..5u8, 0..3u8, 1..10u8), 1..60)) {
        let mut table = "case,reviewer,round,severity,confidence\n".to_owned();
        for (case, round, priority, tenths) in findings {
            table += &format!("{case},synthetic,{round},P{priority},0.{tenths}\n");
        }
        assert_sweep_equals_replay(&Inputs::from_memory([("synthetic.csv".to_owned(), table.into())]).unwrap(), &[
            "convergence.min_confidence=unset,0.3,0.8",
            "convergence.stall_window=2,3",
        ]);
    }

    #[test]
    fn a_sweep_of_reviews_and_transcripts_equals_plain_replay(seed: u64) {
        assert_sweep_equals_replay(&Inputs::from_memory(Simulator { seed, cases: 8 }.corpus()).unwrap(), &[
            "verification.min_confidence=0.6..0.9:0.15",
            "verification.max_findings=1,8",
            "budget.max_model_requests=2,15",
        ]);
    }

    /// A sweep counts a whole review as one transcript, where replay counts each of its phases.
    #[test]
    fn a_sweep_of_recordings_equals_plain_replay(runs in prop::collection::vec(run(), 1..5)) {
        let inputs = recorded(&runs);
        for row in sweep(&inputs, &[
            "verification.min_confidence=0.65,0.85",
            "review.rescue=true,false",
            "verification.strict=false,true",
            "convergence.min_confidence=unset,0.85",
        ]) {
            let plain = plain_replay(&inputs, &row.settings);
            prop_assert_eq!(row.loops.unwrap(), plain.totals.loops, "{:?}", row.settings);
            prop_assert_eq!(row.reviews.unwrap().totals, plain.totals.reviews, "{:?}", row.settings);
            let whole_reviews = row.transcripts.unwrap();
            prop_assert_eq!(whole_reviews.completed, plain.rows.reviews.len() as u64);
            prop_assert_eq!(whole_reviews.model_requests, plain.totals.transcripts.model_requests);
        }
    }

    #[test]
    fn an_explanation_needs_only_the_recordings_of_its_pull_request(runs in prop::collection::vec(run(), 1..5)) {
        let inputs = recorded(&runs);
        let settings = Settings::default();
        for name in ["run-0".to_owned(), format!("pr-{}", runs[0].pull_request)] {
            let explain = |corpus| json!(Explanation::of(&name, &Evaluation::new(corpus, &settings)).unwrap());
            let whole = load(&inputs);
            let part = Corpus::load_to_explain(&name, &inputs, &LoadOptions::default(), &|_| {});
            let related = runs.iter().filter(|run| run.pull_request == runs[0].pull_request);
            prop_assert_eq!(part.cases.recordings.len(), related.count());
            prop_assert_eq!(explain(&part), explain(&whole));
        }
    }

    #[test]
    fn replaying_recordings_as_they_are_read_gives_the_same_cards(runs in prop::collection::vec(run(), 1..5)) {
        // Runs of one head share a name, so their ids are settled only after they are read.
        let files = runs.iter().enumerate().map(|(number, run)| {
            (format!("{number}.jsonl"), run.recording(&format!("head-{}", run.head)).into())
        });
        let inputs = Inputs::from_memory(files).unwrap();
        let settings = parse_setting("verification.min_confidence=0.65").unwrap();
        let options = LoadOptions::default();
        let all_of = |evaluation: Evaluation| {
            let cards = FindingsToLabel::new(&evaluation, Amount::All, 1).cards(&inputs, &options.read);
            let reviews = evaluation.reviews().of_recordings;
            let skipped = evaluation.skipped().of_recordings;
            format!("{:?}", (cards, reviews, skipped, evaluation.loops().of_recordings))
        };
        let replayed = ReplayedCorpus::load(&inputs, &options, &settings, &|_| {});
        prop_assert_eq!(all_of(replayed.evaluation()), all_of(Evaluation::new(&load(&inputs), &settings)));
    }

    #[test]
    fn the_curve_of_recordings_equals_plain_replay(runs in prop::collection::vec(run(), 1..5)) {
        let inputs = recorded(&runs);
        let curve = calibration(&inputs, &Settings::default()).confidence.curve;
        for point in curve.iter().step_by(10) {
            let settings = Settings(vec![Setting::new(Key::MinConfidence, point.threshold.get()).unwrap()]);
            let plain = plain_replay(&inputs, &settings);
            prop_assert_eq!(point.totals, plain.totals.reviews, "at {}", point.threshold);
        }
    }

    #[test]
    fn the_curve_and_the_funnel_equal_plain_replay(seed: u64, cap in 1..5u32) {
        let files = Simulator { seed, cases: 20 }.in_memory(&[SyntheticFile::Artifact, SyntheticFile::Bugs, SyntheticFile::Labels]);
        let inputs = Inputs::from_memory(files).unwrap();
        let mut settings = parse_setting("verification.min_confidence_by_severity.low=0.9").unwrap();
        settings.0.push(Setting::new(Key::MaxFindings, cap).unwrap());
        let calibration = calibration(&inputs, &settings);
        let funnel = calibration.funnel.unwrap();
        prop_assert_eq!(funnel.bugs, Evaluation::new(&load(&inputs), &settings).bugs());
        prop_assert_eq!(funnel.at(Stage::Published).count, plain_replay(&inputs, &settings).totals.reviews.findings.bugs_found);
        for point in calibration.confidence.curve {
            settings.0.push(Setting::new(Key::MinConfidence, point.threshold.get()).unwrap());
            prop_assert_eq!(point.totals, plain_replay(&inputs, &settings).totals.reviews);
        }
    }
}
