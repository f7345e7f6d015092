//! What `compare` measures, and the target of each row.

use crate::programs::FIRST_RELEASE;

/// How retrial's time must stand to the baseline's.
#[derive(Clone, Copy)]
pub enum SpeedTarget {
    /// At least this many times as fast.
    Faster(f64),
    /// At most this many times as long.
    Within(f64),
    /// At most this many seconds longer.
    Adds(f64),
    /// The row is there for its memory.
    None,
}

/// Two command lines, as [`crate::programs::InputFolder::command`] reads them.
pub struct Benchmark {
    pub name: &'static str,
    pub retrial: String,
    pub baseline: String,
    pub target: SpeedTarget,
    pub max_mib: Option<u64>,
    /// Runs before each measurement, untimed.
    pub reset: Option<&'static str>,
    /// Whether both print CSV, and retrial's must hold every column of the baseline's.
    pub same_csv: bool,
}

/// The 10,000 policies of `sweep_baseline.py`.
pub const LOOP_GRID: &str = "--format csv --set convergence.blocking=P0,P1,P2 \
    --grid convergence.weights.P0=100..1000:100 --grid convergence.weights.P1=10..100:10 \
    --grid convergence.stall_window=2..11 --grid convergence.max_rounds=2..20:2";

/// 51 thresholds.
pub const THRESHOLD_GRID: &str = "--grid verification.min_confidence=0.5..1:0.01";

pub fn all() -> Vec<Benchmark> {
    use SpeedTarget::{Adds, Faster, Within};
    let row = |name, retrial, baseline, target| Benchmark {
        name,
        retrial,
        baseline,
        target,
        max_mib: None,
        reset: None,
        same_csv: false,
    };
    let lean = |mib, row| Benchmark { max_mib: Some(mib), ..row };
    let replay = |input: &str| format!("retrial replay @{input}");
    let parse = |input| format!("bun -e 'await Bun.file(process.argv[1]).json()' @{input}");
    let calibrate = |name, input, times| {
        let baseline = format!("python scripts/calibrate_baseline.py @{input}");
        row(name, format!("retrial calibrate @{input}"), baseline, Faster(times))
    };
    let beside_git = |name, command, starts| {
        row(name, format!("retrial loop {command}"), format!("sh @git-{starts}.sh"), Faster(2.0))
    };
    let beside_simpler = |name, input, simpler, times| {
        let calibrate = |input| format!("retrial calibrate @{input}");
        row(name, calibrate(input), calibrate(simpler), Within(times))
    };
    let label = |program| format!("{program} label @recordings-5000 --output sheets/{program}.csv");
    let explain = |program| format!("{program} explain pr-2500 @recordings-5000");
    let large = "artifact-10000.json";
    let small = "artifact-25.json";
    let transcripts = "transcripts-5000.json";
    let loops = "loops-10000.json";
    let submit = "submit --repo @open-loop --actor benchmark --findings open-loop/.git/review.json";
    let restore =
        "sh -c 'cd open-loop/.git && rm -r boatstack-review && cp -R saved-store boatstack-review'";
    vec![
        lean(150, row("replay-10k", replay(large), parse(large), Faster(15.0))),
        row("replay-25", replay(small), parse(small), Faster(4.0)),
        row("replay-compact", replay("compact-10000.json"), replay(large), Within(1.25)),
        row("replay-out", replay(large) + " --out report", replay(large), Adds(1.0)),
        lean(200, row("pack-10k", replay("artifact-10000.pack"), parse(large), Faster(20.0))),
        lean(
            200,
            row(
                "pack-100k",
                replay("tenfold-10000.pack"),
                replay("artifact-10000.pack"),
                SpeedTarget::None,
            ),
        ),
        row("transcripts", replay(transcripts), parse(transcripts), Faster(2.0)),
        calibrate("calibrate-1k", "findings-1000.csv", 20.0),
        calibrate("calibrate-1m", "findings-1000000.csv", 5.0),
        beside_simpler("calibrate-quoted", "quoted-1000000.csv", "titled-1000000.csv", 1.5),
        beside_simpler("calibrate-verdicts", "verdicts-10000.json", "loops-10000.json", 5.0),
        Benchmark {
            reset: Some("rm -rf sheets"),
            ..row("label-5k", label("retrial"), label(FIRST_RELEASE), Faster(4.0))
        },
        row("explain-5k", explain("retrial"), explain(FIRST_RELEASE), Faster(10.0)),
        Benchmark {
            same_csv: true,
            ..row(
                "sweep-loops",
                format!("retrial sweep @{loops} {LOOP_GRID}"),
                format!("python scripts/sweep_baseline.py @{loops}"),
                Faster(5.0),
            )
        },
        row(
            "sweep-thresholds",
            format!("retrial sweep @{large} {THRESHOLD_GRID}"),
            replay(large),
            Within(1.5),
        ),
        Benchmark {
            reset: Some(restore),
            ..beside_git("loop-status", "status --repo @open-loop", 11)
        },
        Benchmark { reset: Some(restore), ..beside_git("loop-submit", submit, 34) },
        beside_git("loop-verify", "verify --repo @sealed-loop", 12),
    ]
}
