//! The latest review of a pull request as JSON, with the fields of Gaston's dashboard.

use axum::{
    Json,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use retrial_harness::review::ChangedFile;
use retrial_replay::label::LabelledReview;
use serde_json::{Value, json};

use super::{
    Shared, on_a_thread,
    pages::{recorded_review, revision, unless_unchanged},
};
use crate::job::{Job, Outcome, State as JobState};

pub(super) async fn review(
    State(service): Shared,
    Path((owner, repo, number)): Path<(String, String, u32)>,
    headers: HeaderMap,
) -> Response {
    on_a_thread(service, move |service| {
        let jobs = service.store.reviews_of(&format!("{owner}/{repo}"), number)?;
        let Some(job) = jobs.last() else { return Ok(StatusCode::NOT_FOUND.into_response()) };
        unless_unchanged(&headers, &revision(&jobs).to_string(), || {
            let mut body = of_job(job, revision(&jobs));
            if let Some(recorded) = recorded_review(service, job)? {
                add_review(&mut body, &recorded.review);
            }
            Ok(Json(body).into_response())
        })
    })
    .await
}

fn of_job(job: &Job, revision: i64) -> Value {
    let comparison = job.target.as_ref().map(|target| &target.comparison);
    let outcome = job.outcome.map(|outcome| {
        let head = comparison.map(|it| &it.head);
        json!({"status": <&str>::from(outcome), "findings": job.open_findings, "headSha": head})
    });
    json!({
        "schemaVersion": 1,
        "revision": revision,
        "runKey": comparison.map(|it| format!("{}:{}:{}", it.base, it.head, job.id)),
        "job": job.request,
        "phase": phase(job),
        "progressTitle": job.status(),
        "updatedAt": job.updated_at,
        "outcome": outcome,
        "artifactsReady": false,
        "files": [],
        "diff": "",
        "changesTruncated": false,
    })
}

fn phase(job: &Job) -> &'static str {
    match (job.state, job.phase.as_deref()) {
        (JobState::Received | JobState::Queued, _) => "queued",
        (JobState::Running, None) => "starting",
        (JobState::Running, Some("publishing")) => "publishing",
        (JobState::Running, Some(own)) if own.starts_with("verification") || own == "rescue" => {
            "verification"
        }
        (JobState::Running, Some(_)) => "discovery",
        (JobState::Failing | JobState::Dead, _) => "interrupted",
        (JobState::Done, _) if job.outcome == Some(Outcome::Superseded) => "superseded",
        (JobState::Done, _) => "completed",
    }
}

fn add_review(body: &mut Value, review: &LabelledReview) {
    let files = &review.header.assignment.change.files;
    let patches = files.iter().filter_map(|file| {
        let before = file.previous_path.as_ref().unwrap_or(&file.path);
        Some(format!("diff --git a/{before} b/{}\n{}\n", file.path, file.patch.as_ref()?))
    });
    let usage = review.result.usage;
    body["artifactsReady"] = true.into();
    body["files"] = files.iter().map(described).collect();
    body["diff"] = patches.collect::<String>().into();
    body["budget"] = json!({
        "modelRequests": usage.model_requests,
        "toolCalls": usage.tool_calls,
        "inputTokens": usage.input_tokens,
        "outputTokens": usage.output_tokens,
        "costUsd": usage.cost_usd,
    });
    let Ok(conclusion) = &review.conclusion else { return };
    let findings = conclusion.publication.published.iter().map(|&id| {
        let verified = conclusion.verified.candidate(id);
        let found = &conclusion.record.candidates[id.index()];
        json!({
            "path": verified.path, "line": verified.line, "side": verified.side,
            "severity": verified.severity, "title": verified.title, "confidence": verified.confidence,
            "why": found.why.as_str(), "evidence": found.evidence.as_str(),
            "suggestedFix": found.suggested_fix.as_str(),
        })
    });
    let summaries: Vec<_> = review.result.summaries().iter().map(|it| it.text.as_str()).collect();
    body["review"] =
        json!({"summary": summaries.join("\n\n"), "findings": findings.collect::<Value>()});
    let limitations = conclusion.record.limitations();
    body["coverage"] = json!({"sufficient": limitations.is_empty(), "limitations": limitations});
}

fn described(file: &ChangedFile) -> Value {
    let (additions, deletions) = file.counts();
    json!({
        "path": file.path, "previousPath": file.previous_path, "status": file.status.to_string(),
        "additions": additions, "deletions": deletions, "patchAvailable": file.patch.is_some(),
    })
}
