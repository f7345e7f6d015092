//! Which reviews a loop takes, against Boatstack's own results.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

use retrial_harness::{
    policy::{Policy, Settings},
    review_loop::{Anchors, CandidateEvaluation},
};
use retrial_live::review_loop::Schema;
use serde::Deserialize;
use serde_json::{Value, json};

/// The vectors that we decide differently on purpose, with our error.
const IMPROVED: [(&str, Option<&str>); 6] = [
    ("quirk-duplicate-key-last-wins", Some("decode")),
    ("quirk-dir-b-left", None),
    ("quirk-dir-b-left-stripped", Some("outside_diff")),
    ("quirk-quoted-right", None),
    ("quirk-tab-right", None),
    ("quirk-octal-escaped-right", None),
];

#[derive(Deserialize)]
struct Vector {
    name: String,
    input: Input,
    expected: Value,
}

#[derive(Deserialize)]
struct Input {
    candidate: String,
    diff: String,
    repo_root: String,
    set: Settings,
}

fn evaluate(schema: &Schema, input: &Input) -> Value {
    let review = input.candidate.as_bytes();
    let policy = Policy::default().with(&input.set);
    let place = (&Anchors::from_diff(&input.diff), input.repo_root.as_str());
    let got = CandidateEvaluation::new(
        review,
        schema.read(review),
        Default::default(),
        place,
        &policy.convergence,
    );
    let errors = got.invalid_reasons.iter().map(|flaw| match flaw.finding {
        Some(finding) => json!({"code": flaw.code.to_string(), "finding": finding}),
        None => json!({"code": flaw.code.to_string()}),
    });
    json!({
        "valid": got.valid,
        "errors": errors.collect::<Vec<_>>(),
        "measure": got.measure,
        "blocking_measure": got.blocking_measure,
        "finding_count": got.finding_count,
        "priorities": got.priorities,
        "fingerprint": got.fingerprint,
    })
}

fn check_vectors(schema: &[u8], skipped: &[&str]) {
    let schema = Schema::compile(schema).unwrap();
    let lines = zstd::decode_all(&include_bytes!("vectors/admission.jsonl.zst")[..]).unwrap();
    let vectors = serde_json::Deserializer::from_slice(&lines).into_iter::<Vector>();
    let vectors: Vec<_> = vectors.map(Result::unwrap).collect();
    assert!(vectors.len() > 100);
    for Vector { name, input, expected } in vectors {
        let got = evaluate(&schema, &input);
        match IMPROVED.iter().find(|(improved, _)| *improved == name) {
            Some((_, code)) => assert_eq!(got["errors"][0]["code"], json!(code), "{name}"),
            None if skipped.contains(&name.as_str()) => {}
            None => assert_eq!(got, expected, "{name}"),
        }
    }
}

#[test]
fn a_loop_takes_the_reviews_that_the_vectors_say() {
    let schema = include_bytes!("vectors/admission.schema.json.zst");
    check_vectors(&zstd::decode_all(&schema[..]).unwrap(), &[]);
}

#[test]
fn the_schema_that_init_writes_differs_only_in_wanting_a_title() {
    check_vectors(include_bytes!("../src/review_loop/assets/schema.json"), &["title-empty"]);
}

#[test]
fn a_schema_that_allows_anything_does_not_make_anything_a_clean_review() {
    let schema = Schema::compile(b"{}").unwrap();
    for review in ["{}", "null", r#"{"overall_correctness": "patch is correct"}"#] {
        assert!(schema.read(review.as_bytes()).is_err(), "{review}");
    }
}

#[test]
fn a_reference_to_another_schema_is_not_followed() {
    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().join("other.json");
    std::fs::write(&other, "{}").unwrap();
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let addresses = [
        format!("file://{}", other.display()),
        format!("http://{}/", server.local_addr().unwrap()),
    ];
    for address in addresses {
        assert!(Schema::compile(json!({"$ref": address}).to_string().as_bytes()).is_err());
    }
    assert!(server.accept().is_err());
}
