//! The rounds that a gate cannot vouch for, even where their loop ends as it did before.

use retrial_corpus::LoopNote;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases::Evaluation;

/// The rounds of one loop that are neither known to be clean nor known to block.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct UnknownRounds {
    /// The loop's id.
    pub id: String,
    /// Their numbers, from 1.
    pub rounds: Vec<u32>,
    /// For each, a sentence that names it and says why it is unknown.
    pub reasons: Vec<String>,
}

impl UnknownRounds {
    pub(super) fn all(evaluation: &Evaluation) -> Vec<Self> {
        let of_each_loop = evaluation.loops().iter().map(|recorded| {
            let policy = recorded.policy(evaluation.overrides);
            let rounds = recorded.case.unreadable_rounds(&policy);
            let reasons =
                rounds.iter().map(|&number| reason(number, &recorded.case.notes)).collect();
            Self { id: recorded.id.clone(), rounds, reasons }
        });
        of_each_loop.filter(|unknown| !unknown.rounds.is_empty()).collect()
    }
}

/// The reader's own note on a round, if it left one.
fn reason(number: u32, notes: &[LoopNote]) -> String {
    let note = notes.iter().find(|note| note.round() == Some(number.into()));
    note.map_or_else(|| format!("round {number} is unreadable"), LoopNote::to_string)
}
