//! The webhook's endpoint.

use std::time::Duration;

use axum::{
    body::{self, Body, HttpBody},
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use retrial_live::github::mentions;

use super::{Shared, on_a_thread};
use crate::webhook::{LARGEST_BODY, Webhook};

/// GitHub itself waits no longer.
const TIME_TO_SEND: Duration = Duration::from_secs(10);

pub(super) async fn receive(State(service): Shared, headers: HeaderMap, body: Body) -> Response {
    let read = async {
        let is_too_large = body.size_hint().lower() > LARGEST_BODY as u64;
        if is_too_large { None } else { body::to_bytes(body, LARGEST_BODY).await.ok() }
    };
    let Ok(body) = tokio::time::timeout(TIME_TO_SEND, read).await else {
        return StatusCode::REQUEST_TIMEOUT.into_response();
    };
    on_a_thread(service, move |service| {
        let secrets = &service.options.secrets;
        let mentions = secrets.app.known_slug().map(|slug| mentions(Some(slug)));
        let webhook = Webhook {
            secret: &secrets.webhook_secret,
            app_id: secrets.app.id(),
            mentions: mentions.as_deref(),
        };
        Ok(match webhook.read(&headers, body.as_deref()) {
            Ok(request) => {
                service.enqueue(&request).inspect_err(|error| service.log(error))?;
                (StatusCode::ACCEPTED, "queued\n").into_response()
            }
            Err(no_job) => (no_job.status(), format!("{no_job}\n")).into_response(),
        })
    })
    .await
}
