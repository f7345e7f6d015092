//! The code that most of a run's time is spent in, on synthetic input.
#![expect(clippy::unwrap_used, reason = "a benchmark that cannot run should stop")]

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use retrial_corpus::{Inputs, ReadOptions};
use retrial_harness::{diff::ChangedLines, model_text, policy::Settings};
use retrial_replay::{
    calibrate::{Calibration, CalibrationOptions},
    cases::{Corpus, Evaluation, LoadOptions},
    run::{Replay, ReplayOptions},
    sweep::{Grid, Sweep},
    synth::{Simulator, SyntheticFile},
};
use serde_json::json;

const SIMULATOR: Simulator = Simulator { seed: 1, cases: 500 };

fn readers(criterion: &mut Criterion) {
    use SyntheticFile::{Artifact, FindingsCsv, Github, Rounds, Transcripts};
    let mut group = criterion.benchmark_group("read");
    for output in [Artifact, Transcripts, Rounds, FindingsCsv, Github] {
        let inputs = Inputs::from_memory(SIMULATOR.in_memory(&[output])).unwrap();
        let read = || inputs.read(&ReadOptions::default(), &|_| {}, drop);
        assert!(!read().0.is_empty());
        group.throughput(Throughput::Bytes(inputs.size()));
        group.bench_function(output.to_string(), |bencher| bencher.iter(read));
    }
}

fn commands(criterion: &mut Criterion) {
    let settings = Settings::default();
    let reviews = [SyntheticFile::Artifact, SyntheticFile::Bugs, SyntheticFile::Labels];
    for (kind, outputs, axis) in [
        ("reviews", &reviews[..], "verification.min_confidence=0.5..1:0.01"),
        ("transcripts", &[SyntheticFile::Transcripts], "budget.max_model_requests=1..8"),
        ("loops", &[SyntheticFile::Rounds], "convergence.weights.P1=10..1000:10"),
    ] {
        let inputs = Inputs::from_memory(SIMULATOR.in_memory(outputs)).unwrap();
        let corpus = Corpus::load(&inputs, &LoadOptions::default(), &|_| {});
        let evaluation = Evaluation::new(&corpus, &settings);
        let grid = Grid::new(vec![axis.parse().unwrap()]).unwrap();
        let mut group = criterion.benchmark_group(kind);
        group.bench_function("read and replay", |bencher| {
            bencher.iter(|| Replay::new(&inputs, &ReplayOptions::default(), &settings, &|_| {}));
        });
        group.bench_function("sweep", |bencher| {
            bencher.iter(|| Sweep::new(&evaluation, &grid, &|_| {}));
        });
        group.bench_function("calibrate", |bencher| {
            bencher.iter(|| Calibration::new(&evaluation, CalibrationOptions::default()));
        });
    }
}

fn parsers(criterion: &mut Criterion) {
    let prose = "The handler returns before the lock is released. ".repeat(8);
    let finding = json!({
        "path": "src/queue.rs", "line": 7, "side": "RIGHT", "severity": "high", "confidence": 0.9,
        "title": "The lock leaks", "why": prose, "evidence": prose, "suggestedFix": prose,
    });
    let answer = json!({"summary": prose, "findings": vec![finding; 8]});
    let answer = format!("Here is the review.\n```json\n{answer:#}\n```");
    assert_eq!(model_text::parse_findings(&answer).unwrap().findings.len(), 8);
    criterion.bench_function("parse/findings", |bencher| {
        bencher.iter(|| model_text::parse_findings(black_box(&answer)));
    });

    let hunk = format!("@@ -1,60 +1,60 @@\n{}", " kept\n-old\n+new\n".repeat(30));
    let file = |n| format!("diff --git a/{n} b/{n}\n--- a/{n}\n+++ b/{n}\n{hunk}");
    let diff: String = (0..100).map(file).collect();
    criterion.bench_function("parse/diff", |bencher| {
        bencher.iter(|| ChangedLines::from_diff(black_box(&diff)));
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    readers(&mut criterion);
    commands(&mut criterion);
    parsers(&mut criterion);
    criterion.final_summary();
}
