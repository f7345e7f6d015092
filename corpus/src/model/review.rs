//! One review. Tables, loops, labels, diffs and gates are views of it.

use retrial_harness::{
    agent::Spent,
    convergence::{RatedFinding, Round},
    finding::GradeCounts,
    verification::{PublicationReason, ReviewRecord, VerificationReason},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::Finding;

/// What one reviewer said about one head of a pull request, as far as the source has it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    /// As `repository#number`. Reviews of the same one are not independent.
    pub pull_request: Option<String>,
    /// The commit that was reviewed.
    pub head: Option<String>,
    pub reviewer: Option<String>,
    /// Neighbouring reviews of a loop that have the same number are one round. A review without
    /// one is a round of its own.
    pub round_number: Option<u32>,
    /// Tells apart the times that one reviewer was run on the same heads.
    pub run: Option<String>,
    pub status: ReviewStatus,
    pub findings: Findings,
    pub usage: Usage,
}

/// Whether a review ran to its end. Only a complete one can be clean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReviewStatus {
    Complete,
    /// It may have more findings than are known.
    Partial,
    /// It gave no answer, so it is known to have published nothing.
    Failed,
    /// The source does not say, or could not be read.
    #[default]
    Unknown,
}

/// As much of a review's findings as its source holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Findings {
    /// All that the models produced, so that the rules of verification can run again.
    Candidates(Box<Candidates>),
    /// Each finding. A complete review with none is clean.
    Listed(Vec<Finding>),
    /// Only how many there are of each grade.
    Counted(GradeCounts),
    /// Only a verdict for the change.
    Accepted,
    /// Only a verdict against it.
    Rejected,
    /// Nothing. The reason is for a person, and is empty where a loop's notes give it.
    Missing { reason: String },
}

/// What the models of a review with a verifier produced.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Candidates {
    pub record: ReviewRecord,
    /// What the reviewer made of that at the time.
    pub recorded: Recorded,
}

/// A review's outcome at the time it ran.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recorded {
    /// The published findings, as `path:line:title`.
    pub published: Option<Vec<String>>,
    /// Each candidate's reasons, in id order.
    pub fates: Option<Vec<RecordedFate>>,
}

/// The rules that decided one candidate at the time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RecordedFate {
    /// The evidence rule.
    pub verification: VerificationReason,
    /// The publication rule.
    pub publication: PublicationReason,
}

/// What a case spent. `None` means not recorded, never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Usage {
    /// Provider attempts.
    pub model_requests: Option<u64>,
    /// Tool calls that were executed.
    pub tool_calls: Option<u64>,
    /// Input tokens, as the provider reported them.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// Cost in US dollars.
    pub cost_usd: Option<f64>,
}

impl Usage {
    /// What is spent before the first request.
    pub const NOTHING: Self = Self {
        model_requests: Some(0),
        tool_calls: Some(0),
        input_tokens: Some(0),
        output_tokens: Some(0),
        cost_usd: Some(0.0),
    };

    /// Both together. An amount is unknown if either part of it is.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        let sum =
            |amount: fn(Self) -> Option<u64>| Some(amount(self)?.saturating_add(amount(other)?));
        let cost_usd = self.cost_usd.zip(other.cost_usd);
        Self {
            model_requests: sum(|usage| usage.model_requests),
            tool_calls: sum(|usage| usage.tool_calls),
            input_tokens: sum(|usage| usage.input_tokens),
            output_tokens: sum(|usage| usage.output_tokens),
            cost_usd: cost_usd.map(|(own, other)| retrial_harness::number::round(own + other, 10)),
        }
    }
}

impl Review {
    /// A review that ran to its end, and of which only the findings are known.
    pub fn complete(findings: Findings) -> Self {
        Self { status: ReviewStatus::Complete, findings, ..Self::default() }
    }

    /// One that may have more findings than these.
    pub fn partial(findings: Findings) -> Self {
        Self { status: ReviewStatus::Partial, findings, ..Self::default() }
    }

    /// One that took place, and of which nothing is known.
    pub fn unreadable() -> Self {
        Self::default()
    }

    /// All that its models produced, if the source has that.
    pub fn record_mut(&mut self) -> Option<&mut ReviewRecord> {
        match &mut self.findings {
            Findings::Candidates(candidates) => Some(&mut candidates.record),
            _ => None,
        }
    }

    /// Whether it lists findings that all have a confidence, and names no reviewer. The policy's
    /// thresholds are then taken to be its own.
    pub fn is_rated_table(&self) -> bool {
        let Findings::Listed(findings) = &self.findings else { return false };
        self.reviewer.is_none()
            && self.status == ReviewStatus::Complete
            && findings.iter().all(|finding| finding.confidence.is_some())
    }

    /// The round of each of a loop's reviews, counting from 1.
    pub fn places_in_loop(reviews: &[Self]) -> Vec<u32> {
        let rounds = reviews.chunk_by(Self::shares_round_with);
        (1..).zip(rounds).flat_map(|(place, round)| round.iter().map(move |_| place)).collect()
    }

    /// Whether the next review of a loop is in the same round.
    pub fn shares_round_with(&self, next: &Self) -> bool {
        self.round_number.is_some() && self.round_number == next.round_number
    }

    /// Whether it holds more than [its round](Self::round) does.
    pub fn has_details(&self) -> bool {
        self.reviewer.is_some() || matches!(self.findings, Findings::Listed(_))
    }

    /// Its findings, if its source lists them.
    pub fn listed(&self) -> &[Finding] {
        if let Findings::Listed(findings) = &self.findings { findings } else { &[] }
    }

    /// Those of its findings that have a confidence.
    pub fn rated(&self) -> Vec<RatedFinding> {
        let rated = |finding: &Finding| {
            Some(RatedFinding {
                grade: finding.grade_or_unrated(),
                confidence: finding.confidence?,
            })
        };
        self.listed().iter().filter_map(rated).collect()
    }

    /// The ids that labels know its findings by.
    pub fn finding_ids(&self) -> Vec<String> {
        match &self.findings {
            Findings::Candidates(candidates) => candidates.finding_ids(),
            Findings::Listed(findings) => findings.iter().map(|it| it.id.clone()).collect(),
            _ => Vec::new(),
        }
    }

    /// The review as a round of a loop.
    pub fn round(&self) -> Round {
        let is_complete = self.status == ReviewStatus::Complete;
        let of_grades =
            |grades| if is_complete { Round::Findings(grades) } else { Round::Unsettled(grades) };
        match &self.findings {
            Findings::Listed(findings) => {
                of_grades(findings.iter().map(Finding::grade_or_unrated).collect())
            }
            Findings::Counted(grades) => of_grades(grades.clone()),
            Findings::Accepted if is_complete => Round::Accepted,
            Findings::Rejected => Round::Rejected,
            // Which candidates count is not known until a policy has been applied to them.
            Findings::Candidates(_) | Findings::Accepted | Findings::Missing { .. } => {
                Round::Unreadable
            }
        }
    }
}

impl Candidates {
    /// The ids that labels know them by.
    pub fn finding_ids(&self) -> Vec<String> {
        self.record.candidates.iter().map(|candidate| candidate.content_key()).collect()
    }
}

/// The review of a source that holds no more than a round.
impl From<Round> for Review {
    fn from(round: Round) -> Self {
        match round {
            Round::Findings(grades) => Self::complete(Findings::Counted(grades)),
            Round::Unsettled(grades) => Self::partial(Findings::Counted(grades)),
            Round::Accepted => Self::complete(Findings::Accepted),
            Round::Rejected => Self::complete(Findings::Rejected),
            Round::Unreadable => Self::unreadable(),
        }
    }
}

impl Default for Findings {
    fn default() -> Self {
        Self::Missing { reason: String::new() }
    }
}

impl From<Candidates> for Findings {
    fn from(candidates: Candidates) -> Self {
        Self::Candidates(Box::new(candidates))
    }
}

impl From<&Spent> for Usage {
    fn from(spent: &Spent) -> Self {
        Self {
            model_requests: Some(spent.model_requests),
            tool_calls: Some(spent.tool_calls),
            input_tokens: spent.input_tokens_complete().then_some(spent.input_tokens),
            output_tokens: spent.output_tokens_complete().then_some(spent.output_tokens),
            cost_usd: spent.cost_complete().then(|| spent.cost_usd()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_complete_review_gives_a_clean_round() {
        let policy = retrial_harness::policy::Policy::default();
        let nothing_found = [
            Findings::Listed(Vec::new()),
            Findings::Counted(GradeCounts::default()),
            Findings::Accepted,
        ];
        for findings in nothing_found {
            use ReviewStatus::*;
            for status in [Complete, Partial, Failed, Unknown] {
                let review = Review { status, findings: findings.clone(), ..Review::default() };
                let measure = review.round().measure(&policy.convergence, &policy.severity);
                assert_eq!(measure.exact(), (status == Complete).then_some(0), "{review:?}");
            }
        }
    }
}
