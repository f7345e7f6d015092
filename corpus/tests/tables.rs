//! Tables as spreadsheets save them.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use std::fs;

use reading::*;
use retrial_corpus::{
    Body, Findings, Inputs, ReadOptions,
    labels::{Draw, FindingLabel, Labeller, Targets},
    stored::sheet::{FilledBy, LabelSheet, SheetChange, SheetRow},
};
use retrial_harness::convergence::Round;

const PLAIN: &str = "case,finding,confidence,label\na,1,0.583,true\nb,1,0.9,false\na,2,1,\n";

fn bodies(content: impl Into<Vec<u8>>) -> Vec<(String, Body)> {
    let (cases, inventory) = read(content);
    assert_eq!(inventory.errors, []);
    cases.into_iter().map(|case| (case.id, case.body)).collect()
}

fn error(content: &str) -> String {
    read(content).1.errors[0].to_string()
}

#[test]
fn findings_are_grouped_by_case() {
    let [(a, Body::Review(first)), (b, _)] = &bodies(PLAIN)[..] else { panic!() };
    let Findings::Listed(first) = &first.findings else { panic!() };
    let rows: Vec<_> =
        first.iter().map(|f| (&*f.id, f.confidence.unwrap().get(), f.label)).collect();
    assert_eq!((&**a, &**b), ("a", "b"));
    assert_eq!(rows, [("1", 0.583, Some(true)), ("2", 1.0, None)]);
}

#[test]
fn every_way_of_saving_gives_the_same_findings() {
    let saved: [Vec<u8>; _] = [
        utf16(&PLAIN.replace(',', "\t").replace('\n', "\r\n")),
        format!("\u{feff}{}", PLAIN.replace('\n', "\r")).into(),
        PLAIN.replace(',', ";").replace('.', ",").replace("true", "WAHR").into(),
        format!("{PLAIN}{PLAIN}").into(),
        "\"March, final\",,\n\n,,,\nLabel, Case ID ,note,Finding,CONFIDENCE\n\
         yes,a,\"x\ny\",1,58.3%\n,,,,\n0, b ,,1,\"90,0 %\"\nN/A,a,,2,100%"
            .into(),
    ];
    for content in saved {
        assert_eq!(bodies(content), bodies(PLAIN));
    }
}

#[test]
fn a_scale_of_100_must_be_declared() {
    let scaled = "case,finding,confidence,label\r\n\r\na,1,58.3,true\r\nb,1,90%,false\r\na,2,100,";
    assert!(error(scaled).starts_with("file: line 3: `confidence` is \"58.3\""));
    assert!(error(scaled).ends_with("--confidence-scale 100"));
    let options = ReadOptions { percent_confidence: true, ..ReadOptions::default() };
    assert_eq!(read_with(&in_memory(scaled), &options).0, read(PLAIN).0);
}

#[test]
fn an_ambiguous_row_refuses_the_table() {
    for (row, cause) in [
        ("c,1,0,9,true", "line 5: this row has more cells"),
        ("c,1,0.9,maybe", "line 5: `label` is \"maybe\""),
        (",1,0.9,true", "line 5: `case` is empty"),
        ("c,\"1,0.9,true\nd,1,0.9,true\n", "line 5: a quotation mark is never closed"),
        ("a,1,0.583,false", "finding 1 of case a has two rows that differ"),
    ] {
        let content = format!("{PLAIN}{row}");
        assert!(error(&content).contains(cause), "{}", error(&content));
        assert_eq!(read(content).0, []);
    }
}

#[test]
fn a_title_or_a_labeller_marks_synthetic_data() {
    assert!(!read(PLAIN).1.is_synthetic());
    assert!(read(format!("# Synthetic findings\n{PLAIN}")).1.is_synthetic());
    assert!(read("case,finding,confidence,label,labelled_by\na,1,1,1,simulator").1.is_synthetic());
}

#[test]
fn rounds_sort_by_number_and_an_empty_one_is_not_clean() {
    let (cases, _) = read("Loop;Round;P0;P1;P2;P3\nx;10;0;0;0;0\nX;2E+00;;;;\nx;1;0;2,0;1;0\n");
    let found = as_loop(&cases[0]);
    assert_eq!(found.rounds(), [counted([0, 2, 1, 0]), Round::Unreadable, counted([0; 4])]);
    assert!(notes(found)[0].starts_with("no record of round 3-9"));
    assert!(error("loop,round,p0,p1,p2,p3\nx,1,0,1,0,0\nTotal,1,0,1,0,0").contains("line 3"));
}

#[test]
fn a_version_1_label_sheet_is_labels_wherever_it_is_found() {
    let inputs = Inputs::open(&[fixture("tables/label-sheet-v1.csv")], &[]).unwrap();
    let label = |case, finding: &str| inputs.labels().findings(case).unwrap()[finding];
    let expected =
        |real, by, sampled| FindingLabel { real, by, sampled, ..FindingLabel::default() };
    assert_eq!(label("pr-1", "f-01"), expected(Some(true), Labeller::Person, false));
    assert_eq!(label("pr-1", "f-02"), expected(None, Labeller::Unstated, true));
    assert_eq!(label("-pr-2", "f-01"), expected(Some(false), Labeller::Model, true));
    assert_eq!(read_with(&inputs, &ReadOptions::default()).0, []);
}

#[test]
fn a_table_given_as_labels_is_never_cases() {
    let files = folder(&[("a.csv", PLAIN), ("b.csv", "loop,round,p0,p1,p2,p3\nx,1,0,0,0,0")]);
    let inputs = Inputs::open(&[], &[files.path().join("a.csv")]).unwrap();
    assert_eq!(inputs.labels().findings("b").unwrap()["1"].real, Some(false));
    assert_eq!(read_with(&inputs, &ReadOptions::default()).0, []);
    assert!(Inputs::open(&[], &[files.path().join("b.csv")]).is_err());
}

fn sheet_at<T>(path: &std::path::Path, edit: impl FnOnce(LabelSheet) -> T) -> T {
    edit(LabelSheet { path, context: &["title"], targets: &Targets::default() })
}

fn row(case: &str, is_drawn: bool) -> SheetRow {
    let label = FindingLabel { draw: is_drawn.then_some(Draw::Fixed), ..FindingLabel::default() };
    SheetRow { case: case.into(), finding: "f".into(), label, context: vec!["=a; b".into()] }
}

#[test]
fn a_new_sheet_holds_no_formula() {
    let files = folder::<&str>(&[]);
    let path = files.path().join("labels.csv");
    sheet_at(&path, |sheet| sheet.add(&[row("@a", true), row("@a", true)], FilledBy::Person))
        .unwrap();
    let sheet = "case,finding,label,labelled_by,selection,title\n'@a,f,,,weighted-sample,'=a; b\n";
    assert_eq!(fs::read_to_string(path).unwrap(), sheet);
}

#[test]
fn adding_rows_keeps_what_the_user_saved() {
    let saved = "Mine\r\nTitle;Case;Finding;Label;Note\r\n\"t\";a;f;YES;é\r\n\r\nt;b;f;no";
    let files = folder(&[("s.csv", utf16(saved)), ("findings.csv", PLAIN.into())]);
    let path = files.path().join("s.csv");
    let rows = [row("a", false), row("b", true), row("c", false)];
    let change = sheet_at(&path, |sheet| sheet.add(&rows, FilledBy::Person)).unwrap();
    assert_eq!(change, SheetChange { added: 1, kept: 2 });
    assert_eq!(
        fs::read_to_string(path).unwrap(),
        "\u{feff}Mine\r\nTitle;Case;Finding;Label;Note;labelled_by;selection\r\n\
         \"t\";a;f;YES;é\r\n\r\nt;b;f;no;;;weighted-sample\r\n\"'=a; b\";c;f;;;;priority\r\n"
    );
    assert!(
        sheet_at(&files.path().join("findings.csv"), |sheet| sheet.add(&rows, FilledBy::Person))
            .is_err()
    );
}

#[test]
fn an_answer_never_replaces_a_models_label_or_an_old_samples_mark() {
    let saved = "case,finding,label,labelled_by,selection\na,f,true,model,weighted\nb,f,,,sample\n";
    let files = folder(&[("s.csv", saved)]);
    let path = files.path().join("s.csv");
    sheet_at(&path, |sheet| {
        sheet.add(&[row("a", true), row("b", true)], FilledBy::Person).unwrap();
        sheet.answer("a", "f", Some(false)).unwrap();
        sheet.answer("b", "f", Some(true)).unwrap();
        sheet.answer("b", "f", None).unwrap();
        assert!(sheet.answer("c", "f", Some(true)).is_err());
    });
    let with_answer = format!("{saved}a,f,false,person,weighted-sample\n");
    assert_eq!(fs::read_to_string(&path).unwrap(), with_answer);
    let label = Inputs::open(&[], &[path]).unwrap().labels().findings("a").unwrap()["f"];
    assert_eq!((label.checked(), label.by_model()), (Some(false), Some(true)));
}

#[test]
fn a_persons_row_and_a_models_row_are_one_finding() {
    let tables = [
        "case,finding,confidence,label,labelled_by\na,1,0.9,true,model\na,1,0.9,false,person",
        "case,reviewer,finding,label,labelled_by\na,r,1,false,person\na,r,1,true,model",
        "case,reviewer,title,label,labelled_by\na,r,Leak,true,model\na,r,Leak,false,",
    ];
    for table in tables {
        let (cases, _) = read(table);
        let [finding] = cases[0].body.reviews()[0].listed() else { panic!("{table}") };
        assert_eq!((finding.label, finding.model_label), (Some(false), Some(true)), "{table}");
    }
    assert!(error(&tables[0].replace("model", "person")).contains("two rows that differ"));
}

/// A table is cut only at line feeds.
fn bodies_in_one_part(table: &str) -> Vec<(String, Body)> {
    bodies(table.replace("\r\n", "\r"))
}

#[test]
fn a_table_of_posted_findings_is_read_in_parts_too() {
    let rows = (0..10_000).map(|row| format!("c{},bot,\"Wrong, {row}\",\r\n", row / 7));
    let table =
        format!("case,reviewer,title,status\r\n{}last,bot,,failed", rows.collect::<String>());
    assert!(bodies(&*table) == bodies_in_one_part(&table));
}

#[test]
fn a_table_that_is_read_in_parts_equals_one_that_is_not() {
    let rows = (0..30_000).map(|row| format!("c{},f{row},0.{row},{}\r\n", row / 7 % 1000, row % 2));
    let table = format!("case,finding,confidence,label\r\n{}", rows.collect::<String>());
    assert!(bodies(&*table) == bodies_in_one_part(&table));
    assert!(error(&format!("{table}c,f,2,1")).starts_with("file: line 30002: "));
}

#[test]
fn zero_counts_are_clean_only_if_the_verdict_agrees() {
    let table = "loop,round,p0,p1,p2,p3,verdict\nb,1,0,0,0,0,error\nb,2,0,0,0,0,patch is incorrect\n\
                 b,3,0,0,1,0,patch is incorrect\nb,4,,,,,timeout\nb,5,0,0,0,0,Approved\n";
    let (cases, _) = read(table);
    let found = as_loop(&cases[0]);
    let clean = counted([0; 4]);
    assert_eq!(
        found.rounds(),
        [
            clean.clone().unsettled(),
            Round::Rejected,
            counted([0, 0, 1, 0]),
            Round::Unreadable,
            clean
        ]
    );
    assert!(
        notes(found).contains(&r#"round 1 is not taken as clean: its verdict is "error""#.into())
    );
}
