//! How much each reviewer says, how much of it is right, and how much people act on.

mod acted_on;
mod counts;
mod overlap;
mod severity_advice;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use retrial_corpus::Finding;
use retrial_harness::{finding::Priority, policy::SeverityMap};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::{acted_on::acted_on, severity_advice::SeverityAdvice};
use self::{
    counts::{CommentCounts, Labelled, clustered},
    overlap::Places,
};
use crate::{
    cases::{Basis, Evaluation},
    stats::{Interval, Level, Share, divide},
};

/// One reviewer.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ReviewerScore {
    pub reviewer: String,
    /// The pull requests that it reviewed, with or without findings.
    pub pull_requests: u64,
    #[serde(flatten)]
    pub all: CommentFigures,
    /// The most urgent first, and those without a grade last.
    pub by_priority: Vec<PriorityScore>,
    /// Its findings that another reviewer has one near, out of those with a file and line on pull
    /// requests that another reviewed too. Null if there are none of those.
    pub overlap: Option<Share>,
    /// The least priority that is worth posting, for a reviewer that gives no confidence.
    pub severity_advice: Option<SeverityAdvice>,
    /// How many of its findings have a confidence.
    pub with_confidence: u64,
}

/// A reviewer's findings of one priority.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PriorityScore {
    pub priority: Option<Priority>,
    #[serde(flatten)]
    pub figures: CommentFigures,
}

/// Some findings of one reviewer. Intervals are clustered by pull request.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CommentFigures {
    pub findings: u64,
    #[serde(rename = "true")]
    pub real: u64,
    #[serde(rename = "false")]
    pub wrong: u64,
    pub unlabelled: u64,
    /// Findings for each pull request that the reviewer reviewed, in each of its runs.
    pub per_pull_request: Option<f64>,
    /// The share of the labelled findings that is real. If there is a random sample, only it counts.
    pub precision: Share,
    /// What the precision of all of them may be, whatever the unlabelled ones are.
    pub precision_of_all: Option<Interval>,
    /// Those that were resolved, outdated, answered as fixed or given a thumbs up, out of those for
    /// which the source records any of that. It is no measure of precision.
    pub acted_on: Share,
}

/// One reviewer on one pull request.
#[derive(Default)]
struct OnPullRequest<'a> {
    by_priority: BTreeMap<Option<Priority>, CommentCounts>,
    /// Each case and run in which it reviewed the pull request.
    runs: BTreeSet<(usize, Option<&'a str>)>,
}

/// What the user asks of a reviewer.
#[derive(Clone, Copy)]
pub struct ScoreOptions {
    pub basis: Basis,
    pub target_precision: f64,
    pub level: Level,
}

/// A score for each reviewer whose findings are listed, in the order of their names.
pub fn scorecard(evaluation: &Evaluation, options: ScoreOptions) -> Vec<ReviewerScore> {
    let severity = evaluation.policy().severity;
    let mut reviewers = BTreeMap::<&str, BTreeMap<&str, OnPullRequest>>::new();
    let tables = evaluation.posted().map(|named| &named.case);
    let mut places = HashMap::<&str, Places>::new();
    tables.clone().for_each(|table| places.entry(&table.name).or_default().add(table));
    for (number, table) in tables.enumerate() {
        let places = &places[table.name.as_str()];
        for review in table.reviews.iter().filter(|review| review.has_an_answer()) {
            let reviewer = review.reviewer_name();
            let own = reviewers.entry(reviewer).or_default().entry(&table.name).or_default();
            own.runs.insert((number, review.run.as_deref()));
            for (index, finding) in table.findings_of(review) {
                let is_in_basis = options.basis.includes(table.is_sampled(index));
                let counts =
                    CommentCounts::of(finding, is_in_basis, places.overlaps(reviewer, finding));
                *own.by_priority.entry(priority(finding, &severity)).or_default() += counts;
            }
        }
    }
    let scores = reviewers.into_iter().map(|(reviewer, pull_requests)| {
        score(reviewer, &Vec::from_iter(pull_requests.into_values()), options)
    });
    scores.collect()
}

/// The policy may give ungraded findings a priority for its loops, but the reviewer gave none.
fn priority(finding: &Finding, severity: &SeverityMap) -> Option<Priority> {
    severity.priority_of(finding.grade?)
}

fn score(reviewer: &str, pull_requests: &[OnPullRequest], options: ScoreOptions) -> ReviewerScore {
    let runs = pull_requests.iter().map(|own| own.runs.len() as u64).sum();
    let counts_of = |is_wanted: &dyn Fn(Option<Priority>) -> bool| -> Vec<CommentCounts> {
        let sum = |own: &OnPullRequest| {
            let wanted = own.by_priority.iter().filter(|(priority, _)| is_wanted(**priority));
            wanted.map(|(_, counts)| *counts).sum()
        };
        pull_requests.iter().map(sum).collect()
    };
    let all = counts_of(&|_| true);
    let by_priority: Vec<_> = (Priority::ALL.map(Some).into_iter().chain([None]))
        .map(|priority| PriorityScore {
            priority,
            figures: CommentFigures::new(&counts_of(&|it| it == priority), runs, options.level),
        })
        .filter(|score| score.figures.findings > 0)
        .collect();
    let with_confidence = all.iter().map(|counts| counts.with_confidence).sum();
    let steps = by_priority.iter().map(|score| {
        // Ungraded findings are posted only when everything is.
        let is_posted =
            |it: Option<_>| score.priority.is_none() || it.is_some() && it <= score.priority;
        (score.priority, counts_of(&is_posted).iter().map(|counts| counts.basis).collect())
    });
    let figures = CommentFigures::new(&all, runs, options.level);
    let overlap = clustered(&all, |counts| (counts.overlapping, counts.comparable));
    ReviewerScore {
        reviewer: reviewer.to_owned(),
        pull_requests: pull_requests.len() as u64,
        overlap: (overlap.trials() > 0).then(|| overlap.share(options.level)),
        severity_advice: (with_confidence < figures.findings)
            .then(|| SeverityAdvice::new(steps.collect(), options))
            .flatten(),
        all: figures,
        with_confidence,
        by_priority,
    }
}

impl CommentFigures {
    fn new(pull_requests: &[CommentCounts], runs: u64, level: Level) -> Self {
        let all: Labelled = pull_requests.iter().map(|counts| counts.all).sum();
        let basis: Vec<_> = pull_requests.iter().map(|counts| counts.basis).collect();
        let precision = clustered(&basis, |it| (it.real, it.real + it.wrong)).share(level);
        let bounds = Labelled::at_worst(&basis)
            .interval(level)
            .zip(Labelled::at_best(&basis).interval(level));
        Self {
            findings: all.total(),
            real: all.real,
            wrong: all.wrong,
            unlabelled: all.unlabelled,
            per_pull_request: divide(all.total(), runs),
            precision,
            precision_of_all: bounds
                .filter(|_| precision.of > 0)
                .map(|(worst, best)| Interval { low: worst.low, high: best.high }),
            acted_on: clustered(pull_requests, |it| (it.acted_on, it.with_signals)).share(level),
        }
    }
}
