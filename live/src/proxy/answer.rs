//! Answers one request: from the tape if it can, and otherwise from the provider.

use std::{
    borrow::Cow,
    io::Read,
    sync::{Arc, Mutex},
    time::Instant,
};

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use retrial_corpus::{
    InputError,
    capture::{CaptureLine, Exchange},
    stored::capture::CaptureWriter,
};

use super::{
    Credentials, Incident, Purse, Tape, Traffic, Upstream, locked,
    server::{Incoming, LARGEST_BODY, Responder, UnreadBody, refusal},
};

pub(super) struct ProxyState {
    pub(super) tape: Option<Tape>,
    pub(super) upstream: Option<Upstream>,
    pub(super) writer: Mutex<Option<CaptureWriter>>,
    pub(super) writes_served_replies: bool,
    pub(super) purse: Arc<dyn Purse>,
    pub(super) credentials: Arc<Credentials>,
    pub(super) traffic: Mutex<Traffic>,
    pub(super) first_miss: Mutex<Option<Exchange>>,
    /// The first time that the tape could not be read or the recording written.
    pub(super) fault: Mutex<Option<InputError>>,
}

impl ProxyState {
    /// The reply to a request that needs no waiting and no rewriting: one of the tape's own.
    pub(super) fn answer_at_once(
        &self,
        incoming: &Incoming,
    ) -> Result<Option<Response>, InputError> {
        let (Some(tape), Ok(body), None) = (&self.tape, &incoming.body, &self.upstream) else {
            return Ok(None);
        };
        let recorded = tape.take_verbatim(incoming.method.as_str(), &incoming.path, body)?;
        Ok(recorded.map(|recorded| {
            let mut traffic = locked(&self.traffic);
            traffic.requests += 1;
            traffic.served += 1;
            response_of(recorded)
        }))
    }

    pub(super) fn answer(
        &self,
        incoming: &Incoming,
        responder: Responder,
    ) -> Result<(), InputError> {
        locked(&self.traffic).requests += 1;
        let body = match &incoming.body {
            Ok(body) => body,
            Err(UnreadBody::TooLarge) => return self.refuse(responder, Incident::RequestTooLarge),
            Err(UnreadBody::HungUp) => return self.refuse(responder, Incident::RequestCutOff),
        };
        // Without a tape to look in, nothing need delay the request.
        let request = self.tape.as_ref().map(|_| self.as_stored(incoming, body));
        if let Some((tape, request)) = self.tape.as_ref().zip(request.as_ref())
            && let Some(recorded) = tape.take(request)?
        {
            return self.serve(recorded, request, responder);
        }
        match (&self.upstream, request) {
            (Some(_), _) if self.purse.is_empty() => self.refuse(responder, Incident::CostLimit),
            (Some(_), _) if locked(&self.fault).is_some() => {
                self.refuse(responder, Incident::CannotRecord)
            }
            (Some(upstream), _) => self.forward(upstream, incoming, body, responder),
            (None, request) => self.miss(request.unwrap_or_default(), responder),
        }
    }

    /// The request's part of an exchange.
    fn as_stored(&self, incoming: &Incoming, body: &[u8]) -> Exchange {
        self.credentials.learn_from_headers(&incoming.headers);
        let query = self.credentials.harmless_part(incoming.query.as_deref().unwrap_or_default());
        let path = format!("{}?{query}", incoming.path);
        let is_zstd = incoming.headers.get("content-encoding").is_some_and(|it| it == "zstd");
        let expanded =
            is_zstd.then(|| expand(body)).flatten().map_or(Cow::Borrowed(body), Cow::Owned);
        Exchange {
            method: incoming.method.to_string(),
            path: self.credentials.scrub(path.trim_end_matches('?')),
            request: self.credentials.scrub(&String::from_utf8_lossy(&expanded)),
            ..Exchange::default()
        }
    }

    fn serve(
        &self,
        recorded: Exchange,
        request: &Exchange,
        responder: Responder,
    ) -> Result<(), InputError> {
        locked(&self.traffic).served += 1;
        _ = responder.send(response_of(recorded.clone()));
        let exchange =
            Exchange { path: request.path.clone(), request: request.request.clone(), ..recorded };
        self.keep(exchange, self.writes_served_replies)
    }

    fn forward(
        &self,
        upstream: &Upstream,
        incoming: &Incoming,
        body: &[u8],
        responder: Responder,
    ) -> Result<(), InputError> {
        locked(&self.traffic).in_flight += 1;
        let started = Instant::now();
        let mut forwarded = upstream.forward(incoming, body, responder, &self.credentials);
        let took_ms = started.elapsed().as_millis() as u64;
        let Exchange { method, path, request, .. } = self.as_stored(incoming, body);
        let mut exchange =
            Exchange { method, path, request, took_ms, ..std::mem::take(&mut forwarded.exchange) };
        exchange.response = self.credentials.scrub(&exchange.response);
        exchange.cost_usd = self.purse.pay_for(&exchange);
        // A stream may spell a key out over several events, where it cannot be taken out.
        let is_stream = !exchange.response.starts_with('{');
        if is_stream && self.credentials.are_in(&format!("{:?}", exchange.completion())) {
            forwarded.incident = Some(Incident::EchoedKey);
            exchange.broken = Some(Incident::EchoedKey.to_string());
            exchange.response.clear();
        }
        let mut traffic = locked(&self.traffic);
        traffic.in_flight -= 1;
        traffic.forwarded += 1;
        traffic.note(forwarded.incident.take());
        drop(traffic);
        self.keep(exchange, true)?;
        drop(forwarded);
        locked(&self.writer).as_ref().map_or(Ok(()), CaptureWriter::sync)
    }

    fn keep(&self, exchange: Exchange, is_written: bool) -> Result<(), InputError> {
        let mut writer = locked(&self.writer);
        let Some(writer) = writer.as_mut() else { return Ok(()) };
        locked(&self.traffic).totals.add(&exchange);
        if is_written { writer.append(CaptureLine::Exchange(exchange)) } else { Ok(()) }
    }

    fn miss(&self, request: Exchange, responder: Responder) -> Result<(), InputError> {
        // Whether a client lists the models may depend on its cache, and no model sees that.
        if request.method != "POST" {
            return self.refuse(responder, Incident::UnrecordedErrand(request.path));
        }
        locked(&self.traffic).misses += 1;
        locked(&self.first_miss).get_or_insert(request);
        _ = responder
            .send(refusal(StatusCode::BAD_REQUEST, "the recording has no reply to this request"));
        Ok(())
    }

    fn refuse(&self, responder: Responder, incident: Incident) -> Result<(), InputError> {
        let status = match incident {
            Incident::RequestTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Incident::UnrecordedErrand(_) => StatusCode::NOT_FOUND,
            _ => StatusCode::BAD_REQUEST,
        };
        let response = refusal(status, &incident.to_string());
        locked(&self.traffic).note(Some(incident));
        _ = responder.send(response);
        Ok(())
    }
}

fn response_of(recorded: Exchange) -> Response {
    let status = StatusCode::from_u16(recorded.status).unwrap_or(StatusCode::BAD_GATEWAY);
    let content_type = recorded.content_type.unwrap_or_else(|| "application/json".into());
    (status, [("content-type", content_type)], recorded.response).into_response()
}

fn expand(compressed: &[u8]) -> Option<Vec<u8>> {
    let mut expanded = Vec::new();
    zstd::Decoder::new(compressed)
        .ok()?
        .take(LARGEST_BODY as u64)
        .read_to_end(&mut expanded)
        .ok()?;
    Some(expanded)
}
