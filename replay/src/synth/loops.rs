//! Simulated review loops.
//!
//! Each round the reviewer reports most of the open problems and the author fixes most of those,
//! sometimes adding one. Some loops are stuck: every fix breaks something else. The recording goes
//! on past the first clean round, as it would under `clean_rounds = 2`, unless the change is merged.

use std::io::{self, Write};

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use retrial_harness::finding::Priority;
use serde_json::json;

use super::{Fill, Simulator, poisson, prose, write_array, write_list};

struct SimulatedLoop {
    number: u32,
    rounds: Vec<[u32; 4]>,
    rng: ChaCha8Rng,
}

fn simulate(simulator: Simulator) -> impl Iterator<Item = SimulatedLoop> {
    simulator.streams(1).map(|(number, mut rng)| {
        let rounds = if rng.random_bool(0.1) { stuck(&mut rng) } else { improving(&mut rng) };
        SimulatedLoop { number, rounds, rng }
    })
}

fn improving(rng: &mut ChaCha8Rng) -> Vec<[u32; 4]> {
    let mut open = [0.45, 3.0, 2.0, 0.8].map(|mean| poisson(rng, mean));
    let mut rounds = Vec::new();
    let mut clean = 0;
    while clean < 2 && (rounds.is_empty() || !rng.random_bool(0.03)) {
        let mut keep =
            |count: u32, chance| (0..count).filter(|_| rng.random_bool(chance)).count() as u32;
        let reported = open.map(|count| keep(count, 0.8));
        for (open, reported) in open.iter_mut().zip(reported) {
            *open = *open - keep(reported, 0.85) + keep(reported, 0.08);
        }
        // The fix for a P0 is large, and often has faults of its own.
        open[1] += keep(3 * reported[0], 0.5);
        clean = if reported[..2] == [0, 0] { clean + 1 } else { 0 };
        rounds.push(reported);
    }
    rounds
}

fn stuck(rng: &mut ChaCha8Rng) -> Vec<[u32; 4]> {
    // Fixing the one P0 brings back a few P1, and fixing those brings back the P0.
    let trades_off = rng.random_bool(0.3);
    let round = |index: u32, rng: &mut ChaCha8Rng| match (index % 2, trades_off) {
        (0, _) => [0, 1 + u32::from(trades_off), poisson(rng, 1.5), 0],
        (_, true) => [1, 0, poisson(rng, 1.5), 0],
        _ => [0, 2, poisson(rng, 1.5), 0],
    };
    (0..rng.random_range(8..22)).map(|index| round(index, rng)).collect()
}

pub(super) fn write_rounds(simulator: Simulator, out: &mut dyn Write) -> io::Result<()> {
    let loops = simulate(simulator).map(|SimulatedLoop { number, rounds, .. }| {
        let rounds: Vec<_> = rounds.iter().map(|counts| json!({"priorities": counts})).collect();
        let source = ["synthetic/shop", "synthetic/ledger"][number as usize % 2];
        json!({"pr": format!("synthetic-loop-{number}"), "source": source, "merged": true, "rounds": rounds})
    });
    write_list(out, &json!({"synthetic": true}), "pull_requests", loops)
}

pub(super) fn write_table(simulator: Simulator, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Synthetic loops\nloop,round,p0,p1,p2,p3")?;
    for SimulatedLoop { number, rounds, .. } in simulate(simulator) {
        for (round, [p0, p1, p2, p3]) in (1..).zip(rounds) {
            writeln!(out, "synthetic-loop-{number},{round},{p0},{p1},{p2},{p3}")?;
        }
    }
    Ok(())
}

/// A priority, title and path for each finding of a round.
fn findings(counts: [u32; 4], rng: &mut ChaCha8Rng) -> Vec<(Priority, String, String)> {
    let priorities =
        Priority::ALL.into_iter().flat_map(|p| std::iter::repeat_n(p, counts[p.index()] as usize));
    let described = (0..).zip(priorities).map(|(index, priority)| {
        let finding = prose::finding(rng, index);
        (priority, finding.title, finding.path)
    });
    described.collect()
}

pub(super) fn write_codex<E>(
    simulator: Simulator,
    mut save: impl FnMut(&str, Fill) -> Result<(), E>,
) -> Result<(), E> {
    for SimulatedLoop { number, rounds, mut rng } in simulate(simulator) {
        for (round, counts) in (1..).zip(rounds) {
            let findings = findings(counts, &mut rng);
            save(&format!("codex/synthetic-loop-{number}/review-r{round}.md"), &|out| {
                if findings.is_empty() {
                    return writeln!(out, "Synthetic review. I found no issues in this change.");
                }
                writeln!(out, "Synthetic review.\n\nFull review comments:")?;
                findings.iter().try_for_each(|(priority, title, path)| {
                    writeln!(out, "\n- [{priority}] {title} — {path}:10-12\n  Restore the guard.")
                })
            })?;
        }
    }
    Ok(())
}

pub(super) fn write_github(simulator: Simulator, out: &mut dyn Write) -> io::Result<()> {
    let rounds = simulate(simulator).flat_map(|SimulatedLoop { number, rounds, mut rng }| {
        (0_u32..)
            .zip(rounds)
            .map(move |(round, counts)| (number, round, findings(counts, &mut rng)))
    });
    let comments = rounds
        .flat_map(|(number, round, all)| all.into_iter().map(move |one| (number, round, one)));
    let comments = (1_u64..).zip(comments).map(|(id, (number, round, (priority, title, path)))| {
        json!({
            "id": id,
            "pull_request_url": format!("https://api.github.com/repos/synthetic/shop/pulls/{number}"),
            "original_commit_id": format!("{number:032x}{round:08x}"),
            "created_at": format!("2026-01-01T00:{:02}:00Z", round % 60),
            "user": {"login": "synthetic-reviewer[bot]", "type": "Bot"},
            "path": path,
            "body": format!("![{priority} Badge](badge.svg) {title}\n\nSynthetic comment."),
        })
    });
    write_array(out, comments)?;
    writeln!(out)
}
