//! Which file is which round of which loop: by names, and by a grouping table.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use std::{fs, path::Path};

use reading::*;
use retrial_corpus::{Case, Inputs, LoopNote};
use retrial_harness::convergence::Round;

const CLEAN: &str = "No actionable defects were identified.";
const FAILED: &str = "ERROR: stream disconnected";

/// A review with so many P1 findings.
fn review(findings: u32) -> String {
    let finding = |n| format!("- [P1] Fault {n} of {findings} — a.rs:{n}-{n}\n  It breaks.\n\n");
    match findings {
        0 => CLEAN.into(),
        _ => format!("Review comment:\n\n{}", String::from_iter((1..=findings).map(finding))),
    }
}

fn p1(findings: u32) -> Round {
    counted([0, findings, 0, 0])
}

/// A folder in which the first of `names` has one finding, the second two, and so on.
fn reviews(names: &str) -> tempfile::TempDir {
    folder(&Vec::from_iter(names.split(' ').zip((1..).map(review))))
}

fn cases(path: &Path) -> Vec<Case> {
    let (cases, inventory) = read_paths(&[path.into()]);
    assert_eq!(inventory.errors, []);
    cases
}

fn rounds(path: &Path) -> Vec<Vec<Round>> {
    cases(path).iter().map(|case| as_loop(case).rounds()).collect()
}

/// The findings of each round, with `|` between loops and `?` after one that is ambiguous.
fn outline(cases: &[Case]) -> String {
    let of_round = |round: &Round| match round {
        Round::Findings(grades) => grades.priorities[1].to_string(),
        other => format!("{other:?}"),
    };
    let of_loop = |case: &Case| {
        let found = as_loop(case);
        let mark = if found.notes.iter().any(LoopNote::doubts_the_grouping) { "?" } else { "" };
        Vec::from_iter(found.rounds().iter().map(of_round)).join(" ") + mark
    };
    let mut loops = Vec::from_iter(cases.iter().map(of_loop));
    loops.sort();
    loops.join(" | ")
}

const LAYOUTS: &[(&str, &str)] = &[
    ("r1.md r2.md", "1 2"),
    ("login-r1.md search-r1.md", "1 | 2"),
    ("login-1.md login-2.md", "1 2"),
    ("login-r1.md login-r2.md login-fixes-r1.md", "1 2"),
    ("a/b-r1.md a/c-r1.md a/b/r1.md z/r1.md", "1 | 2 | 3 | 4"),
    // The parts of a round.
    ("round1/slices/a.md round1/slices/b.md round2/slices/a.md round2/slices/b.md", "3 7"),
    ("r1/part-1.md r1/part-2.md r2/part-1.md r2/part-2.md", "3 7"),
    ("x-r1-chunk-a.md x-r1-chunk-b.md x-r2.md", "3 3"),
    ("round1/api/out.md round1/web/out.md round2/api/out.md round2/web/out.md", "3 7?"),
    ("r1-login.md r1-search.md", "3?"),
    ("admin-area-r1-a.md admin-area-r1-b.md", "3?"),
    ("round1/pr-7.md round1/pr-8.md round2/pr-7.md", "1 3 | 2"),
    // Folders that are named like a round.
    ("x-r7/review-1.md x-r7/review-2.md", "1 2"),
    ("x-r7/login.md x-r7/login-r2.md", "1 2"),
    ("x-r7/1/out.md x-r7/2/out.md", "1 2"),
    ("x-r7/login/review.md x-r7/search/review.md", "1 | 2"),
    ("round-1/review-r1.md round-2/review-r2.md", "1 2"),
    // Numbers that name the change.
    ("e02-s05.md e02-s05-round2.md e02-s06.md", "1 2 | 3"),
    ("cart-14.md cart-14-r2.md cart-15.md", "1 2 | 3"),
    ("03-cart.md 03-cart-r2.md 04-search.md", "1 2 | 3"),
    ("story-1.md story-2.md", "1 | 2"),
    ("phase-1.md phase-2.md", "1 2?"),
    ("api-41.md api-42.md", "1 2?"),
    // Times.
    (
        "c-20260301-0900.md c-20260301-0915-r2.md c-20260304-1400.md c-20260304-1412-r2.md",
        "1 2 | 3 4",
    ),
    ("r1_2026-03-01T09-00-00.md r2_2026-03-01T09-30-00.md r1_2026-03-01T11-00-00.md", "1 2 | 3"),
    ("1772355600-r1.md 1772355900-r2.md 1772359000-r1.md", "1 2 | 3"),
    ("20260301-r1.md 20260302-r1.md 20260303-r2.md 20260304-r2.md", "1? | 2 3? | 4?"),
    ("c-20260301-0900.md c-20260301-0915.md", "1 2?"),
    // Words.
    ("cart-initial.md cart-fix1.md cart-fix2.md cart-final.md search-initial.md", "1 2 3 4 | 5"),
    ("first-pass.md second-pass.md third-pass.md fourth-pass.md", "1 2 3 4"),
    ("review.md re-review.md re-review-2.md", "1 2 3"),
    ("initial-review.md after-fix-1.md", "1 2"),
    ("20260301-a-initial.md 20260302-a-fix1.md 20260305-a-initial.md", "1 2 | 3"),
    ("a-initial.md a-fix.md a-recheck.md", "1 2 3?"),
    ("a-initial.md a-rework1.md a-rework2.md", "1 2 3"),
    ("a-initial.md a-v2.md a-v3.md", "1 2 3"),
    ("api.md api-v2.md", "1 2?"),
    ("pr-1.md pr-1-final.md pr-2.md", "1 2 | 3"),
    ("c-20260301-0900-r1.md c-20260301-0930-final.md c-20260302-0900-r1.md", "1 2 | 3"),
    ("a-r1.md b-r1.md a-again.md", "1? | 2 | 3?"),
    ("story-4.md story-4-2.md", "1? | 2?"),
    ("SHOP-1.md SHOP-2.md", "1 2?"),
    ("login.md login-fix.md", "1 2?"),
    // Names that say too little.
    ("login.md search.md", "1 2?"),
    ("login-r1.md search-r2.md", "1 2?"),
    ("login-r1.md login-r2.md search-r3.md", "1 2? | 3?"),
    ("r1.md r2.md latest.md", "1 2?"),
];

#[test]
fn names_give_loops_and_say_where_they_allow_two_readings() {
    let read = |&(names, expected): &(&str, &str)| {
        let found = outline(&cases(reviews(names).path()));
        (found != expected).then(|| format!("{names}: {found}, not {expected}"))
    };
    assert_eq!(Vec::from_iter(LAYOUTS.iter().filter_map(read)), [""; 0]);
}

#[test]
fn a_table_read_back_gives_the_same_loops_and_settles_them() {
    let loops = |cases: &[Case]| {
        let describe = |case: &Case| format!("{} {:?}", case.name(), as_loop(case).rounds());
        let mut loops = Vec::from_iter(cases.iter().map(describe));
        loops.sort();
        loops
    };
    let odd_names = ["=a-r1.md -b,\"c\"-r1.md"];
    for names in LAYOUTS.iter().map(|(names, _)| *names).chain(odd_names) {
        let files = reviews(names);
        let elsewhere = folder::<&str>(&[]);
        let guessed = loops(&cases(files.path()));
        let inputs = Inputs::open(&[files.path().into()], &[]).unwrap();
        for place in [elsewhere.path(), files.path()] {
            let table = place.join("grouping.csv");
            inputs.grouping().write(&table).unwrap();
            let listed = cases(place);
            assert_eq!(loops(&listed), guessed, "{names}");
            assert!(!outline(&listed).contains('?'), "{names}");
            assert!(!fs::read_to_string(table).unwrap().contains("\n="), "{names}");
        }
    }
}

#[test]
fn a_pack_keeps_the_doubt() {
    let files = reviews("a/login.md a/search.md b/r1.md b/r3.md");
    let pack = packed(&Inputs::open(&[files.path().into()], &[]).unwrap());
    let (cases, _) = read(pack);
    assert_eq!(outline(&cases), "1 2? | 3 4");
    assert!(notes(as_loop(&cases[0]))[0].starts_with("its file names can be read in two ways: "));
}

#[test]
fn a_round_is_not_clean_while_a_part_failed_or_was_not_reviewed_again() {
    let fault = review(1);
    let second_round = |parts: &[(&str, &str)]| {
        let first = [("round1/slice-a.md", &*fault), ("round1/slice-b.md", CLEAN)];
        rounds(folder(&[&first, parts].concat()).path())[0][1].clone()
    };
    let a_is_clean = ("round2/slice-a.md", CLEAN);
    assert_eq!(second_round(&[a_is_clean]), p1(0));
    assert_eq!(second_round(&[("round2/slice-b.md", CLEAN)]), p1(0).unsettled());
    assert_eq!(second_round(&[a_is_clean, ("round2/slice-c.md", FAILED)]), Round::Unreadable);
    let one_failed = [("round2/slice-a.md", &*fault), ("round2/slice-b.md", "")];
    assert_eq!(second_round(&one_failed), p1(1).unsettled());
}

fn with_table(names: &str, table: &str) -> tempfile::TempDir {
    let files = reviews(names);
    fs::write(files.path().join("grouping.csv"), table).unwrap();
    files
}

#[test]
fn a_table_from_a_spreadsheet_overrides_the_names() {
    let table = "\u{feff}Our loops;;;\r\n\r\nVerdict;Round;LOOP;File\r\n;1;b;in\\r3.md\r\n;;;\r\n\
                 ;2,0;b;in/r1.md\r\n;1;a;./in/r2.md\r\nIgnore;;;in/r4.md\r\n";
    let cases = cases(with_table("in/r1.md in/r2.md in/r3.md in/r4.md", table).path());
    assert_eq!(outline(&cases), "2 | 3 1");
    assert_eq!(Vec::from_iter(cases.iter().map(|case| &case.id)), ["a", "b"]);
}

#[test]
fn a_verdict_settles_an_unknown_round_and_never_hides_a_finding() {
    let round = |contents: &[&str], verdict: &str| {
        let names = ["r1.md", "r1.txt"].into_iter().take(contents.len());
        let rows = String::from_iter(names.clone().map(|name| format!("{name},a,1,{verdict}\n")));
        let table = format!("file,loop,round,verdict\n{rows}");
        let files = names.zip(contents.iter().copied()).chain([("t.csv", &*table)]);
        rounds(folder(&Vec::from_iter(files)).path())[0][0].clone()
    };
    assert_eq!(round(&[FAILED], ""), Round::Unreadable);
    assert_eq!(round(&[FAILED], "Clean"), Round::Accepted);
    assert_eq!(round(&[FAILED], "blocking"), Round::Rejected);
    assert_eq!(round(&[CLEAN], "blocking"), Round::Rejected);
    assert_eq!(round(&[CLEAN], "unknown"), Round::Unreadable);
    assert_eq!(round(&[&review(1)], "clean"), p1(1));
    assert_eq!(round(&[&review(1)], "unknown"), p1(1).unsettled());
    assert_eq!(round(&[&review(1), &review(2)], "clean"), Round::Unreadable);
}

#[test]
fn a_missing_file_is_an_error_and_an_unknown_round() {
    let files = with_table("r1.md", "file,loop,round,verdict\nr1.md,a,1,\nr2.md,a,2,clean\n");
    let (cases, inventory) = read_paths(&[files.path().into()]);
    assert_eq!(outline(&cases), "1 Unreadable");
    assert_eq!(inventory.errors[0].place.as_deref(), Some("line 3"));
}

#[test]
fn a_bad_row_is_refused_with_its_line_and_remedy() {
    for (row, remedy) in [
        ("r2.md,,2,", "set `verdict` to `ignore`"),
        ("r2.md,a,,", "expected the number of the round"),
        ("r2.md,a,2,fine", "expected clean, blocking, unknown, ignore or nothing"),
        ("./r1.md,a,2,", "listed differently at line 2"),
        ("grouping.csv,a,2,", "remove the row"),
    ] {
        let files =
            with_table("r1.md r2.md", &format!("file,loop,round,verdict\nr1.md,a,1,\n{row}\n"));
        let error = Inputs::open(&[files.path().into()], &[]).err().unwrap().to_string();
        assert!(error.contains("grouping.csv: line 3: ") && error.contains(remedy), "{error}");
    }
}

#[test]
fn files_that_a_table_lacks_are_grouped_by_name_with_a_note() {
    let names = "a-r1.md a-r2.md a-r3.md b-r1.md";
    let extended = cases(with_table(names, "file,loop,round\na-r1.md,x,1\na-r2.md,x,2\n").path());
    assert_eq!(outline(&extended), "1 2 3 | 4");
    assert!(notes(as_loop(&extended[0]))[0].ends_with("grouped by their names: a-r3.md"));
    let split = cases(with_table(names, "file,loop,round\na-r1.md,x,1\na-r2.md,y,1\n").path());
    assert_eq!(outline(&split), "1 | 2 | 3? | 4");
}
