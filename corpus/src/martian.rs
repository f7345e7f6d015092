//! `evaluations.json` of Martian's code-review benchmark: how each tool did on each pull request.
//!
//! The `confidence` in these files is the judge's in a match, not a reviewer's in a finding, so
//! it is not read and nothing can calibrate on it.

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;

use crate::{
    Body, Case, Format, InputError, Origin, ToolScore,
    inputs::{Batch, Emit, Source},
    json::{self, Outline},
};

#[derive(Deserialize)]
#[serde(expecting = "an object with `tp`, `fp` and `fn`")]
struct Evaluation {
    #[serde(default)]
    skipped: bool,
    tp: Option<u32>,
    fp: Option<u32>,
    #[serde(rename = "fn")]
    missed: Option<u32>,
    #[serde(default)]
    errors_count: u32,
}

/// Intervals sum the squares of these counts, which must not overflow.
pub(crate) fn check(scores: &[ToolScore]) -> Result<(), String> {
    const MOST: u32 = 100_000;
    match scores.iter().find(|score| score.tp.max(score.fp).max(score.missed) > MOST) {
        Some(score) => Err(format!("`tp`, `fp` and `fn` of {} must be at most {MOST}", score.tool)),
        None => Ok(()),
    }
}

pub(crate) fn detect(outline: &Outline) -> Option<Format> {
    let first = outline.first_member().first_member();
    let is_evaluation = first.has("true_positives")
        || first.has("tp") && first.has("fn")
        || first.has("skipped") && (first.has("reason") || first.has("tool"));
    is_evaluation.then_some(Format::MartianEvaluations)
}

pub(crate) fn read(source: &Source, emit: Emit) -> Result<(), InputError> {
    let pulls: BTreeMap<String, BTreeMap<String, Evaluation>> =
        json::document(&source.name, source.bytes())?;
    let origin = Arc::new(Origin::new(&source.name, Format::MartianEvaluations));
    let mut batch = Batch { bytes: source.bytes().len(), ..Batch::default() };
    let (mut skipped, mut with_errors) = (0, 0);
    for (id, tools) in pulls {
        let mut scores = Vec::new();
        for (tool, evaluation) in tools {
            with_errors += usize::from(evaluation.errors_count > 0);
            match evaluation {
                Evaluation { skipped: true, .. } => skipped += 1,
                Evaluation { tp: Some(tp), fp: Some(fp), missed: Some(missed), .. } => {
                    scores.push(ToolScore { tool, tp, fp, missed });
                }
                _ => {
                    let error = InputError::new(&source.name, "expected `tp`, `fp` and `fn`");
                    batch.errors.push(error.at(format!("{id}.{tool}")));
                }
            }
        }
        match check(&scores) {
            Ok(()) => batch.cases.push(Case {
                id,
                origin: Arc::clone(&origin),
                body: Body::Scores(scores),
            }),
            Err(message) => batch.errors.push(InputError::new(&source.name, message).at(id)),
        }
    }
    if skipped > 0 {
        batch.notes.push(format!("evaluations that the judge skipped are left out: {skipped}"));
    }
    if with_errors > 0 {
        batch
            .notes
            .push(format!("evaluations in which the judge had errors are kept: {with_errors}"));
    }
    emit(batch);
    Ok(())
}
