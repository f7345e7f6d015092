//! One transcript under one policy.

use std::sync::Arc;

use indexmap::IndexMap;
use retrial_corpus::{Origin, transcript::Transcript};
use retrial_harness::policy::Settings;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    cases::{Named, RecordingCase, TranscriptTotals},
    transcript::{
        PhaseOutcome, TranscriptResult,
        evaluation::{CaseEvaluation, TranscriptEvaluation},
    },
};

/// What happens to one transcript.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TranscriptRow {
    /// The case.
    pub id: String,
    /// Its outcome, findings and spending.
    #[serde(flatten)]
    pub result: TranscriptResult,
    /// Its outcome under the policy it was recorded under, if that or the findings differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_from: Option<PhaseOutcome>,
    /// What it adds to the totals.
    #[serde(skip)]
    pub totals: TranscriptTotals,
    /// How it does against its file's expectations, and that file.
    #[serde(skip)]
    pub evaluation: Option<(CaseEvaluation, Arc<Origin>)>,
}

impl TranscriptRow {
    /// Replays a transcript from a transcript file.
    pub fn new(transcript: &Named<Box<Transcript>>, overrides: &Settings) -> Self {
        let result = transcript.replay(overrides);
        let policy = transcript.policy(overrides);
        let differs = transcript.recorded_policy().differs_in_conversation(&policy);
        let before = differs.then(|| transcript.replay(&Settings::default()));
        let evaluation = CaseEvaluation::new(&transcript.id, &transcript.case.expected, &result);
        let evaluation = Some((evaluation, Arc::clone(&transcript.origin)));
        Self { evaluation, ..Self::compared(transcript.id.clone(), result, before.as_ref()) }
    }

    /// Replays a whole review, with a row for each of its phases.
    pub fn phases(recording: &Named<RecordingCase>, overrides: &Settings) -> Vec<Self> {
        let before = if overrides.0.is_empty() {
            Vec::new()
        } else {
            recording.replay(&Settings::default()).phases
        };
        let rows = recording.replay(overrides).phases.into_iter().map(|now| {
            let before =
                before.iter().find(|then| then.phase == now.phase).map(|then| &then.result);
            Self::compared(format!("{}/{}", recording.id, now.phase), now.result, before)
        });
        rows.collect()
    }

    /// A result beside the one that the recording's own policy gives, if that is another policy.
    fn compared(id: String, result: TranscriptResult, before: Option<&TranscriptResult>) -> Self {
        let before = before.unwrap_or(&result);
        let is_same = (before.outcome, &before.findings) == (result.outcome, &result.findings);
        Self {
            id,
            changed_from: (!is_same).then_some(before.outcome),
            totals: TranscriptTotals::of(&result, || {
                (before.model_requests, before.known_cost_usd)
            }),
            evaluation: None,
            result,
        }
    }

    /// Each transcript file's cases against its expectations and gates.
    pub fn evaluate(rows: &[Self]) -> Vec<(&Origin, TranscriptEvaluation)> {
        let mut files = IndexMap::<&str, (&Origin, Vec<_>)>::new();
        for (case, origin) in rows.iter().filter_map(|row| row.evaluation.as_ref()) {
            files.entry(&origin.path).or_insert((origin, Vec::new())).1.push(case.clone());
        }
        let files = files.into_values();
        files
            .map(|(origin, cases)| {
                (origin, TranscriptEvaluation::new(cases, origin.gates.as_ref()))
            })
            .collect()
    }
}
