//! The files that `--out` writes.

use serde_json::{Value, json};

use crate::support::{Folder, review};

const COMMANDS: [&str; 5] = [
    "replay",
    "calibrate",
    "sweep --grid verification.min_confidence=0.7,0.9",
    "diff --to verification.min_confidence=0.95",
    "gate --baseline base.jsonl --set verification.min_confidence=0.95",
];

#[test]
fn every_report_fits_its_schema_and_says_that_it_is_synthetic() {
    let folder = Folder::with_corpus(30);
    folder.ok("gate corpus --baseline base.jsonl --update");
    let schema = jsonschema::validator_for(&folder.ok("schema report").parse().unwrap()).unwrap();
    for (number, command) in COMMANDS.iter().enumerate() {
        folder.run(&format!("{command} corpus --out {number}"));
        let mut report: Value = folder.read(&format!("{number}/report.json")).parse().unwrap();
        schema.validate(&report).unwrap();
        report["command"] = "other".into();
        assert!(!schema.is_valid(&report));
        for file in std::fs::read_dir(folder.path(&number.to_string())).unwrap() {
            let path = file.unwrap().path();
            assert!(
                std::fs::read_to_string(&path).unwrap().contains("synthetic"),
                "{}",
                path.display()
            );
        }
    }
}

#[test]
fn the_policy_schema_takes_what_the_policy_takes() {
    let schema =
        jsonschema::validator_for(&Folder::new().ok("schema policy").parse().unwrap()).unwrap();
    schema.validate(&json!({"convergence": {"blocking": ["P0"]}, "severity": {"unrated": "P2"}, "gate": {"margin": 0.1}})).unwrap();
    for wrong in [
        json!({"verification": {"min_confidence": 80}}),
        json!({"convergence": {"stall": 1}}),
        json!({"other": {}}),
    ] {
        assert!(!schema.is_valid(&wrong), "{wrong}");
    }
}

#[test]
fn a_strangers_text_stays_text_in_every_format() {
    const TEXT: &str = "=1+1 </title><script>alert(1)</script> @everyone ![i](http://a.example/i) \u{1b}[31m\n::error::x ##[error]y ]]>";
    let folder = Folder::new();
    let failed = json!({"case": format!("::add-mask::{TEXT}"), "status": "failed", "error": TEXT, "discovery": {"findings": []}});
    folder.write("run.json", json!([review(TEXT, &[(TEXT, 0.9)]), failed]));
    folder.ok("gate run.json --baseline base.jsonl --update");
    for command in COMMANDS {
        let ran = folder.run(&format!("{command} run.json --out out"));
        let terminal = ran.stdout + &ran.stderr;
        assert!(!terminal.contains('\u{1b}') && !terminal.contains("##["), "{terminal}");
        assert!(terminal.lines().all(|line| !line.trim_start().starts_with("::")), "{terminal}");

        let html = folder.read("out/report.html");
        assert!(html.contains("&lt;script&gt;alert") && html.matches("<script").count() == 1);
        let markdown = folder.read("out/report.md");
        let outside_code: String = markdown.split("```").step_by(2).collect();
        assert!(
            ["@everyone", "![", "http://", "<script>"]
                .iter()
                .all(|live| !outside_code.contains(live)),
            "{markdown}"
        );
    }
    let junit = folder.read("out/junit.xml");
    assert!(!junit.contains("<script") && !junit.contains('\u{1b}'));
    for table in ["candidates", "changed_cases", "checks", "skipped"] {
        let mut csv = csv::Reader::from_path(folder.path(&format!("out/{table}.csv"))).unwrap();
        assert!(
            csv.records().all(|row| row.unwrap().iter().all(|cell| !cell.starts_with('='))),
            "{table}"
        );
    }
}

#[test]
fn a_large_report_stays_within_its_limits_and_says_what_it_left_out() {
    let folder = Folder::new();
    let title = "<&>\"".repeat(50);
    let reviews: Vec<_> = (0..1500)
        .map(|number| review(&format!("pr-{number}"), &[(title.as_str(), 0.9); 6]))
        .collect();
    folder
        .write("run.json", json!(reviews))
        .ok("diff run.json --to verification.min_confidence=0.95 --out out");
    let html = folder.read("out/report.html");
    let markdown = folder.read("out/report.md");
    assert!(html.len() < 5_000_000 && html.contains("This page leaves out"));
    assert!(markdown.len() < 65_536 && markdown.contains("The rest of this part"));
}

#[test]
fn completions_and_the_manual_cover_the_commands() {
    let folder = Folder::new();
    assert!(folder.ok("completions bash").contains("--target-precision"));
    assert!(folder.ok("manual").contains("RETRIAL LOOP SUBMIT"));
}

#[test]
fn a_report_replaces_an_earlier_report_and_no_other_file() {
    let folder = Folder::new();
    let table = "case,finding,confidence,label\na,1,0.9,true\n";
    folder.write("reviews.csv", table).refusal("replay reviews.csv --out .");
    assert!(folder.read("reviews.csv") == table && !folder.path("report.html").exists());
    for command in [
        "replay",
        "sweep --grid verification.min_confidence=0.5",
        "sweep --grid verification.max_findings=1",
        "replay",
    ] {
        folder.ok(&format!("{command} reviews.csv --out out"));
    }
}

#[test]
fn a_report_replaces_one_of_0_1_0_whose_table_had_fewer_columns() {
    let folder = Folder::new();
    let header = "stall_window,max_rounds,rounds_saved,converged,escalated,open,undetermined,rounds,\
                  serious_missed,cut_short,maybe_cut,closed_early,falsely_converged\n";
    folder.write("out/windows_and_bounds.csv", header).ok("calibrate --demo --out out");
    assert!(folder.read("out/windows_and_bounds.csv").contains("cost_saved"));
}

#[test]
fn the_default_output_fits_one_screen_and_details_has_the_rest() {
    let folder = Folder::with_corpus(300);
    for command in [
        "calibrate --demo",
        "replay corpus",
        "diff corpus --to verification.min_confidence=0.88",
        "sweep corpus --grid verification.min_confidence=0.7..0.95:0.05",
        "corpus check corpus",
    ] {
        let brief = folder.ok(command);
        assert!(brief.lines().count() <= 40 && !brief.contains('\x1b'), "{brief}");
        assert!(!folder.ok(&format!("{command} --details")).contains("prints the rest"));
    }
    assert!(folder.ok("calibrate --demo --details").lines().count() > 100);
}
