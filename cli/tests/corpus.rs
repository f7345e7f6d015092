//! `retrial corpus check`, `pack` and `unpack`.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus/tests/fixtures/packs")
}

/// The exit code, standard output and standard error.
fn corpus(folder: &Path, arguments: &str, input: Stdio) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_retrial"));
    command.arg("corpus").args(arguments.split(' ')).current_dir(folder).stdin(input);
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn run(folder: &Path, arguments: &str) -> (i32, String, String) {
    corpus(folder, arguments, Stdio::null())
}

fn copy_of_sources() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in fixtures().join("sources").read_dir().unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    folder
}

#[test]
fn check_says_what_each_file_is() {
    let (code, report, _) = run(&fixtures(), "check sources");
    assert_eq!(code, 1);
    insta::assert_snapshot!(report);
}

#[test]
fn check_fails_on_a_duplicate_and_refuses_an_unknown_file() {
    assert_eq!(run(&fixtures(), "check v1.pack").0, 0);
    assert_eq!(run(&fixtures(), "check v1.pack sources/rounds.json").0, 1);
    assert_eq!(run(&fixtures(), "check ../../../Cargo.toml").0, 2);
    assert_eq!(run(tempfile::tempdir().unwrap().path(), "check .").0, 2);
}

#[test]
fn a_manifest_is_checked_as_gaston_checks_it() {
    let oid = "a".repeat(40);
    let pull = |number| {
        json!({
            "repository": "acme/shop", "number": number, "baseRefOid": oid, "headRefOid": oid,
            "heads": ["earlier", oid], "fileCount": 1, "labels": {"mustNotFind": ["x"]},
        })
    };
    let folder = tempfile::tempdir().unwrap();
    let check = |pulls: &[Value]| {
        fs::write(folder.path().join("m"), json!({"pullRequests": pulls}).to_string()).unwrap();
        let (code, report, _) = run(folder.path(), "check m --format gaston");
        (code, serde_json::from_str::<Value>(&report).unwrap())
    };
    let passed = json!({"passed": true, "failures": [], "pullRequests": 25, "headTransitions": 25, "labeledPullRequests": 25});
    assert_eq!(check(&(0..25).map(pull).collect::<Vec<_>>()), (0, passed));
    let bare = json!({"repository": "acme/shop", "number": 1});
    let (code, report) = check(&[bare.clone(), bare]);
    // Too few; four faults in each and the repeat; no second head; no label.
    assert_eq!((code, report["failures"].as_array().unwrap().len()), (1, 1 + 9 + 2));
}

#[test]
fn a_pack_unpacks_to_what_its_sources_do() {
    let folder = copy_of_sources();
    let cases = |lines: String| -> Vec<String> {
        lines.lines().filter(|line| !line.starts_with(r#"{"note""#)).map(Into::into).collect()
    };
    let expected = cases(run(folder.path(), "unpack .").1);
    let pack = || {
        assert_eq!(run(folder.path(), "pack . --output all.pack").0, 0);
        fs::read(folder.path().join("all.pack")).unwrap()
    };
    assert_eq!(pack(), pack(), "a pack must not take in its earlier self");
    let piped = fs::File::open(folder.path().join("all.pack")).unwrap();
    assert_eq!(cases(corpus(folder.path(), "unpack -", piped.into()).1), expected);
}

#[test]
fn pack_replaces_no_source_and_keeps_no_part() {
    let folder = copy_of_sources();
    let (code, _, error) = run(folder.path(), "pack rounds.json --output artifact.json");
    assert!(code == 2 && error.contains("is not a pack"));
    fs::write(folder.path().join("cut.json"), r#"{"pull_requests": [{"pr""#).unwrap();
    let (code, _, error) = run(folder.path(), "pack . --output all.pack");
    assert!(code == 2 && error.contains("cut.json") && !folder.path().join("all.pack").exists());
}

#[test]
fn unpacked_and_documented_lines_fit_the_schema() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let read = |name| fs::read_to_string(docs.join(name)).unwrap();
    let schema =
        jsonschema::validator_for(&read("schemas/case.schema.json").parse().unwrap()).unwrap();
    let page = read("packs.md");
    let example = page.split_once("```json\n").unwrap().1.split_once("```").unwrap().0;
    for line in run(&fixtures(), "unpack sources").1.lines().chain(example.lines()) {
        schema.validate(&line.parse().unwrap()).unwrap_or_else(|error| panic!("{error}"));
    }
    assert!(!schema.is_valid(&json!({"case": {"id": "a", "body": {"loop": {}}}})));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("example"), example).unwrap();
    assert_eq!(run(folder.path(), "check example").0, 0);
}

#[test]
fn simulated_reviews_are_marked_and_results_beside_them_are_not_read() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(folder.path(), "synth --formats codex,github --cases 5 --output data").0, 0);
    let check = || run(folder.path(), "check data --format json").1.parse::<Value>().unwrap();
    let before = check()["inputs"].take();
    assert!(before["sources"].as_array().unwrap().iter().all(|source| source["synthetic"] == true));
    for arguments in ["replay data --out data/report", "gate data --baseline data/r1.json --update"]
    {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retrial"));
        assert!(
            command
                .args(arguments.split(' '))
                .current_dir(&folder)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let after = check()["inputs"].take();
    assert_eq!((&after["sources"], &after["notes"]), (&before["sources"], &before["notes"]));
}

#[test]
fn a_version_1_pack_replays_as_its_sources_do() {
    let replay = |path: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retrial"));
        let output = command.args(["replay", path, "--format", "json"]).current_dir(fixtures());
        let mut report: Value = serde_json::from_slice(&output.output().unwrap().stdout).unwrap();
        // Version 1 kept only the counts of a loop's findings.
        for row in report["loops"].as_array_mut().unwrap() {
            row.as_object_mut().unwrap().remove("findings");
        }
        ["reviews", "transcripts", "loops", "skipped"]
            .map(|kind| report[kind].as_array().unwrap().clone())
    };
    assert!(replay("sources").iter().all(|rows| !rows.is_empty()));
    assert_eq!(replay("v1.pack"), replay("sources"));
}

#[test]
fn a_version_1_pack_gives_back_a_recording() {
    let case = |path: &str| {
        let lines = run(&fixtures(), &format!("unpack {path}")).1;
        lines.lines().find(|line| line.starts_with(r#"{"case""#)).unwrap().to_owned()
    };
    let recording = "../../../../replay/tests/fixtures/recordings/version-1.jsonl";
    assert_eq!(case("v1-recording.pack"), case(recording));
}

#[test]
fn ambiguous_loops_give_no_advice_until_a_table_settles_them() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let review = "Review comment:\n\n- [P1] Clear the cache — a.rs:1-2\n  It is stale.\n";
    fs::create_dir(root.join("in")).unwrap();
    for name in ["in/login.md", "in/search.md"] {
        fs::write(root.join(name), review).unwrap();
    }
    let calibrate = |format| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retrial"));
        command.args(["calibrate", "in", "--format", format]).current_dir(root);
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    let loops = || {
        let report: Value = serde_json::from_str(&calibrate("json")).unwrap();
        json!([report["convergence"]["loops"], report["convergence"]["ambiguous_loops"]])
    };
    assert_eq!(loops(), json!([0, ["in"]]));
    assert!(calibrate("text").contains("Loops left out"));

    assert_eq!(run(root, "check in --write-grouping in/login.md").0, 2);
    assert_eq!(fs::read_to_string(root.join("in/login.md")).unwrap(), review);
    let (_, report, _) = run(root, "check in --write-grouping in/loops.csv --format json");
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["grouping"]["loops"][0]["grouped_by"], "ambiguous_names");
    let table = || fs::read_to_string(root.join("in/loops.csv")).unwrap();
    assert_eq!(table(), "file,loop,round,verdict\nlogin.md,in,1,\nsearch.md,in,2,\n");

    let corrected = "file,loop,round,verdict\nlogin.md,a,1,\nsearch.md,b,1,unknown\n";
    fs::write(root.join("in/loops.csv"), corrected).unwrap();
    assert_eq!(loops(), json!([2, null]));
    assert_eq!(run(root, "check in --write-grouping in/loops.csv").0, 0);
    assert_eq!(table(), corrected);
}
