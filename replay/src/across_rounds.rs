//! Which of a loop's findings are new in each round, which are raised again, and which are gone.
//!
//! Two findings are the same if one reviewer gave them the same file and title. A reviewer that
//! words a finding anew therefore seems to have found a new one.

use std::collections::{HashMap, HashSet};

use retrial_corpus::{Finding, Usage};
use retrial_harness::finding::Fingerprint;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases::{PostedReview, TableCase};

/// Whether an earlier round had a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Recurrence {
    New,
    RaisedAgain,
}

/// What the findings of a loop's last round say, if it and an earlier round have some, in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// Every one of them was raised before.
    Stuck,
    /// None of them was.
    NewFindings,
    Mixed,
}

/// The findings of a loop, round by round.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AcrossRounds {
    pub trend: Option<Trend>,
    pub rounds: Vec<RoundFindings>,
    /// For each finding of the loop, in order.
    #[serde(skip)]
    pub recurrences: Vec<Recurrence>,
}

/// One round's findings, each as `path:line:title`.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct RoundFindings {
    pub round: u32,
    pub new: Vec<String>,
    pub raised_again: Vec<String>,
    /// Those of a reviewer's previous review that its complete review of this round lacks. A bot
    /// that posts each comment only once has not thereby said that they are fixed.
    pub gone: Vec<String>,
    /// Null unless every review of the round recorded it, as are the next two.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

/// What one reviewer has said so far.
#[derive(Default)]
struct Said<'a> {
    ever: HashSet<Fingerprint>,
    last_time: Vec<&'a Finding>,
}

impl AcrossRounds {
    /// `posted` holds the reviews of one loop.
    pub fn of(posted: &TableCase) -> Self {
        let mut said = HashMap::<&str, Said>::new();
        let mut recurrences = vec![Recurrence::New; posted.findings.len()];
        let mut rounds = Vec::new();
        for reviews in posted.reviews.chunk_by(|a, b| a.round == b.round) {
            let mut round = RoundFindings::spent_by(reviews);
            for review in reviews {
                let said = said.entry(review.reviewer_name()).or_default();
                let findings = posted.findings_of(review);
                for (index, finding) in findings.clone() {
                    if said.ever.contains(&identity(finding)) {
                        recurrences[index] = Recurrence::RaisedAgain;
                        round.raised_again.push(finding.key());
                    } else {
                        round.new.push(finding.key());
                    }
                }
                let now: HashSet<_> = findings.clone().map(|(_, it)| identity(it)).collect();
                said.last_time.retain(|earlier| !now.contains(&identity(earlier)));
                if review.is_whole() {
                    round.gone.extend(said.last_time.drain(..).map(Finding::key));
                }
                said.last_time.extend(findings.map(|(_, finding)| finding));
                said.ever.extend(now);
            }
            rounds.push(round);
        }
        // Ids alone may have been given anew in each round.
        let trend = trend(&rounds).filter(|_| posted.findings.iter().all(has_words));
        Self { trend, rounds, recurrences }
    }
}

impl RoundFindings {
    fn spent_by(reviews: &[PostedReview]) -> Self {
        let usages = || reviews.iter().map(|review| review.usage);
        let tokens = |of: fn(Usage) -> Option<u64>| {
            usages().try_fold(0_u64, |sum, usage| Some(sum.saturating_add(of(usage)?)))
        };
        Self {
            round: reviews[0].round.unwrap_or(1),
            input_tokens: tokens(|usage| usage.input_tokens),
            output_tokens: tokens(|usage| usage.output_tokens),
            cost_usd: usages().map(|usage| usage.cost_usd).sum(),
            ..Self::default()
        }
    }

    fn has_findings(&self) -> bool {
        !self.new.is_empty() || !self.raised_again.is_empty()
    }
}

fn identity(finding: &Finding) -> Fingerprint {
    match finding.comment.as_deref() {
        Some(comment) if has_words(finding) => {
            let words = if comment.title.is_empty() { &comment.body } else { &comment.title };
            Fingerprint::of(comment.path.as_deref().unwrap_or_default(), words)
        }
        _ => Fingerprint::of("", &finding.id),
    }
}

fn has_words(finding: &Finding) -> bool {
    finding.comment.as_ref().is_some_and(|it| !it.title.is_empty() || !it.body.is_empty())
}

fn trend(rounds: &[RoundFindings]) -> Option<Trend> {
    let (latest, earlier) = rounds.split_last()?;
    if !latest.has_findings() || !earlier.iter().any(RoundFindings::has_findings) {
        return None;
    }
    Some(match (latest.new.is_empty(), latest.raised_again.is_empty()) {
        (true, _) => Trend::Stuck,
        (false, true) => Trend::NewFindings,
        (false, false) => Trend::Mixed,
    })
}
