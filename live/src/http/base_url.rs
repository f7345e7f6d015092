//! Where a provider is.

use std::net::IpAddr;

use ureq::http::Uri;

/// The URL below which requests are sent.
///
/// The HTTP client's own parser reads it, so the host that is checked is the host that is reached.
#[derive(Clone)]
pub struct BaseUrl(Uri);

/// No message repeats the URL, which might hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadUrl {
    NotHttp,
    Credentials,
}

impl BaseUrl {
    pub fn parse(text: &str) -> Result<Self, BadUrl> {
        let base: Uri = text.trim().parse().map_err(|_| BadUrl::NotHttp)?;
        let scheme = base.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"));
        let scheme = scheme.ok_or(BadUrl::NotHttp)?;
        let authority = base.authority().ok_or(BadUrl::NotHttp)?;
        if authority.as_str().contains('@') {
            return Err(BadUrl::Credentials);
        }
        let has_bad_port = authority.port().is_none() && authority.as_str() != authority.host();
        if authority.host().is_empty() || has_bad_port {
            return Err(BadUrl::NotHttp);
        }

        let authority = authority.as_str().to_ascii_lowercase();
        let query = base.query().map(|query| format!("?{query}")).unwrap_or_default();
        let url = format!("{scheme}://{authority}{}{query}", base.path());
        url.parse().map(Self).map_err(|_| BadUrl::NotHttp)
    }

    /// The URL of `path`, which starts with a slash and which this one may already end in.
    /// It has this URL's query, and then `query`.
    pub(crate) fn join(&self, path: &str, query: Option<&str>) -> String {
        let scheme = self.0.scheme_str().unwrap_or_default();
        let authority = self.0.authority().map_or("", |authority| authority.as_str());
        let prefix = self.path().strip_suffix(path).unwrap_or(self.path());
        let queries: Vec<_> = self.0.query().into_iter().chain(query).collect();
        let mark = if queries.is_empty() { "" } else { "?" };
        format!("{scheme}://{authority}{prefix}{path}{mark}{}", queries.join("&"))
    }

    /// Its path, without a slash at the end.
    pub(crate) fn path(&self) -> &str {
        self.0.path().trim_end_matches('/')
    }

    pub(crate) fn host(&self) -> &str {
        self.0.host().unwrap_or_default()
    }

    pub fn is_encrypted(&self) -> bool {
        self.0.scheme_str() == Some("https")
    }

    pub fn is_loopback(&self) -> bool {
        let ip_address = self.host().trim_matches(['[', ']']).parse::<IpAddr>();
        self.host() == "localhost" || ip_address.is_ok_and(|address| address.is_loopback())
    }

    /// Whether the host is `domain` or one of its subdomains.
    pub(crate) fn is_within(&self, domain: &str) -> bool {
        let subdomain = self.host().strip_suffix(domain);
        subdomain.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_completions_path_is_added_once_and_a_query_is_kept() {
        for (base_url, url) in [
            ("http://127.0.0.1:8080", "http://127.0.0.1:8080/chat/completions"),
            (" HTTPS://Host.invalid/v1/ ", "https://host.invalid/v1/chat/completions"),
            ("https://a.invalid/v1/chat/completions", "https://a.invalid/v1/chat/completions"),
            ("https://a.invalid/v1?version=2", "https://a.invalid/v1/chat/completions?version=2"),
        ] {
            assert_eq!(BaseUrl::parse(base_url).unwrap().join("/chat/completions", None), url);
        }
    }

    #[test]
    fn anything_but_a_whole_http_url_is_refused() {
        for base_url in
            ["localhost:8080", "ftp://a.invalid", "http://", "http://:80", "http://localhost:99999"]
        {
            assert_eq!(BaseUrl::parse(base_url).err(), Some(BadUrl::NotHttp), "{base_url}");
        }
    }
}
