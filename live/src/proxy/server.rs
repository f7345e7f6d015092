//! Listens on loopback, and hands each request to whatever answers it.

use std::{io, net::Ipv4Addr, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{self, Body, Bytes},
    extract::Request,
    http::{HeaderMap, Method, StatusCode},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use tokio::{net::TcpListener, runtime::Runtime, sync::oneshot};

/// The largest request or reply that is passed on.
pub const LARGEST_BODY: usize = 64 << 20;

/// A request to the proxy's own path.
pub(super) struct Incoming {
    pub(super) method: Method,
    /// What follows the proxy's base URL.
    pub(super) path: String,
    pub(super) query: Option<String>,
    pub(super) headers: HeaderMap,
    pub(super) body: Result<Bytes, UnreadBody>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UnreadBody {
    TooLarge,
    HungUp,
}

/// Takes the head of the reply as soon as there is one.
pub(super) type Responder = oneshot::Sender<Response>;

pub(super) trait Answers: Send + Sync + 'static {
    /// It holds up every other request. Handing over to a thread would take longer than it does.
    fn at_once(&self, incoming: &Incoming) -> Option<Response>;

    /// It has a thread of its own.
    fn in_time(&self, incoming: &Incoming, responder: Responder);
}

pub(super) struct Server {
    runtime: Runtime,
    pub(super) base_url: String,
}

impl Server {
    pub(super) fn start(answers: Arc<impl Answers>) -> io::Result<Self> {
        // Any program or web page on this machine can reach the port, but cannot guess this.
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let prefix: Arc<str> = format!("/{}", hex::encode(secret)).into();

        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let base_url = format!("http://{}{prefix}", listener.local_addr()?);
        let router = Router::new().fallback(move |request: Request| async move {
            let Some(incoming) = Incoming::read(request, &prefix).await else {
                return StatusCode::NOT_FOUND.into_response();
            };
            if let Some(response) = answers.at_once(&incoming) {
                return response;
            }
            let (responder, response) = oneshot::channel();
            tokio::task::spawn_blocking(move || answers.in_time(&incoming, responder));
            response.await.unwrap_or_else(|_| StatusCode::BAD_GATEWAY.into_response())
        });
        // Without this, each chunk of a stream would wait for the last to be acknowledged.
        let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
        runtime.spawn(async { axum::serve(listener, router).await });
        Ok(Self { runtime, base_url })
    }

    /// Stops listening, and waits this long for the requests that are being answered.
    pub(super) fn stop(self, patience: Duration) {
        self.runtime.shutdown_timeout(patience);
    }
}

impl Incoming {
    async fn read(request: Request, prefix: &str) -> Option<Self> {
        let (head, body) = request.into_parts();
        let path = head.uri.path().strip_prefix(prefix)?;
        let climbs = |segment: &str| segment.to_lowercase().replace("%2e", ".") == "..";
        if !path.starts_with('/') || path.split('/').any(climbs) {
            return None;
        }
        Some(Self {
            path: path.to_owned(),
            query: head.uri.query().map(str::to_owned),
            body: read_body(body).await,
            method: head.method,
            headers: head.headers,
        })
    }
}

async fn read_body(body: Body) -> Result<Bytes, UnreadBody> {
    body::to_bytes(body, LARGEST_BODY).await.map_err(|error| match error
        .into_inner()
        .is::<http_body_util::LengthLimitError>(
    ) {
        true => UnreadBody::TooLarge,
        false => UnreadBody::HungUp,
    })
}

/// An error of the proxy's own, in a shape that the SDKs show and do not retry.
pub(super) fn refusal(status: StatusCode, message: &str) -> Response {
    let message = format!("retrial: {message}");
    let error = serde_json::json!({"type": "invalid_request_error", "message": message});
    let body = serde_json::json!({"type": "error", "error": error}).to_string();
    let retries = if status.is_server_error() { "true" } else { "false" };
    let headers = [("content-type", "application/json"), ("x-should-retry", retries)];
    (status, headers, body).into_response()
}
