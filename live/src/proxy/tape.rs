//! The recorded replies, by the request that each answers.

use std::{
    collections::{HashMap, HashSet},
    sync::{Mutex, OnceLock},
};

use retrial_corpus::{
    InputError,
    capture::{Exchange, RunFolders},
};

use retrial_wire::replace_in_reply;

use super::{
    Recorded, locked,
    matching::{Matcher, RequestKey, verbatim_key},
};

/// This much of the replies stays in memory, and the rest is read when it is asked for.
const KEPT_BYTES: usize = 8 << 20;

/// The positions of the exchanges that answer each request, in the recorded order.
type Index = HashMap<RequestKey, Vec<usize>>;

pub struct Tape {
    recorded: Recorded,
    matcher: Matcher,
    working_folder: String,
    serves_errors: bool,
    /// The replies that succeeded, by the very bytes of their requests.
    verbatim: Index,
    /// By what the model would see. That is slow to work out, and many runs never need it.
    matching: OnceLock<Result<Index, InputError>>,
    /// The first exchanges, without their requests.
    kept: Vec<Exchange>,
    /// Each exchange is served once.
    is_served: Mutex<Vec<bool>>,
}

/// A request that the tape has no reply to.
pub struct Miss {
    /// What the model would see of it, as lines.
    pub request: String,
    /// The same of the recorded request that is most like it.
    pub nearest: Option<String>,
}

impl Tape {
    /// `folders` are those of the run that it will serve. An error of the provider is served only
    /// if `serves_errors`, and no retry of its request succeeded.
    pub fn new(
        recorded: Recorded,
        folders: &RunFolders,
        ignored: Vec<regex::Regex>,
        serves_errors: bool,
    ) -> Result<Self, InputError> {
        let mut verbatim = Index::new();
        let mut kept = Vec::new();
        let mut is_served = Vec::new();
        let mut bytes = 0;
        for (position, exchange) in recorded.exchanges().enumerate() {
            let exchange = exchange?;
            is_served.push(false);
            if exchange.succeeded() {
                let key =
                    verbatim_key(&exchange.method, &exchange.path, exchange.request.as_bytes());
                verbatim.entry(key).or_default().push(position);
            }
            bytes += size_of::<Exchange>() + exchange.response.len();
            if bytes <= KEPT_BYTES {
                kept.push(Exchange { request: String::new(), ..exchange });
            }
        }
        Ok(Self {
            matcher: Matcher::new(
                recorded.folders().iter().chain([folders]),
                recorded.header().map(|it| it.started_at),
                ignored,
            ),
            recorded,
            working_folder: folders.working.clone(),
            serves_errors,
            verbatim,
            matching: OnceLock::new(),
            kept,
            is_served: Mutex::new(is_served),
        })
    }

    /// The reply to a request that is, byte for byte, a recorded one.
    pub(super) fn take_verbatim(
        &self,
        method: &str,
        path: &str,
        body: &[u8],
    ) -> Result<Option<Exchange>, InputError> {
        self.take_first(self.verbatim.get(&verbatim_key(method, path, body)))
    }

    /// The reply to a request that a model could not tell from `request`.
    pub(super) fn take(&self, request: &Exchange) -> Result<Option<Exchange>, InputError> {
        let index =
            self.matching.get_or_init(|| self.matching_index()).as_ref().map_err(Clone::clone)?;
        self.take_first(index.get(&self.matcher.key(
            &request.method,
            &request.path,
            &request.request,
        )))
    }

    fn matching_index(&self) -> Result<Index, InputError> {
        let mut replies = Index::new();
        let mut errors = Index::new();
        for (position, exchange) in self.recorded.exchanges().enumerate() {
            let exchange = exchange?;
            let key = self.matcher.key(&exchange.method, &exchange.path, &exchange.request);
            if exchange.succeeded() {
                replies.entry(key).or_default().push(position);
            } else if self.serves_errors && exchange.broken.is_none() {
                errors.entry(key).or_default().push(position);
            }
        }
        errors.extend(replies);
        Ok(errors)
    }

    fn take_first(&self, positions: Option<&Vec<usize>>) -> Result<Option<Exchange>, InputError> {
        let mut is_served = locked(&self.is_served);
        let Some(&position) = positions.into_iter().flatten().find(|&&it| !is_served[it]) else {
            return Ok(None);
        };
        is_served[position] = true;
        drop(is_served);
        let exchange = match self.kept.get(position) {
            Some(kept) => kept.clone(),
            None => self.recorded.exchange(position)?,
        };
        Ok(Some(self.moved_here(exchange)))
    }

    /// A tool call that names the recorded folder must look at this one, or it would miss a change.
    fn moved_here(&self, mut exchange: Exchange) -> Exchange {
        let here = &self.working_folder;
        let others = self.recorded.folders().iter().map(|run| &run.working);
        let mut others = others.filter(|there| there.len() > 1 && *there != here).peekable();
        let calls = others.peek().and_then(|_| exchange.completion()).unwrap_or_default().calls;
        if let Some(there) =
            others.find(|there| calls.iter().any(|it| it.arguments.contains(*there)))
        {
            exchange.response = replace_in_reply(&exchange.response, there, here);
        }
        exchange
    }

    /// The folders that the recorded runs worked in.
    pub fn earlier_folders(&self) -> Vec<String> {
        self.recorded.folders().iter().map(|run| run.working.clone()).collect()
    }

    /// The replies that succeeded, and that nothing asked for.
    pub(super) fn unused(&self) -> usize {
        let is_served = locked(&self.is_served);
        self.verbatim.values().flatten().filter(|&&position| !is_served[position]).count()
    }

    pub(super) fn explain(&self, request: &Exchange) -> Result<Miss, InputError> {
        let lines_of = |it: &Exchange| self.matcher.lines(&it.method, &it.path, &it.request);
        let request = lines_of(request);
        let own: HashSet<_> = request.lines().collect();
        let mut nearest = None;
        for exchange in self.recorded.exchanges() {
            let recorded = lines_of(&exchange?);
            let distance = own.symmetric_difference(&recorded.lines().collect()).count();
            if nearest.as_ref().is_none_or(|(least, _)| distance < *least) {
                nearest = Some((distance, recorded));
            }
        }
        Ok(Miss { nearest: nearest.map(|(_, recorded)| recorded), request })
    }
}
