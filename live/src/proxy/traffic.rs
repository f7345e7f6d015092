//! What went through the proxy.

use std::collections::BTreeMap;

use retrial_corpus::capture::ExchangeTotals;

use super::{Miss, server::LARGEST_BODY};

const LARGEST_MIB: usize = LARGEST_BODY >> 20;

#[derive(Default)]
pub struct Traffic {
    pub requests: u64,
    /// Those that the tape answered.
    pub served: u64,
    /// Those that went to the provider.
    pub forwarded: u64,
    /// Those that the provider has not finished answering.
    pub(super) in_flight: u64,
    /// Those that got no reply, because the tape has none.
    pub misses: u64,
    pub first_miss: Option<Miss>,
    /// The exchanges on the tape that nothing asked for.
    pub unused: usize,
    /// What went wrong, and how often.
    pub incidents: BTreeMap<Incident, u64>,
    /// Of the exchanges that a recording was given.
    pub totals: ExchangeTotals,
}

/// Something that went wrong with one request.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Incident {
    #[error("a request was larger than the limit of {LARGEST_MIB} MiB, and was refused")]
    RequestTooLarge,
    #[error("a reply was larger than the limit of {LARGEST_MIB} MiB, and was broken off")]
    ReplyTooLarge,
    #[error("the reviewer hung up while it sent a request, which was not passed on")]
    RequestCutOff,
    #[error("the reviewer hung up before the end of a reply, which was recorded whole")]
    ClientHungUp,
    #[error("a reply had not come a minute after the reviewer ended, so it was not recorded")]
    Abandoned,
    #[error("no reply from the provider: {0}")]
    NoReply(String),
    #[error("a reply broke off: {0}")]
    BrokenReply(String),
    #[error("a stream spelt out a key, so it was not kept")]
    EchoedKey,
    #[error("a request was refused, since --max-total-cost-usd has been reached")]
    CostLimit,
    #[error("a request was refused, since the recording cannot be written")]
    CannotRecord,
    #[error("the recording has no reply to {0}, which asks no model")]
    UnrecordedErrand(String),
}

impl Traffic {
    pub(super) fn note(&mut self, incident: Option<Incident>) {
        incident.into_iter().for_each(|incident| *self.incidents.entry(incident).or_default() += 1);
    }

    /// Whether the reviewer was denied an answer that it asked for.
    pub fn has_refusal(&self) -> bool {
        let refusals = [
            Incident::RequestTooLarge,
            Incident::CostLimit,
            Incident::CannotRecord,
            Incident::Abandoned,
        ];
        self.misses > 0 || refusals.iter().any(|incident| self.incidents.contains_key(incident))
    }
}
