//! Plausible paths, titles and filler.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use retrial_harness::finding::{Confidence, ProposedFinding, Severity, Side};

const FOLDERS: [&str; 5] = ["src/api", "src/jobs", "src/store", "web/hooks", "internal/auth"];
const MODULES: [&str; 8] =
    ["billing", "cache", "export", "queue", "search", "session", "sync", "upload"];
const VERBS: [&str; 8] = ["load", "flush", "merge", "parse", "retry", "close", "rotate", "resolve"];
const FAULTS: [&str; 8] = [
    "drops the last page of results",
    "reads a value that the await made stale",
    "keeps the lock when it throws",
    "treats an empty list as missing",
    "retries a request that is not idempotent",
    "compares timestamps from different zones",
    "skips the owner check for archived items",
    "leaks the handle on an early return",
];

pub(super) fn pick<T: Copy>(rng: &mut ChaCha8Rng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

pub(super) fn path(rng: &mut ChaCha8Rng) -> String {
    format!("{}/{}.ts", pick(rng, &FOLDERS), pick(rng, &MODULES))
}

/// The `index`th finding of a case. The title starts with a symbol that no other of them has.
pub(super) fn finding(rng: &mut ChaCha8Rng, index: u32) -> ProposedFinding {
    let symbol = format!("{}_{}_{index}()", pick(rng, &VERBS), pick(rng, &MODULES));
    let fault = pick(rng, &FAULTS);
    ProposedFinding {
        path: path(rng),
        line: u64::from(index) * 40 + rng.random_range(1..30),
        side: Side::Right,
        severity: match rng.random_range(0..100) {
            0..6 => Severity::Blocker,
            6..36 => Severity::High,
            36..78 => Severity::Medium,
            _ => Severity::Low,
        },
        title: format!("{symbol} {fault}"),
        why: format!("Synthetic finding. After this change {symbol} {fault}.").into(),
        evidence: "The changed line no longer has the guard that the old one had.".into(),
        suggested_fix: "Restore the guard and add a test for this path.".into(),
        confidence: Confidence::clamped(f64::from(rng.random_range(60..100)) / 100.0),
        proof_obligations: None,
    }
}

/// Numbered source lines of about `bytes` in all.
pub(super) fn source(rng: &mut ChaCha8Rng, bytes: usize) -> String {
    let mut text = String::with_capacity(bytes + 100);
    for line in 1.. {
        let module = pick(rng, &MODULES);
        let verb = pick(rng, &VERBS);
        text.extend([
            &line.to_string(),
            ":   const ",
            module,
            " = await ",
            verb,
            "(ctx, \"",
            module,
            "\");\n",
        ]);
        if text.len() >= bytes {
            break;
        }
    }
    text
}
