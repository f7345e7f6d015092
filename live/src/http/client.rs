//! The HTTP client.

use std::env;

use ureq::{
    Proxy,
    tls::{Certificate, RootCerts, TlsConfig},
};

use super::BaseUrl;

/// A client for `url` that follows no redirect, and takes any status as an answer.
pub(crate) fn client(url: &BaseUrl) -> ureq::Agent {
    let mut config = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy(url, Proxy::try_from_env(), |name| env::var(name).ok()))
        .user_agent(concat!("retrial/", env!("CARGO_PKG_VERSION")));
    if url.is_encrypted() {
        config = config.tls_config(TlsConfig::builder().root_certs(trusted_roots()).build());
    }
    config.build().into()
}

/// Those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, or else the system's, or else the bundled ones.
fn trusted_roots() -> RootCerts {
    let found = rustls_native_certs::load_native_certs().certs;
    if found.is_empty() {
        return RootCerts::WebPki;
    }
    found.iter().map(|root| Certificate::from_der(root).to_owned()).into()
}

/// The proxy for the URL's own scheme wins, as in curl. ureq's choice would put `ALL_PROXY` first.
fn proxy(
    url: &BaseUrl,
    ureqs_choice: Option<Proxy>,
    env: impl Fn(&str) -> Option<String>,
) -> Option<Proxy> {
    // A proxy would carry the key off this machine in the clear.
    let ureqs_choice = ureqs_choice.filter(|_| !url.is_loopback())?;
    // Only a proxy that ureq made knows `NO_PROXY`.
    if url.join("", None).parse().is_ok_and(|uri| ureqs_choice.is_no_proxy(&uri)) {
        return None;
    }
    let name = if url.is_encrypted() { "https_proxy" } else { "http_proxy" };
    let own = [name, &name.to_uppercase()].map(env);
    own.iter().flatten().find_map(|address| Proxy::new(address).ok()).or(Some(ureqs_choice))
}

/// None of these tests sends anything.
#[cfg(test)]
mod tests {
    use ureq::ProxyProtocol;

    use super::*;

    #[test]
    fn the_schemes_own_proxy_wins_except_on_loopback_and_for_excluded_hosts() {
        let chosen = |url: &str| {
            let for_all = Proxy::builder(ProxyProtocol::Socks5).host("all.invalid");
            let for_all = for_all.no_proxy("near.invalid").build().unwrap();
            let env = |name: &str| (name == "HTTPS_PROXY").then(|| "http://own.invalid".into());
            let proxy = proxy(&BaseUrl::parse(url).unwrap(), Some(for_all), env);
            proxy.map(|proxy| proxy.host().to_owned())
        };
        assert_eq!(chosen("https://far.invalid/v1").as_deref(), Some("own.invalid"));
        assert_eq!(chosen("http://far.invalid/v1").as_deref(), Some("all.invalid"));
        assert_eq!((chosen("https://near.invalid"), chosen("https://127.0.0.1")), (None, None));
    }
}
