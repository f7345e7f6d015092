//! No change to the model, such as a renamed variant or a new policy key, may change a stored byte.
//!
//! The fixtures are synthetic, and use every name that version 2 has. Never write them again.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use std::{collections::BTreeSet, fs};

use reading::*;
use regex::bytes::Regex;
use retrial_corpus::{
    Body, Detail, Inputs, ReadOptions,
    baseline::Baseline,
    labels::{Draw, FindingLabel, Labeller, Targets},
    recording::{Recording, RecordingHeader, RecordingLine},
    stored::{
        baseline::{BugOrder, labels_fingerprint, policy_fingerprint},
        recording::RecordingWriter,
        sheet::{FilledBy, LabelSheet, SheetRow},
    },
};
use retrial_harness::{
    policy::{Key, Policy, Setting},
    review::{Assignment, Protocol},
};
use serde_json::{Value, json};

const LINES: &str = "packs/v2-every-name.jsonl.zst";
const POSTED: &str = "packs/v2-posted-findings.jsonl";
const DIALECTS: &str = "packs/v2-dialects.jsonl";
const TRACE: &str = "packs/v2-trace.jsonl";
const PACK: &str = "packs/v2-every-name.pack";

fn open(name: &str) -> Inputs {
    Inputs::open(&[fixture(name)], &[]).unwrap()
}

fn decompressed(name: &str) -> Vec<u8> {
    zstd::decode_all(fs::File::open(fixture(name)).unwrap()).unwrap()
}

/// The names of the members and variants in a JSON Schema.
fn names_in(schema: &Value, names: &mut BTreeSet<String>) {
    let Some(keywords) = schema.as_object() else {
        return schema.as_array().into_iter().flatten().for_each(|item| names_in(item, names));
    };
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(members)) => {
                names.extend(members.keys().cloned());
                members.values().for_each(|member| names_in(member, names));
            }
            ("const", Value::String(name)) => drop(names.insert(name.clone())),
            ("enum", Value::Array(all)) => {
                names.extend(all.iter().filter_map(Value::as_str).map(str::to_owned));
            }
            _ => names_in(value, names),
        }
    }
}

#[test]
fn the_fixtures_use_every_name_of_the_format() {
    let plain = [POSTED, DIALECTS, TRACE].map(|name| fs::read(fixture(name)).unwrap()).concat();
    let text = String::from_utf8([decompressed(LINES), plain].concat()).unwrap();
    let mut names = BTreeSet::new();
    let schema = include_str!("../../docs/schemas/case.schema.json");
    names_in(&serde_json::from_str(schema).unwrap(), &mut names);
    assert!(names.len() > 300, "{names:?}");
    names.retain(|name| !text.contains(&format!("{name:?}")));
    // No key is later than this version yet, and a note gains its file's name when it is copied.
    // The default dialect is not written.
    assert_eq!(Vec::from_iter(names), ["chat_completions", "file", "later_keys", "note"]);
}

#[test]
fn json_lines_are_written_as_they_were() {
    for stored in [LINES, PACK] {
        assert!(unpacked(&open(stored)) == decompressed(LINES), "{stored}");
    }
}

#[test]
fn posted_findings_are_written_as_they_were_and_survive_a_pack() {
    let pack = Inputs::from_memory([("pack".to_owned(), packed(&open(POSTED)))]).unwrap();
    for inputs in [open(POSTED), pack] {
        assert!(unpacked(&inputs) == fs::read(fixture(POSTED)).unwrap());
    }
}

#[test]
fn traces_and_recordings_in_other_dialects_are_written_as_they_were() {
    for stored in [DIALECTS, TRACE] {
        assert!(unpacked(&open(stored)) == fs::read(fixture(stored)).unwrap(), "{stored}");
    }
}

#[test]
fn a_pack_is_written_as_it_was() {
    // How many bytes a frame takes is up to the version of zstd.
    let places = Regex::new(r#""start":\d+,"length":\d+,"sha256":"\w+""#).unwrap();
    let content = |pack: Vec<u8>| places.replace_all(&pack, b"").into_owned();
    let now = zstd::decode_all(&packed(&open(LINES))[..]).unwrap();
    assert!(content(now) == content(decompressed(PACK)));
}

fn written(header: &RecordingHeader, lines: Vec<RecordingLine>) -> (Vec<Value>, Recording) {
    let files = folder::<&str>(&[]);
    let path = files.path().join("review.jsonl");
    let mut writer = RecordingWriter::create(&path, header).unwrap();
    lines.iter().for_each(|line| writer.append(line).unwrap());
    drop(writer);
    (json_lines(&fs::read(&path).unwrap()), RecordingWriter::resume(&path).unwrap().1)
}

fn json_lines(text: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(text).into_iter().map(Result::unwrap).collect()
}

#[test]
fn a_recording_is_written_as_it_was() {
    let options = ReadOptions { detail: Detail::Prose, ..ReadOptions::default() };
    let cases = read_with(&open(LINES), &options).0;
    let stored = json_lines(&decompressed(LINES));
    let stored = stored.iter().filter_map(|line| line["case"]["body"].get("recording"));
    let recordings = cases.into_iter().filter_map(|case| match case.body {
        Body::Recording(recording) => Some(recording),
        _ => None,
    });
    let mut compared = 0;
    for (recording, then) in recordings.zip(stored) {
        let phase = recording.attempts[0].phase.clone();
        let lines = vec![
            RecordingLine::Attempt(recording.attempts[0].clone()),
            RecordingLine::Tool(recording.tools[0].clone()),
            RecordingLine::End(Box::new(recording.end.unwrap())),
            RecordingLine::Retry { phase, kept_attempts: 1 },
            RecordingLine::Settings(
                json!({"budget.max_cost_usd": 1.5})
                    .as_object()
                    .unwrap()
                    .clone()
                    .try_into()
                    .unwrap(),
            ),
        ];
        let mut header = then["header"].clone();
        header["retrial_recording"] = json!(2);
        let expected = [
            header,
            json!({"attempt": then["attempts"][0]}),
            json!({"tool": then["tools"][0]}),
            json!({"end": then["end"]}),
            json!({"retry": {"phase": "phase", "kept_attempts": 1}}),
            json!({"settings": {"budget.max_cost_usd": 1.5}}),
        ];
        assert_eq!(written(&recording.header, lines).0, expected);
        compared += 1;
    }
    assert!(compared > 10);
}

#[test]
fn a_baseline_is_written_as_it_was() {
    let files = folder::<&str>(&[]);
    let path = files.path().join("baseline.jsonl");
    let stored = fixture("baseline-v1-every-name.jsonl");
    Baseline::read(&stored).unwrap().write(&path).unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), fs::read_to_string(stored).unwrap());
}

#[test]
fn a_sheet_is_written_as_it_was() {
    let empty = FindingLabel::default();
    let labels = [
        FindingLabel { real: Some(true), by: Labeller::Person, sampled: true, ..empty },
        FindingLabel { real: Some(false), by: Labeller::Model, ..empty },
        FindingLabel { real: Some(true), by: Labeller::Simulator, ..empty },
        empty,
        FindingLabel { draw: Some(Draw::Open), ..empty },
        FindingLabel { draw: Some(Draw::Fixed), ..empty },
    ];
    let row = |(number, label)| SheetRow {
        case: "a".into(),
        finding: format!("f{number}"),
        label,
        context: Vec::new(),
    };
    let files = folder::<&str>(&[]);
    let path = files.path().join("labels.csv");
    let rows: Vec<_> = (1..).zip(labels).map(row).collect();
    LabelSheet { path: &path, context: &[], targets: &Targets::default() }
        .add(&rows, FilledBy::Person)
        .unwrap();
    let expected = "case,finding,label,labelled_by,selection\n\
        a,f1,true,person,sample\na,f2,false,model,priority\n\
        a,f3,true,simulator,priority\na,f4,,,priority\n\
        a,f5,,,weighted\na,f6,,,weighted-sample\n";
    assert_eq!(fs::read_to_string(path).unwrap(), expected);
}

/// The default policy with another value for `key`.
fn changed_at(key: Key) -> Policy {
    let values = json!([2, 1, 0.5, true, false, "high", "best", "P3", "P0", [4, 3, 2, 1]]);
    let settings = values.as_array().unwrap().iter().flat_map(|it| Setting::new(key, it.clone()));
    let mut policies = settings.map(|setting| Policy::default().with([&setting]));
    policies.find(|policy| *policy != Policy::default()).unwrap()
}

#[test]
fn a_key_that_is_set_is_stored_and_changes_the_fingerprint() {
    let default = Policy::default();
    for key in Key::all() {
        let policy = changed_at(key);
        let assignment = Assignment { protocol: Protocol::V2, ..Assignment::default() };
        let header =
            RecordingHeader { policy: policy.clone(), assignment, ..RecordingHeader::default() };
        assert_eq!(written(&header, Vec::new()).1.header.policy, policy, "{key}");
        let unchanged = policy_fingerprint(&default, &default);
        assert_ne!(policy_fingerprint(&policy, &default), unchanged, "{key}");
    }
}

#[test]
fn fingerprints_are_those_that_baselines_hold() {
    const DEFAULT_OF_0_1_0: &str = "6abebea6dbe984a8";
    let strict = Policy::default();
    let lenient = Policy::default().with([&Setting::lenient()]);
    assert_eq!(policy_fingerprint(&strict, &strict), DEFAULT_OF_0_1_0);
    assert_eq!(policy_fingerprint(&lenient, &lenient), DEFAULT_OF_0_1_0);
    assert_eq!(policy_fingerprint(&strict, &lenient), "d8a29c479d39e326");
    let words = json!({
        "verification": {"request_changes_on": "off", "min_confidence_by_severity.low": 0.9},
        "convergence": {"stall_rule": "best", "blocking": ["P0", "P2"]},
        "severity.nit": "P2",
    });
    let worded = Policy::default().with(&Setting::flatten("", words).unwrap());
    assert_eq!(policy_fingerprint(&worded, &strict), "236109b1153a85ba");
    let labels = labels_fingerprint(open(LINES).labels(), BugOrder::ById, false);
    assert_eq!(labels.as_deref(), Some("e69fe006cd337bf3"));
}
