//! Where an endpoint is.

use std::net::IpAddr;

use retrial_wire::Dialect;
use ureq::http::Uri;

use super::EndpointError;

/// The URL that requests are posted to.
///
/// The HTTP client's own parser reads it, so the host that is checked is the host that is reached.
pub(super) struct Address(Uri);

impl Address {
    /// Reads `--base-url`, which may already end in the dialect's path.
    pub(super) fn parse(base_url: &str, dialect: Dialect) -> Result<Self, EndpointError> {
        let base: Uri = base_url.trim().parse().map_err(|_| EndpointError::NotHttp)?;
        let scheme = base.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"));
        let scheme = scheme.ok_or(EndpointError::NotHttp)?;
        let authority = base.authority().ok_or(EndpointError::NotHttp)?;
        if authority.as_str().contains('@') {
            return Err(EndpointError::Credentials);
        }
        let has_bad_port = authority.port().is_none() && authority.as_str() != authority.host();
        if authority.host().is_empty() || has_bad_port {
            return Err(EndpointError::NotHttp);
        }

        let authority = authority.as_str().to_ascii_lowercase();
        let path = dialect.path();
        let prefix = base.path().trim_end_matches('/').trim_end_matches(path);
        let query = base.query().map(|query| format!("?{query}")).unwrap_or_default();
        let url = format!("{scheme}://{authority}{prefix}{path}{query}");
        url.parse().map(Self).map_err(|_| EndpointError::NotHttp)
    }

    pub(super) fn uri(&self) -> &Uri {
        &self.0
    }

    pub(super) fn host(&self) -> &str {
        self.0.host().unwrap_or_default()
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.0.scheme_str() == Some("https")
    }

    pub(super) fn is_loopback(&self) -> bool {
        let ip_address = self.host().trim_matches(['[', ']']).parse::<IpAddr>();
        self.host() == "localhost" || ip_address.is_ok_and(|address| address.is_loopback())
    }

    /// Whether the host is `domain` or one of its subdomains.
    pub(super) fn is_within(&self, domain: &str) -> bool {
        let subdomain = self.host().strip_suffix(domain);
        subdomain.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(base_url: &str) -> Result<Address, EndpointError> {
        Address::parse(base_url, Dialect::ChatCompletions)
    }

    #[test]
    fn the_completions_path_is_added_once_and_a_query_is_kept() {
        for (base_url, url) in [
            ("http://127.0.0.1:8080", "http://127.0.0.1:8080/chat/completions"),
            (" HTTPS://Host.invalid/v1/ ", "https://host.invalid/v1/chat/completions"),
            ("https://a.invalid/v1/chat/completions", "https://a.invalid/v1/chat/completions"),
            ("https://a.invalid/v1?version=2", "https://a.invalid/v1/chat/completions?version=2"),
        ] {
            assert_eq!(parse(base_url).unwrap().uri().to_string(), url);
        }
    }

    #[test]
    fn anything_but_a_whole_http_url_is_refused() {
        for base_url in
            ["localhost:8080", "ftp://a.invalid", "http://", "http://:80", "http://localhost:99999"]
        {
            assert_eq!(parse(base_url).err(), Some(EndpointError::NotHttp), "{base_url}");
        }
    }
}
