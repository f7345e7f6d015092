//! What the rows of a replay show when they are taken together.

use retrial_harness::verification::MergeVerdict;
use schemars::JsonSchema;
use serde::Serialize;

use super::{ReviewRow, Rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Overview {
    /// Reviews that have a recorded outcome to compare with.
    pub compared_reviews: usize,
    /// Reviews that differ from their recorded outcome.
    pub changed_reviews: usize,
    /// Reviews whose merge verdict is neutral although they publish findings.
    pub neutral_with_findings: usize,
    /// The findings of all findings tables, published or not.
    pub table_findings: usize,
    /// Transcripts that end otherwise than under the policy they were recorded under.
    pub changed_transcripts: usize,
    /// Whether some transcript's cost is not fully known.
    pub cost_is_lower_bound: bool,
    /// Loops that end otherwise than under the policy they were recorded under.
    pub changed_loops: usize,
    /// Whether some loop has several possible endings.
    pub rounds_are_upper_bound: bool,
}

impl Overview {
    pub fn of(rows: &Rows) -> Self {
        let Rows { reviews, transcripts, loops, tables, .. } = rows;
        let changed_reviews = reviews.iter().filter(|row| row.changed.is_some()).count();
        let recorded = reviews.iter().filter(|row| row.previously_published.is_some()).count();
        Self {
            // A review can differ in the rules that decided it, with no record of what it published.
            compared_reviews: recorded.max(changed_reviews),
            changed_reviews,
            neutral_with_findings: reviews.iter().filter(is_neutral_with_findings).count(),
            table_findings: tables.iter().map(|row| row.findings).sum(),
            changed_transcripts: transcripts.iter().filter_map(|row| row.changed_from).count(),
            cost_is_lower_bound: transcripts.iter().any(|row| !row.result.cost_complete),
            changed_loops: loops.iter().filter_map(|row| row.changed_from).count(),
            rounds_are_upper_bound: loops.iter().any(|row| !row.possible.is_empty()),
        }
    }
}

fn is_neutral_with_findings(row: &&ReviewRow) -> bool {
    matches!(row.merge_verdict, Some(MergeVerdict::Neutral { .. })) && !row.published.is_empty()
}
