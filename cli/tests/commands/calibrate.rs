//! `calibrate` and `init`.

use serde_json::json;

use crate::support::{Folder, bugs, loops, review};

#[test]
fn the_demo_is_the_default_synthetic_corpus() {
    let folder = Folder::new();
    let demo = folder.ok("calibrate --demo");
    insta::assert_snapshot!(demo);
    folder.ok("corpus synth --output demo");
    assert!(folder.ok("calibrate demo").replace('\\', "/") == demo);
}

#[test]
fn every_synthetic_format_says_that_it_is_synthetic() {
    let folder = Folder::new();
    for format in
        ["artifact", "transcripts", "rounds", "findings-csv", "loops-csv", "codex", "github"]
    {
        folder.ok(&format!("corpus synth --output {format} --cases 5 --formats {format}"));
        assert_eq!(folder.json(&format!("replay {format}"))["synthetic"], true, "{format}");
    }
}

#[test]
fn unlabelled_findings_give_bounds_unless_the_labels_are_complete() {
    let folder = Folder::new();
    let names = || (0..30).map(|number| format!("pr-{number}"));
    let reviews: Vec<_> =
        names().map(|name| review(&name, &[("real", 0.95), ("open", 0.85)])).collect();
    folder.write("run.json", json!(reviews)).write("bugs.json", bugs(names()));
    let at_current = |flags: &str| {
        let report =
            folder.json(&format!("calibrate run.json --labels bugs.json {flags}"))["confidence"]
                .clone();
        let point = report["curve"]
            .as_array()
            .unwrap()
            .iter()
            .find(|point| point["threshold"] == 0.8)
            .unwrap();
        json!([
            point["precision"],
            point["precision_upper"],
            report["current_standing"],
            report["brier"].is_null()
        ])
    };
    assert_eq!(at_current(""), json!([0.5, 1.0, "unknown", true]));
    assert_eq!(at_current("--labels-complete"), json!([0.5, 0.5, "fails", false]));
}

#[test]
fn a_percent_scale_is_read_only_when_asked_for() {
    let folder = Folder::new();
    folder.write("in.csv", "case,finding,confidence,label\na,1,85,true\n");
    assert!(folder.refusal("calibrate in.csv").contains("--confidence-scale 100"));
    assert_eq!(
        folder.json("calibrate in.csv --confidence-scale 100")["confidence"]["reliability"][0]["mean_confidence"],
        0.85
    );
}

#[test]
fn writing_the_policy_keeps_comments_and_puts_the_advice_in_force() {
    let folder = Folder::with_corpus(300);
    folder.ok("init");
    let before = folder.read("retrial.toml");
    let advice = folder.json("calibrate corpus/review_rounds.json --write-policy retrial.toml")["recommended"].clone();
    assert!(!advice.as_object().unwrap().is_empty());
    assert_eq!(folder.json("replay corpus/review_rounds.json")["settings"], advice);
    let after = folder.read("retrial.toml");
    assert!(before.lines().all(|line| after.contains(line)), "{after}");
    folder.ok("init");
    assert_eq!(folder.read("retrial.toml"), after);
}

#[test]
fn the_template_shows_every_default_as_it_is() {
    let folder = Folder::with_corpus(2);
    let defaults = folder.json("replay corpus")["policy_fingerprint"].clone();
    folder.ok("init");
    let uncommented = |keep: fn(&str) -> bool| -> String {
        let template = folder.read("retrial.toml");
        let lines = template.lines().map(|line| {
            line.strip_prefix("# ").filter(|own| own.contains(" = ") && keep(own)).unwrap_or(line)
        });
        lines.map(|line| format!("{line}\n")).collect()
    };
    folder
        .write("defaults.toml", uncommented(|line| !line.contains("# example")))
        .write("all.toml", uncommented(|_| true));
    let replay = folder.json("replay corpus/review_rounds.json --policy defaults.toml");
    assert_eq!(replay["policy_fingerprint"], defaults);
    assert!(folder.exits(1, "gate corpus --policy all.toml").stdout.contains("must_not_find"));
}

#[test]
fn a_threshold_that_meets_the_target_is_kept_over_one_that_only_loses_bugs() {
    let findings = [(0.9, true), (0.8, true), (0.7, true), (0.4, true), (0.1, false)];
    let rows: String = (0..200)
        .map(|n| format!("{},{n},{},{}\n", n / 5, findings[n % 5].0, findings[n % 5].1))
        .collect();
    let report = Folder::new()
        .write("in.csv", format!("case,finding,confidence,label\n{rows}"))
        .json("calibrate in.csv --set verification.min_confidence=0.3");
    assert_eq!(
        json!([report["confidence"]["recommended"], report["recommended"]]),
        json!([0.3, {}])
    );
}

#[test]
fn recordings_that_end_early_may_be_cut_and_support_no_tighter_policy() {
    let mut all = vec![&[3, 2, 1][..]; 40];
    all.extend([&[1, 0][..]; 40]);
    let report = Folder::new().write("in.json", loops(&all)).json("calibrate in.json");
    let report = &report["convergence"];
    assert_eq!(json!([report["current"]["maybe_cut"], report["recommended"]]), json!([40, null]));
}

#[test]
fn loop_advice_follows_the_price_of_an_escalation_up_to_the_tolerance() {
    // Eight loops in forty converge, but only in round 9.
    let mut all = vec![&[9, 8, 7, 6, 5, 4, 3, 2, 0][..]; 8];
    all.extend([&[1, 0][..]; 32]);
    let folder = Folder::new();
    folder.write("in.json", loops(&all));
    let advice =
        |flags: &str| folder.json(&format!("calibrate in.json {flags}"))["recommended"].take();
    assert_eq!(advice("--tolerance 0.5"), json!({}));
    assert_eq!(advice("--escalation-cost 1"), json!({}));
    assert_eq!(advice("--escalation-cost 1 --tolerance 0.5"), json!({"convergence.max_rounds": 1}));
}

#[test]
fn without_advice_the_loops_that_were_given_up_on_are_named_with_their_cure() {
    let folder = Folder::new();
    folder.write("in.json", loops(&[&[1, 0, 2], &[1, 1, 1, 1, 0, 0]]));
    let report = folder.json("calibrate in.json")["convergence"].take();
    let cut = &report["gave_up_too_soon"];
    assert_eq!(
        json!([report["recommended"], cut["loops"][0]["converged_at"], cut["stall_window"]]),
        json!([null, 5, 5])
    );
    assert_eq!(report["confirming_round"]["rounds_per_serious_finding"], 1.0);
    assert!(folder.ok("calibrate in.json").contains("convergence.stall_window=5"));
}

fn table(pull_requests: u32, rows: &[(f64, bool)]) -> Folder {
    let cells = (0..pull_requests).flat_map(|case| (0..).zip(rows).map(move |row| (case, row)));
    let rows =
        cells.map(|(case, (id, (confidence, real)))| format!("{case},{id},{confidence},{real}\n"));
    let folder = Folder::new();
    folder.write("in.csv", format!("case,finding,confidence,label\n{}", rows.collect::<String>()));
    folder
}

#[test]
fn nothing_is_claimed_under_the_least_recorded_confidence() {
    let folder = table(40, &[(0.95, true), (0.804, true)]);
    let report = folder.json("calibrate in.csv")["confidence"].take();
    assert_eq!(json!([report["curve"][0]["threshold"], report["recommended"]]), json!([0.8, 0.8]));

    let lower = "calibrate in.csv --set verification.min_confidence=0.7";
    let report = folder.json(lower)["confidence"].take();
    assert_eq!(
        json!([report["curve"][0]["threshold"], report["recommended"], report["current_standing"]]),
        json!([0.8, null, "unknown"])
    );
    assert!(folder.ok(&format!("{lower} --details")).contains("Nothing is recorded under 0.80"));
}

#[test]
fn a_current_threshold_that_meets_the_target_is_kept_although_the_window_fails() {
    let mut rows = vec![(0.99, false), (0.99, true), (0.99, true), (0.99, true), (0.5, false)];
    rows.extend([(0.8, true); 5]);
    let folder = table(100, &rows);
    assert_eq!(folder.json("calibrate in.csv")["confidence"]["recommended"], 0.8);
    assert!(!folder.ok("calibrate in.csv").contains("No threshold"));
}

#[test]
fn a_cap_applies_to_a_table_only_if_it_is_set_and_is_offered_otherwise() {
    let folder = table(40, &[[(0.9, true); 10].as_slice(), &[(0.8, false); 10]].concat());
    let published = |command: &str, pointer: &str| {
        ["", "--set verification.max_findings=8"].map(|flags| {
            folder.json(&format!("{command} {flags}")).pointer(pointer).unwrap().clone()
        })
    };
    assert_eq!(published("replay in.csv", "/totals/reviews/fp"), [400, 0]);
    assert_eq!(published("calibrate in.csv", "/confidence/curve/0/published"), [800, 320]);
    assert_eq!(published("calibrate in.csv", "/confidence/offered_cap"), [json!(8), json!(null)]);
    let sweep = "sweep in.csv --grid verification.min_confidence=0.8";
    assert_eq!(published(sweep, "/policies/0/reviews/published"), [800, 320]);
}

#[test]
fn the_file_to_write_is_the_policy_that_is_judged() {
    let folder = Folder::new();
    let policy = "[convergence]\nstall_window = 8 # agreed\n";
    folder
        .write("in.json", loops(&[&[1, 1, 1, 0]]))
        .write("team.toml", policy)
        .ok("calibrate in.json --write-policy team.toml");
    assert_eq!(folder.read("team.toml"), policy);
}

/// A folder whose loops support a looser stall window.
fn with_loop_advice() -> Folder {
    let folder = Folder::new();
    folder.write("in.json", loops(&[&[1, 1, 1, 0][..]; 12]));
    folder
}

#[test]
fn a_written_policy_stays_as_it_was_saved() {
    let old = "# café\r\n[convergence]\r\nstall_window = 3 # agreed\r\n";
    let new = "# café\r\n[convergence]\r\nstall_window = 8 # agreed\r\n";
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let folder = with_loop_advice();
        std::fs::write(folder.path("team.toml"), encode(old)).unwrap();
        folder.ok("calibrate in.json --write-policy team.toml");
        assert_eq!(std::fs::read(folder.path("team.toml")).unwrap(), encode(new));
    }
}

#[test]
fn a_policy_whose_comments_would_be_damaged_is_left_alone() {
    let folder = with_loop_advice();
    let latin_1 = b"# caf\xe9\n";
    std::fs::write(folder.path("team.toml"), latin_1).unwrap();
    assert!(folder.refusal("calibrate in.json --write-policy team.toml").contains("as UTF-8"));
    assert_eq!(std::fs::read(folder.path("team.toml")).unwrap(), latin_1);
}

#[cfg(unix)]
#[test]
fn a_written_policy_keeps_its_permissions_and_its_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = with_loop_advice();
    let shared = folder.write("shared.toml", "").path("shared.toml");
    std::fs::set_permissions(&shared, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&shared, folder.path("team.toml")).unwrap();
    folder.ok("calibrate in.json --write-policy team.toml");
    assert_eq!(folder.read("shared.toml"), "[convergence]\nstall_window = 8\n");
    assert_eq!(shared.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn one_stray_finding_is_no_ground_for_a_looser_threshold() {
    let folder = table(40, &[(0.95, true), (0.8, true)]);
    folder.write("in.csv", folder.read("in.csv") + "0,stray,0.55,true\n");
    assert_eq!(folder.json("calibrate in.csv")["confidence"]["recommended"], 0.8);
}

#[test]
fn the_tolerance_does_not_keep_a_policy_that_cuts_even_more() {
    let mut all = vec![&[1, 1, 1, 0][..]; 30];
    all.extend([&[1, 1, 1, 1, 1, 1, 1, 1, 1, 0][..]; 10]);
    let report = Folder::new().write("in.json", loops(&all)).json("calibrate in.json");
    assert_eq!(report["convergence"]["recommended"]["effect"]["cut_short"], 10);
}
