//! `review_rounds.json`: loops with a verdict, finding counts or both for each round.

use std::sync::Arc;

use itertools::Itertools;
use retrial_harness::convergence::Round;
use serde::Deserialize;

use crate::{
    Body, Case, Format, InputError, Loop, LoopEnd, Origin,
    inputs::{Batch, Blocks, Emit},
    json::{List, Name, Outline},
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    synthetic: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `pr` and `rounds`")]
struct PullRequest {
    pr: Name,
    rounds: Vec<StoredRound>,
    merged: Option<bool>,
    source: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `priorities` or `verdict`")]
struct StoredRound {
    priorities: Option<[u32; 4]>,
    verdict: Option<String>,
}

impl From<StoredRound> for Round {
    fn from(round: StoredRound) -> Self {
        let by_verdict = || round_of_verdict(round.verdict.as_deref().unwrap_or_default());
        round.priorities.map_or_else(by_verdict, Self::from)
    }
}

/// A round of which only the verdict was recorded.
pub(crate) fn round_of_verdict(verdict: &str) -> Round {
    match verdict.trim() {
        "" => Round::Unreadable,
        verdict if verdict.eq_ignore_ascii_case("patch is correct") => Round::Accepted,
        _ => Round::Rejected,
    }
}

/// A note on the gaps in ascending round numbers, if there are any.
pub(crate) fn missing_rounds(numbers: impl Iterator<Item = u64>) -> Option<String> {
    let steps = std::iter::once(0).chain(numbers).tuple_windows();
    let gaps = steps.filter_map(|(before, after): (u64, u64)| match after.saturating_sub(before) {
        0 | 1 => None,
        2 => Some((before + 1).to_string()),
        _ => Some(format!("{}-{}", before + 1, after - 1)),
    });
    let gaps = Some(gaps.collect_vec().join(", ")).filter(|gaps| !gaps.is_empty())?;
    Some(format!("no record of round {gaps}; the rest are replayed as if consecutive"))
}

pub(crate) fn detect(outline: &Outline) -> Option<Format> {
    let is_bare = outline.first().has("pr") && outline.first().has("rounds");
    (outline.has("pull_requests") || is_bare).then_some(Format::ReviewRounds)
}

pub(crate) fn read(blocks: &Blocks, emit: Emit) -> Result<(), InputError> {
    let file = blocks.name.as_str();
    let list = List { blocks, key: "pull_requests", name_key: "pr", header_key: Some("synthetic") };
    let mut shared = None;
    list.read(|&Header { synthetic }, pulls, bytes| {
        let origin = Origin { synthetic, ..Origin::new(file, Format::ReviewRounds) };
        let origin = shared.get_or_insert_with(|| Arc::new(origin));
        emit(Batch::convert(pulls, bytes, |_, pull: PullRequest| case(pull, origin)));
    })
}

fn case(pull: PullRequest, origin: &Arc<Origin>) -> Case {
    let rounds: Vec<_> = pull.rounds.into_iter().map(Round::from).collect();
    let blank = (1..).zip(&rounds).filter(|(_, round)| **round == Round::Unreadable);
    let notes = blank.map(|(n, _)| format!("round {n} has neither `priorities` nor `verdict`"));
    let notes = notes.collect();
    let end = match pull.merged {
        Some(true) => LoopEnd::Merged,
        Some(false) => LoopEnd::Running,
        None => LoopEnd::Unknown,
    };
    let body = Body::Loop(Loop { rounds, end, source: pull.source, notes });
    Case { id: pull.pr.into(), origin: Arc::clone(origin), body }
}
