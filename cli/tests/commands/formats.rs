//! Snapshots of the Markdown, HTML, JUnit and CSV files that `--out` writes.

use serde_json::json;

use crate::support::{Folder, bugs, loops, review};

const INPUTS: &str = "run.json table.csv loops.json sim/transcripts.json --labels bugs.json";

/// One or two cases of each kind, among them a failed review and a title that is a formula.
fn inputs() -> Folder {
    let folder = Folder::new();
    let reviews = json!([
        review("pr-1", &[("=SUM(A1)", 0.95), ("Unchecked <input>, \"quoted\"", 0.85)]),
        review("pr-2", &[("Off by one", 0.7)]),
        {"case": "pr-3", "status": "failed", "error": "timed out", "discovery": {"findings": []}},
    ]);
    folder.write("run.json", reviews);
    folder.write("bugs.json", bugs(["pr-1", "pr-2", "pr-3"].map(String::from)));
    folder.write("table.csv", "case,finding,confidence,label\npr-4,a,0.9,true\npr-4,b,0.6,false\n");
    folder.write("loops.json", loops(&[&[1, 1, 1, 0], &[2, 0, 1]]));
    folder.ok("corpus synth --output sim --formats transcripts --cases 1");
    folder
}

/// Runs `command`, and compares what it writes with the snapshots that are called `name`.
fn assert_report(folder: &Folder, name: &str, code: i32, command: &str) {
    folder.exits(code, &format!("{command} --out out"));
    let read = |file: &str| {
        let version = concat!("retrial ", env!("CARGO_PKG_VERSION"));
        folder.read(&format!("out/{file}")).replace(version, "retrial VERSION")
    };
    insta::assert_snapshot!(format!("{name}_markdown"), read("report.md"));
    let mut page = without_content(&read("report.html"), "<style>", "</style>");
    page = without_content(&page, "<script>", "</script>");
    if name != "replay" {
        // Every page lists its cases in the same way.
        page = without_content(&page, r#"<div class="cases">"#, "</section>");
    }
    insta::assert_snapshot!(format!("{name}_html"), readable(page));
    insta::assert_snapshot!(format!("{name}_csv"), tables(folder));
}

/// The page with a line for each block, and only the ends of a long run of like lines.
fn readable(mut page: String) -> String {
    for tag in ["section", "div", "p", "li", "tr", "pre", "details", "figure", "g", "meta", "nav"] {
        for opening in [format!("<{tag}>"), format!("<{tag} ")] {
            page = page.replace(&opening, &format!("\n{opening}"));
        }
    }
    let lines: Vec<_> = page.lines().collect();
    let runs = lines.chunk_by(|a, b| a.split('>').next() == b.split('>').next());
    let shortened = runs.map(|run| match run {
        [first, between @ .., last] if between.len() > 6 => {
            format!("{first}\n... {} more ...\n{last}\n", between.len())
        }
        _ => run.join("\n") + "\n",
    });
    shortened.collect()
}

fn without_content(page: &str, opening: &str, closing: &str) -> String {
    let (before, rest) = page.split_once(opening).unwrap();
    let (_, after) = rest.split_once(closing).unwrap();
    format!("{before}{opening}...{closing}{after}")
}

/// Every CSV file of the report, under its name.
fn tables(folder: &Folder) -> String {
    let files = std::fs::read_dir(folder.path("out")).unwrap();
    let mut names: Vec<_> = files
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.ends_with(".csv"))
        .collect();
    names.sort();
    let table = |name: &String| {
        let text = folder.read(&format!("out/{name}"));
        let cells: String = text.split_inclusive([',', '\n']).map(with_few_decimals).collect();
        format!("== {name}\n{cells}\n")
    };
    names.iter().map(table).collect()
}

/// The last digits of an interval depend on the platform's mathematics library.
fn with_few_decimals(cell_and_separator: &str) -> String {
    let (cell, separator) = cell_and_separator.split_at(cell_and_separator.len() - 1);
    match cell.parse::<f64>() {
        Ok(number) if cell.len() > 12 => format!("{number:.6}{separator}"),
        _ => cell_and_separator.to_owned(),
    }
}

#[test]
fn replay() {
    assert_report(&inputs(), "replay", 0, &format!("replay {INPUTS}"));
}

#[test]
fn calibrate() {
    assert_report(&inputs(), "calibrate", 0, &format!("calibrate {INPUTS}"));
}

#[test]
fn sweep() {
    let grid = "--grid verification.min_confidence=0.6,0.9 --grid convergence.blocking=P0,[P0,P1]";
    assert_report(&inputs(), "sweep", 0, &format!("sweep {INPUTS} {grid}"));
}

#[test]
fn diff() {
    let change = "--to verification.min_confidence=0.6 --to convergence.stall_window=4";
    assert_report(&inputs(), "diff", 0, &format!("diff {INPUTS} {change}"));
}

/// It has a case that passes, one that changed, and others that are missing, new and unjudged.
#[test]
fn gate() {
    let folder = inputs();
    let gate = format!("gate {INPUTS} --baseline base.jsonl");
    folder.ok(&format!("{gate} --update"));
    let unknown_round = json!({"pr": 3, "rounds": [{}, {"priorities": [0, 1, 0, 0]}]});
    let mut later = loops(&[&[1, 1, 1, 0]]);
    later["pull_requests"].as_array_mut().unwrap().push(unknown_round);
    folder.write("loops.json", later);
    assert_report(&folder, "gate", 1, &format!("{gate} --set verification.min_confidence=0.9"));
    insta::assert_snapshot!("gate_junit", folder.read("out/junit.xml"));
}

/// The data of the other snapshots is partly synthetic, which adds a column.
#[test]
fn tables_of_a_benchmark() {
    let score = |tp: u32, fp: u32, missed: u32| json!({"tp": tp, "fp": fp, "fn": missed});
    let evaluations = json!({
        "https://example.com/pull/1": {"alpha": score(2, 1, 1), "beta": score(0, 0, 3)},
        "https://example.com/pull/2": {"alpha": score(1, 2, 0), "beta": score(0, 0, 1)},
    });
    let folder = Folder::new();
    folder.write("evaluations.json", evaluations).ok("replay evaluations.json --out out");
    insta::assert_snapshot!("benchmark_csv", tables(&folder));
}
