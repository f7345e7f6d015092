//! Whether the App can work. Anyone may ask, so the answer names nobody and is kept for a moment.

use std::time::{Duration, Instant};

use axum::{
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use tokio::sync::Mutex;

use super::Shared;

const KEPT_FOR: Duration = Duration::from_secs(2);

pub(super) async fn github(State(service): Shared) -> Response {
    static LATEST: Mutex<Option<(Instant, bool)>> = Mutex::const_new(None);
    // A task of its own goes on if the caller hangs up, so only one check ever runs.
    let check = tokio::spawn(async move {
        let mut latest = LATEST.lock().await;
        if let Some((_, is_well)) = latest.filter(|(time, _)| time.elapsed() < KEPT_FOR) {
            return is_well;
        }
        let problems = tokio::task::spawn_blocking(move || service.options.secrets.app.problems());
        let is_well = matches!(problems.await, Ok(Ok(problems)) if problems.is_empty());
        *latest = Some((Instant::now(), is_well));
        is_well
    });
    if check.await.unwrap_or(false) {
        return "ok\n".into_response();
    }
    (StatusCode::SERVICE_UNAVAILABLE, "the App cannot work; `retrial serve check` says why\n")
        .into_response()
}
