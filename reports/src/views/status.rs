//! Whether a live pull request's loop should go on.

use itertools::Itertools;
use retrial_harness::convergence::EscalationReason;
use retrial_replay::status::{Diagnosis, LoopStatus, OpenFinding, PullRequestStatus, StatusReason};

use crate::{
    Document,
    document::Section,
    words::{and, count},
};

pub fn document(status: &PullRequestStatus) -> Document {
    let mut opening = Section::new("");
    opening.say(explanation(status));
    let mut findings = Section::new("Open findings");
    findings.list(status.open_findings.iter().map(finding));
    Document::new(
        format!("{}: {}", status.pull_request, answer(status.status)),
        [opening, findings],
    )
}

pub(crate) fn answer(status: LoopStatus) -> &'static str {
    match status {
        LoopStatus::Continue => "continue",
        LoopStatus::Converged => "converged",
        LoopStatus::Escalate => "escalate",
        LoopStatus::NotReviewed => "this head has not been reviewed",
    }
}

pub(crate) fn explanation(status: &PullRequestStatus) -> String {
    let head = status.head.get(..12).unwrap_or(&status.head);
    let round = status.rounds;
    let reason = match &status.reason {
        StatusReason::Clean => format!("Round {round}, of {head}, has no finding that blocks."),
        StatusReason::Blocked => {
            format!("Round {round}, of {head}, has findings that block. Fix them, and push.")
        }
        StatusReason::NeedsAnotherCleanRound => {
            format!(
                "Round {round}, of {head}, is clean, but convergence.clean_rounds asks for another."
            )
        }
        StatusReason::UnknownRound => format!(
            "A round could not be read in full, so {head} is not known to be clean. Read the reviews yourself."
        ),
        StatusReason::Escalated { cause, round } => {
            let cause = match cause {
                Some(EscalationReason::Stall) => "had stopped improving",
                Some(EscalationReason::RoundBound) => "had used all its rounds",
                None => "had stopped improving or used all its rounds",
            };
            format!("By round {round} the loop {cause}. A person should decide what happens next.")
        }
        StatusReason::NoReviewOfHead if round == 0 => {
            format!("No bot has reviewed {head}, or any commit before it.")
        }
        StatusReason::NoReviewOfHead => {
            format!("No bot has reviewed {head}. There were {} before.", count(round, "round"))
        }
        StatusReason::AnotherReviewIsRunning => {
            format!("The reviews of {head} so far have no finding that blocks.")
        }
        StatusReason::WaitingFor { reviewers } => {
            format!(
                "{} had findings on an earlier commit, and {head} has no review from there.",
                and(reviewers)
            )
        }
    };
    [reason].into_iter().chain(status.diagnosis.as_ref().map(diagnosis)).join(" ")
}

fn diagnosis(diagnosis: &Diagnosis) -> String {
    match diagnosis {
        Diagnosis::Closed => "The pull request is closed.".into(),
        Diagnosis::Running { check, minutes, is_overdue } => {
            let advice = if *is_overdue { "That is over the time budget, so start it again." } else { "Wait for it." };
            format!("The check \"{check}\" has been running for {}. {advice}", count(*minutes, "minute"))
        }
        Diagnosis::UntrustedCommand { by } => {
            format!("{by} asked for a review, but cannot write to the repository. Someone who can has to ask.")
        }
        Diagnosis::UnansweredCommand { by } => {
            format!("{by} asked for a review, and nothing answered. See whether the workflow runs on issue_comment.")
        }
        Diagnosis::RunEnded { check, conclusion, title } => {
            format!("The check \"{check}\" ended as {conclusion} ({title}). Start it again.")
        }
        Diagnosis::Draft => "The pull request is a draft, which most bots pass over. Mark it ready, or ask for a review.".into(),
        Diagnosis::NothingStarted => "No review is running that retrial can see. Ask your bot for one, and check any --reviewer.".into(),
    }
}

pub(crate) fn finding(finding: &OpenFinding) -> String {
    let priority = finding.priority.map(|priority| format!("[{priority}] ")).unwrap_or_default();
    let place = [finding.path.clone(), finding.line.map(|line| line.to_string())]
        .into_iter()
        .flatten()
        .join(":");
    let round = finding.round.map(|round| format!(", round {round}")).unwrap_or_default();
    let named = format!("{place} {}", finding.title);
    format!("{priority}{} ({}{round})", named.trim(), finding.reviewer)
}
