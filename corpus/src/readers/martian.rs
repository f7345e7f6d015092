//! `evaluations.json` of Martian's code-review benchmark: how each tool did on each pull request.
//!
//! The `confidence` in these files is the judge's in a match, not a reviewer's in a finding, so
//! it is not read and nothing can calibrate on it.

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;

use crate::{
    InputError,
    files::{Blocks, Source},
    json::{self, Outline},
    model::{Body, Case, SourceNote, ToolScore},
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read),
    ..Reader::new("martian_evaluations", "Martian evaluations", Detector::JsonKeys(detect))
};

#[derive(Deserialize)]
#[serde(expecting = "an object with `tp`, `fp` and `fn`")]
struct JudgedTool {
    #[serde(default)]
    skipped: bool,
    tp: Option<u32>,
    fp: Option<u32>,
    #[serde(rename = "fn")]
    missed: Option<u32>,
    #[serde(default)]
    errors_count: u32,
}

fn detect(outline: &Outline) -> bool {
    let first = outline.first_member().first_member();
    first.has("true_positives")
        || first.has("tp") && first.has("fn")
        || first.has("skipped") && (first.has("reason") || first.has("tool"))
}

fn read(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let source = Source::load(blocks)?;
    let pulls: BTreeMap<String, BTreeMap<String, JudgedTool>> =
        json::document(&source.name, source.bytes())?;
    let origin = Arc::new(READER.origin(&source.name));
    let mut batch = Batch { bytes: source.bytes().len(), ..Batch::default() };
    let mut skipped = 0;
    let mut with_errors = 0;
    for (id, tools) in pulls {
        let mut scores = Vec::new();
        for (tool, evaluation) in tools {
            with_errors += usize::from(evaluation.errors_count > 0);
            match evaluation {
                JudgedTool { skipped: true, .. } => skipped += 1,
                JudgedTool { tp: Some(tp), fp: Some(fp), missed: Some(missed), .. } => {
                    scores.push(ToolScore { tool, tp, fp, missed });
                }
                _ => {
                    let error = InputError::new(&source.name, "expected `tp`, `fp` and `fn`");
                    batch.errors.push(error.at(format!("{id}.{tool}")));
                }
            }
        }
        match scores.iter().try_for_each(ToolScore::check_size) {
            Ok(()) => batch.cases.push(Case {
                id,
                origin: Arc::clone(&origin),
                body: Body::Scores(scores),
            }),
            Err(message) => batch.errors.push(InputError::new(&source.name, message).at(id)),
        }
    }
    if skipped > 0 {
        batch.notes.push(SourceNote::SkippedEvaluations { count: skipped });
    }
    if with_errors > 0 {
        batch.notes.push(SourceNote::EvaluationsWithErrors { count: with_errors });
    }
    emit(batch);
    Ok(())
}
