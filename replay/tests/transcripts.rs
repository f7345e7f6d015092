//! Transcripts replay to what Gaston's own harness gives for them.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

use retrial_corpus::{Body, Case, Inputs, ReadOptions, transcript::Transcript};
use retrial_harness::policy::{Policy, Setting};
use retrial_replay::transcript::{
    PhaseOutcome,
    evaluation::{CaseEvaluation, TranscriptEvaluation},
    replay, steps,
};
use serde_json::{Value, json};

fn fixture(name: &str) -> Vec<u8> {
    let path = format!("{}/tests/fixtures/transcripts/{name}.json.zst", env!("CARGO_MANIFEST_DIR"));
    zstd::decode_all(std::fs::File::open(path).unwrap()).unwrap()
}

fn cases(name: &str) -> Vec<Case> {
    let inputs = Inputs::from_memory([(name.into(), fixture(&format!("{name}.input")))]).unwrap();
    let (cases, inventory) = inputs.read(&ReadOptions::default(), &|_| (), |case| case);
    assert_eq!(inventory.errors, []);
    cases
}

/// The cases of `inputs`, after they have been written as JSON Lines.
fn stored_and_read(inputs: &Inputs) -> Vec<Case> {
    let options = ReadOptions::default();
    let mut lines = Vec::new();
    inputs.write_lines(&mut lines, &options, &|_| ()).unwrap();
    let stored = Inputs::from_memory([("cases.jsonl".into(), lines)]).unwrap();
    stored.read(&options, &|_| (), |case| case).0
}

fn transcript(case: &Case) -> &Transcript {
    let Body::Transcript(transcript) = &case.body else { panic!("{} is no transcript", case.id) };
    transcript
}

fn policy(set: &Value) -> Policy {
    let settings = set.as_object().unwrap().iter();
    let settings = settings.flat_map(|(key, value)| Setting::flatten(key, value.clone()).unwrap());
    gastons_policy().with(&settings.collect::<Vec<_>>())
}

#[test]
fn every_run_matches_the_reference() {
    for name in ["edge", "gates-fail", "gates-pass", "random"] {
        let expected: Value =
            serde_json::from_slice(&fixture(&format!("{name}.expected"))).unwrap();
        let cases = cases(name);
        for run in expected["runs"].as_array().unwrap() {
            let policy = policy(&run["set"]);
            let rows = run["transcripts"].as_array().unwrap();
            for case in &cases {
                let got = json!(replay(transcript(case), &gastons_policy(), &policy));
                let left_out = json!({"outcome": "diverged"});
                let row = rows.iter().find(|row| row["id"] == case.id).unwrap_or(&left_out);
                for (key, want) in row.as_object().unwrap().iter().filter(|(key, _)| *key != "id") {
                    let same =
                        got[key] == *want || want.is_number() && got[key] == want.as_f64().unwrap();
                    assert!(same, "{name} {} {}: {got} is not {row}", case.id, run["set"]);
                }
            }
        }
    }
}

fn evaluate(cases: &[Case]) -> TranscriptEvaluation {
    let judged = cases.iter().map(|case| {
        let result = replay(transcript(case), &gastons_policy(), &gastons_policy());
        CaseEvaluation::new(&case.id, &transcript(case).expected, &result)
    });
    TranscriptEvaluation::new(judged.collect(), cases[0].origin.gates.as_ref())
}

#[test]
fn the_evaluation_matches_the_reference() {
    for name in ["gates-fail", "gates-pass"] {
        let mut got = json!(evaluate(&cases(name)));
        let count = |messages: &mut Value| *messages = messages.as_array().unwrap().len().into();
        count(&mut got["gateFailures"]);
        got["cases"].as_array_mut().unwrap().iter_mut().for_each(|c| count(&mut c["failures"]));
        let want: Value = serde_json::from_slice(&fixture(&format!("{name}.gaston"))).unwrap();
        assert_eq!(got, want, "{name}");
    }
}

#[test]
fn a_case_that_does_not_complete_fails_and_hides_no_other() {
    let cases = cases("edge");
    for (case, judged) in cases.iter().zip(evaluate(&cases).cases) {
        let result = replay(transcript(case), &gastons_policy(), &gastons_policy());
        if result.outcome != PhaseOutcome::Completed {
            assert!(judged.failures[0].starts_with(&result.outcome.to_string()), "{}", case.id);
        }
    }
}

#[test]
fn steps_name_the_rule_and_the_place_of_a_divergence() {
    let cases = cases("edge");
    let case = cases.iter().find(|case| case.id == "one-batch-then-finalize").unwrap();
    let two_turns = policy(&json!({"agent.max_exploration_turns": 2}));
    let steps = steps(transcript(case), &gastons_policy(), &two_turns);
    let [.., decided, last] = steps.as_slice() else { panic!("{steps:?}") };
    assert_eq!(decided.what, "next: targeted");
    assert_eq!(
        last.rule,
        "request 2 (targeted) meets a response recorded for another kind of request (finalize)"
    );
}

#[test]
fn a_transcript_survives_being_stored() {
    let inputs = Inputs::from_memory([("edge".into(), fixture("edge.input"))]).unwrap();
    assert!(stored_and_read(&inputs) == cases("edge"));
}

fn gastons_policy() -> Policy {
    Policy::default().with([&Setting::lenient()])
}
