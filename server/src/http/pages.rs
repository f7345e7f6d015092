//! Gathers what each page of the dashboard shows.

use std::{fs, sync::Mutex};

use axum::{
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
};
use retrial_corpus::{InputError, Inputs};
use retrial_harness::policy::Settings;
use retrial_live::{github::PullRequestName, labelling::RecordedReview};
use retrial_replay::{
    calibrate::{Calibration, CalibrationOptions},
    cases::{Corpus, Evaluation, LoadOptions},
    details::Details,
};
use retrial_reports::{
    CommandResult, Document, Report,
    render::html::dashboard::{self, Frame},
    views::dashboard::{self as view, Overview, ReviewPage, Run},
};
use serde::Deserialize;

use super::{Shared, access::Signer, on_a_thread};
use crate::{
    ServerError,
    job::{Job, State as JobState},
    service::{Service, locked, page_of, page_of_pull_request},
};

const MOST_LISTED: u32 = 200;

/// Gaston's links name a pull request so.
#[derive(Deserialize)]
pub(super) struct Wanted {
    repo: Option<String>,
    pr: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct WhichRun {
    job: Option<i64>,
}

pub(super) async fn list(State(service): Shared, Query(wanted): Query<Wanted>) -> Response {
    if let Some((repository, number)) = wanted.repo.zip(wanted.pr)
        && let Ok(name) = format!("{repository}#{number}").parse::<PullRequestName>()
    {
        return Redirect::to(&format!("/pulls/{}/{number}", name.repository())).into_response();
    }
    on_a_thread(service, |service| {
        let spending = service.store.spent_today()?;
        let of_pull_request =
            |job: &Job| Run { link: page_of_pull_request(&job.request), ..run(job) };
        let latest = service.store.latest_reviews(MOST_LISTED)?;
        let overview = Overview {
            unfinished_jobs: service.store.count_unfinished()?,
            spent_today_usd: spending.usd,
            estimated_requests: spending.estimated,
            max_daily_cost_usd: service.options.max_daily_cost_usd,
            dead_letters: service.store.dead()?.iter().map(run).collect(),
            is_whole: latest.len() < MOST_LISTED as usize,
            latest: latest.iter().map(of_pull_request).collect(),
        };
        Ok(page(service, &view::overview(&overview), true))
    })
    .await
}

pub(super) async fn pull_request(
    State(service): Shared,
    Path((owner, repo, number)): Path<(String, String, u32)>,
    Query(which): Query<WhichRun>,
    headers: HeaderMap,
) -> Response {
    on_a_thread(service, move |service| {
        let jobs = service.store.reviews_of(&format!("{owner}/{repo}"), number)?;
        let Some(job) = jobs.iter().rfind(|job| which.job.is_none_or(|id| id == job.id)) else {
            return Ok(
                (StatusCode::NOT_FOUND, page(service, &view::no_review(), true)).into_response()
            );
        };
        let labelled_at = fs::metadata(service.folder.labels()).and_then(|it| it.modified()).ok();
        let labelled_at = labelled_at.and_then(|time| jiff::Timestamp::try_from(time).ok());
        let tag =
            format!("{}-{}", revision(&jobs), labelled_at.unwrap_or_default().as_nanosecond());
        unless_unchanged(&headers, &tag, || {
            let recorded = recorded_review(service, job)?;
            let shown = ReviewPage {
                run: run(job),
                all_runs: jobs.iter().rev().map(run).collect(),
                review: recorded.as_ref().map(|recorded| &recorded.review),
            };
            Ok(page(service, &view::review(&shown), true))
        })
    })
    .await
}

pub(super) async fn calibration(State(service): Shared) -> Response {
    // It reads every recording, so reloading the page must not multiply that memory.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    on_a_thread(service, |service| {
        let _turn = locked(&ONE_AT_A_TIME);
        let recordings = service.folder.recordings();
        if fs::read_dir(&recordings)?.next().is_none() {
            return Ok(page(service, &view::no_history(), false));
        }
        let labels = Vec::from_iter(Some(service.folder.labels()).filter(|sheet| sheet.exists()));
        let inputs = Inputs::open(&[recordings], &labels)?;
        let corpus = Corpus::load(&inputs, &LoadOptions::default(), &|_| ());
        let overrides = Settings::default();
        let evaluation = Evaluation::new(&corpus, &overrides);
        let calibration = Calibration::new(&evaluation, CalibrationOptions::default());
        let details = Details::of_calibration(&evaluation, &calibration);
        let report =
            Report { subject: CommandResult::Calibrate(&calibration), details: Some(&details) };
        Ok(page(service, &view::calibration(report.document(), &corpus.inventory.errors), false))
    })
    .await
}

/// What the job has recorded so far, with its labels.
pub(super) fn recorded_review(
    service: &Service,
    job: &Job,
) -> Result<Option<RecordedReview>, InputError> {
    let Some(target) = &job.target else { return Ok(None) };
    let open = || {
        let path = service.folder.recording_of(job, target);
        path.exists().then(|| RecordedReview::open(&path, &service.folder.labels())).transpose()
    };
    // It moves when it has been delivered, which may be just now.
    open().or_else(|_| open())
}

pub(super) fn revision(jobs: &[Job]) -> i64 {
    jobs.iter().map(|job| job.updated_at).max().unwrap_or(0)
}

pub(super) fn unless_unchanged(
    headers: &HeaderMap,
    tag: &str,
    answer: impl FnOnce() -> Result<Response, ServerError>,
) -> Result<Response, ServerError> {
    let tag = format!("\"{tag}\"");
    let response = match headers.get(header::IF_NONE_MATCH).is_some_and(|seen| *seen == tag) {
        true => StatusCode::NOT_MODIFIED.into_response(),
        false => answer()?,
    };
    Ok(([(header::ETAG, tag)], response).into_response())
}

fn page(service: &Service, document: &Document, is_live: bool) -> Response {
    let proof = Signer::of(service).map(|signer| signer.form_proof()).unwrap_or_default();
    Html(dashboard::page(document, Frame { proof: &proof, is_live })).into_response()
}

fn run(job: &Job) -> Run {
    let has_ended = matches!(job.state, JobState::Done | JobState::Dead | JobState::Failing);
    let received_at = jiff::Timestamp::from_millisecond(job.received_at).unwrap_or_default();
    Run {
        id: job.id,
        link: page_of(job),
        pull_request: job.request.to_string(),
        title: job.target.as_ref().map(|target| target.title.clone()).unwrap_or_default(),
        head: job.target.as_ref().map(|target| target.comparison.head.clone()),
        requested_by: job.request.requested_by().map(Into::into),
        received_at: received_at.strftime("%Y-%m-%d %H:%M UTC").to_string(),
        status: job.status(),
        has_ended,
        error: job.error.clone(),
    }
}
