//! The pages of the service. They load nothing from elsewhere, and work without their script.

use maud::{Markup, PreEscaped, html};

use super::{content, inert, page as whole_page, text};
use crate::{
    Document,
    document::{Choice, FindingInFull, Link, Patch},
    words::{clipped, count},
};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; \
                      img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'";
const MOST_PATCH_LINES: usize = 20_000;
const LONGEST_TEXT: usize = 4000;

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// What a form must carry to be accepted.
    pub proof: &'a str,
    /// Whether the page keeps itself up to date.
    pub is_live: bool,
}

pub fn page(document: &Document, frame: Frame) -> String {
    let script = if frame.is_live { include_str!("live.js") } else { include_str!("page.js") };
    let body = html! {
        nav.site aria-label="Pages" {
            a href="/" { "Pull requests" }
            a href="/calibration" { "Calibration" }
            span #offline role="status" hidden { "Out of date: the service does not answer. Reload the page." }
        }
        div #content { (content(document, frame.proof)) }
        script { (PreEscaped(script)) }
    };
    whole_page(&text(&document.title), POLICY, body)
}

/// `next` is the page to go on to.
pub fn login_page(next: &str, was_wrong: bool) -> String {
    let body = html! {
        header { p.brand { "retrial" } h1 { "Sign in" } }
        main {
            @if was_wrong { p role="alert" { "That is not the token." } }
            p { "Give the value of " code { "RETRIAL_DASHBOARD_TOKEN" } " that the service runs with." }
            form.choice method="post" action="/login" {
                input type="hidden" name="next" value=(next);
                label { "Token " input type="password" name="token" required autofocus; }
                button { "Sign in" }
            }
        }
    };
    whole_page("Sign in", POLICY, body)
}

/// It posts an App's manifest to GitHub.
pub fn registration_page(form_url: &str, manifest: &str) -> String {
    let body = html! {
        header { p.brand { "retrial" } h1 { "Make the GitHub App" } }
        main {
            p { "The App will be private. It can read code, and write checks, comments and reviews. GitHub asks you to confirm its name." }
            form.choice method="post" action=(form_url) {
                input type="hidden" name="manifest" value=(manifest);
                button { "Go on at GitHub" }
            }
        }
    };
    whole_page("Make the GitHub App", super::POLICY, body)
}

pub(super) fn links(links: &[Link]) -> Markup {
    html! {
        ul.links { @for link in links {
            li { a href=(link.path) { (text(&link.name)) } span { (text(&link.description)) } strong { (text(&link.status)) } }
        } }
    }
}

pub(super) fn choice(choice: &Choice, proof: &str) -> Markup {
    html! {
        form.choice method="post" action=(choice.action) {
            input type="hidden" name="proof" value=(proof);
            @for (name, value) in &choice.fields { input type="hidden" name=(name) value=(value); }
            span { (text(&choice.question)) }
            @for &(value, words) in &choice.buttons {
                button name="choice" value=(value) aria-pressed=[(choice.chosen == Some(value)).then_some("true")] { (words) }
            }
        }
    }
}

pub(super) fn finding(finding: &FindingInFull) -> Markup {
    html! {
        article.finding {
            h3 { (text(&finding.heading)) }
            dl { @for (name, fact) in &finding.facts { dt { (name) } dd { (inert(&clipped(fact, LONGEST_TEXT))) } } }
            @if let Some(code) = &finding.code { (lines(code.lines())) }
        }
    }
}

pub(super) fn patches(patches: &[Patch]) -> Markup {
    let mut room = MOST_PATCH_LINES;
    let mut patch = |Patch { heading, hunks }: &Patch| {
        let length = hunks.lines().count();
        let shown = length.min(room);
        room -= shown;
        html! {
            h3.file { (text(heading)) }
            @if shown > 0 { (lines(hunks.lines().take(shown))) }
            @if shown < length { p.wanting { "This page leaves out " (count(length - shown, "line")) ". The recording has them." } }
        }
    };
    html! { @for own in patches { (patch(own)) } }
}

fn lines<'a>(lines: impl Iterator<Item = &'a str>) -> Markup {
    html! {
        pre.diff { @for line in lines {
            span.added[line.starts_with('+')].removed[line.starts_with('-')] { (text(&line.replace('\t', "    "))) }
        } }
    }
}
