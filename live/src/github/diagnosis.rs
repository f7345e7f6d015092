//! Why a pull request's head has no review.

use jiff::Timestamp;
use retrial_harness::policy::Policy;
use retrial_replay::status::Diagnosis;
use serde::Deserialize;
use serde_json::Value;

use super::{
    GitHub, GitHubError, PullRequestName,
    checks::{CheckKind, CheckRun},
    command,
    identity::Account,
    pull_request::PullRequest,
};

/// `history` is all that was said on it.
pub(super) fn diagnose(
    github: &GitHub,
    name: &PullRequestName,
    pull: &PullRequest,
    history: &Value,
    policy: &Policy,
) -> Result<Diagnosis, GitHubError> {
    if !pull.is_open() {
        return Ok(Diagnosis::Closed);
    }
    let mut runs = runs(github, name, pull)?;
    if let Some(running) = running(&runs, policy) {
        return Ok(running);
    }

    let mut newest_first = history["comments"]["nodes"].as_array().into_iter().flatten().rev();
    let latest_command = newest_first.find_map(|comment| {
        let author = Account::deserialize(&comment["author"]).ok()?;
        command::is_command(github, &author, comment["body"].as_str()?).then_some((author, comment))
    });
    if let Some((author, _)) = latest_command.filter(|(_, comment)| !is_answered(comment, &runs)) {
        return Ok(match command::can_write(github, name, &author)? {
            true => Diagnosis::UnansweredCommand { by: author.login },
            false => Diagnosis::UntrustedCommand { by: author.login },
        });
    }
    Ok(match runs.pop() {
        Some(CheckRun { name, conclusion: Some(conclusion), output, .. })
            if conclusion != "success" =>
        {
            let title = output["title"].as_str().unwrap_or("it gives no reason").to_owned();
            Diagnosis::RunEnded { check: name, conclusion, title }
        }
        _ if pull.draft => Diagnosis::Draft,
        _ => Diagnosis::NothingStarted,
    })
}

/// The reviewers' checks on the head, the oldest first.
pub(super) fn runs(
    github: &GitHub,
    name: &PullRequestName,
    pull: &PullRequest,
) -> Result<Vec<CheckRun>, GitHubError> {
    match CheckRun::all(github, name, &pull.head.sha, None) {
        // The answer stands without them.
        Err(GitHubError::Forbidden { .. }) => Ok(Vec::new()),
        all => Ok(all?.into_iter().filter(is_run_of_a_reviewer).collect()),
    }
}

pub(super) fn running(runs: &[CheckRun], policy: &Policy) -> Option<Diagnosis> {
    let run = runs.iter().rfind(|run| !run.is_finished())?;
    let taken_ms =
        run.started_at.map_or(0, |start| Timestamp::now().duration_since(start).as_millis());
    let is_overdue = taken_ms > policy.budget.max_wall_time_ms.into();
    Some(Diagnosis::Running {
        check: run.name.clone(),
        minutes: (taken_ms / 60_000) as i64,
        is_overdue,
    })
}

/// Our run check, or another App's with such a name. A verdict says nothing of whether a run failed,
/// and a workflow's own job may be the one that asks.
fn is_run_of_a_reviewer(check: &CheckRun) -> bool {
    let name = check.name.to_lowercase();
    let is_of_a_bot = ["review", "bugbot", "coderabbit"].iter().any(|word| name.contains(word));
    check.name == CheckKind::Review.name() || is_of_a_bot && check.app["slug"] != "github-actions"
}

fn is_answered(command: &Value, runs: &[CheckRun]) -> bool {
    let mut reactions = command["reactionGroups"].as_array().into_iter().flatten();
    let asked = command["createdAt"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
    reactions.any(|group| group["content"] == "EYES" && group["reactors"]["totalCount"] != 0)
        || runs.iter().any(|run| run.started_at >= asked)
}
