//! Our check runs. Each is found again by its id and its App, so that a repeat makes no second one.

use jiff::Timestamp;
use retrial_replay::delivery::CheckText;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::{
    GitHub, GitHubError, PullRequestName,
    identity::Account,
    pull_request::{Commit, Comparison},
};

/// How many commits before the head are searched for a run that never ended.
const EARLIER_COMMITS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(super) enum CheckKind {
    /// Whether the review ran, whatever it found.
    Review,
    Verdict,
    /// Whether the loop has converged.
    Status,
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(super) enum CheckConclusion {
    Success,
    Failure,
    /// A required check passes on this.
    Neutral,
    ActionRequired,
    Cancelled,
}

#[derive(Deserialize)]
pub(super) struct CheckRun {
    id: u64,
    pub(super) name: String,
    external_id: Option<String>,
    status: String,
    pub(super) conclusion: Option<String>,
    pub(super) started_at: Option<Timestamp>,
    #[serde(default)]
    pub(super) output: Value,
    #[serde(default)]
    pub(super) app: Value,
}

/// The checks of one pull request's base and head.
#[derive(Clone, Copy)]
pub(super) struct Checks<'a> {
    pub(super) github: &'a GitHub,
    pub(super) name: &'a PullRequestName,
    pub(super) comparison: &'a Comparison,
    /// The page that a check links to.
    pub(super) details_url: Option<&'a str>,
    pub(super) own: &'a Account,
}

impl CheckKind {
    pub(super) fn name(self) -> String {
        format!("retrial {self}")
    }
}

impl CheckRun {
    /// Those of `commit`, the oldest first. With a `kind`, only those of that name.
    pub(super) fn all(
        github: &GitHub,
        name: &PullRequestName,
        commit: &str,
        kind: Option<CheckKind>,
    ) -> Result<Vec<Self>, GitHubError> {
        let filter = kind.map(|kind| format!("&check_name=retrial%20{kind}")).unwrap_or_default();
        let path = name.repository.path(format!("commits/{commit}/check-runs?filter=all{filter}"));
        let mut all: Vec<Self> = github.list(&path, Some("check_runs"))?;
        all.sort_by_key(|check| check.id);
        Ok(all)
    }

    pub(super) fn is_finished(&self) -> bool {
        self.status == "completed"
    }
}

impl Checks<'_> {
    /// Starts the run check, or takes over one that a killed run left. Returns its id.
    pub(super) fn start(&self) -> Result<u64, GitHubError> {
        let body = json!({"status": "in_progress", "started_at": now()});
        self.write(CheckKind::Review, self.unfinished_run()?, body)
    }

    pub(super) fn unfinished_run(&self) -> Result<Option<u64>, GitHubError> {
        let all = self.own_on_head(CheckKind::Review)?;
        Ok(all.into_iter().find(|check| !check.is_finished()).map(|check| check.id))
    }

    pub(super) fn has_verdict(&self) -> Result<bool, GitHubError> {
        Ok(self.in_force(CheckKind::Verdict)?.is_some())
    }

    /// Of a commit's checks with one name GitHub goes by the newest, which may be for another base.
    fn in_force(&self, kind: CheckKind) -> Result<Option<u64>, GitHubError> {
        let newest = self.own_on(&self.comparison.head, kind)?.pop();
        Ok(newest.filter(|check| check.external_id == Some(self.external_id(kind))).map(|it| it.id))
    }

    /// Finishes the run check with this id, or else creates one that is finished from the start.
    pub(super) fn finish(
        &self,
        id: Option<u64>,
        conclusion: CheckConclusion,
        text: CheckText,
    ) -> Result<(), GitHubError> {
        self.write(CheckKind::Review, id, concluded(conclusion, text)).map(drop)
    }

    pub(super) fn cancel(&self, id: u64) -> Result<(), GitHubError> {
        let summary =
            "The pull request changed or closed during the review, so nothing was posted.";
        let text = CheckText { title: "Superseded".into(), summary: summary.into() };
        self.finish(Some(id), CheckConclusion::Cancelled, text)
    }

    /// Creates or replaces a check that is finished from the start.
    pub(super) fn conclude(
        &self,
        kind: CheckKind,
        conclusion: CheckConclusion,
        text: CheckText,
    ) -> Result<(), GitHubError> {
        self.write(kind, self.in_force(kind)?, concluded(conclusion, text)).map(drop)
    }

    /// Leaves no check running, and no earlier pass standing, as far as GitHub still answers.
    pub(super) fn give_up(&self, id: Option<u64>, reason: &str) -> Result<(), GitHubError> {
        let text = || CheckText { title: "Not delivered".into(), summary: reason.into() };
        let finished = self.finish(id, CheckConclusion::Failure, text());
        finished.and(self.conclude(CheckKind::Verdict, CheckConclusion::ActionRequired, text()))
    }

    /// Cancels the run checks of earlier comparisons that never ended, and no others.
    pub(super) fn cancel_superseded(&self) -> Result<(), GitHubError> {
        let path = self.name.repository.path(format!("pulls/{}/commits", self.name.number));
        let commits: Vec<Commit> = self.github.list(&path, None)?;
        let current = self.external_id(CheckKind::Review);
        for commit in commits.iter().rev().take(EARLIER_COMMITS + 1) {
            for check in self.own_on(&commit.sha, CheckKind::Review)? {
                if !check.is_finished() && check.external_id.as_ref() != Some(&current) {
                    self.cancel(check.id)?;
                }
            }
        }
        Ok(())
    }

    fn external_id(&self, kind: CheckKind) -> String {
        format!(
            "retrial-{kind}:{}:{}:{}",
            self.name.number, self.comparison.base, self.comparison.head
        )
    }

    fn own_on(&self, commit: &str, kind: CheckKind) -> Result<Vec<CheckRun>, GitHubError> {
        let of_this_pull = format!("retrial-{kind}:{}:", self.name.number);
        let mut all = CheckRun::all(self.github, self.name, commit, Some(kind))?;
        all.retain(|check| {
            check.app["slug"]
                .as_str()
                .is_some_and(|slug| slug.eq_ignore_ascii_case(self.own.slug()))
                && check.external_id.as_ref().is_some_and(|id| id.starts_with(&of_this_pull))
        });
        Ok(all)
    }

    fn own_on_head(&self, kind: CheckKind) -> Result<Vec<CheckRun>, GitHubError> {
        let mut all = self.own_on(&self.comparison.head, kind)?;
        all.retain(|check| check.external_id == Some(self.external_id(kind)));
        Ok(all)
    }

    fn write(&self, kind: CheckKind, id: Option<u64>, mut body: Value) -> Result<u64, GitHubError> {
        let repository = &self.name.repository;
        if let Some(id) = id {
            return self.github.write(
                Method::PATCH,
                &repository.path(format!("check-runs/{id}")),
                body,
            );
        }
        body["name"] = kind.name().into();
        body["head_sha"] = self.comparison.head.as_str().into();
        body["external_id"] = self.external_id(kind).into();
        if let Some(url) = self.details_url {
            body["details_url"] = url.into();
        }
        self.github.write(Method::POST, &repository.path("check-runs"), body)
    }
}

/// The number of the pull request that a check of ours is for.
pub fn pull_request_of_check(external_id: &str) -> Option<u64> {
    external_id.strip_prefix("retrial-")?.split(':').nth(1)?.parse().ok()
}

fn concluded(conclusion: CheckConclusion, CheckText { title, summary }: CheckText) -> Value {
    let output = json!({"title": title, "summary": summary});
    json!({"status": "completed", "conclusion": conclusion.to_string(), "completed_at": now(), "output": output})
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}
