//! The permissions and events that the App needs, and which of them it lacks.

use std::collections::HashMap;

use serde::Deserialize;

pub(super) const PERMISSIONS: [(&str, &str); 4] =
    [("checks", "write"), ("contents", "read"), ("issues", "write"), ("pull_requests", "write")];
pub(super) const EVENTS: [&str; 2] = ["issue_comment", "pull_request"];

#[derive(Deserialize)]
pub(super) struct Grants {
    events: Vec<String>,
    permissions: HashMap<String, String>,
}

#[derive(Deserialize)]
pub(super) struct Installation {
    id: u64,
    suspended_at: Option<String>,
    #[serde(flatten)]
    grants: Grants,
}

/// It displays with its remedy.
#[derive(Debug, thiserror::Error)]
pub enum AppProblem {
    #[error("the App lacks {0}; add that under Permissions & events in its settings")]
    AppLacks(String),
    #[error("the App is not installed anywhere; choose Install App in its settings")]
    NotInstalled,
    #[error(
        "installation {0} is suspended; its owner can lift that in the installation's settings"
    )]
    Suspended(u64),
    #[error("installation {0} lacks {1}; its owner has to accept the App's new permissions")]
    InstallationLacks(u64, String),
}

impl Grants {
    /// What is missing, in words.
    fn lacking(&self) -> Option<String> {
        let permissions = PERMISSIONS.into_iter().filter(|&(name, needed)| {
            !self.permissions.get(name).is_some_and(|given| given == needed || given == "write")
        });
        let permissions =
            permissions.map(|(name, level)| format!("the permission {name}: {level}"));
        let events = EVENTS.into_iter().filter(|event| !self.events.iter().any(|own| own == event));
        let all: Vec<_> = permissions.chain(events.map(|it| format!("the event {it}"))).collect();
        (!all.is_empty()).then(|| all.join(", "))
    }
}

pub(super) fn problems(app: &Grants, installations: &[Installation]) -> Vec<AppProblem> {
    let mut problems = Vec::from_iter(app.lacking().map(AppProblem::AppLacks));
    if installations.is_empty() {
        problems.push(AppProblem::NotInstalled);
    }
    for Installation { id, suspended_at, grants } in installations {
        problems.extend(suspended_at.is_some().then_some(AppProblem::Suspended(*id)));
        problems.extend(grants.lacking().map(|what| AppProblem::InstallationLacks(*id, what)));
    }
    problems
}
