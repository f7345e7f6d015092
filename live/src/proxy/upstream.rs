//! Passes a request on to the one provider, and its reply back as it arrives.

use std::io::{self, Read};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, HeaderName, Request, Response, StatusCode},
};
use retrial_corpus::capture::Exchange;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::{
    Credentials, Incident,
    server::{Incoming, LARGEST_BODY, Responder, refusal},
};
use crate::http::{self, BaseUrl};

/// These describe one connection, and not the message.
const HOP_HEADERS: [&str; 10] = [
    "accept-encoding",
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "te",
    "transfer-encoding",
    "upgrade",
];

pub struct Upstream {
    url: BaseUrl,
    client: ureq::Agent,
}

/// A reply that has been passed on, but for its end.
pub(super) struct Forwarded {
    /// Only its reply is filled in, and that is not scrubbed yet.
    pub(super) exchange: Exchange,
    pub(super) incident: Option<Incident>,
    /// The client sees the end of the reply when this is dropped.
    pub(super) _open_stream: Option<UnboundedSender<io::Result<Bytes>>>,
}

impl Upstream {
    pub fn new(url: BaseUrl) -> Self {
        Self { client: http::client(&url), url }
    }

    pub(super) fn forward(
        &self,
        incoming: &Incoming,
        body: &[u8],
        responder: Responder,
        credentials: &Credentials,
    ) -> Forwarded {
        let url = self.url.join(&incoming.path, incoming.query.as_deref());
        credentials.harmless_part(url.split_once('?').map_or("", |(_, query)| query));
        let reply = match self.send(incoming, &url, body) {
            // The client would follow it, with its key and past the proxy.
            Ok(reply) if reply.status().is_redirection() => Err(
                "it answered with a redirect, which is not followed; give --upstream the new URL"
                    .into(),
            ),
            Ok(reply) => Ok(reply),
            Err(error) => Err(credentials.scrub(&error.to_string())),
        };
        match reply {
            Ok(reply) => {
                credentials.learn_from_headers(reply.headers());
                pass_on(reply, responder)
            }
            Err(reason) => {
                let status = StatusCode::BAD_GATEWAY;
                _ = responder
                    .send(refusal(status, &format!("no reply from the provider: {reason}")));
                Forwarded {
                    exchange: Exchange {
                        status: status.as_u16(),
                        broken: Some(reason.clone()),
                        ..Exchange::default()
                    },
                    incident: Some(Incident::NoReply(reason)),
                    _open_stream: None,
                }
            }
        }
    }

    fn send(
        &self,
        incoming: &Incoming,
        url: &str,
        body: &[u8],
    ) -> Result<Response<ureq::Body>, ureq::Error> {
        let mut request = Request::builder().method(&incoming.method).uri(url);
        for (name, value) in end_to_end(&incoming.headers) {
            request = request.header(name, value);
        }
        let request = request.header("accept-encoding", "identity");
        match body.is_empty() && incoming.method.is_safe() {
            true => self.client.run(request.body(())?),
            false => self.client.run(request.body(body)?),
        }
    }
}

fn end_to_end(headers: &HeaderMap) -> impl Iterator<Item = (HeaderName, axum::http::HeaderValue)> {
    let kept = headers.iter().filter(|(name, _)| !HOP_HEADERS.contains(&name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone()))
}

/// It reads on if the client hangs up, since the reply is paid for either way.
fn pass_on(reply: Response<ureq::Body>, responder: Responder) -> Forwarded {
    let (head, body) = reply.into_parts();
    let (stream, chunks) = mpsc::unbounded_channel();
    let mut response = Response::new(Body::from_stream(UnboundedReceiverStream::new(chunks)));
    *response.status_mut() = head.status;
    // The client library has undone any compression.
    response
        .headers_mut()
        .extend(end_to_end(&head.headers).filter(|(name, _)| name != "content-encoding"));
    _ = responder.send(response);

    let mut reader = body.into_reader();
    let mut whole = Vec::new();
    let mut buffer = [0; 16 << 10];
    let mut has_hung_up = false;
    let broken = loop {
        match reader.read(&mut buffer) {
            Ok(0) => break None,
            Ok(length) if whole.len() + length > LARGEST_BODY => {
                break Some(Incident::ReplyTooLarge);
            }
            Ok(length) => {
                has_hung_up |= stream.send(Ok(Bytes::copy_from_slice(&buffer[..length]))).is_err();
                whole.extend(&buffer[..length]);
            }
            Err(error) => break Some(Incident::BrokenReply(error.to_string())),
        }
    };
    if let Some(incident) = &broken {
        _ = stream.send(Err(io::Error::other(incident.to_string())));
    }
    let content_type = head.headers.get("content-type").and_then(|value| value.to_str().ok());
    let exchange = Exchange {
        status: head.status.as_u16(),
        content_type: content_type.map(str::to_owned),
        response: String::from_utf8_lossy(&whole).into_owned(),
        broken: broken.as_ref().map(Incident::to_string),
        ..Exchange::default()
    };
    let incident = broken.or(has_hung_up.then_some(Incident::ClientHungUp));
    Forwarded { exchange, incident, _open_stream: Some(stream) }
}
