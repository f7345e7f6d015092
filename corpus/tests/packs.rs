//! Packs and JSON Lines give back what went in, and are refused when they are damaged.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use std::fs;

use proptest::prelude::*;
use reading::*;
use retrial_corpus::{Body, Case, Detail, Inputs, LoopNote, ReadOptions, Review};
use serde_json::json;

fn open(name: &str) -> Inputs {
    Inputs::open(&[fixture(name)], &[]).unwrap()
}

/// The cases, with only as much of their loops as a pack keeps.
fn cases(inputs: &Inputs, detail: Detail) -> Vec<Case> {
    let (mut cases, inventory) = read_with(inputs, &ReadOptions { detail, ..Default::default() });
    assert_eq!(inventory.errors, []);
    for case in &mut cases {
        if let Body::Loop(found) = &mut case.body {
            found.reviews = found.rounds().into_iter().map(Review::from).collect();
            for note in &mut found.notes {
                *note = LoopNote::Stored { round: note.round(), text: note.to_string() };
            }
        }
    }
    cases
}

/// Compares both stored forms with `sources`, as files and therefore mapped when they are large.
fn assert_round_trip(sources: &Inputs) {
    let files = folder(&[("pack", packed(sources)), ("lines", unpacked(sources))]);
    for name in ["pack", "lines"] {
        let stored = Inputs::open(&[files.path().join(name)], &[]).unwrap();
        assert_eq!(stored.labels(), sources.labels());
        for detail in [Detail::Outcomes, Detail::Prose] {
            assert!(cases(&stored, detail) == cases(sources, detail), "{name}, {detail:?}");
        }
    }
}

#[test]
fn every_kind_of_case_comes_back() {
    assert_round_trip(&open("packs/sources"));
}

#[test]
fn version_1_still_opens() {
    let sources = open("packs/sources");
    let content = |inputs: &Inputs| -> Vec<_> {
        let all = cases(inputs, Detail::Prose).into_iter();
        all.map(|case| (case.id, case.body, case.origin.settings.clone(), case.origin.synthetic))
            .collect()
    };
    for stored in [open("packs/v1.pack"), open("packs/v1.jsonl")] {
        assert_eq!((content(&stored), stored.labels()), (content(&sources), sources.labels()));
        let inventory = read_with(&stored, &ReadOptions::default()).1;
        assert!(
            inventory.is_synthetic()
                && inventory.notes[0].message.to_string().contains("unknown severity")
        );
    }
}

#[test]
fn a_pack_beside_its_sources_adds_nothing() {
    let both = Inputs::open(&[fixture("packs/sources"), fixture("packs/v1.pack")], &[]).unwrap();
    assert_eq!(
        cases(&both, Detail::Outcomes).len(),
        cases(&open("packs/sources"), Detail::Outcomes).len()
    );
}

fn artifact(texts: &[String]) -> Inputs {
    let results = texts.iter().enumerate().map(|(index, text)| {
        let finding = json!({
            "path": "a.rs", "line": 1, "side": "RIGHT", "severity": "low", "title": "t",
            "why": text, "evidence": texts[index / 2], "confidence": 1.0 / (index + 1) as f64,
        });
        let verification = json!({"raw": {"verdicts": [{"valid": false, "rationale": text}]}, "coverage": {}});
        json!({"case": index / 2, "discovery": {"findings": [finding]}, "verification": verification})
    });
    in_memory(json!(results.collect::<Vec<_>>()).to_string())
}

#[test]
fn a_pack_of_many_blocks_comes_back_in_order() {
    let noise = |case: usize| {
        (0..400).map(|part| retrial_harness::sha256_hex(format!("{case} {part}"))).collect()
    };
    assert_round_trip(&artifact(&(0..60).map(noise).collect::<Vec<_>>()));
}

#[test]
fn a_change_to_any_byte_refuses_the_whole_pack() {
    let whole = fs::read(fixture("packs/v1.pack")).unwrap();
    let flipped =
        (0..whole.len()).map(|at| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat());
    let cut = (0..whole.len()).step_by(7).map(|end| whole[..end].to_vec());
    let files = folder::<&str>(&[]);
    let path = [files.path().join("damaged")];
    for damaged in flipped.chain(cut).chain([whole.repeat(2)]) {
        fs::write(&path[0], &damaged).unwrap();
        let read =
            Inputs::open(&path, &[]).map(|inputs| read_with(&inputs, &ReadOptions::default()));
        assert!(
            read.is_err()
                || read.is_ok_and(
                    |(cases, inventory)| cases.is_empty() && !inventory.errors.is_empty()
                )
        );
    }
}

#[test]
fn a_later_version_asks_for_a_later_release() {
    let mut later = fs::read(fixture("packs/v1.pack")).unwrap();
    later[20] = 3;
    for content in [later, br#"{"retrial_cases":3}"#.into()] {
        assert!(read(content).1.errors[0].message.ends_with("upgrade retrial"));
    }
}

#[test]
fn a_bad_line_is_named_and_hides_no_other() {
    let lines = r#"{"retrial_cases": 1}

        {"case": {"id": "a", "body": {"loop": {"rounds": [], "nots": []}}}}
        {"case": {"id": "b", "body": {"findings": [{"id": "f", "confidence": 0.5}]}}}"#;
    let (cases, inventory) = read(lines);
    assert!(matches!(&cases[..], [Case { body: Body::Review(_), .. }]));
    assert_eq!(inventory.errors[0].place.as_deref(), Some("line 3, case.body.loop.nots"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_prose_comes_back(texts in prop::collection::vec("(?s)|.{0,20}|[\u{fe}\u{ff}\n\"]{1,3}", 1..8)) {
        assert_round_trip(&artifact(&texts));
    }
}

#[cfg(unix)]
#[test]
fn a_pack_is_owner_only_while_it_is_written_and_after_it_replaces_another() {
    use std::os::unix::fs::PermissionsExt;
    let files = folder::<&str>(&[]);
    let path = files.path().join("all.pack");
    let modes = || {
        let entries = fs::read_dir(files.path()).unwrap();
        Vec::from_iter(
            entries.map(|it| it.unwrap().metadata().unwrap().permissions().mode() & 0o777),
        )
    };
    let inputs = open("packs/v1-recording.pack");
    let options = ReadOptions::default();
    let seen = std::cell::RefCell::new(Vec::new());
    inputs.write_pack(&path, &options, &|_| *seen.borrow_mut() = modes()).unwrap();
    assert_eq!(seen.into_inner(), [0o600]);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    inputs.write_pack(&path, &options, &|_| ()).unwrap();
    assert_eq!(modes(), [0o600]);
}
