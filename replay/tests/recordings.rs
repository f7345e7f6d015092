//! What-ifs on a whole review. The fixture is synthetic: a script played its model.
//!
//! It has a 429, a tool call, one risk lane that finds nothing, and a verdict that needs rescue.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

use retrial_corpus::{
    Body, Case, InputError, Inputs, ReadOptions, recording::Recording,
    stored::policy_file::parse_setting,
};
use retrial_harness::{agent::Limit, policy::Policy, review::Shortfall};
use retrial_replay::{
    recording::{NoReview, RecordingResult, replay, steps},
    transcript::Divergence,
};

const VERSION_1: &str = include_str!("fixtures/recordings/version-1.jsonl");

fn read(text: &str) -> Result<Case, InputError> {
    let inputs = Inputs::from_memory([("run.jsonl".into(), text.into())]).unwrap();
    let (mut cases, mut inventory) = inputs.read(&ReadOptions::default(), &|_| (), |case| case);
    cases.pop().ok_or_else(|| inventory.errors.remove(0))
}

fn recording(text: &str) -> Recording {
    let Body::Recording(recording) = read(text).unwrap().body else { panic!("no recording") };
    *recording
}

fn under(recording: &Recording, setting: &str) -> RecordingResult {
    replay(recording, &recording.header.policy.clone().with(&parse_setting(setting).unwrap()))
}

fn published(result: RecordingResult) -> usize {
    result.review.unwrap().record.verify().publish(&Policy::default().verification).published.len()
}

#[test]
fn version_1_opens_and_repeats_its_live_run() {
    let case = read(VERSION_1).unwrap();
    let recording = recording(VERSION_1);
    let policy = Policy::default().with(&case.origin.settings);
    let result = replay(&recording, &policy);
    assert_eq!((result.repeats_live_run, result.usage.cost_usd), (Some(true), Some(0.05)));
    let phases = result.phases.iter().map(|each| each.phase.to_string()).collect::<Vec<_>>();
    assert_eq!(phases, ["discovery", "lane:auth-security", "verification", "rescue"]);
    assert_eq!(published(result), 1);
    assert_eq!(steps(&recording, &policy)[0].what, "discovery begins");
}

#[test]
fn what_no_model_would_have_seen_is_answered() {
    let recording = recording(VERSION_1);
    let without_lanes = under(&recording, "review.risk_lanes=0");
    assert_eq!((without_lanes.unused_responses, without_lanes.usage.cost_usd), (1, Some(0.04)));
    assert_eq!(published(without_lanes), 1);
    assert_eq!(published(under(&recording, "review.rescue=false")), 0);

    let no_room_to_rescue = under(&recording, "budget.max_cost_usd=0.04");
    assert!(matches!(no_room_to_rescue.shortfalls[..], [Shortfall::RescueStopped { .. }]));
    assert_eq!(published(no_room_to_rescue), 0);
    let stopped = under(&recording, "budget.max_cost_usd=0.03").review;
    assert!(matches!(stopped, Err(NoReview::BudgetExhausted { limit: Limit::Cost, .. })));
}

#[test]
fn what_a_model_would_have_seen_diverges() {
    let recording = recording(VERSION_1);
    let reason = under(&recording, "agent.max_exploration_turns=1").review.unwrap_err();
    let (recorded, replayed) = reason.requests().unwrap();
    assert!(recorded.starts_with("[targeted") && replayed.starts_with("[finalize"));
    assert!(matches!(reason, NoReview::Diverged { stale_prompts: false, .. }));
    for setting in ["review.direct_discovery=true", "agent.require_initial_tool_call=true"] {
        assert!(under(&recording, setting).review.unwrap_err().requests().is_some(), "{setting}");
    }
}

#[test]
fn a_lower_output_limit_or_timeout_holds_only_where_the_answer_kept_within_it() {
    let mut recording = recording(VERSION_1);
    let divergence = |result: RecordingResult| match result.review {
        Err(NoReview::Diverged { divergence, .. }) => Some(divergence),
        _ => None,
    };
    assert_eq!(published(under(&recording, "agent.max_request_output_tokens=101")), 1);
    let too_low = divergence(under(&recording, "agent.max_request_output_tokens=100"));
    assert!(matches!(too_low, Some(Divergence::OtherOutputLimit { .. })));

    recording.attempts[1].elapsed_ms = 5000;
    assert_eq!(published(under(&recording, "budget.request_timeout_ms=5000")), 1);
    let too_short = divergence(under(&recording, "budget.request_timeout_ms=4999"));
    assert!(matches!(too_short, Some(Divergence::OtherTimeout { request: 2, .. })));
}

#[test]
fn prompts_that_this_version_does_not_build_are_stale() {
    let mut recording = recording(VERSION_1);
    recording.attempts[0].digest.clear();
    let kept = under(&recording, "verification.min_confidence=0.5");
    assert_eq!(
        (&kept.shortfalls[..], kept.usage.cost_usd),
        (&[Shortfall::StalePrompts][..], Some(0.05))
    );
    assert_eq!(published(kept), 1);
    let reason = under(&recording, "review.rescue=false").review.unwrap_err();
    assert!(reason.to_string().starts_with("stale prompts"), "{reason}");

    recording.end.as_mut().unwrap().stop = Some(Limit::Cost.into());
    assert!(replay(&recording, &recording.header.policy).review.unwrap_err().is_known_failure());
}

#[test]
fn a_cut_file_is_interrupted_and_a_damaged_one_is_named() {
    let cut = recording(&VERSION_1[..VERSION_1.len() / 2]);
    assert!(matches!(replay(&cut, &cut.header.policy).review, Err(NoReview::Interrupted { .. })));
    let error = |text: String| read(&text).unwrap_err().to_string();
    let newer = VERSION_1.replacen(r#""retrial_recording":1"#, r#""retrial_recording":3"#, 1);
    assert!(error(newer).ends_with("format version 3; upgrade retrial"));
    let damaged = VERSION_1.replacen(r#""kind":"explore""#, r#""kind":"other""#, 1);
    assert!(error(damaged).contains(", attempt.kind: unknown variant `other`"));
    assert!(error(VERSION_1.repeat(2)).ends_with("keep each recording in its own file"));
}

#[test]
fn a_copy_counts_once_beside_a_recording_of_another_case() {
    let other = VERSION_1.replacen("discount@", "refund@", 1);
    let files = [("a.jsonl", VERSION_1), ("b.jsonl", &other), ("c.jsonl", VERSION_1)];
    let inputs = Inputs::from_memory(files.map(|(name, text)| (name.into(), text.into()))).unwrap();
    let (ids, inventory) = inputs.read(&ReadOptions::default(), &|_| (), |case| case.id);
    assert_eq!(ids, ["discount@328cdd5df923", "refund@328cdd5df923"]);
    assert_eq!(inventory.duplicates, 1);
}
