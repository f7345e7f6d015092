//! Results depend on content alone: not on the order of arguments, files or rows, nor on how paths
//! are written.

use std::fs;

use rand::{
    RngExt, SeedableRng,
    seq::{IndexedRandom, SliceRandom},
};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::{Folder, review};

/// A synthetic file whose rows may come in any order.
#[derive(Clone)]
struct File {
    rows: Vec<String>,
    /// The text before, between and after the rows.
    frame: [String; 3],
}

impl File {
    fn table(header: &str, rows: impl IntoIterator<Item = String>) -> Self {
        let frame = [format!("{header}\n"), "\n".into(), "\n".into()];
        Self { rows: rows.into_iter().collect(), frame }
    }

    /// A JSON object that has `members`, and `rows` under `key`.
    fn list(members: &str, key: &str, rows: impl IntoIterator<Item = Value>) -> Self {
        let frame = [format!("{{{members}\"{key}\":["), ",".into(), "]}".into()];
        Self { rows: rows.into_iter().map(|row| row.to_string()).collect(), frame }
    }

    fn shuffled_text(&self, rng: &mut ChaCha8Rng) -> String {
        let mut rows = self.rows.clone();
        rows.shuffle(rng);
        let [before, between, after] = &self.frame;
        format!("{before}{}{after}", rows.join(between))
    }
}

fn confidence(rng: &mut ChaCha8Rng) -> f64 {
    f64::from(rng.random_range(50..100)) / 100.0
}

/// Twelve cases in which ids repeat, some fail, and `pr-0` is the same as in every other run.
fn run(threshold: f64, copies_of_first: usize, rng: &mut ChaCha8Rng) -> File {
    let mut results = vec![review("pr-0", &[("real", 0.9)]); copies_of_first];
    for _ in 0..12 {
        let findings = [("real", confidence(rng)), ("alarm", confidence(rng))];
        let mut result = review(&format!("pr-{}", rng.random_range(1..12)), &findings);
        result["costUsd"] = rng.random_range(0.01..0.2).into();
        result["discovery"]["findings"][0]["why"] = format!("why {}", confidence(rng)).into();
        if rng.random_bool(0.2) {
            result["status"] = "failed".into();
        }
        results.push(result);
    }
    File::list(
        &format!(r#""configuration":{{"minimumConfidence":{threshold}}},"#),
        "results",
        results,
    )
}

/// Findings whose cases are spelt in two ways, and whose severity says more than their confidence.
fn findings(rng: &mut ChaCha8Rng) -> File {
    let rows = (0..240).map(|row| {
        let (severity, chance) = *[("high", 0.9), ("low", 0.5)].choose(rng).unwrap();
        let label = if row % 10 == 0 { String::new() } else { rng.random_bool(chance).to_string() };
        let case = ["t", "T"].choose(rng).unwrap();
        format!("{case}-{},{},{},{label},{severity}", row / 4, row % 4, confidence(rng))
    });
    File::table("case,finding,confidence,label,severity", rows)
}

fn rounds(rng: &mut ChaCha8Rng) -> File {
    let loops = (0..30).map(|_| {
        let round =
            |_| json!({"priorities": [rng.random_range(0..2), rng.random_range(0..4), 0, 0]});
        let rounds: Vec<_> = (0..5).map(round).collect();
        json!({"pr": rng.random_range(0..25), "rounds": rounds, "source": "shop"})
    });
    File::list("", "pull_requests", loops)
}

fn loop_table(rng: &mut ChaCha8Rng) -> File {
    let rows = (0..30).map(|row| {
        let name = ["l", "L"].choose(rng).unwrap();
        format!("{name}-{},{},0,{},0,0,web", row / 3, row % 3 + 1, rng.random_range(0..3))
    });
    File::table("loop,round,p0,p1,p2,p3,source", rows)
}

fn transcripts(folder: &Folder, seed: u64) -> File {
    folder.ok(&format!(
        "corpus synth --formats transcripts --cases 4 --seed {seed} --output t{seed}"
    ));
    let file: Value = folder.read(&format!("t{seed}/transcripts.json")).parse().unwrap();
    File::list("", "cases", file["cases"].as_array().unwrap().clone())
}

/// The bugs of each case, spread over rows so that they too come in any order.
fn known_bugs() -> File {
    let rows = (0..28).map(|row| {
        let bug = json!({
            "id": format!("bug-{}", row % 2), "path": "a.ts", "side": "RIGHT",
            "lineStart": 1, "lineEnd": 1, "requiredTermGroups": [],
        });
        json!({"id": format!("pr-{}", row / 2), "labels": [bug]})
    });
    File::list("", "cases", rows)
}

fn sheet(labeller: &str) -> File {
    let rows = (0..6).map(|case| format!("T-{},0,true,{labeller}", case * 5));
    File::table("case,finding,label,labelled_by", rows)
}

fn files(rng: &mut ChaCha8Rng) -> Vec<File> {
    let scratch = Folder::new();
    let table = findings(rng);
    vec![
        run(0.8, 1, rng),
        run(0.8, 2, rng),
        run(0.7, 1, rng),
        table.clone(),
        table,
        rounds(rng),
        rounds(rng),
        loop_table(rng),
        transcripts(&scratch, 1),
        transcripts(&scratch, 2),
        known_bugs(),
        sheet("person"),
        sheet("model"),
    ]
}

fn write_codex_loops(folder: &Folder) {
    let rounds = [
        ("login-r1.json", 1),
        ("login-r2.json", 0),
        ("search-r1.json", 2),
        ("shop/pr-1/r1.json", 1),
        ("web/pr-1/r1.json", 0),
    ];
    for (name, findings) in rounds {
        let verdict = if findings == 0 { "patch is correct" } else { "patch is incorrect" };
        let findings = vec![json!({"title": "[P1] Synthetic"}); findings];
        let path = folder.path(&format!("in/{name}"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, json!({"findings": findings, "overall_correctness": verdict}).to_string())
            .unwrap();
    }
    folder.write("in/README.md", "Reviews of ours, such as:\n\n- [P1] Example — a.rs:1\n");
    folder.write("in/LICENSE", "Ours.");
}

/// What a shell makes of `FOLDER/*`.
fn glob(folder: &Folder, name: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(name)).unwrap().map(|entry| entry.unwrap().file_name());
    let mut paths: Vec<_> = entries.map(|entry| format!("{name}/{}", entry.display())).collect();
    paths.sort();
    paths
}

/// `files` in a folder `in`, under shuffled names and with shuffled rows.
fn permuted(files: &[File], rng: &mut ChaCha8Rng) -> Folder {
    let folder = Folder::new();
    write_codex_loops(&folder);
    let mut files = files.to_vec();
    files.shuffle(rng);
    for (letter, file) in ('a'..).zip(files) {
        folder.write(&format!("in/{letter}.data"), file.shuffled_text(rng));
    }
    folder
}

/// Each way to name the content of `in`.
fn spellings(folder: &Folder, rng: &mut ChaCha8Rng) -> Vec<String> {
    let mut shuffled = glob(folder, "in");
    shuffled.shuffle(rng);
    let mixed = shuffled.iter().map(|path| match rng.random_range(0..3) {
        0 => format!("./{path}"),
        1 => format!("in/../{path}"),
        _ => format!("'{}'", folder.path(path).display()),
    });
    let mixed: Vec<_> = mixed.collect();
    let absolute = format!("'{}'", folder.path("in").display());
    vec!["in".into(), "in/".into(), "./in".into(), absolute, shuffled.join(" "), mixed.join(" ")]
}

/// `report` without what describes files and not cases.
fn without_paths(mut report: Value) -> Value {
    for pointer in ["/inputs", "/accept", "/before/inputs", "/after/inputs", "/convergence/sources"]
    {
        report.pointer_mut(pointer).map(Value::take);
    }
    report
}

/// What every command makes of `paths`.
fn results(folder: &Folder, paths: &str) -> Vec<(&'static str, Value)> {
    let commands = [
        "replay",
        "calibrate",
        "sweep --grid verification.min_confidence=0.6,0.9 --grid convergence.stall_window=2,3",
        "diff --to verification.min_confidence=0.9 --to convergence.stall_window=2",
        "explain pr-3",
        "gate --baseline baseline --update",
    ];
    let report = |command| without_paths(folder.json(&format!("{command} {paths}")));
    let mut results: Vec<_> = commands.map(|command| (command, report(command))).into();
    folder.ok(&format!("label {paths} --output priority --limit 40"));
    folder.ok(&format!("label {paths} --output sample --sample 40"));
    results.extend(["baseline", "priority", "sample"].map(|file| (file, folder.read(file).into())));
    results
}

#[test]
fn every_command_gives_the_same_results_for_every_permutation() {
    for seed in 0..2 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let files = files(rng);
        let expected = results(&permuted(&files, rng), "in");
        let of = |command| &expected.iter().find(|(name, _)| *name == command).unwrap().1;
        assert!(of("baseline").as_str().unwrap().contains("~take3"));
        assert!(of("calibrate")["publication"]["by_severity"]["p_value"].as_f64().unwrap() < 1.0);

        for way in 0..6 {
            let folder = permuted(&files, rng);
            let paths = &spellings(&folder, rng)[way];
            for ((what, got), (_, expected)) in results(&folder, paths).iter().zip(&expected) {
                assert_eq!(got, expected, "seed {seed}: {what} {paths}");
            }
        }
    }
}

#[test]
fn two_runs_whose_files_and_rows_are_shuffled_do_not_differ() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let files = files(rng);
    let [before, after] = [(); 2].map(|()| permuted(&files, rng));
    let diff = before.json(&format!("diff in '{}'", after.path("in").display()));
    assert_eq!(diff["changed"], json!([]));
    assert!(diff["mismatches"].as_array().unwrap().iter().all(|one| one["in"] == "labels"));
}

#[test]
fn takes_of_one_file_have_the_same_ids_in_any_order_and_with_or_without_prose() {
    let folder = Folder::new();
    let mut takes = [0.81, 0.82, 0.83, 0.84].map(|confidence| review("x", &[("real", confidence)]));
    folder.write("bugs.json", crate::support::bugs(["x".into()]));
    let expected = folder.write("run.json", json!(takes)).json("replay run.json")["reviews"].take();
    takes.reverse();
    for flags in ["", "--labels bugs.json", "--out report"] {
        let replay =
            folder.write("run.json", json!(takes)).json(&format!("replay run.json {flags}"));
        assert_eq!(replay["reviews"], expected, "{flags}");
    }
}

#[test]
fn a_lone_loop_has_one_id_however_it_is_named() {
    let folder = Folder::with_files_of_0_1_0();
    for (name, id) in [("ids/in/web/pr-1", "pr-1"), ("ids/in/web/pr-2", "review")] {
        for paths in [name.to_owned(), glob(&folder, name).join(" ")] {
            assert_eq!(folder.json(&format!("replay {paths}"))["loops"][0]["id"], id, "{paths}");
        }
    }
}

#[test]
fn baselines_of_0_1_0_pass_on_unchanged_inputs_however_either_named_them() {
    let folder = Folder::with_files_of_0_1_0();
    let files = glob(&folder, "ids/in").join(" ");
    let runs = ["ids/runs/a.json ids/runs/b.json", "ids/runs/b.json ids/runs/a.json", "ids/runs"];
    let all: [(&[&str], &[&str], usize); 6] = [
        (&["a-b", "b-a"], &runs, 6),
        (&["folder", "glob"], &["ids/in", &files], 5),
        (&["one-team"], &["ids/in/shop", "ids/in/shop ids/in/web/pr-2"], 1),
        (&["one-folder"], &["ids/in/web/pr-2", "ids/in"], 1),
        (&["one-file"], &["ids/in/search-r1.json", "ids/in"], 1),
        (&["table"], &["ids/findings.csv"], 20),
    ];
    for (baselines, inputs, cases) in all {
        for (baseline, paths) in baselines.iter().flat_map(|b| inputs.iter().map(move |i| (b, i))) {
            let gate = folder.json(&format!("gate {paths} --baseline ids/{baseline}.jsonl"));
            let checks = gate["cases"].as_array().unwrap();
            let passed = checks.iter().filter(|check| check["verdict"] == "pass").count();
            assert_eq!(passed, cases, "{baseline} on {paths}");
        }
    }
}

#[test]
fn a_baseline_of_0_1_0_still_catches_a_change_in_one_take_or_one_loop() {
    let folder = Folder::with_files_of_0_1_0();
    folder.write("ids/runs/b.json", folder.read("ids/runs/b.json").replace("Synthetic 2", "Other"));
    folder.write("ids/in/web/pr-1/r1.json", folder.read("ids/in/search-r1.json"));
    for (paths, baseline) in [("ids/runs", "b-a"), ("ids/in", "glob")] {
        let failure = folder.exits(1, &format!("gate {paths} --baseline ids/{baseline}.jsonl"));
        assert!(failure.stdout.contains("passed, 1 failed"), "{}", failure.stdout);
    }
}

#[test]
fn a_baseline_of_0_1_0_knows_its_labels_and_its_sample() {
    let folder = Folder::with_files_of_0_1_0();
    folder.write("retrial.toml", "[gate]\nmargin = 0.9");
    let gate = folder.json("gate ids/runs --labels ids/bugs.json --baseline ids/a-b.jsonl");
    assert_eq!(gate["rules"][0]["verdict"], "pass");

    let report = folder.json("calibrate ids/findings.csv --labels ids/sample.csv");
    assert_eq!(
        json!([report["confidence"]["basis"], report["confidence"]["n"]]),
        json!(["sample", 16])
    );
}

#[test]
fn two_runs_of_a_loop_are_compared_whatever_their_folders_are_called() {
    let folder = Folder::new();
    write_codex_loops(&folder);
    fs::rename(folder.path("in"), folder.path("before")).unwrap();
    write_codex_loops(&folder);
    let diff = folder.json("diff before in");
    assert_eq!(json!([diff["paired"], diff["mismatches"]]), json!([4, []]));
}

const CLEAN: &str = r#"{"findings": [], "overall_correctness": "patch is correct"}"#;
const BLOCKING: &str =
    r#"{"findings": [{"title": "[P1] Synthetic"}], "overall_correctness": "patch is incorrect"}"#;
const TABLE: &str = "case,finding,confidence,label\npr-1,a,0.9,true\n";

#[test]
fn a_copy_of_the_old_files_hides_no_regression() {
    let folder = Folder::new();
    for top in ["in", "old"] {
        folder.write(&format!("{top}/login/r1.json"), CLEAN);
        folder.write(&format!("{top}/search/r1.json"), CLEAN);
        folder.write(&format!("{top}.csv"), TABLE);
    }
    folder.ok("gate in in.csv --baseline base.jsonl --update");
    folder.ok("gate in old in.csv old.csv --baseline base.jsonl");

    folder.write("in/login/r1.json", BLOCKING).write("in.csv", TABLE.replace("0.9", "0.1"));
    for paths in ["in old in.csv old.csv", "old.csv in.csv old in"] {
        let said = folder.exits(1, &format!("gate {paths} --baseline base.jsonl")).stdout;
        assert!(said.contains("2 failed") && said.contains("loop in/login: open"), "{said}");
    }
}

#[test]
fn a_loop_has_the_same_id_in_every_checkout() {
    let folder = Folder::new();
    folder.write("shared/table.csv", TABLE).write("shared/api/r1.json", CLEAN);
    for file in ["reviews/login/r1.json", "reviews/search/r1.json", "a-r1.json", "b-r1.json"] {
        folder.write(&format!("alice/{file}"), CLEAN).write(&format!("ci/{file}"), CLEAN);
    }
    let expected: [(&str, &[&str]); 3] = [
        ("reviews ../shared/table.csv", &["login", "search"]),
        ("reviews ../shared", &["reviews/login", "reviews/search", "shared/api"]),
        (".", &["a", "b", "reviews/login", "reviews/search"]),
    ];
    for (paths, ids) in expected {
        let replay = folder.run_in("alice", &format!("replay {paths} --format json"));
        let replay: Value = replay.stdout.parse().unwrap();
        let loops = replay["loops"].as_array().unwrap();
        assert_eq!(Vec::from_iter(loops.iter().map(|it| it["id"].as_str().unwrap())), ids);

        let gate = format!("gate {paths} --baseline ../base.jsonl");
        assert_eq!(folder.run_in("alice", &format!("{gate} --update")).code, 0);
        assert_eq!(folder.run_in("ci", &gate).code, 0, "{paths}");
    }
}

#[test]
fn a_named_file_of_no_known_kind_is_refused_unless_it_is_harmless() {
    let folder = Folder::new();
    folder.write("in/a.csv", TABLE).write("in/README.md", "Ours.").write("in/notes.txt", "");
    folder.ok("gate in/a.csv --baseline in/base.jsonl --update --out in");
    folder.ok(&format!("replay {}", glob(&folder, "in").join(" ")));

    let folder = Folder::new();
    folder.write("in/a.csv", TABLE).write("a.csv", TABLE);
    for name in ["in/b.csv", "in/summary.csv", "in/response.json", "in/b.md"] {
        for content in ["", "<html>502 Bad Gateway</html>"] {
            folder.write(name, content);
            assert!(folder.refusal(&format!("replay in/a.csv {name}")).contains(name));
            let as_labels = format!("replay a.csv --labels in/a.csv --labels {name}");
            assert!(folder.refusal(&as_labels).contains(name));
        }
        fs::remove_file(folder.path(name)).unwrap();
    }
}

#[test]
fn a_document_that_0_1_0_took_for_a_loop_without_a_result_is_no_loss() {
    let folder = Folder::new();
    folder.write("in/a.csv", TABLE).write("in/SOURCE.md", "# Where these come from\n");
    folder.ok("gate in --baseline base.jsonl --update");
    let accepted = folder.read("base.jsonl");
    for (id, status, code) in
        [("SOURCE", "undetermined", 0), ("SOURCE", "converged", 1), ("gone", "undetermined", 1)]
    {
        let entry = json!({"kind": "loop", "id": id, "status": status});
        folder.write("base.jsonl", format!("{accepted}{entry}\n"));
        folder.exits(code, "gate in/SOURCE.md in/a.csv --baseline base.jsonl");
    }
}
