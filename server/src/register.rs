//! Guides a person through making the App: two pages on loopback, with GitHub's own between them.

use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
    sync::{Arc, mpsc},
};

use axum::{Router, extract::Query, response::Html, routing::get};
use retrial_corpus::{InputError, atomic};
use retrial_live::github::{App, AppCredentials, Registration};
use retrial_reports::render::html::dashboard;
use serde::Deserialize;
use tokio::sync::Notify;

use crate::{
    PublicUrl, ServerError,
    http::{self, WEBHOOK_PATH},
    secrets::{environment_file, random_word},
};

pub struct RegisterOptions {
    pub api_url: String,
    pub name: String,
    pub organization: Option<String>,
    pub public_url: PublicUrl,
    /// On loopback. With 0, any that is free.
    pub port: u16,
    /// Where the secrets go.
    pub output: PathBuf,
}

#[derive(Deserialize)]
struct Returned {
    code: String,
}

/// `on_ready` gets the address for the person to open. Returns the App, and where to install it.
pub fn register(
    options: &RegisterOptions,
    on_ready: impl FnOnce(&str),
) -> Result<(App, String), ServerError> {
    let registration = Registration::new(&options.api_url)?;
    let output = &options.output;
    if output.exists() {
        let why = "it exists, and may hold an App's only key; name another --output";
        return Err(InputError::new(output, why).into());
    }
    // GitHub gives out the key once, so a place that cannot be written must show before that.
    atomic::write_private(output, |_| Ok(()))?;
    std::fs::remove_file(output)?;

    let credentials =
        registration.exchange(&code_from_browser(options, &registration, on_ready)?)?;
    let secrets = environment_file(&credentials)?;
    atomic::write_private(output, |out| out.write_all(secrets.as_bytes()))?;
    let AppCredentials { id, html_url, pem, .. } = credentials;
    Ok((App::new(&options.api_url, id, &pem)?, format!("{html_url}/installations/new")))
}

fn code_from_browser(
    options: &RegisterOptions,
    registration: &Registration,
    on_ready: impl FnOnce(&str),
) -> Result<String, ServerError> {
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, options.port));
    let listener =
        TcpListener::bind(address).map_err(|cause| ServerError::Listen { address, cause })?;
    // Any page in the browser could send a code of its own, but cannot guess this.
    let path = format!("/{}", random_word()?);
    let start = format!("http://{}{path}", listener.local_addr()?);
    let public_url = &options.public_url;
    let manifest = Registration::manifest(
        &options.name,
        &public_url.to_string(),
        &format!("{public_url}{WEBHOOK_PATH}"),
        &format!("{start}/done"),
    );
    let form_url = registration.form_url(options.organization.as_deref());
    let form = Html(dashboard::registration_page(&form_url, &manifest));

    let (sender, codes) = mpsc::channel();
    let is_done = Arc::new(Notify::new());
    let finish = Arc::clone(&is_done);
    let take_code = async move |Query(Returned { code })| {
        _ = sender.send(code);
        finish.notify_one();
        "GitHub has made the App. Go back to the terminal.\n"
    };
    let router =
        Router::new().route(&path, get(form)).route(&format!("{path}/done"), get(take_code));
    on_ready(&start);
    http::run(listener, router, async move { is_done.notified().await })?;
    Ok(codes.try_recv().map_err(std::io::Error::other)?)
}
