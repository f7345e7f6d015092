//! How much each reviewer says, how much of it is right, and how much people act on.

mod counts;
mod overlap;
mod severity_advice;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use retrial_harness::{
    finding::{Grade, Priority},
    policy::SeverityMap,
};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::severity_advice::SeverityAdvice;
use self::{
    counts::{CommentCounts, clustered},
    overlap::Places,
};
use crate::{
    cases::{Evaluation, RatedRow, Tally},
    precision::{LabelBasis, LabelSummary, LabelledFindings},
    stats::{Interval, Share, divide},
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
    /// What its precision rests on.
    pub labels: LabelSummary,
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
    /// The share of the labelled findings that is real. With a sample, the counts are of the sample
    /// and the rate is an estimate for all findings. A model's labels give it no interval.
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

/// What one reviewer posted, by pull request.
#[derive(Default)]
pub struct ReviewerComments<'a>(BTreeMap<&'a str, OnPullRequest<'a>>);

/// Each reviewer whose findings are listed.
pub fn comments_by_reviewer<'a>(
    evaluation: &Evaluation<'a>,
) -> BTreeMap<&'a str, ReviewerComments<'a>> {
    let severity = evaluation.policy().severity;
    let mut reviewers = BTreeMap::<&str, ReviewerComments>::new();
    let tables = evaluation.posted().map(|named| &named.case);
    let mut places = HashMap::<&str, Places>::new();
    tables.clone().for_each(|table| places.entry(&table.name).or_default().add(table));
    for (number, table) in tables.enumerate() {
        let places = &places[table.name.as_str()];
        for review in table.reviews.iter().filter(|review| review.has_an_answer()) {
            let reviewer = review.reviewer_name();
            let own = reviewers.entry(reviewer).or_default().0.entry(&table.name).or_default();
            own.runs.insert((number, review.run.as_deref()));
            for (_, finding) in table.findings_of(review) {
                let counts = CommentCounts::of(finding, places.overlaps(reviewer, finding));
                *own.by_priority.entry(priority(finding.grade, &severity)).or_default() += counts;
            }
        }
    }
    reviewers
}

/// The policy may give ungraded findings a priority for its loops, but the reviewer gave none.
fn priority(grade: Option<Grade>, severity: &SeverityMap) -> Option<Priority> {
    severity.priority_of(grade?)
}

/// Chooses findings by their priority.
type PriorityFilter<'a> = &'a dyn Fn(Option<Priority>) -> bool;

impl ReviewerComments<'_> {
    pub fn score(
        &self,
        reviewer: &str,
        findings: &LabelledFindings,
        severity: &SeverityMap,
    ) -> ReviewerScore {
        let figures = |is_wanted: PriorityFilter| {
            self.figures(&self.counts(is_wanted), findings, |row| {
                is_wanted(priority(row.grade, severity))
            })
        };
        let by_priority: Vec<_> = (Priority::ALL.map(Some).into_iter().chain([None]))
            .map(|priority| PriorityScore { priority, figures: figures(&|it| it == priority) })
            .filter(|score| score.figures.findings > 0)
            .collect();
        let counts = self.counts(&|_| true);
        let all = figures(&|_| true);
        let with_confidence = counts.iter().map(|counts| counts.with_confidence).sum();
        let steps = by_priority.iter().map(|score| {
            // Ungraded findings are posted only when everything is.
            let is_posted = |row: &RatedRow| {
                let own = priority(row.grade, severity);
                score.priority.is_none() || own.is_some() && own <= score.priority
            };
            (score.priority, findings.precision_where(is_posted))
        });
        let needs_advice = with_confidence < all.findings && all.unlabelled < all.findings;
        let overlap = clustered(&counts, |counts| (counts.overlapping, counts.comparable));
        ReviewerScore {
            reviewer: reviewer.to_owned(),
            pull_requests: self.0.len() as u64,
            overlap: (overlap.trials() > 0).then(|| overlap.share(findings.options.level)),
            severity_advice: needs_advice
                .then(|| SeverityAdvice::new(&Vec::from_iter(steps), findings)),
            all,
            with_confidence,
            by_priority,
            labels: findings.summary.clone(),
        }
    }

    /// The counts on each pull request.
    fn counts(&self, is_wanted: PriorityFilter) -> Vec<CommentCounts> {
        let sum = |own: &OnPullRequest| {
            let wanted = own.by_priority.iter().filter(|(priority, _)| is_wanted(**priority));
            wanted.map(|(_, counts)| *counts).sum()
        };
        self.0.values().map(sum).collect()
    }

    /// `counts` are of the findings that `keep` chooses.
    fn figures(
        &self,
        counts: &[CommentCounts],
        findings: &LabelledFindings,
        keep: impl Fn(&RatedRow) -> bool,
    ) -> CommentFigures {
        let level = findings.options.level;
        let runs = self.0.values().map(|own| own.runs.len() as u64).sum();
        let all: Tally = counts.iter().map(|counts| counts.all).sum();
        let (precision, precision_of_all) = match all.tp + all.fp {
            0 => (Share::new(0, 0, level), None),
            _ => precision(findings, keep),
        };
        CommentFigures {
            findings: all.published(),
            real: all.tp,
            wrong: all.fp,
            unlabelled: all.unlabelled,
            per_pull_request: divide(all.published(), runs),
            precision,
            precision_of_all,
            acted_on: clustered(counts, |it| (it.acted_on, it.with_signals)).share(level),
        }
    }
}

/// The precision of the labelled findings that `keep` chooses, and what that of all of them may be.
fn precision(
    findings: &LabelledFindings,
    keep: impl Fn(&RatedRow) -> bool,
) -> (Share, Option<Interval>) {
    let mut seen = BTreeSet::new();
    let mut labelled = vec![(0, 0); findings.pull_requests.count()];
    findings.pull_requests.each_row(|number, case, row| {
        let real = findings.counted_labels().real(row.label).filter(|_| keep(&row));
        let mut counts_once =
            || findings.summary.sample.is_none() || seen.insert(case.label_key(row.index));
        if let Some(real) = real.filter(|_| findings.weight(case, &row).is_some() && counts_once())
        {
            labelled[number].0 += u64::from(real);
            labelled[number].1 += 1;
        }
    });
    let share = clustered(&labelled, |&counts| counts).share(findings.options.level);
    let bounds = findings.precision_where(keep);
    let interval = bounds.interval(findings.options.target).filter(|_| share.of > 0);
    match findings.summary.basis {
        LabelBasis::All if bounds.findings.unlabelled == 0 => (share, share.interval),
        LabelBasis::All => (share, interval),
        LabelBasis::Sample => (Share { rate: bounds.lower.rate(), interval, ..share }, interval),
        LabelBasis::Judge => (Share { interval: None, ..share }, None),
    }
}
