//! What reviewers posted: listing it, labelling it, and following it across rounds.

use serde_json::{Value, json};

use crate::support::Folder;

const TABLE: &str = "\
case,reviewer,round,title,body,path,line,severity,confidence,cost_usd,mood
pr-1,ada,1,Lock leaks,It is never freed.,src/a b.rs,10,high,0.9,0.25,calm
pr-1,ada,1,=Typo [here](x),,src/b.rs,3-4,nit,0.4,0.25,
pr-1,ada,2,Lock leaks,Still.,src/a b.rs,12,high,0.8,,
pr-1,ada,3,,,,,,,,
pr-2,,1,,,,,,,,
";

fn with_table() -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", TABLE);
    folder
}

fn column(findings: &Value, name: &str) -> Vec<Value> {
    findings.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn findings_read_well_in_each_format() {
    let folder = with_table();
    let formats =
        ["text", "csv", "sarif"].map(|it| folder.ok(&format!("findings t.csv --format {it}")));
    insta::assert_snapshot!(formats.join("\n") + &folder.ok("explain pr-1 t.csv"));
}

#[test]
fn a_loop_knows_which_findings_come_back() {
    let replay = with_table().json("replay t.csv");
    let found = &replay["loops"][0]["findings"];
    assert_eq!(found["trend"], Value::Null);
    assert_eq!(found["rounds"][0]["cost_usd"], 0.25);
    assert_eq!(found["rounds"][1]["raised_again"], json!(["src/a b.rs:12:Lock leaks"]));
    assert_eq!(found["rounds"][1]["gone"], json!(["src/b.rs:3:=Typo [here](x)"]));
    assert_eq!(replay["loops"][0]["priorities"], json!([[0, 1, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0]]));
    assert_eq!(replay["loops"][1]["outcome"], "converged");
    assert_eq!(replay["inputs"]["notes"][0]["message"], "these columns are ignored: mood");
}

#[test]
fn a_loop_that_goes_on_is_stuck_or_meets_new_findings_and_a_diff_names_them() {
    let folder = Folder::new();
    let rows = "a,ada,1,Leak,P1\na,ada,2,Leak,P1\nb,ada,1,Leak,P1\nb,ada,2,Race,P1";
    folder.write("t.csv", format!("case,reviewer,round,title,severity\n{rows}\n"));
    let replay = folder.ok("replay t.csv");
    assert!(
        replay.contains("stuck on the same") && replay.contains("keeps meeting new"),
        "{replay}"
    );
    let diff = folder.ok("diff t.csv --to convergence.stall_window=2");
    assert!(diff.contains("blocked by Race"), "{diff}");
}

#[test]
fn a_gate_knows_a_row_by_its_id_and_by_its_place() {
    let folder = Folder::new();
    folder.write("t.csv", "case,finding,confidence,title,path,line\na,leak,0.9,Leak,a.rs,7\n");
    for finding in ["leak", "a.rs:7"] {
        let rule = format!("[gate]\nmust_not_find = [{{ case = \"a\", finding = \"{finding}\" }}]");
        folder.write("retrial.toml", rule);
        assert!(folder.exits(1, "gate t.csv").stdout.contains("it is published"), "{finding}");
    }
}

#[test]
fn every_form_of_the_same_rows_gives_the_same_findings() {
    let folder = with_table();
    let expected = folder.json("findings t.csv")["findings"].clone();
    let (header, rows) = TABLE.split_once('\n').unwrap();
    folder.write(
        "reversed.csv",
        [header].into_iter().chain(rows.lines().rev()).collect::<Vec<_>>().join("\n"),
    );
    let as_object = |row: &str| Value::from_iter(header.split(',').zip(row.split(','))).to_string();
    folder.write("rows.jsonl", rows.lines().map(as_object).collect::<Vec<_>>().join("\n"));
    folder.ok("corpus pack t.csv --output t.pack");
    folder.write("cases.jsonl", folder.ok("corpus unpack t.csv"));
    for input in ["reversed.csv", "rows.jsonl", "t.pack", "cases.jsonl"] {
        assert_eq!(folder.json(&format!("findings {input}"))["findings"], expected, "{input}");
    }
    folder.write("own.sarif", folder.ok("findings t.csv --format sarif"));
    let from_sarif = folder.json("findings own.sarif")["findings"].clone();
    for name in
        ["case", "reviewer", "finding", "title", "body", "path", "line", "priority", "confidence"]
    {
        assert_eq!(column(&from_sarif, name), column(&expected, name), "{name}");
    }
}

#[test]
fn labels_from_a_sheet_reach_the_findings_of_a_loop() {
    let folder = with_table();
    assert!(folder.ok("label t.csv").contains("Listed 3 of 3"));
    let sheet = folder.read("labels.csv");
    assert!(sheet.contains("It is never freed.") && sheet.contains("'=Typo"), "{sheet}");
    let filled = sheet.lines().map(|row| match row.contains("Lock leaks") {
        true => row.replacen(",,,", ",true,person,", 1),
        false => row.to_owned(),
    });
    folder.write("labels.csv", filled.collect::<Vec<_>>().join("\n"));
    let calibration = folder.json("calibrate t.csv --labels labels.csv");
    let ada = &calibration["reviewers"][0];
    assert_eq!(
        json!([ada["findings"], ada["true"], ada["false"], ada["unlabelled"]]),
        json!([3, 2, 0, 1])
    );
    assert_eq!(ada["per_pull_request"], 1.5);
    assert_eq!(calibration["inputs"]["notes"].as_array().unwrap().len(), 1);
}

#[test]
fn one_label_does_not_stand_for_two_reviewers_first_findings() {
    let folder = Folder::new();
    folder.write("t.csv", "case,reviewer,finding,title\npr-1,ada,1,Leak\npr-1,bob,1,Race\n");
    assert_eq!(column(&folder.json("findings t.csv")["findings"], "finding"), ["ada/1", "bob/1"]);
}

#[test]
fn a_table_without_reviewers_keeps_its_words_and_its_clean_reviews() {
    let folder = Folder::new();
    folder.write("t.csv", "case,finding,confidence,title,path,line\na,1,0.9,Leak,a.rs,7\nb,,,,,\n");
    assert_eq!(column(&folder.json("findings t.csv")["findings"], "title"), ["Leak"]);
    let replay = folder.json("replay t.csv");
    assert_eq!(column(&replay["tables"], "findings"), [1, 0]);
    assert_eq!(folder.json("calibrate t.csv")["confidence"]["current"], 0.8);
}

#[test]
fn rows_that_cannot_both_hold_are_refused() {
    let folder = Folder::new();
    for (rows, fault) in [
        ("a,ada,1,0.1,x\na,ada,1,0.2,y", "differ in `cost_usd`"),
        ("a,ada,1,,x\na,ada,,,y", "some rows have a `round`"),
        ("a,ada,first,,x", "line 2: `round` is \"first\""),
    ] {
        folder.write("t.csv", format!("case,reviewer,round,cost_usd,title\n{rows}\n"));
        let refusal = folder.refusal("findings t.csv");
        assert!(refusal.contains(fault), "{refusal}");
    }
}

#[test]
fn a_sarif_run_that_did_not_finish_is_not_an_empty_list() {
    let folder = Folder::new();
    let tool = json!({"driver": {"name": "lint", "rules": [{"id": "R", "defaultConfiguration": {"level": "error"}}]}});
    let results = json!([{"ruleId": "R", "message": {"text": "Leak"}}, {"kind": "pass", "message": {"text": "Fine"}}]);
    let failed = json!([{"executionSuccessful": false}]);
    for (run, findings, not_listed) in [
        (json!({"tool": tool, "results": results}), json!(["P1"]), 0),
        (json!({"tool": tool, "results": []}), json!([]), 0),
        (json!({"tool": tool, "results": [], "invocations": failed}), json!([]), 1),
        (json!({"tool": tool}), json!([]), 1),
    ] {
        folder.write("pr-1.sarif", json!({"version": "2.1.0", "runs": [run]}));
        let list = folder.json("findings pr-1.sarif");
        assert_eq!(json!(column(&list["findings"], "priority")), findings, "{run}");
        assert_eq!(list["reviews_not_listed"], not_listed, "{run}");
        folder.ok("gate pr-1.sarif --baseline b.jsonl --update");
        assert_eq!(folder.read("b.jsonl").contains("skipped"), not_listed > 0, "{run}");
    }
}

#[test]
fn a_loop_store_of_0_1_0_lists_its_findings() {
    let list = Folder::with_files_of_0_1_0().json("findings loop-store");
    assert!(
        list["findings"][0]["title"].is_string() && list["findings"][0]["round"] == 1,
        "{list}"
    );
    assert_eq!(list["reviews_not_listed"], 0);
}

#[test]
fn a_table_as_a_spreadsheet_saves_it_gives_the_same_findings() {
    let folder = Folder::new();
    let header = "case;reviewer;title;path;line\n";
    folder.write("clean.csv", format!("{header}a;ada;Le café fuit;a.rs;1200\nb;ada;B;b.rs;7\n"));
    let expected = folder.json("findings clean.csv")["findings"].clone();
    for line in ["1,200", "1.200", "1\u{a0}200", "1200.0", "L1200-1204"] {
        let rows = format!("a;ADA;Le café fuit;a.rs;{line}\nb;ada;B;b.rs;7\n");
        folder.write("saved.csv", format!("{header}{}", rows.replace('é', "e\u{301}")));
        let found = folder.json("findings saved.csv")["findings"].clone();
        for name in ["reviewer", "finding", "line"] {
            assert_eq!(column(&found, name), column(&expected, name), "{line}");
        }
    }
}

#[test]
fn a_row_whose_content_is_in_ignored_columns_is_not_clean() {
    let folder = Folder::new();
    for (rows, unknown) in [
        ("case,reviewer,comment,file\na,x,SQL injection,a.py\n", 1),
        ("case,reviewer,title,status\na,x,Leak,ok\nb,x,,failed\nc,x,,ok\n", 1),
        ("case,reviewer,title,date\na,x,Leak,May\nb,x,,June\n", 0),
        (r#"{"case": "a", "reviewer": "x", "findings": [{"title": "Leak"}]}"#, 1),
        (r#"{"case": "a", "reviewer": "x", "error": "rate limited"}"#, 1),
        (r#"{"case": "a", "reviewer": "x", "error": null, "findings": []}"#, 0),
        ("{\"case\": \"a\"}\n{\"case\": \"b\", \"reviewer\": \"x\", \"title\": \"Leak\"}\n", 0),
    ] {
        folder.write("rows", rows);
        assert_eq!(folder.json("findings rows")["reviews_not_listed"], unknown, "{rows}");
    }
}

#[test]
fn findings_with_one_title_and_place_have_ids_of_their_own() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        "case,reviewer,title,body,path,line\na,x,Bug,One,a.py,4\na,x,Bug,Two,a.py,4\n",
    );
    let ids = column(&folder.json("findings t.csv")["findings"], "finding");
    assert_ne!(ids[0], ids[1]);
}

#[test]
fn each_run_of_a_loop_is_a_take() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        "case,reviewer,round,run,title,severity\na,x,1,1,Leak,P1\na,x,1,2,Leak,P1\n",
    );
    let loops = &folder.json("replay t.csv")["loops"];
    assert_eq!(column(loops, "id"), ["a", "a~take2"]);
    assert_eq!(column(loops, "priorities"), [json!([[0, 1, 0, 0]]), json!([[0, 1, 0, 0]])]);
}

#[test]
fn a_finding_that_a_loop_loses_is_named_though_the_loop_ends_alike() {
    let folder = with_table();
    folder.write(
        "less.csv",
        TABLE.replace("pr-1,ada,1,=Typo [here](x),,src/b.rs,3-4,nit,0.4,0.25,\n", ""),
    );
    assert!(folder.ok("diff t.csv less.csv").contains("- src/b.rs:3:=Typo"));
    folder.ok("gate t.csv --baseline b.jsonl --update");
    folder.ok("gate t.csv --baseline b.jsonl");
    folder.exits(1, "gate less.csv --baseline b.jsonl");
    folder.write(
        "retrial.toml",
        "[gate]\nmust_find = [{ case = \"pr-1\", finding = \"src/b.rs:3\" }]\n",
    );
    folder.ok("gate t.csv");
    folder.exits(1, "gate less.csv");
}

#[test]
fn explain_lists_findings_that_have_no_confidence() {
    let folder = Folder::new();
    folder.write("t.csv", "case,reviewer,title,path,line\na,ada,Leak,a.py,4\n");
    assert!(folder.ok("explain a t.csv").contains("ada: a.py:4:Leak"));
}

#[test]
fn a_sarif_result_takes_the_level_of_its_rule_wherever_that_is() {
    let rules = json!([{"id": "sql", "defaultConfiguration": {"level": "error"}}]);
    let folder = Folder::new();
    for (driver_rules, mut result, priorities) in [
        (&rules, json!({"ruleIndex": 0}), vec![json!("P1")]),
        (&json!([]), json!({"ruleId": "sql"}), vec![json!("P1")]),
        (
            &json!([]),
            json!({"rule": {"index": 0, "toolComponent": {"index": 0}}}),
            vec![json!("P1")],
        ),
        (&json!([]), json!({"ruleIndex": 5}), vec![Value::Null]),
        (&rules, json!({"level": "error", "properties": {"priority": 1}}), vec![json!("P1")]),
        (&rules, json!({"ruleIndex": 0, "suppressions": [{"kind": "inSource"}]}), vec![]),
    ] {
        result["message"] = json!({"text": "Bad {0}", "arguments": ["query"]});
        let driver = json!({"name": "scan", "rules": driver_rules});
        let tool = json!({"driver": driver, "extensions": [{"name": "pack", "rules": rules}]});
        let log = json!({"version": "2.1.0", "runs": [{"tool": tool, "results": [result]}]});
        folder.write("a.sarif", log.to_string());
        let findings = &folder.json("findings a.sarif")["findings"];
        assert_eq!(column(findings, "priority"), priorities, "{log}");
        assert!(column(findings, "title").iter().all(|title| title == "Bad query"));
    }
}
