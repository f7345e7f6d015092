//! The HTTP client.

use super::BaseUrl;

/// A client for `url` that follows no redirect, and takes any status as an answer.
pub(crate) fn client(url: &BaseUrl) -> ureq::Agent {
    let mut config = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("retrial/", env!("CARGO_PKG_VERSION")));
    if url.is_loopback() {
        // A proxy would carry the key off this machine in the clear.
        config = config.proxy(None);
    }
    config.build().into()
}
