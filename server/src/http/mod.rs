//! The routes. A handler that touches the disk or GitHub runs on a thread of its own.

mod access;
mod actions;
mod api;
mod deliveries;
mod health;
mod pages;

use std::{net::TcpListener, sync::Arc};

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    routing::{get, post},
    serve::ListenerExt,
};

use crate::{ServerError, service::Service};

pub(crate) const WEBHOOK_PATH: &str = "/webhooks/github";

type Shared = State<Arc<Service>>;

pub(crate) fn serve(listener: TcpListener, service: Arc<Service>) -> Result<(), ServerError> {
    let dashboard = Router::new()
        .route("/", get(pages::list))
        .route("/pulls/{owner}/{repo}/{number}", get(pages::pull_request))
        .route("/calibration", get(pages::calibration))
        .route("/label", post(actions::label))
        .route("/retry", post(actions::retry))
        .route("/api/reviews/{owner}/{repo}/{number}", get(api::review))
        .route_layer(middleware::from_fn_with_state(Arc::clone(&service), access::require_token));
    let router = dashboard
        .route("/login", post(access::log_in))
        .route(WEBHOOK_PATH, post(deliveries::receive))
        .route("/health", get(async || "ok\n"))
        .route("/health/github", get(health::github))
        .layer(middleware::map_response(async |response| keep_private(response)));
    run(listener, router.with_state(service), std::future::pending())
}

/// Answers requests until `ending` comes.
pub(crate) fn run(
    listener: TcpListener,
    router: Router,
    ending: impl Future<Output = ()> + Send + 'static,
) -> Result<(), ServerError> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        Ok(axum::serve(listener, router).with_graceful_shutdown(ending).await?)
    })
}

fn keep_private(response: Response) -> impl IntoResponse {
    let headers = [
        (header::CACHE_CONTROL, "private, no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    (headers, response)
}

/// The error that `answer` gives is shown, so the caller must have been let in.
async fn on_a_thread(
    service: Arc<Service>,
    answer: impl FnOnce(&Service) -> Result<Response, ServerError> + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(move || answer(&service)).await {
        Ok(Ok(response)) => response,
        Ok(Err(error)) => (StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n")).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
