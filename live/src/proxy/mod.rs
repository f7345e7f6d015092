//! A provider on loopback, which answers from a recording or passes requests on to a real one.

mod answer;
mod credentials;
mod matching;
mod recorded;
mod server;
mod tape;
mod traffic;
mod upstream;
mod volatile;

use std::{
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::response::Response;
use retrial_corpus::{InputError, capture::Exchange, stored::capture::CaptureWriter};

use self::{
    answer::ProxyState,
    server::{Answers, Incoming, Responder, Server},
};
pub use self::{
    credentials::Credentials,
    recorded::Recorded,
    tape::{Miss, Tape},
    traffic::{Incident, Traffic},
    upstream::Upstream,
};

/// How long to wait for replies that are still arriving when the reviewer has ended.
const PATIENCE: Duration = Duration::from_secs(60);

/// Prices replies, and says when no more may be bought.
pub trait Purse: Send + Sync {
    /// Counts a reply that was paid for, and returns its cost if that is known.
    fn pay_for(&self, exchange: &Exchange) -> Option<f64>;

    fn is_empty(&self) -> bool;
}

/// Where replies come from, and where they are kept.
pub struct ProxyParts {
    pub tape: Option<Tape>,
    /// Without one, a request that the tape cannot answer is a miss.
    pub upstream: Option<Upstream>,
    pub writer: Option<CaptureWriter>,
    /// False if the writer adds to the tape's own file.
    pub writes_served_replies: bool,
    pub purse: Arc<dyn Purse>,
}

pub struct Proxy {
    server: Server,
    state: Arc<ProxyState>,
}

/// What is left when the proxy has stopped.
pub struct StoppedProxy {
    pub traffic: Traffic,
    pub writer: Option<CaptureWriter>,
    pub credentials: Arc<Credentials>,
}

impl Proxy {
    pub fn start(parts: ProxyParts) -> io::Result<Self> {
        let ProxyParts { tape, upstream, writer, writes_served_replies, purse } = parts;
        let state = Arc::new(ProxyState {
            tape,
            upstream,
            writer: Mutex::new(writer),
            writes_served_replies,
            purse,
            credentials: Arc::default(),
            traffic: Mutex::default(),
            first_miss: Mutex::default(),
            fault: Mutex::default(),
        });
        let server = Server::start(Arc::clone(&state))?;
        Ok(Self { server, state })
    }

    /// It stands for the provider's base URL.
    pub fn base_url(&self) -> &str {
        &self.server.base_url
    }

    pub fn stop(self) -> Result<StoppedProxy, InputError> {
        self.server.stop(PATIENCE);
        let state = self.state;
        locked(&state.fault).take().map_or(Ok(()), Err)?;
        let writer = locked(&state.writer).take();
        let mut traffic = std::mem::take(&mut *locked(&state.traffic));
        let abandoned = traffic.in_flight;
        if abandoned > 0 {
            traffic.incidents.insert(Incident::Abandoned, abandoned);
        }
        if let Some(tape) = &state.tape {
            traffic.unused = tape.unused();
            traffic.first_miss =
                locked(&state.first_miss).as_ref().map(|it| tape.explain(it)).transpose()?;
        }
        Ok(StoppedProxy { traffic, writer, credentials: Arc::clone(&state.credentials) })
    }
}

impl Answers for ProxyState {
    fn at_once(&self, incoming: &Incoming) -> Option<Response> {
        self.answer_at_once(incoming).unwrap_or_else(|error| {
            locked(&self.fault).get_or_insert(error);
            None
        })
    }

    fn in_time(&self, incoming: &Incoming, responder: Responder) {
        if let Err(error) = self.answer(incoming, responder) {
            locked(&self.fault).get_or_insert(error);
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
