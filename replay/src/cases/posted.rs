//! What reviewers other than our own posted on one pull request.

use std::{collections::BTreeSet, ops::Range};

use itertools::Itertools;
use retrial_corpus::{Finding, Findings, Review, ReviewStatus, Usage, labels::Labels};

use super::{
    TableCase,
    known_bugs::{Credits, credit},
};

/// What reports call a reviewer that its source does not name.
const UNNAMED_REVIEWER: &str = "reviewer";

/// One review among those whose findings a [`TableCase`] holds.
#[derive(Clone, Debug)]
pub struct PostedReview {
    pub reviewer: Option<String>,
    /// Its place in its loop, from 1.
    pub round: Option<u32>,
    pub run: Option<String>,
    /// The commit that it reviewed.
    pub head: Option<String>,
    pub status: ReviewStatus,
    pub usage: Usage,
    /// The positions of its findings in the table, unless its source only counts them.
    pub findings: Option<Range<usize>>,
}

impl PostedReview {
    pub fn reviewer_name(&self) -> &str {
        self.reviewer.as_deref().unwrap_or(UNNAMED_REVIEWER)
    }

    /// Whether it lists some findings, or is known to have none.
    pub fn has_an_answer(&self) -> bool {
        self.is_whole() || self.findings.as_ref().is_some_and(|listed| !listed.is_empty())
    }

    /// Whether every one of its findings is known.
    pub fn is_whole(&self) -> bool {
        self.status == ReviewStatus::Complete && self.findings.is_some()
    }
}

impl TableCase {
    /// The findings of `reviews`, joined with their labels. `is_loop` numbers their rounds.
    pub(super) fn of_reviews(
        name: &str,
        reviews: Vec<Review>,
        is_loop: bool,
        labels: &Labels,
        complete: bool,
    ) -> Result<Self, String> {
        let mut findings = Vec::new();
        let mut posted = Vec::new();
        let mut credits = Credits::new();
        let rounds = Review::places_in_loop(&reviews);
        for (review, round) in reviews.into_iter().zip(rounds) {
            let start = findings.len();
            let listed = match review.findings {
                Findings::Listed(mut more) => {
                    credits.extend(credit(name, &mut more, labels));
                    findings.extend(more);
                    Some(start..findings.len())
                }
                _ => None,
            };
            posted.push(PostedReview {
                reviewer: review.reviewer,
                round: is_loop.then_some(round),
                run: review.run,
                head: review.head,
                status: review.status,
                usage: review.usage,
                findings: listed,
            });
        }
        let mut table = Self::new(name, findings, credits, labels, complete)?;
        table.reviews = posted;
        Ok(table)
    }

    /// The findings of `review`, with their positions.
    pub fn findings_of<'a>(
        &'a self,
        review: &PostedReview,
    ) -> impl Iterator<Item = (usize, &'a Finding)> + Clone + use<'a> {
        review.findings.clone().unwrap_or_default().map(|index| (index, &self.findings[index]))
    }

    /// The review that has the finding at `index`.
    pub fn review_of(&self, index: usize) -> Option<&PostedReview> {
        self.reviews
            .iter()
            .find(|review| review.findings.as_ref().is_some_and(|all| all.contains(&index)))
    }

    /// The reviewers that give any of their findings in `tables` a confidence, in order.
    pub fn reviewers_with_confidences<'a>(tables: impl Iterator<Item = &'a Self>) -> Vec<&'a str> {
        let of_table = |table: &'a Self| {
            let rates = |review: &&PostedReview| {
                table.findings_of(review).any(|(_, finding)| finding.confidence.is_some())
            };
            table.reviews.iter().filter(rates).map(PostedReview::reviewer_name)
        };
        Vec::from_iter(tables.flat_map(of_table).collect::<BTreeSet<_>>())
    }

    /// The known bugs, once for each run of `reviewer` or of anyone, since each could find them all.
    pub fn bugs_in_all_runs(&self, reviewer: Option<&str>) -> u64 {
        if reviewer.is_none() && self.reviews.iter().map(|review| &review.run).all_equal() {
            return self.bugs();
        }
        let all = self.reviews.iter().flat_map(|review| self.real_ids(review)).collect_vec();
        let known = self.bugs() as usize - all.len() + all.iter().unique().count();
        let is_own =
            |review: &&PostedReview| reviewer.is_none_or(|it| it == review.reviewer_name());
        let runs = self.reviews.iter().filter(is_own).into_group_map_by(|review| &review.run);
        // A finding that a later round raises again is counted again, among the bugs too.
        let in_run = |reviews: Vec<&PostedReview>| {
            known + reviews.iter().flat_map(|review| self.real_ids(review)).count()
                - reviews.iter().flat_map(|review| self.real_ids(review)).unique().count()
        };
        runs.into_values().map(in_run).sum::<usize>() as u64
    }

    /// The ids of its real findings, without the run that the reader puts before one that recurs.
    fn real_ids<'a>(&'a self, review: &'a PostedReview) -> impl Iterator<Item = String> + 'a {
        let prefix = [&review.reviewer, &review.run].into_iter().flatten().join("/") + "/";
        let real = self.findings_of(review).filter(|(_, finding)| finding.label == Some(true));
        real.map(move |(_, finding)| match finding.id.strip_prefix(&prefix) {
            Some(written) => format!("{}/{written}", review.reviewer_name()),
            None => finding.id.clone(),
        })
    }

    /// The positions of the findings that `reviewer` posted, in order.
    pub fn positions_by(&self, reviewer: &str) -> impl Iterator<Item = usize> {
        let own = self.reviews.iter().filter(move |review| review.reviewer_name() == reviewer);
        own.flat_map(|review| review.findings.clone().unwrap_or_default())
    }
}
