//! Registers an App from a manifest: a person's browser posts it, and comes back with a code.

use serde::Deserialize;
use serde_json::{Map, json};

use super::needs::{EVENTS, PERMISSIONS};
use crate::{
    github::{
        GitHub, GitHubError,
        client::{api_address, site_of},
    },
    http::BaseUrl,
};

/// With these a resolved thread and the Re-run button take effect. Reviews work without them.
const FURTHER_EVENTS: [&str; 3] = ["check_run", "check_suite", "pull_request_review_thread"];

pub struct Registration {
    api: BaseUrl,
}

/// It has no `Debug`, which would show the secrets.
#[derive(Deserialize)]
pub struct AppCredentials {
    pub id: u64,
    /// The App's public page.
    pub html_url: String,
    pub pem: String,
    pub webhook_secret: String,
}

impl Registration {
    pub fn new(api_url: &str) -> Result<Self, GitHubError> {
        Ok(Self { api: api_address(api_url)? })
    }

    /// Where the browser posts the manifest. Without an organization, the App is the person's own.
    pub fn form_url(&self, organization: Option<&str>) -> String {
        let api = self.api.join("", None);
        let origin = api.strip_suffix(self.api.path()).unwrap_or(&api);
        let site = origin.replacen(self.api.host(), site_of(&self.api), 1);
        match organization {
            Some(name) => format!("{site}/organizations/{name}/settings/apps/new"),
            None => format!("{site}/settings/apps/new"),
        }
    }

    /// The App is private, since whoever can install it can spend its owner's money.
    pub fn manifest(name: &str, home_url: &str, webhook_url: &str, redirect_url: &str) -> String {
        let permissions = PERMISSIONS.into_iter().chain([("metadata", "read")]);
        let permissions: Map<_, _> =
            permissions.map(|(name, level)| (name.into(), level.into())).collect();
        let events: Vec<_> = EVENTS.into_iter().chain(FURTHER_EVENTS).collect();
        let manifest = json!({
            "name": name,
            "url": home_url,
            "hook_attributes": {"url": webhook_url},
            "redirect_url": redirect_url,
            "public": false,
            "default_permissions": permissions,
            "default_events": events,
        });
        manifest.to_string()
    }

    /// A code works once, and within an hour.
    pub fn exchange(&self, code: &str) -> Result<AppCredentials, GitHubError> {
        if !code.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return Err(GitHubError::Unexpected("the manifest".into()));
        }
        let api = GitHub::new(self.api.clone(), String::new(), |_| ());
        api.post(&format!("/app-manifests/{code}/conversions"), None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_form_is_on_the_site_that_goes_with_the_api() {
        let form = |api, organization| Registration::new(api).unwrap().form_url(organization);
        assert_eq!(
            form("https://api.forge.invalid", None),
            "https://forge.invalid/settings/apps/new"
        );
        assert_eq!(
            form("https://forge.invalid:8443/api/v3", Some("acme")),
            "https://forge.invalid:8443/organizations/acme/settings/apps/new"
        );
    }
}
