//! Files that are read in blocks, and files that change meanwhile. All are synthetic.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use std::{
    fs,
    io::{Seek, SeekFrom, Write},
    path::Path,
    time::SystemTime,
};

use itertools::Itertools;
use reading::*;
use retrial_corpus::{Case, Inputs, Inventory, ReadOptions};
use retrial_harness::sha256_hex;

/// Several batches of them, when one thread reads.
const LOOPS: usize = 3000;

/// A few loops are longer than a block.
fn padding(number: usize) -> String {
    "é".repeat(if number % 1000 == 500 { 400_000 } else { 500 + number % 700 })
}

fn json_list() -> String {
    let pull = |number| {
        format!(
            r#"{{"pr": {number}, "note": "{}", "rounds": [{{"priorities": [0, 1, 0, 0]}}]}}"#,
            padding(number)
        )
    };
    format!(
        "{{\"synthetic\": true, \"pull_requests\": [\n{}\n]}}\n",
        (0..LOOPS).map(pull).join(",\n")
    )
}

fn json_lines() -> String {
    let case = |number| {
        let body =
            format!(r#"{{"loop": {{"rounds": ["accepted"], "notes": ["{}"]}}}}"#, padding(number));
        format!(r#"{{"case": {{"id": "{number}", "body": {body}}}}}"#)
    };
    format!("{{\"retrial_cases\": 1}}\n{}", (0..LOOPS).map(case).join("\n"))
}

/// Reads `path` on one thread, and calls `meddle` after the first batch of cases.
fn read_while(path: &Path, meddle: impl FnOnce() + Send) -> (Vec<Case>, Inventory) {
    let inputs = Inputs::open(&[path.into()], &[]).unwrap();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    one_thread.install(|| {
        let mut meddle = Some(meddle);
        let mut cases = Vec::new();
        let options = ReadOptions { hash: true, ..ReadOptions::default() };
        let inventory = inputs.stream(&options, &|_| (), &mut |batch| {
            cases.extend(batch);
            if let Some(meddle) = meddle.take() {
                meddle();
            }
        });
        (cases, inventory)
    })
}

#[test]
fn blocks_give_every_case_in_order_however_the_file_is_saved() {
    for text in [json_list(), json_lines()] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for saved in [&text, &windows] {
            let files = folder(&[("large", saved)]);
            let (cases, inventory) = read_while(&files.path().join("large"), || ());
            assert_eq!(inventory.errors, []);
            assert!(cases.iter().map(|case| case.id.parse::<usize>().unwrap()).eq(0..LOOPS));
            let sha256 = sha256_hex(saved.trim_start_matches('\u{feff}'));
            assert_eq!(inventory.sources[0].sha256, Some(sha256));
        }
    }
}

#[test]
fn a_fault_far_into_a_file_is_given_its_line() {
    let list = json_list().replace("{\"pr\": 2900,", "{\"pr\": 2900;");
    let lines = json_lines().replace("\"2900\",", "\"2900\";");
    for (text, place) in [(list, "line 2902, column 12"), (lines, "line 2902")] {
        let files = folder(&[("large", text)]);
        let errors = read_paths(&[files.path().join("large")]).1.errors;
        assert!(errors[0].place.as_ref().unwrap().starts_with(place), "{errors:?}");
    }
}

#[test]
fn a_file_that_changes_while_it_is_read_is_an_error() {
    let truncate = |file: &mut fs::File| file.set_len(100).unwrap();
    let append = |file: &mut fs::File| {
        file.seek(SeekFrom::End(0)).unwrap();
        file.write_all(b"\n").unwrap();
    };
    let overwrite = |file: &mut fs::File| file.write_all(b"{").unwrap();
    for text in [json_list(), json_lines()] {
        for change in [truncate, append, overwrite] {
            let files = folder(&[("large", &text)]);
            let path = files.path().join("large");
            let mut file = fs::File::options().write(true).open(&path).unwrap();
            // A coarse clock could give the change the same time as the first write.
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
            let (_, inventory) = read_while(&path, || change(&mut file));
            let [error] = &inventory.errors[..] else { panic!("{:?}", inventory.errors) };
            assert!(error.message.contains("it changed while it was being read"), "{error}");
        }
    }
}

#[test]
fn a_file_that_is_cut_after_it_was_recognised_is_an_error() {
    let files = folder(&[
        ("r1.md", "No issues found.\n- [P1] Leak — a.rs:1\n"),
        ("t.csv", "case,finding,confidence\na,f,1\nb,f,1\n"),
    ]);
    let packed = files.path().join("cases.pack");
    in_memory(json_lines()).write_pack(&packed, &ReadOptions::default(), &|_| ()).unwrap();
    for (name, length) in [("r1.md", 17), ("t.csv", 30), ("cases.pack", 100)] {
        let path = files.path().join(name);
        let inputs = Inputs::open(std::slice::from_ref(&path), &[]).unwrap();
        fs::File::options().write(true).open(&path).unwrap().set_len(length).unwrap();
        let errors = read_with(&inputs, &ReadOptions::default()).1.errors;
        assert!(errors[0].message.contains("it changed while it was being read"), "{name}");
    }
}

#[test]
fn a_review_far_into_a_log_is_found() {
    let output = "Some output of a command.\n".repeat(40_000);
    let log = format!("{output}thinking\n{output}codex\nNo issues found.\ntokens used\n5\n");
    let files = folder(&[("session.log", log)]);
    let (cases, _) = read_paths(&[files.path().into()]);
    assert_eq!(as_loop(&cases[0]).rounds(), [counted([0; 4])]);
}
