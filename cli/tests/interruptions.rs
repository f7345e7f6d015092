//! A closed pipe, a full disk or a signal leaves no panic, and no partial or temporary file.
#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

use std::{
    collections::BTreeMap,
    fs, io,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    thread,
};

use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::TempDir;

/// Every way of printing. The larger ones fail in mid-write, and the smaller at the last flush.
const PRINTERS: [&str; 14] = [
    "replay corpus",
    "replay corpus --format json",
    "replay corpus/reviews.json --format gaston",
    "explain synthetic-loop-1 corpus",
    "calibrate corpus",
    "diff corpus/reviews.json corpus/reviews.json",
    "sweep corpus/review_rounds.json --grid convergence.weights.P0=100..4000 --format csv",
    "sweep corpus/review_rounds.json --grid convergence.weights.P0=100..400 --format json",
    "gate corpus --baseline baseline.jsonl --update",
    "corpus check corpus",
    "corpus unpack corpus",
    "schema report",
    "completions zsh",
    "manual",
];

fn corpus() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert_quiet_success(
        &shell(&folder, "retrial corpus synth --output corpus --cases 20").output().unwrap(),
    );
    folder
}

/// Runs `line` with its last command, `retrial`, in place of the shell.
fn shell(folder: &TempDir, line: &str) -> Command {
    let mut shell = Command::new("sh");
    let line = line.replace("retrial ", "exec \"$0\" ");
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_retrial")]).current_dir(folder);
    shell
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => [(path.clone(), fs::read(path).unwrap())].into(),
    };
    paths.flat_map(within).collect()
}

fn closed_pipe() -> Stdio {
    io::pipe().unwrap().1.into()
}

#[track_caller]
fn assert_quiet_success(ran: &Output) {
    let said = String::from_utf8_lossy(&ran.stderr);
    assert!(ran.status.success() && said.lines().all(|line| line.starts_with("note: ")), "{ran:?}");
}

#[track_caller]
fn assert_cannot_write(ran: &Output) {
    let said = String::from_utf8_lossy(&ran.stderr);
    assert!(ran.status.code() == Some(2) && said.contains("cannot write"), "{ran:?}");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let folder = corpus();
    for line in PRINTERS.iter().chain(&["--help"]) {
        println!("{line}");
        assert_quiet_success(
            &shell(&folder, &format!("retrial {line}")).stdout(closed_pipe()).output().unwrap(),
        );
    }
}

#[test]
fn closed_pipes_change_neither_the_exit_nor_the_files() {
    let folder = corpus();
    let exit = |line| {
        shell(&folder, line).stdout(closed_pipe()).stderr(closed_pipe()).status().unwrap().code()
    };
    assert_eq!(exit("retrial calibrate corpus --out report"), Some(0));
    assert!(folder.path().join("report/report.html").exists());
    assert_eq!(exit("retrial gate corpus --baseline b.jsonl --update"), Some(0));
    assert_eq!(
        exit("retrial gate corpus --baseline b.jsonl --set verification.min_confidence=1"),
        Some(1)
    );
    assert_eq!(exit("retrial replay nothing"), Some(2));
}

#[test]
fn output_that_does_not_fit_is_an_error() {
    let folder = corpus();
    for line in PRINTERS.iter().filter(|line| !line.starts_with("gate")) {
        println!("{line}");
        assert_cannot_write(
            &shell(&folder, &format!("ulimit -f 0; retrial {line} >output")).output().unwrap(),
        );
    }
}

#[test]
fn a_file_that_does_not_fit_is_neither_made_nor_changed() {
    let folder = corpus();
    for line in [
        "corpus pack corpus --output corpus.pack",
        "corpus synth --output more --cases 20",
        "replay corpus --out report",
        "gate corpus --baseline baseline.jsonl --update",
        "label corpus/reviews.json --output sheet.csv",
        "init",
    ] {
        println!("{line}");
        let run =
            |limit| shell(&folder, &format!("ulimit -f {limit}; retrial {line}")).output().unwrap();
        let before = files(folder.path());
        assert_cannot_write(&run("1"));
        assert!(files(folder.path()) == before);

        assert_quiet_success(&run("$(ulimit -f)"));
        let before = files(folder.path());
        run("1");
        assert!(files(folder.path()) == before);
    }
}

#[test]
fn a_signal_ends_a_write_and_leaves_nothing() {
    for signal in [SIGINT, SIGTERM] {
        let folder = tempfile::tempdir().unwrap();
        let endless = "retrial corpus synth --output . --formats artifact --cases 10000000";
        let mut child = shell(&folder, endless).stderr(Stdio::piped()).spawn().unwrap();
        while files(folder.path()).values().all(Vec::is_empty) {
            assert_eq!(child.try_wait().unwrap(), None);
            thread::yield_now();
        }
        assert!(
            shell(&folder, &format!("kill -{signal} {}", child.id())).status().unwrap().success()
        );
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.signal(), &ended.stderr[..]), (Some(signal), &b""[..]));
        assert_eq!(files(folder.path()).len(), 0);
    }
}
