//! The findings that a threshold applies to, whichever kind of case has them.

use itertools::{Either, Itertools};
use retrial_corpus::{Finding, labels::FindingLabel};
use retrial_harness::{
    finding::{CandidateId, Confidence, Grade},
    policy::VerificationPolicy,
};

use super::{Basis, Named, ReviewCase, ReviewTotals, TableCase, Tally, acted_on};

/// A case whose findings a threshold applies to.
#[derive(Clone, Copy)]
pub enum RatedCase<'a> {
    /// A review, to which all publication rules apply.
    Review(&'a Named<ReviewCase>),
    /// The rows of a table, or those of one reviewer.
    Table { table: &'a Named<TableCase>, reviewer: Option<&'a str>, has_cap: bool },
}

/// A finding that some threshold would publish.
#[derive(Clone, Copy, Debug)]
pub struct RatedRow {
    /// Its position in its case.
    pub index: usize,
    /// The confidence that a threshold is compared with. It is 1 if the finding has none.
    pub confidence: Confidence,
    pub grade: Option<Grade>,
    /// Its labels, with those that known bugs imply.
    pub label: FindingLabel,
}

impl<'a> RatedCase<'a> {
    /// The name that labels know the case by.
    pub fn name(self) -> &'a str {
        match self {
            Self::Review(review) => &review.case.name,
            Self::Table { table, .. } => &table.case.name,
        }
    }

    /// The finding at `index`, with the label that was given to it.
    pub fn finding(self, index: usize) -> Finding {
        match self {
            Self::Review(review) => review.case.finding(CandidateId::at(index)),
            Self::Table { table, .. } => table.case.findings[index].clone(),
        }
    }

    /// The case and finding that a label for the finding at `index` is filed under.
    pub fn label_key(self, index: usize) -> (&'a str, String) {
        let id = match self {
            Self::Review(review) => review.case.verified.candidates[index].content_key(),
            Self::Table { table, .. } => table.case.findings[index].id.clone(),
        };
        (self.name(), id)
    }

    /// Whether people did something about the finding at `index`, if the source says.
    pub fn acted_on(self, index: usize) -> Option<bool> {
        match self {
            Self::Review(_) => None,
            Self::Table { table, .. } => acted_on(&table.case.findings[index]),
        }
    }

    /// Whether the finding at `index` matches a list of known bugs, which covers all findings alike.
    pub fn describes_a_known_bug(self, index: usize) -> bool {
        match self {
            Self::Review(review) => {
                review.case.bugs_described(CandidateId::at(index)).next().is_some()
            }
            Self::Table { .. } => false,
        }
    }

    /// Every labelled bug of the case, whoever found it.
    pub fn bugs(self) -> u64 {
        match self {
            Self::Review(review) => review.case.bugs(),
            Self::Table { table, reviewer, .. } => table.case.bugs_in_all_runs(reviewer),
        }
    }

    /// What `policy` makes of the case.
    pub fn totals(self, policy: &VerificationPolicy, basis: Basis) -> ReviewTotals {
        match self {
            Self::Review(Named { case, .. }) => case.totals(&case.verified.publish(policy), basis),
            Self::Table { .. } => self.tally(policy, basis).into(),
        }
    }

    /// Counts what `policy` publishes.
    pub fn tally(self, policy: &VerificationPolicy, basis: Basis) -> Tally {
        match self {
            Self::Review(Named { case, .. }) => {
                case.tally(&case.verified.publish(policy).published, basis)
            }
            Self::Table { table, reviewer: None, has_cap } => {
                table.case.tally(&TableCase::policy(policy, has_cap), basis)
            }
            Self::Table { .. } => {
                self.published(policy).iter().map(|row| Tally::of_row(basis.real(row.label))).sum()
            }
        }
    }

    /// The findings that `policy` publishes.
    pub fn published(self, policy: &VerificationPolicy) -> Vec<RatedRow> {
        match self {
            Self::Review(Named { case, .. }) => {
                review_rows(case, &case.verified.publish(policy).published)
            }
            Self::Table { table: Named { case, .. }, reviewer, has_cap } => {
                let policy = TableCase::policy(policy, has_cap);
                let published = case.published_positions(&policy).collect_vec();
                let own =
                    positions(case, reviewer).filter(|it| published.binary_search(it).is_ok());
                own.map(|index| table_row(case, index)).collect()
            }
        }
    }

    /// Calls `visit` with each finding that no threshold and no cap would withhold.
    pub fn each_row(self, mut visit: impl FnMut(RatedRow)) {
        match self {
            Self::Review(Named { case, .. }) => {
                let everything = VerificationPolicy {
                    min_confidence: Confidence::clamped(0.0),
                    max_findings: u32::MAX,
                    ..VerificationPolicy::default()
                };
                let mut ids = case.verified.publish(&everything).published;
                // Of two findings of one bug, the one that a threshold keeps longer gets it.
                ids.sort_by_key(|&id| std::cmp::Reverse(case.verified.candidate(id).confidence));
                review_rows(case, &ids).into_iter().for_each(visit);
            }
            Self::Table { table: Named { case, .. }, reviewer, .. } => {
                positions(case, reviewer).for_each(|index| visit(table_row(case, index)));
            }
        }
    }
}

fn positions(table: &TableCase, reviewer: Option<&str>) -> impl Iterator<Item = usize> {
    match reviewer {
        Some(reviewer) => Either::Left(table.positions_by(reviewer)),
        None => Either::Right(0..table.findings.len()),
    }
}

fn table_row(table: &TableCase, index: usize) -> RatedRow {
    let finding = &table.findings[index];
    let confidence = finding.confidence.unwrap_or(Confidence::clamped(1.0));
    RatedRow { index, confidence, grade: finding.grade, label: table.label(index) }
}

fn review_rows(case: &ReviewCase, ids: &[CandidateId]) -> Vec<RatedRow> {
    let row = |(&id, label): (&CandidateId, FindingLabel)| {
        let candidate = case.verified.candidate(id);
        let grade = Some(candidate.severity.into());
        RatedRow { index: id.index(), confidence: candidate.confidence, grade, label }
    };
    ids.iter().zip(case.labels_of(ids)).map(row).collect()
}
