//! `review_rounds.json`: loops with a verdict, finding counts or both for each round.

use std::sync::Arc;

use retrial_harness::convergence::Round;
use serde::Deserialize;

use crate::{
    InputError,
    files::Blocks,
    json::{List, Outline, TextOrNumber},
    model::{Body, Case, Loop, LoopEnd, LoopNote, Origin, Review, ReviewStatus, RoundNote},
    readers::stated_outcome::round_of_verdict,
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
};

pub const READER: Reader = Reader {
    holds: Holds::Loops,
    read_cases: ReadCases::EachFile(read),
    ..Reader::new("review_rounds", "review rounds", Detector::JsonKeys(detect))
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct FileHeader {
    synthetic: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `pr` and `rounds`")]
struct StoredLoop {
    pr: TextOrNumber,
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

fn detect(outline: &Outline) -> bool {
    let is_bare = outline.first().has("pr") && outline.first().has("rounds");
    outline.has("pull_requests") || is_bare
}

fn read(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let file = blocks.name.as_str();
    let list = List { blocks, key: "pull_requests", name_key: "pr", header_key: Some("synthetic") };
    let mut shared = None;
    list.read(|&FileHeader { synthetic }, pulls, bytes| {
        let origin = Origin { synthetic, ..READER.origin(file) };
        let origin = shared.get_or_insert_with(|| Arc::new(origin));
        emit(Batch::convert(pulls, bytes, |_, pull: StoredLoop| case(pull, origin)));
    })
}

fn case(pull: StoredLoop, origin: &Arc<Origin>) -> Case {
    let reviews: Vec<Review> =
        pull.rounds.into_iter().map(|round| Round::from(round).into()).collect();
    let notes = (1..)
        .zip(&reviews)
        .filter(|(_, review)| review.status == ReviewStatus::Unknown)
        .map(|(number, _)| LoopNote::on_round(number, RoundNote::NoCountsOrVerdict))
        .collect();
    let end = match pull.merged {
        Some(true) => LoopEnd::Merged,
        Some(false) => LoopEnd::Running,
        None => LoopEnd::Unknown,
    };
    let body = Body::Loop(Loop { reviews, end, source: pull.source, notes });
    Case { id: pull.pr.into(), origin: Arc::clone(origin), body }
}
