//! Where the token comes from, and the one host that it goes to.

use std::{env, process::Command, time::Duration};

use super::{
    GitHub, GitHubError,
    client::{api_address, site_of},
};
use crate::http::BaseUrl;

/// A client for the API at `api_url`. It calls `on_wait` before it waits for a rate limit.
pub fn connect(api_url: &str, on_wait: fn(Duration)) -> Result<GitHub, GitHubError> {
    let url = api_address(api_url)?;
    let is_token =
        |token: &String| !token.is_empty() && token.chars().all(|c| c.is_ascii_graphic());
    let trimmed = |text: String| Some(text.trim().to_owned()).filter(is_token);
    let named =
        ["GH_TOKEN", "GITHUB_TOKEN"].into_iter().find_map(|name| trimmed(env::var(name).ok()?));
    let token = named.or_else(|| trimmed(token_of_gh(&url)?)).ok_or(GitHubError::NoToken)?;
    Ok(GitHub::new(url, token, on_wait))
}

/// `gh` keeps a token for each host, and gives only the one that is asked for.
fn token_of_gh(url: &BaseUrl) -> Option<String> {
    let host = site_of(url);
    let output = Command::new("gh").args(["auth", "token", "--hostname", host]).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}
