//! Compares two revisions by instructions run, which a busy machine does not change.

use std::{fmt::Write, fs, path::Path, process::Command};

use crate::{
    Result,
    programs::{InputFolder, kept, output},
    revision,
    rows::{LOOP_GRID, THRESHOLD_GRID},
};

const HEADER: &str = "\
    | Workload         | Base instructions | Head instructions |  Change | Verdict |\n\
    | ---              |              ---: |              ---: |    ---: | ---     |\n";

#[derive(clap::Args)]
pub struct Args {
    /// The revision to compare with, such as origin/main
    base: String,
    /// The revision to judge. Uncommitted changes are not built
    #[arg(default_value = "HEAD")]
    head: String,
    /// The largest acceptable rise in any workload
    #[arg(long, value_name = "PERCENT", default_value_t = 10.0)]
    tolerance: f64,
}

fn workloads() -> [(&'static str, String); 10] {
    [
        ("replay-25", "replay @artifact-25.json".into()),
        ("replay-artifact", "replay @artifact-500.json --format json".into()),
        ("replay-pack", "replay @artifact-500.pack".into()),
        ("replay-codex", "replay @codex-300".into()),
        ("transcripts", "replay @transcripts-500.json".into()),
        ("calibrate-table", "calibrate @findings-50000.csv".into()),
        ("calibrate-loops", "calibrate @loops-2000.json".into()),
        ("demo-report", "calibrate --demo --out report".into()),
        ("sweep-loops", format!("sweep @loops-2000.json {LOOP_GRID}")),
        ("sweep-thresholds", format!("sweep @artifact-500.json {THRESHOLD_GRID}")),
    ]
}

/// Returns whether the head passed.
pub fn run(args: &Args) -> Result<bool> {
    let base_commit = revision::commit(&args.base)?;
    let head_commit = revision::commit(&args.head)?;
    let base = kept("gate/base");
    let head = kept("gate/head");
    revision::build(&base_commit, &base)?;
    revision::build(&head_commit, &head)?;
    // The base writes the inputs, as a later revision must read what an earlier one stored.
    let folder = kept("gate/inputs");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let input_folder = InputFolder::new(folder, &base)?;

    // It is printed last, below whatever the workloads say.
    let mut table = String::from(HEADER);
    let mut passed = true;
    for (name, line) in workloads() {
        let command = input_folder.command(&format!("retrial --jobs 1 {line}"))?;
        let count = |binary| instructions(binary, &command, &input_folder.folder);
        let before = count(&base)?;
        let after = count(&head)?;
        let change = 100.0 * (after as f64 / before as f64 - 1.0);
        let is_slower = change > args.tolerance;
        let verdict = if is_slower { "SLOWER" } else { "ok" };
        writeln!(table, "| {name:16} | {before:17} | {after:17} | {change:+6.1}% | {verdict:7} |")?;
        passed &= !is_slower;
    }
    print!("{table}");
    Ok(passed)
}

/// Runs `binary` with the arguments of `command`.
fn instructions(binary: &Path, command: &Command, folder: &Path) -> Result<u64> {
    let mut valgrind = Command::new("valgrind");
    valgrind.args([
        "--tool=cachegrind",
        "--cache-sim=no",
        "--cachegrind-out-file=counts",
        "--log-file=log",
    ]);
    output(valgrind.arg(binary).args(command.get_args()).current_dir(folder))?;
    let counts = fs::read_to_string(folder.join("counts"))?;
    let total = counts.lines().find_map(|line| line.strip_prefix("summary:"));
    Ok(total.ok_or("cachegrind wrote no total")?.trim().parse()?)
}
