//! A stored number of any size is replayed or refused. Fuzzing found the first that was neither.

use std::{fs, panic, path::Path};

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::Inputs;
use retrial_harness::policy::Settings;
use retrial_replay::run::{Replay, ReplayOptions};

const RECORDING: &str = include_str!("fixtures/recordings/version-1.jsonl");
const EXTREMES: [&str; 4] = ["0", "4294967295", "18446744073709551615", "1e308"];

/// Replays a file, and returns its errors.
fn errors(text: String) -> Vec<String> {
    match Inputs::from_memory([("input".into(), text.into())]) {
        Ok(inputs) => {
            let replay =
                Replay::new(&inputs, &ReplayOptions::default(), &Settings::default(), &|_| {});
            replay.context.inputs.errors.iter().map(ToString::to_string).collect()
        }
        Err(error) => vec![error.to_string()],
    }
}

/// The places where an extreme in place of a number makes the replay of `text` panic.
fn panics(text: &str) -> Vec<String> {
    assert_eq!(errors(text.into()), [""; 0]);
    let numbers = text.match_indices([':', ',', '[']).filter_map(|(mark, _)| {
        let number = text[mark + 1..].trim_start();
        let after = number.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        (after.len() < number.len()).then(|| (&text[..text.len() - number.len()], after))
    });
    let edits = numbers.cartesian_product(EXTREMES).collect_vec();
    assert!(!edits.is_empty());
    let failed = edits.into_par_iter().filter_map(|((before, after), extreme)| {
        panic::catch_unwind(|| errors([before, extreme, after].concat())).err()?;
        Some(format!(
            "{}{extreme}",
            &before[before.floor_char_boundary(before.len().saturating_sub(40))..]
        ))
    });
    failed.collect()
}

#[test]
fn a_recorded_setting_out_of_its_range_is_named() {
    let text = RECORDING.replacen(r#""risk_lanes":"#, r#""risk_lanes":9"#, 1);
    let [error] = &errors(text)[..] else { panic!("expected one error") };
    assert!(
        error.contains("line 1") && error.contains("`review.risk_lanes` cannot be 9"),
        "{error}"
    );
}

#[test]
fn no_number_in_a_recording_causes_a_panic() {
    assert_eq!(panics(RECORDING), [""; 0]);
}

#[test]
fn no_number_in_another_format_causes_a_panic() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus/tests/fixtures/packs");
    let sources =
        ["artifact.json", "evaluations.json", "transcripts.json", "rounds.json", "findings.csv"];
    for name in sources.into_iter().chain(["../v1.jsonl"]) {
        let text = fs::read_to_string(folder.join("sources").join(name)).expect("a fixture");
        assert_eq!(panics(&text), [""; 0], "{name}");
    }
}
