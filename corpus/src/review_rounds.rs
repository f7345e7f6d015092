//! `review_rounds.json`: loops with a verdict, finding counts or both for each round.

use std::sync::Arc;

use retrial_harness::convergence::Round;
use serde::Deserialize;

use crate::{
    Body, Case, Format, InputError, Loop, LoopEnd, Origin,
    inputs::{Batch, Emit, Source},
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
        if let Some(priorities) = round.priorities {
            return priorities.into();
        }
        match round.verdict.as_deref().map(str::trim) {
            None | Some("") => Self::Unreadable,
            Some(verdict) if verdict.eq_ignore_ascii_case("patch is correct") => Self::Accepted,
            Some(_) => Self::Rejected,
        }
    }
}

pub(crate) fn detect(outline: &Outline) -> Option<Format> {
    let is_bare = outline.first().has("pr") && outline.first().has("rounds");
    (outline.has("pull_requests") || is_bare).then_some(Format::ReviewRounds)
}

pub(crate) fn read(source: &Source, emit: Emit) -> Result<(), InputError> {
    let (file, bytes) = (source.name.as_str(), source.bytes());
    let list =
        List { file, bytes, key: "pull_requests", name_key: "pr", header_key: Some("synthetic") };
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
