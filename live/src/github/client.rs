//! Calls to GitHub's REST and GraphQL APIs, within its rate limits.

use std::{
    sync::{Mutex, PoisonError},
    thread,
    time::Duration,
};

use itertools::Itertools;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use ureq::http::{Method, Request, Response};

use super::{GitHubError, identity::Account};
use crate::{
    git::cache::Remote,
    http::{self, BaseUrl},
};

const PAGE: usize = 100;
const LARGEST_REPLY: u64 = 64 << 20;
const TIMEOUT: Duration = Duration::from_secs(60);
const MOST_WAITS: u32 = 5;
/// The primary limit is renewed every hour.
const LONGEST_WAIT: Duration = Duration::from_secs(3660);
const SHORT_WAIT: Duration = Duration::from_secs(5);
/// The pauses before a read is tried again. A write is not, since it may have been carried out.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(2)];

/// It has no `Debug`, which would show the token.
pub struct GitHub {
    url: BaseUrl,
    token: String,
    client: ureq::Agent,
    on_wait: fn(Duration),
    /// A rate limit that holds for longer is an error.
    longest_wait: Duration,
    /// Who the token acts as, if that is known without asking.
    pub(super) account: Option<Account>,
    /// `Some` in a dry run.
    held_back: Option<Mutex<Vec<HeldBackWrite>>>,
}

/// A write that a dry run did not make.
pub struct HeldBackWrite {
    pub call: String,
    pub body: Value,
}

struct Call<'a> {
    method: Method,
    path: &'a str,
    body: Option<&'a Value>,
    accept: &'static str,
    is_write: bool,
}

impl GitHub {
    pub(super) fn new(url: BaseUrl, token: String, on_wait: fn(Duration)) -> Self {
        let client = http::client(&url);
        Self {
            client,
            url,
            token,
            on_wait,
            longest_wait: LONGEST_WAIT,
            account: None,
            held_back: None,
        }
    }

    /// A client with another token, for a caller that comes back later rather than wait for long.
    pub(super) fn with_token(&self, token: String, account: Option<Account>) -> Self {
        Self {
            url: self.url.clone(),
            client: self.client.clone(),
            longest_wait: SHORT_WAIT,
            held_back: None,
            token,
            account,
            ..*self
        }
    }

    /// What git needs to fetch from `clone_url`, if the token may go there.
    pub(super) fn remote<'a>(&'a self, clone_url: &'a str) -> Option<Remote<'a>> {
        let url = BaseUrl::parse(clone_url).ok()?;
        let is_same_site = url.is_encrypted() && url.host() == site_of(&self.url);
        let is_local = url.is_loopback() && self.url.is_loopback();
        (is_same_site || is_local).then_some(Remote { url: clone_url, token: &self.token })
    }

    /// The same client, which only notes its writes.
    pub fn dry_run(self) -> Self {
        Self { held_back: Some(Mutex::default()), ..self }
    }

    pub(super) fn is_dry_run(&self) -> bool {
        self.held_back.is_some()
    }

    pub fn into_held_back_writes(self) -> Vec<HeldBackWrite> {
        self.held_back.unwrap_or_default().into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, GitHubError> {
        let call = Call::read(path);
        call.parsed(&self.make(&call)?)
    }

    /// A file's content.
    pub(super) fn get_raw(&self, path: &str) -> Result<Vec<u8>, GitHubError> {
        self.make(&Call { accept: "application/vnd.github.raw+json", ..Call::read(path) })
    }

    /// Every page of a list. Some lists are the `member` of an object.
    pub(super) fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        member: Option<&str>,
    ) -> Result<Vec<T>, GitHubError> {
        let mark = if path.contains('?') { '&' } else { '?' };
        let mut all = Vec::new();
        for page in 1.. {
            let reply: Value = self.get(&format!("{path}{mark}per_page={PAGE}&page={page}"))?;
            let items = Vec::<T>::deserialize(member.map_or(&reply, |member| &reply[member]));
            let items = items.map_err(|_| GitHubError::Unexpected(Call::read(path).name()))?;
            let is_last = items.len() < PAGE;
            all.extend(items);
            if is_last {
                break;
            }
        }
        Ok(all)
    }

    /// A call that gives out credentials.
    pub(super) fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T, GitHubError> {
        let call = Call { method: Method::POST, body, is_write: true, ..Call::read(path) };
        call.parsed(&self.make(&call)?)
    }

    /// Returns the id of what was written, which is 0 in a dry run.
    pub(super) fn write(
        &self,
        method: Method,
        path: &str,
        body: Value,
    ) -> Result<u64, GitHubError> {
        let call = Call { method, body: Some(&body), is_write: true, ..Call::read(path) };
        let Some(held_back) = &self.held_back else {
            let written: Value = call.parsed(&self.make(&call)?)?;
            return written["id"].as_u64().ok_or_else(|| GitHubError::Unexpected(call.name()));
        };
        let call = call.name();
        held_back.lock().unwrap_or_else(PoisonError::into_inner).push(HeldBackWrite { call, body });
        Ok(0)
    }

    /// The `data` of a query. Any error in it fails the whole.
    pub(super) fn query(&self, query: &str, variables: Value) -> Result<Value, GitHubError> {
        let body = json!({"query": query, "variables": variables});
        let call = Call { method: Method::POST, body: Some(&body), ..Call::read("/graphql") };
        let mut reply: Value = call.parsed(&self.make(&call)?)?;
        let error = &reply["errors"][0];
        match error["type"].as_str() {
            _ if error.is_null() && reply["data"].is_object() => Ok(reply["data"].take()),
            Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => Err(call.forbidden()),
            Some("NOT_FOUND") => {
                Err(GitHubError::NotFound("such repository or pull request".into()))
            }
            _ => {
                Err(GitHubError::Unavailable { call: call.name(), cause: self.message_in(&reply) })
            }
        }
    }

    fn make(&self, call: &Call) -> Result<Vec<u8>, GitHubError> {
        let mut pauses = PAUSES.iter().filter(|_| !call.is_write);
        let mut waits = 0;
        loop {
            let cause = match self.send(call) {
                Ok(reply) if let Some(wait) = rate_limit(&reply, waits) => {
                    waits += 1;
                    if waits > MOST_WAITS || wait > self.longest_wait {
                        return Err(GitHubError::RateLimited(wait));
                    }
                    (self.on_wait)(wait);
                    thread::sleep(wait);
                    continue;
                }
                Ok(reply) if reply.status().is_server_error() || reply.status() == 408 => {
                    reply.status().to_string()
                }
                Ok(reply) => return self.accepted(call, reply),
                Err(error) => error.to_string(),
            };
            match pauses.next() {
                Some(&pause) => thread::sleep(pause),
                None => return Err(GitHubError::Unavailable { call: call.name(), cause }),
            }
        }
    }

    fn send(&self, call: &Call) -> Result<Response<Vec<u8>>, ureq::Error> {
        let (path, query) = call
            .path
            .split_once('?')
            .map_or((call.path, None), |(path, query)| (path, Some(query)));
        // GitHub Enterprise Server has REST under /api/v3, and GraphQL beside that.
        let url = self.url.join(path, query).replace("/api/v3/graphql", "/api/graphql");
        let mut request = Request::builder()
            .method(&call.method)
            .uri(url)
            .header("accept", call.accept)
            .header("x-github-api-version", "2026-03-10");
        if !self.token.is_empty() {
            request = request.header("authorization", format!("Bearer {}", self.token));
        }
        let reply = match call.body {
            Some(body) => {
                self.run(request.header("content-type", "application/json").body(body.to_string())?)
            }
            None => self.run(request.body(())?),
        };
        let (head, mut body) = reply?.into_parts();
        Ok(Response::from_parts(head, body.with_config().limit(LARGEST_REPLY).read_to_vec()?))
    }

    fn run(
        &self,
        request: Request<impl ureq::AsSendBody>,
    ) -> Result<Response<ureq::Body>, ureq::Error> {
        self.client
            .run(self.client.configure_request(request).timeout_global(Some(TIMEOUT)).build())
    }

    fn accepted(&self, call: &Call, reply: Response<Vec<u8>>) -> Result<Vec<u8>, GitHubError> {
        let status = reply.status().as_u16();
        let refused = |message| GitHubError::Refused { call: call.name(), status, message };
        match status {
            200..300 => Ok(reply.into_body()),
            300..=399 => Err(refused("the repository has moved; use its new name".into())),
            401 => Err(GitHubError::BadToken),
            403 => Err(call.forbidden()),
            404 => Err(GitHubError::NotFound(call.bare_path().into())),
            _ => Err(refused(
                self.message_in(&serde_json::from_slice(reply.body()).unwrap_or_default()),
            )),
        }
    }

    fn message_in(&self, reply: &Value) -> String {
        let errors = reply["errors"].as_array().into_iter().flatten();
        let messages = [reply]
            .into_iter()
            .chain(errors)
            .filter_map(|it| it["message"].as_str().or(it.as_str()));
        let message = messages.take(3).join("; ");
        if self.token.is_empty() { message } else { message.replace(&self.token, "<redacted>") }
    }
}

impl<'a> Call<'a> {
    fn read(path: &'a str) -> Self {
        Self {
            method: Method::GET,
            path,
            body: None,
            accept: "application/vnd.github+json",
            is_write: false,
        }
    }

    fn bare_path(&self) -> &str {
        self.path.split('?').next().unwrap_or_default()
    }

    fn name(&self) -> String {
        format!("{} {}", self.method, self.bare_path())
    }

    fn parsed<T: DeserializeOwned>(&self, reply: &[u8]) -> Result<T, GitHubError> {
        serde_json::from_slice(reply).map_err(|_| GitHubError::Unexpected(self.name()))
    }

    fn forbidden(&self) -> GitHubError {
        // The first parts are the repository's name, which could be anything.
        let is_about = |part| self.bare_path().split('/').skip(4).any(|own| own == part);
        let (permission, remedy) = match self.is_write {
            true if is_about("check-runs") => (
                "checks: write",
                ". Only a workflow or an App can have it, so with a person's token publish no checks",
            ),
            true => (
                "pull-requests: write",
                ". A workflow that a fork starts with pull_request never has it",
            ),
            false if is_about("check-runs") => ("checks: read", ""),
            false if is_about("contents") => ("contents: read", ""),
            false if is_about("collaborators") => ("metadata: read", ""),
            false => ("pull-requests: read", ""),
        };
        GitHubError::Forbidden { call: self.name(), permission, remedy }
    }
}

/// The API's address, if a token may be sent to it.
pub(super) fn api_address(text: &str) -> Result<BaseUrl, GitHubError> {
    let url = BaseUrl::parse(text).ok().filter(|url| url.is_encrypted() || url.is_loopback());
    url.ok_or(GitHubError::BadUrl)
}

/// The host of the pages and repositories that go with an API.
pub(super) fn site_of(api: &BaseUrl) -> &str {
    api.host().strip_prefix("api.").unwrap_or(api.host())
}

/// How long to wait, if `reply` says that a rate limit turned the call away.
fn rate_limit(reply: &Response<Vec<u8>>, earlier_waits: u32) -> Option<Duration> {
    let number = |name| reply.headers().get(name)?.to_str().ok()?.parse::<i64>().ok();
    let is_spent = number("x-ratelimit-remaining") == Some(0);
    let body = || serde_json::from_slice::<Value>(reply.body()).unwrap_or_default();
    let is_limited = match reply.status().as_u16() {
        429 => true,
        422 => body().to_string().contains("submitted too quickly"),
        403 => {
            let says_so = || body()["message"].as_str().is_some_and(|it| it.contains("rate limit"));
            is_spent || number("retry-after").is_some() || says_so()
        }
        // GraphQL says so in a reply that is otherwise a success.
        200 => {
            reply.body().len() < 4096
                && body()["errors"][0]["type"]
                    .as_str()
                    .is_some_and(|it| it.starts_with("RATE_LIMIT"))
        }
        _ => false,
    };
    let until_reset =
        || Some(number("x-ratelimit-reset")? - jiff::Timestamp::now().as_second() + 1);
    let stated = number("retry-after").or_else(|| until_reset().filter(|_| is_spent));
    is_limited
        .then(|| Duration::from_secs(stated.unwrap_or(60 << earlier_waits).max(1).unsigned_abs()))
}
