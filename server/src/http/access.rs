//! Who may see the dashboard: whoever has its token, or a cookie that the token has signed.

use axum::{
    Form,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::{Html, IntoResponse, Redirect, Response},
};
use retrial_reports::render::html::dashboard;
use ring::hmac;
use serde::Deserialize;

use super::Shared;
use crate::{job::now, service::Service};

const COOKIE: &str = "retrial_session";
const SESSION_SECONDS: i64 = 7 * 24 * 3600;

/// Signs with the dashboard's token. Changing that ends every session.
pub(super) struct Signer<'a> {
    token: &'a str,
    key: hmac::Key,
}

#[derive(Deserialize)]
pub(super) struct Login {
    token: String,
    /// The page that was asked for.
    next: String,
}

impl<'a> Signer<'a> {
    /// `None` if there is no dashboard.
    pub(super) fn of(service: &'a Service) -> Option<Self> {
        let token = service.options.secrets.dashboard_token.as_deref()?;
        Some(Self { token, key: hmac::Key::new(hmac::HMAC_SHA256, token.as_bytes()) })
    }

    /// What our own forms carry. A page of another site can make a browser send the cookie, but not this.
    pub(super) fn form_proof(&self) -> String {
        self.sign("form")
    }

    pub(super) fn allows_action(&self, headers: &HeaderMap, proof: &str) -> bool {
        self.has_bearer(headers) || self.has_signed("form", proof)
    }

    fn sign(&self, message: &str) -> String {
        hex::encode(hmac::sign(&self.key, message.as_bytes()))
    }

    fn has_signed(&self, message: &str, signature: &str) -> bool {
        hex::decode(signature)
            .is_ok_and(|tag| hmac::verify(&self.key, message.as_bytes(), &tag).is_ok())
    }

    /// It takes the same time however much of `given` is right.
    fn is_token(&self, given: &str) -> bool {
        self.has_signed(given.trim(), &self.sign(self.token))
    }

    fn has_bearer(&self, headers: &HeaderMap) -> bool {
        let given =
            headers.get(header::AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
        given.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && self.is_token(token)
        })
    }

    fn new_session(&self) -> String {
        let ends_at = now() + SESSION_SECONDS * 1000;
        format!("{ends_at}.{}", self.sign(&format!("session {ends_at}")))
    }

    fn has_session(&self, headers: &HeaderMap) -> bool {
        let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|it| it.to_str().ok());
        let cookies =
            lines.flat_map(|line| line.split(';')).filter_map(|it| it.trim().split_once('='));
        let mut sessions =
            cookies.filter(|(name, _)| *name == COOKIE).filter_map(|(_, it)| it.split_once('.'));
        sessions.any(|(ends_at, signature)| {
            self.has_signed(&format!("session {ends_at}"), signature)
                && ends_at.parse().is_ok_and(|ends_at: i64| now() < ends_at)
        })
    }
}

pub(super) async fn require_token(
    State(service): Shared,
    request: Request,
    next: Next,
) -> Response {
    let Some(signer) = Signer::of(&service) else { return StatusCode::NOT_FOUND.into_response() };
    if signer.has_bearer(request.headers()) || signer.has_session(request.headers()) {
        return next.run(request).await;
    }
    let page = request.uri().path_and_query().filter(|_| request.method().is_safe());
    refusal(page.map_or("/", |page| page.as_str()), false)
}

pub(super) async fn log_in(
    State(service): Shared,
    headers: HeaderMap,
    Form(login): Form<Login>,
) -> Response {
    let Some(signer) = Signer::of(&service) else { return StatusCode::NOT_FOUND.into_response() };
    let is_own_page = |page: &str| {
        (page == "/calibration" || page.starts_with("/pulls/") || page.starts_with("/?"))
            && page.bytes().all(|byte| byte.is_ascii_graphic())
    };
    let next = if is_own_page(&login.next) { &login.next } else { "/" };
    if !signer.is_token(&login.token) {
        return refusal(next, true);
    }
    let is_encrypted = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https")
        || service.options.public_url.as_ref().is_some_and(|url| url.is_encrypted());
    let cookie = format!(
        "{COOKIE}={}; Path=/; Max-Age={SESSION_SECONDS}; HttpOnly; SameSite=Lax{}",
        signer.new_session(),
        if is_encrypted { "; Secure" } else { "" }
    );
    ([(header::SET_COOKIE, cookie)], Redirect::to(next)).into_response()
}

fn refusal(next: &str, was_wrong: bool) -> Response {
    let page = Html(dashboard::login_page(next, was_wrong));
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], page).into_response()
}
