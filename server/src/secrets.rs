//! The secrets, which come from the environment.

use std::env;

use retrial_live::github::{App, AppCredentials};

use crate::ServerError;

const APP_ID: &str = "RETRIAL_GITHUB_APP_ID";
const PRIVATE_KEY: &str = "RETRIAL_GITHUB_PRIVATE_KEY";
const WEBHOOK_SECRET: &str = "RETRIAL_WEBHOOK_SECRET";
pub(crate) const DASHBOARD_TOKEN: &str = "RETRIAL_DASHBOARD_TOKEN";

/// It has no `Debug`.
pub struct Secrets {
    pub(crate) webhook_secret: String,
    pub(crate) app: App,
    /// Without it there is no dashboard.
    pub(crate) dashboard_token: Option<String>,
}

impl Secrets {
    pub fn from_environment(api_url: &str) -> Result<Self, ServerError> {
        Ok(Self {
            webhook_secret: variable(WEBHOOK_SECRET)?,
            app: app_from_environment(api_url)?,
            dashboard_token: variable(DASHBOARD_TOKEN).ok(),
        })
    }
}

pub fn app_from_environment(api_url: &str) -> Result<App, ServerError> {
    let id = variable(APP_ID)?.parse().map_err(|_| ServerError::BadAppId)?;
    Ok(App::new(api_url, id, &variable(PRIVATE_KEY)?)?)
}

fn variable(name: &'static str) -> Result<String, ServerError> {
    let value = env::var(name).unwrap_or_default().trim().to_owned();
    if value.is_empty() { Err(ServerError::NoSecret(name)) } else { Ok(value) }
}

/// A file that both a shell and systemd can read, with a new token for the dashboard.
pub(crate) fn environment_file(app: &AppCredentials) -> Result<String, ServerError> {
    let values = [
        (APP_ID, app.id.to_string()),
        (PRIVATE_KEY, app.pem.lines().collect::<Vec<_>>().join("\\n")),
        (WEBHOOK_SECRET, app.webhook_secret.clone()),
        (DASHBOARD_TOKEN, random_word()?),
    ];
    Ok(values.map(|(name, value)| format!("{name}='{}'\n", value.replace('\'', r"'\''"))).concat())
}

pub(crate) fn random_word() -> Result<String, ServerError> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}
