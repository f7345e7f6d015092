//! Gaston's run artifacts, as `eval:models --run` writes them, or a bare array of their results.

mod wire;

use std::sync::Arc;

use itertools::Itertools;
use retrial_harness::{
    policy::{Key, Setting, Settings},
    verification::ReviewRecord,
};

use self::wire::{CaseResult, Header, ProseField, Unread, Verification};
use crate::{
    Body, Case, Detail, Format, InputError, Origin, Recorded, RecordedFate, Review, RunIdentity,
    Skipped, Usage,
    inputs::{Batch, Blocks, Emit},
    json::{List, Outline},
    limits,
};

pub(crate) fn read(blocks: &Blocks, detail: Detail, emit: Emit) -> Result<(), InputError> {
    match detail {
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
    list.read(|header: &Header, results, bytes| {
        let origin = shared.get_or_insert_with(|| Arc::new(origin(file, header)));
        emit(Batch::convert(results, bytes, |_, result: CaseResult<P>| case(result, origin)));
    })
}

fn origin(file: &str, Header { validation, configuration }: &Header) -> Origin {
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
        ..Origin::new(file, Format::GastonArtifact)
    }
}

fn case<P: ProseField>(mut result: CaseResult<P>, origin: &Arc<Origin>) -> Case {
    let id = result.case.take().map_or_else(|| "unknown".to_owned(), Into::into);
    let pull_request = result.pull_number.take().map(|number| {
        format!("{}#{}", result.repository.as_deref().unwrap_or_default(), String::from(number))
    });
    let usage = usage(&mut result);
    let failed = result.failed == Some(true) || result.status.as_deref() == Some("failed");
    let body = match review(result, failed) {
        Ok((record, recorded)) => {
            Body::Review(Box::new(Review { pull_request, record, recorded, usage }))
        }
        Err(reason) => Body::Skipped(Skipped { reason, failed, pull_request, usage }),
    };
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

/// The review in `result`, or why there is none.
fn review<P: ProseField>(
    result: CaseResult<P>,
    failed: bool,
) -> Result<(ReviewRecord, Recorded), String> {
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
        output.findings.iter().map(|f| format!("{}:{}:{}", f.path, f.line, f.title)).collect()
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
    Ok((record, recorded))
}

fn fate(fate: wire::Fate) -> Option<RecordedFate> {
    let (verification, publication) = (fate.verification?.reason?, fate.publication?.reason?);
    Some(RecordedFate { verification, publication })
}
