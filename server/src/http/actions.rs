//! What the dashboard's buttons do.

use axum::{
    Form,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use serde::Deserialize;

use super::{Shared, access::Signer, on_a_thread, pages::recorded_review};
use crate::{
    job::Job,
    service::{Service, page_of},
};

#[derive(Deserialize)]
pub(super) struct Label {
    #[serde(default)]
    proof: String,
    job: i64,
    finding: String,
    choice: Answer,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Real,
    False,
    Clear,
}

#[derive(Deserialize)]
pub(super) struct Retry {
    #[serde(default)]
    proof: String,
    job: i64,
}

pub(super) async fn label(
    State(service): Shared,
    headers: HeaderMap,
    Form(form): Form<Label>,
) -> Response {
    if !is_allowed(&service, &headers, &form.proof) {
        return StatusCode::FORBIDDEN.into_response();
    }
    let real = match form.choice {
        Answer::Real => Some(true),
        Answer::False => Some(false),
        Answer::Clear => None,
    };
    on_a_thread(service, move |service| {
        let Some(job) = service.store.job(form.job)? else {
            return Ok(StatusCode::NOT_FOUND.into_response());
        };
        match recorded_review(service, &job)? {
            Some(review) if review.label(&form.finding, real)? => {
                Ok(Redirect::to(&page_of(&job)).into_response())
            }
            _ => Ok(StatusCode::NOT_FOUND.into_response()),
        }
    })
    .await
}

pub(super) async fn retry(
    State(service): Shared,
    headers: HeaderMap,
    Form(form): Form<Retry>,
) -> Response {
    if !is_allowed(&service, &headers, &form.proof) {
        return StatusCode::FORBIDDEN.into_response();
    }
    on_a_thread(service, move |service| {
        service.advance(form.job, Job::revive)?;
        Ok(Redirect::to("/").into_response())
    })
    .await
}

fn is_allowed(service: &Service, headers: &HeaderMap, proof: &str) -> bool {
    Signer::of(service).is_some_and(|signer| signer.allows_action(headers, proof))
}
