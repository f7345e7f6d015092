//! Codex's own record of its sessions: the rollouts under `~/.codex/sessions`.
//!
//! A review writes two. The parent has its findings, and the child its requests and tokens.

mod loops;
mod rollout;

use std::{collections::HashMap, sync::Arc};

use itertools::Itertools;
use rayon::prelude::*;

use self::rollout::Rollout;
use crate::{
    InputError,
    files::File,
    json::Outline,
    model::{Body, Case, Review, SourceNote},
    reading::{Batch, Detector, Holds, ReadCases, ReadOptions, Reader},
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::Loops,
    read_cases: ReadCases::AllFilesTogether(read),
    ..Reader::new("codex_sessions", "Codex sessions", Detector::JsonKeys(detect))
};

/// The first line of a rollout describes its session.
fn detect(outline: &Outline) -> bool {
    let session = outline.member("payload");
    outline.has("type") && session.has("id") && session.has("cwd")
}

fn read(name: &str, files: &[File], _: &ReadOptions) -> Result<Batch, InputError> {
    let read: Vec<_> = files.par_iter().map(Rollout::read).collect();
    if read.iter().flatten().all(|rollout| rollout.reviews.is_empty()) {
        return Ok(as_traces(name, files, read));
    }
    let (rollouts, errors): (Vec<_>, Vec<_>) = read.into_iter().partition_result();
    let (children, mut parents): (Vec<_>, Vec<_>) =
        without_copies(rollouts).into_iter().partition(|rollout| rollout.is_reviewer);

    let mut notes = Vec::new();
    let mut orphans = 0;
    let mut by_id: HashMap<_, _> =
        parents.iter_mut().map(|parent| (parent.session.id.clone(), parent)).collect();
    for child in &children {
        let Some(parent_id) = &child.session.parent_thread_id else { continue };
        match by_id.get_mut(parent_id) {
            Some(parent) => parent.add_usage_of(child),
            None => orphans += 1,
        }
    }
    if orphans > 0 {
        notes.push(SourceNote::ReviewsWithoutParent { count: orphans });
    }
    let without_review = parents.iter().filter(|parent| parent.reviews.is_empty()).count();
    if without_review > 0 {
        notes.push(SourceNote::SessionsWithoutReview { count: without_review });
    }

    let origin = Arc::new(READER.origin(name));
    let case = |(id, found)| Case { id, origin: Arc::clone(&origin), body: Body::Loop(found) };
    let cases = loops::form(parents).into_iter().map(case).collect();
    Ok(Batch { cases, errors, notes, ..Batch::default() })
}

/// Without any of Codex's own reviews, the sessions themselves must be what is meant.
fn as_traces(name: &str, files: &[File], read: Vec<Result<Rollout, InputError>>) -> Batch {
    let origin = Arc::new(READER.origin(name));
    let case = |(file, rollout): (&File, Result<Rollout, InputError>)| {
        let Rollout { session, usage, .. } = rollout?;
        let answer =
            rollout::last_answer(file)?.map(|it| it.replace(&format!("{}/", session.cwd), ""));
        let body = match answer.as_deref().and_then(super::stated_review) {
            Some(review) => Review { reviewer: Some("codex".into()), usage, ..review }.into(),
            None => Body::Trace(usage),
        };
        Ok(Case { id: session.id, origin: Arc::clone(&origin), body })
    };
    let (cases, errors) = files.iter().zip(read).map(case).partition_result();
    Batch { cases, errors, ..Batch::default() }
}

/// Of two copies of one session, the one that got further is kept.
fn without_copies(mut rollouts: Vec<Rollout>) -> Vec<Rollout> {
    rollouts.sort_by(|a, b| (&a.session.id, b.bytes).cmp(&(&b.session.id, a.bytes)));
    rollouts.dedup_by(|later, kept| later.session.id == kept.session.id);
    rollouts
}
