//! A place that the operator allows archives to be downloaded from.

use std::{fmt, str::FromStr, sync::OnceLock};

use super::package::Ecosystem;
use crate::http::{self, BadUrl, BaseUrl};

/// One value of `--registry KIND=URL`.
#[derive(Clone)]
pub struct Registry {
    pub(super) ecosystem: Ecosystem,
    base: BaseUrl,
    client: OnceLock<ureq::Agent>,
}

/// No message repeats the value, which might hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadRegistry {
    #[error("expected KIND=URL, where KIND is pypi, npm or cargo")]
    Kind,
    #[error("expected an https:// URL after the `=`, or an http:// one on this machine")]
    NotHttps,
    #[error("expected a URL without a user name, password, query or fragment")]
    Credentials,
}

impl FromStr for Registry {
    type Err = BadRegistry;

    fn from_str(text: &str) -> Result<Self, BadRegistry> {
        let (kind, url) = text.split_once('=').ok_or(BadRegistry::Kind)?;
        let ecosystem = kind.parse().map_err(|_| BadRegistry::Kind)?;
        let base = BaseUrl::parse(url).map_err(|error| match error {
            BadUrl::NotHttp => BadRegistry::NotHttps,
            BadUrl::Credentials => BadRegistry::Credentials,
        })?;
        if url.contains(['?', '#']) {
            return Err(BadRegistry::Credentials);
        }
        if !base.is_encrypted() && !base.is_loopback() {
            return Err(BadRegistry::NotHttps);
        }
        Ok(Self { ecosystem, base, client: OnceLock::new() })
    }
}

impl Registry {
    /// Its URL, without a slash at the end.
    pub(super) fn url(&self) -> String {
        self.base.join("", None)
    }

    pub(super) fn client(&self) -> &ureq::Agent {
        self.client.get_or_init(|| http::client(&self.base))
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.ecosystem, self.url())
    }
}
