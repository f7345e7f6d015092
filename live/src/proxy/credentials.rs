//! Keeps every credential that passes through the proxy out of the recording.

use std::{
    collections::BTreeMap,
    sync::{PoisonError, RwLock},
};

use axum::http::HeaderMap;
use itertools::Itertools;
use retrial_corpus::secrets::{self, KnownSecret};

/// The only parameters of a query that are stored.
const HARMLESS_PARAMETERS: [&str; 3] = ["alt", "api-version", "beta"];
const SECRET_HEADER_WORDS: [&str; 6] = ["auth", "key", "token", "cookie", "secret", "password"];

/// The secrets that have been seen so far. It has no `Debug`.
#[derive(Default)]
pub struct Credentials(RwLock<BTreeMap<String, KnownSecret>>);

impl Credentials {
    pub(super) fn learn_from_headers(&self, headers: &HeaderMap) {
        // Rate limits count tokens, and a key for idempotency is new in each request.
        let is_secret = |name: &str| {
            SECRET_HEADER_WORDS.iter().any(|word| name.contains(word))
                && !name.contains("ratelimit")
                && !name.contains("idempotency")
        };
        for (name, value) in headers.iter().filter(|(name, _)| is_secret(name.as_str())) {
            let value = value.to_str().unwrap_or_default();
            if name.as_str().contains("cookie") {
                // What follows the first semicolon of a reply's cookie is its path and its expiry.
                let count = if name == "set-cookie" { 1 } else { usize::MAX };
                let cookies = value.split(';').take(count).filter_map(|it| it.split_once('='));
                cookies.for_each(|(_, value)| self.learn(value));
            } else {
                self.learn(value.rsplit(' ').next().unwrap_or(value));
            }
        }
    }

    /// The part of `query` that may be stored.
    pub(super) fn harmless_part(&self, query: &str) -> String {
        let parameters = query.split('&').filter_map(|it| it.split_once('='));
        let (harmless, others): (Vec<_>, Vec<_>) =
            parameters.partition(|(name, _)| HARMLESS_PARAMETERS.contains(name));
        others.into_iter().for_each(|(_, value)| self.learn(value));
        harmless.into_iter().map(|(name, value)| format!("{name}={value}")).join("&")
    }

    fn learn(&self, secret: &str) {
        let secret = secret.trim();
        let known = || self.0.read().unwrap_or_else(PoisonError::into_inner).contains_key(secret);
        if secret.is_ascii() && !secrets::is_placeholder(secret) && !known() {
            let search = KnownSecret::new(secret);
            self.0.write().unwrap_or_else(PoisonError::into_inner).insert(secret.into(), search);
        }
    }

    pub(super) fn are_in(&self, text: &str) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).values().any(|it| it.is_in(text))
    }

    /// `text` without those secrets, and without anything else that looks like a credential.
    pub fn scrub(&self, text: &str) -> String {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let mut text = secrets::scrub(text, None).text;
        for secret in known.values() {
            if secret.is_in(&text) {
                text = secrets::scrub(&text, Some(secret)).text.into_owned().into();
            }
        }
        text.into_owned()
    }
}
