//! What the service's pages say.

use itertools::Itertools;
use retrial_corpus::InputError;
use retrial_harness::{
    review::ChangedFile,
    verification::{Candidate, PublicationReason},
};
use retrial_replay::{
    label::{FindingCard, LabelledReview},
    recording::{Conclusion, NoReview},
};

use super::{live_review, verifier};
use crate::{
    Document,
    document::{Block, Choice, FindingInFull, Link, Patch, Section},
    words::{count, dollars, or_undefined},
};

const LINES_OF_CODE: usize = 8;

/// One job of the service.
pub struct Run {
    pub id: i64,
    pub link: String,
    pub pull_request: String,
    pub title: String,
    pub head: Option<String>,
    pub requested_by: Option<String>,
    pub received_at: String,
    pub status: String,
    pub has_ended: bool,
    pub error: Option<String>,
}

pub struct Overview {
    pub unfinished_jobs: u32,
    pub spent_today_usd: f64,
    /// Today's requests that had no stated cost.
    pub estimated_requests: u32,
    pub max_daily_cost_usd: f64,
    pub dead_letters: Vec<Run>,
    /// The latest run of each pull request, the newest first.
    pub latest: Vec<Run>,
    /// Whether those are all of the pull requests.
    pub is_whole: bool,
}

pub struct ReviewPage<'a> {
    pub run: Run,
    /// Those of its pull request, the newest first.
    pub all_runs: Vec<Run>,
    /// `None` until the change has been loaded.
    pub review: Option<&'a LabelledReview>,
}

pub fn overview(overview: &Overview) -> Document {
    let mut opening = Section::new("");
    opening.say(format!(
        "{} waiting or running. Today (UTC) has cost {}, and no review starts after {}.",
        count(overview.unfinished_jobs, "job"),
        dollars(overview.spent_today_usd),
        dollars(overview.max_daily_cost_usd),
    ));
    if overview.estimated_requests > 0 {
        opening.say(format!(
            "That includes an estimate for {} whose cost the provider did not state.",
            count(overview.estimated_requests, "request")
        ));
    }

    let mut dead = Section::new("Jobs that were given up on");
    for run in &overview.dead_letters {
        dead.blocks.push(Block::Choice(Choice {
            action: "/retry",
            fields: vec![("job", run.id.to_string())],
            question: format!(
                "{}, job {}: {}",
                run.pull_request,
                run.id,
                run.error.iter().join("")
            ),
            buttons: vec![("retry", "Try again")],
            chosen: None,
        }));
    }

    let mut latest = Section::new("Latest reviews");
    let links =
        overview.latest.iter().map(|run| run.link(run.pull_request.clone(), run.title.clone()));
    latest.blocks.push(Block::Links(links.collect()));
    if overview.latest.is_empty() {
        latest.say("There is none yet. Open a pull request in a repository that has the App.");
    } else if !overview.is_whole {
        latest.say(format!("These are the newest {}.", overview.latest.len()));
    }
    Document::new("Pull requests", [opening, dead, latest])
}

pub fn review(ReviewPage { run, all_runs, review }: &ReviewPage) -> Document {
    let mut opening = Section::new("");
    opening.say(format!("{}. Commit {}, {}.", run.status, run.short_head(), run.occasion()));
    opening.list(run.error.iter().map(|error| format!("The reason: {error}")));
    if all_runs.first().is_some_and(|latest| latest.id != run.id) {
        opening.say("This is not the pull request's latest review.");
    } else if all_runs.len() > 1 {
        opening.say("The findings of earlier reviews are on their own pages, and count until they are resolved.");
    }
    let mut sections = Vec::new();
    if let Some(review) = review {
        opening.say(format!(
            "The model is {}. The cost is {}.",
            review.header.provider.model,
            review.result.usage.cost_usd.map_or("not known".into(), dollars)
        ));
        opening.list(live_review::summaries(&review.result));
        if let Ok(conclusion) = &review.conclusion {
            sections.extend(findings(run, conclusion, &review.cards));
        }
        sections.extend([coverage(review), phases(run, review), diff(review)]);
    }
    let mut history = Section::new("All reviews");
    let links = all_runs.iter().map(|run| run.link(run.short_head().into(), run.occasion()));
    history.blocks.push(Block::Links(links.collect()));
    let sections = [opening].into_iter().chain(sections).chain([history]);
    Document::new(format!("{}: {}", run.pull_request, run.title), sections)
}

pub fn no_review() -> Document {
    notice("No such review", "The service has no review of this pull request, or not yet.")
}

pub fn no_history() -> Document {
    notice("Calibration", "There is nothing to calibrate on until a review has been posted.")
}

/// The report of `retrial calibrate`, and what it leaves out.
pub fn calibration(mut report: Document, unread: &[InputError]) -> Document {
    if let Some(opening) = report.sections.first_mut() {
        opening.list(unread.iter().map(|error| format!("Left out, as it cannot be read: {error}")));
    }
    report
}

fn notice(title: &str, text: &str) -> Document {
    let mut opening = Section::new("");
    opening.say(text);
    Document::new(title, [opening])
}

impl Run {
    fn link(&self, name: String, description: String) -> Link {
        Link { path: self.link.clone(), name, description, status: self.status.clone() }
    }

    fn short_head(&self) -> &str {
        self.head.as_deref().and_then(|head| head.get(..12)).unwrap_or_default()
    }

    fn occasion(&self) -> String {
        match &self.requested_by {
            Some(login) => format!("asked for by {login} at {}", self.received_at),
            None => format!("queued at {}", self.received_at),
        }
    }
}

fn findings(run: &Run, conclusion: &Conclusion, cards: &[FindingCard]) -> [Section; 2] {
    let mut published = Section::new("Findings");
    let mut others = Section::new("Candidates that were not posted");
    let fates = conclusion.verified.candidates.iter().zip(&conclusion.publication.reasons);
    let worst_first = fates.zip(cards).sorted_by_key(|((candidate, _), _)| candidate.severity);
    for ((candidate, &reason), card) in worst_first {
        let section =
            if reason == PublicationReason::Published { &mut published } else { &mut others };
        section.blocks.push(Block::Finding(in_full(candidate, reason, card)));
        section.blocks.push(Block::Choice(label_choice(run, card)));
    }
    if published.blocks.is_empty() {
        published.say("This review has none.");
    }
    let unverified = conclusion.verified.unverified.iter();
    others.list(unverified.map(|it| {
        format!(
            "{}: {} ({}:{}) was never verified: {}",
            it.severity, it.title, it.path, it.line, it.cause
        )
    }));
    [published, others]
}

fn in_full(candidate: &Candidate, reason: PublicationReason, card: &FindingCard) -> FindingInFull {
    let facts = [
        ("Where", format!("{}, line {}", candidate.path, candidate.line)),
        ("Fate", fate(candidate, reason)),
        ("Why", card.comment.body.clone()),
        ("Evidence", card.evidence.clone()),
        ("Fix", card.suggested_fix.clone()),
    ];
    FindingInFull {
        heading: format!("{}: {}", candidate.severity, candidate.title),
        facts: facts.into_iter().filter(|(_, text)| !text.is_empty()).collect(),
        code: card.comment.hunk.as_ref().map(|hunk| hunk.lines().tail(LINES_OF_CODE).join("\n")),
    }
}

fn fate(candidate: &Candidate, reason: PublicationReason) -> String {
    let confirmed = format!("The verifier confirmed it, with confidence {}", candidate.confidence);
    let withheld = match reason {
        PublicationReason::Published => return format!("{confirmed}."),
        PublicationReason::NotConfirmed => {
            let fate = verifier::fate(candidate.reason, reason);
            return format!("It is {fate}: {}.", verifier::reason(candidate.reason));
        }
        PublicationReason::BelowConfidence => "that is under verification.min_confidence",
        PublicationReason::InvalidChangedLine => "the pull request does not change its line",
        PublicationReason::Duplicate => "another finding says the same",
        PublicationReason::FindingCap => "verification.max_findings leaves no room for it",
    };
    format!("{confirmed}, but {withheld}.")
}

fn label_choice(run: &Run, card: &FindingCard) -> Choice {
    let chosen = card.label.checked().map(|real| if real { "real" } else { "false" });
    let clear = chosen.map(|_| ("clear", "Clear"));
    Choice {
        action: "/label",
        fields: vec![("job", run.id.to_string()), ("finding", card.finding.id.clone())],
        question: "Is this a real fault?".into(),
        buttons: [("real", "Real"), ("false", "False")].into_iter().chain(clear).collect(),
        chosen,
    }
}

fn coverage(review: &LabelledReview) -> Section {
    let mut section = Section::new("Coverage");
    let Ok(conclusion) = &review.conclusion else { return section };
    let lost = review.result.shortfalls.iter().map(ToString::to_string);
    let gaps = conclusion.record.limitations().into_iter().chain(lost).collect_vec();
    section.say(match gaps.is_empty() {
        true => "The model was shown all of the diff that needs a review.",
        false => "This review is not whole:",
    });
    section.list(gaps);
    if !review.result.ignored_files.is_empty() {
        section
            .say(format!("Left out by review.ignore: {}", review.result.ignored_files.join(", ")));
    }
    section
}

fn phases(run: &Run, review: &LabelledReview) -> Section {
    let waiting_in = match &review.conclusion {
        Err(NoReview::Interrupted { phase }) => Some(phase),
        _ => None,
    };
    let mut section = Section::new("Phases and spend");
    section.list(review.result.phases.iter().map(|each| {
        let spent = &each.result;
        let state = match waiting_in == Some(&each.phase) {
            true if run.has_ended => "stopped".into(),
            true => "under way".into(),
            false => spent.outcome.to_string().replace('_', " "),
        };
        let tokens = spent.usage.input_tokens.zip(spent.usage.output_tokens);
        format!(
            "{}: {state}. {}, {}, tokens {}, cost {}",
            each.phase,
            count(spent.model_requests, "request"),
            count(spent.tool_calls, "tool call"),
            or_undefined(tokens, |(input, output)| format!("{input} in and {output} out")),
            or_undefined(spent.usage.cost_usd, dollars),
        )
    }));
    section
}

fn diff(review: &LabelledReview) -> Section {
    let patch = |file: &ChangedFile| {
        let remark = if file.patch.is_some() { "" } else { ", with no patch to show" };
        let heading = format!("{} ({}{remark})", file.path, file.status);
        Patch { heading, hunks: file.patch.clone().unwrap_or_default() }
    };
    let mut section = Section::new("Diff");
    section
        .blocks
        .push(Block::Patches(review.header.assignment.change.files.iter().map(patch).collect()));
    section
}
