//! Output is the same for any `--jobs`, on inputs that are large enough for work to be split.
//!
//! One thread already halves a range, and more threads halve it further. So an input must be four
//! times the least share of work before its parts depend on the number of threads.

use crate::support::Folder;

const MIB: u64 = 1 << 20;

fn synthesise(folder: &Folder, formats: &str, cases: u32) {
    folder.ok(&format!("corpus synth --output corpus --formats {formats} --cases {cases}"));
}

fn size(folder: &Folder, file: &str) -> u64 {
    folder.path(file).metadata().unwrap().len()
}

#[track_caller]
fn assert_same_for_any_jobs(folder: &Folder, commands: &[&str]) {
    for command in commands {
        let output = |jobs: u32| folder.ok(&format!("{command} --format json --jobs {jobs}"));
        assert!(output(1) == output(5), "`retrial {command}` depends on --jobs");
    }
}

/// The threshold curve takes at least 2,048 pull requests at a time, and a table is read in
/// batches of 2 MiB.
#[test]
fn a_large_findings_table() {
    let folder = Folder::new();
    synthesise(&folder, "findings-csv", 20_000);
    assert!(size(&folder, "corpus/findings.csv") > 2 * MIB);
    assert_same_for_any_jobs(
        &folder,
        &["calibrate corpus", "sweep corpus --grid verification.min_confidence=0.7,0.9"],
    );
}

/// A convergence policy is scored on at least 512 different loops at a time.
#[test]
fn many_loops() {
    let folder = Folder::new();
    synthesise(&folder, "rounds", 2_500);
    assert_same_for_any_jobs(
        &folder,
        &[
            "replay corpus",
            "calibrate corpus",
            "sweep corpus --grid convergence.stall_window=2..4 --grid convergence.clean_rounds=1,2",
            "diff corpus --to convergence.max_rounds=3",
        ],
    );
}

/// A JSON array is read in batches of at least 1.5 MiB for each thread. Costs are the sums whose
/// rounding depends on their order.
#[test]
fn large_files_of_reviews_and_transcripts() {
    let folder = Folder::new();
    synthesise(&folder, "artifact,bugs,labels,transcripts", 700);
    assert!(size(&folder, "corpus/reviews.json") > 3 * MIB);
    assert_same_for_any_jobs(
        &folder,
        &[
            "replay corpus",
            "calibrate corpus",
            "sweep corpus --grid budget.max_model_requests=2,3",
            "diff corpus --to verification.max_findings=1",
        ],
    );
}

/// A pack is read in batches of 16 blocks of 1 MiB, and JSON Lines in batches of 4 MiB.
#[test]
fn a_large_pack_and_its_json_lines() {
    let folder = Folder::new();
    synthesise(&folder, "transcripts", 2_400);
    folder.ok("corpus pack corpus --output corpus.pack");
    folder.write("cases.jsonl", folder.ok("corpus unpack corpus.pack"));
    assert!(size(&folder, "cases.jsonl") > 24 * MIB);
    assert_same_for_any_jobs(&folder, &["replay corpus.pack", "replay cases.jsonl"]);
}

/// Small files are read 128 at a time, and a folder of Codex reviews is read on all threads.
#[test]
fn many_small_files() {
    let folder = Folder::new();
    synthesise(&folder, "codex", 60);
    for number in 0..300 {
        let table =
            format!("case,finding,confidence,label\npr-{},f-{number},0.9,true\n", number / 2);
        folder.write(&format!("tables/{number}.csv"), table);
    }
    assert_same_for_any_jobs(&folder, &["replay corpus tables"]);
}
