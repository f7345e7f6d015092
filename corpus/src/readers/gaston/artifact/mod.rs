//! Gaston's run artifacts, as `eval:models --run` writes them, or a bare array of their results.

mod wire;

use std::sync::Arc;

use itertools::Itertools;
use retrial_harness::{
    finding::finding_key,
    policy::{Key, Setting, Settings},
    verification::ReviewRecord,
};

use self::wire::{ArtifactHeader, CaseResult, ProseField, Unread, Verification};
use crate::{
    InputError,
    files::{Blocks, limits},
    json::{List, Outline},
    model::{
        Candidates, Case, Findings, Origin, Recorded, RecordedFate, Review, ReviewStatus,
        RunIdentity, Usage,
    },
    reading::{Batch, Detail, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
};

pub const READER: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read),
    ..Reader::new("gaston_artifact", "Gaston run artifact", Detector::JsonKeys(detect))
};

fn detect(outline: &Outline) -> bool {
    let is_result = |result: Outline| result.has("discovery") || result.has("discoveryScore");
    let is_run = outline.has("results") && outline.has("configuration")
        || outline.has("mode") && outline.has("validation");
    is_run || is_result(outline.member("results").first()) || is_result(outline.first())
}

fn read(blocks: &Blocks, options: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    match options.detail {
        Detail::Outcomes => read_results::<Unread>(blocks, emit),
        Detail::Prose => read_results::<String>(blocks, emit),
    }
    .map_err(|error| {
        let start = blocks.window(0..limits::KEYS.bytes());
        let has_validation = start.is_ok_and(|start| Outline::of(start.bytes()).has("validation"));
        let only_validated = error.place.is_none() && has_validation;
        let remedy = "this artifact holds no results; run `eval:models` with `--run`";
        if only_validated { InputError::new(&blocks.name, remedy) } else { error }
    })
}

fn read_results<P: ProseField>(blocks: &Blocks, emit: Emit) -> Result<(), InputError> {
    let file = blocks.name.as_str();
    let list = List { blocks, key: "results", name_key: "case", header_key: Some("configuration") };
    let mut shared = None;
    list.read(|header: &ArtifactHeader, results, bytes| {
        let origin = shared.get_or_insert_with(|| Arc::new(origin(file, header)));
        emit(Batch::convert(results, bytes, |_, result: CaseResult<P>| case(result, origin)));
    })
}

fn origin(file: &str, ArtifactHeader { validation, configuration }: &ArtifactHeader) -> Origin {
    let threshold = configuration.minimum_confidence;
    let threshold = threshold.and_then(|c| Setting::new(Key::MinConfidence, c.get()).ok());
    Origin {
        synthetic: validation.corpus.starts_with("synthetic"),
        settings: Settings(threshold.into_iter().chain([Setting::lenient()]).collect()),
        run: RunIdentity {
            model: configuration.model.clone(),
            corpus_sha256: validation.corpus_sha256.clone(),
            harness_fingerprint: configuration.harness_fingerprint.clone(),
        },
        ..READER.origin(file)
    }
}

fn case<P: ProseField>(mut result: CaseResult<P>, origin: &Arc<Origin>) -> Case {
    let id = result.case.take().map_or_else(|| "unknown".to_owned(), Into::into);
    let pull_request = result.pull_number.take().map(|number| {
        format!("{}#{}", result.repository.as_deref().unwrap_or_default(), String::from(number))
    });
    let usage = usage(&mut result);
    let failed = result.failed == Some(true) || result.status.as_deref() == Some("failed");
    let (status, findings) = match candidates(result, failed) {
        Ok(candidates) => (ReviewStatus::Complete, candidates.into()),
        Err(reason) if failed => (ReviewStatus::Failed, Findings::Missing { reason }),
        Err(reason) => (ReviewStatus::Unknown, Findings::Missing { reason }),
    };
    let body = Review { pull_request, status, findings, usage, ..Review::default() }.into();
    Case { id, origin: Arc::clone(origin), body }
}

fn usage<P: ProseField>(result: &mut CaseResult<P>) -> Usage {
    let budget = result.budget.take().unwrap_or_default();
    // Gaston writes 0 where the provider reported nothing.
    Usage {
        model_requests: budget.model_requests,
        tool_calls: result.tool_trace.as_ref().map(|calls| calls.len() as u64),
        input_tokens: budget.reported_input_tokens.filter(|&tokens| tokens > 0),
        output_tokens: budget.output_tokens.filter(|&tokens| tokens > 0),
        cost_usd: result.cost_usd.or(budget.cost_usd).filter(|&cost| cost > 0.0),
    }
}

/// The candidates in `result`, or why there are none.
fn candidates<P: ProseField>(result: CaseResult<P>, failed: bool) -> Result<Candidates, String> {
    if failed {
        let error = result.error.as_deref().unwrap_or("no error was recorded");
        return Err(format!("the review failed: {error}"));
    }
    let discovery = result.discovery.ok_or("it has no `discovery`")?;
    let mut record = ReviewRecord {
        candidates: discovery.findings.into_iter().map_into().collect(),
        discovery_coverage: result.discovery_coverage.map(|coverage| *coverage),
        ..ReviewRecord::default()
    };
    let published = result.output.map(|output| {
        output.findings.iter().map(|f| finding_key(&f.path, f.line, &f.title)).collect()
    });
    let mut recorded = Recorded { published, fates: None };
    match result.verification.map(|verification| *verification) {
        Some(Verification { raw: Some(raw), coverage: Some(coverage), resolution }) => {
            record.verdicts = raw.verdicts.into_iter().map_into().collect();
            record.verifier_coverage = Some(coverage);
            let fates = resolution.and_then(|resolution| resolution.candidate_fates);
            recorded.fates = fates.and_then(|fates| fates.into_iter().map(fate).collect());
        }
        _ if record.candidates.is_empty() => {}
        _ if result.calibration_expected.is_some() => {
            return Err("it is a calibration seed; pass the file to `retrial gate --expect`".into());
        }
        Some(Verification { raw: Some(_), .. }) => {
            return Err("it has candidates but no `verification.coverage`".into());
        }
        _ => return Err("it has candidates but no `verification.raw`".into()),
    }
    Ok(Candidates { record, recorded })
}

fn fate(fate: wire::CandidateFate) -> Option<RecordedFate> {
    let verification = fate.verification?.reason?;
    let publication = fate.publication?.reason?;
    Some(RecordedFate { verification, publication })
}
