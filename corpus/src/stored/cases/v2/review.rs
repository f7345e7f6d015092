//! What the models of one review produced.

use std::collections::{BTreeMap, BTreeSet};

use retrial_harness::{
    diff,
    finding::{self, Confidence},
    text::Prose,
    verification,
};
use serde::{Deserialize, Serialize};

use super::{
    coverage::Coverage,
    grade::{Severity, Side},
    verification::{PublicationReason, Unchecked, Verdict, VerificationReason},
};
use crate::{
    model,
    stored::conversion::{Stored, stored},
};

stored! {
    /// Everything the models produced for one review.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    struct ReviewRecord for verification::ReviewRecord {
        /// The shortlisted findings of every lane. The first is `GASTON-CANDIDATE-1`.
        "candidates" => candidates: Vec<Finding>,
        /// The verifier's final verdicts.
        "verdicts" => verdicts: Vec<Verdict>,
        /// What the discovery lanes read, merged.
        #[serde(skip_serializing_if = "Option::is_none")]
        "discovery_coverage" => discovery_coverage: Option<Coverage>,
        /// What the verifier read, if it ran. Only this can be cited.
        #[serde(skip_serializing_if = "Option::is_none")]
        "verifier_coverage" => verifier_coverage: Option<Coverage>,
        /// The diff's changed lines. Without them every candidate is taken to be on one.
        #[serde(skip_serializing_if = "Option::is_none")]
        "changed_lines" => changed_lines: Option<ChangedLines>,
        /// What discovery left unchecked, if the reviewer kept account of that.
        #[serde(skip_serializing_if = "Option::is_none")]
        "unchecked" => unchecked: Option<Box<Unchecked>>,
    }

    /// One reported bug.
    struct Finding for finding::ProposedFinding {
        /// The file, relative to the repository root.
        "path" => path: String,
        /// The changed line, from 1.
        "line" => line: u64,
        /// The side that `line` counts on.
        "side" => side: Side,
        /// How bad it is.
        "severity" => severity: Severity,
        /// A one-line description.
        "title" => title: String,
        /// Why it matters.
        #[serde(default)]
        "why" => why: Prose,
        /// What shows it.
        #[serde(default)]
        "evidence" => evidence: Prose,
        /// How to fix it.
        #[serde(default)]
        "suggestedFix" => suggested_fix: Prose,
        /// How sure discovery was.
        "confidence" => confidence: Confidence,
        /// What a verifier must establish.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        "proofObligations" => proof_obligations: Option<Box<ProofObligations>>,
    }

    /// The claims that together prove a finding.
    struct ProofObligations for finding::ProofObligations {
        /// The input or state that sets the bug off.
        "trigger" => trigger: String,
        /// What the change does differently.
        "changedBehavior" => changed_behavior: String,
        /// How execution gets there.
        "executionPath" => execution_path: String,
        /// What a user would see.
        "observableFailure" => observable_failure: String,
        /// What would disprove the finding.
        "falsifier" => falsifier: String,
        /// The one fact discovery could not check. May be empty.
        "unresolvedFact" => unresolved_fact: String,
    }

    /// The changed lines of one file.
    struct FileLines for diff::FileLines {
        /// Removed lines, by their old numbers.
        "left" => left: BTreeSet<u64>,
        /// Added lines, by their new numbers.
        "right" => right: BTreeSet<u64>,
    }

    /// A review's outcome at the time it ran.
    #[derive(Default)]
    #[serde(default)]
    struct Recorded for model::Recorded {
        /// The published findings, as `path:line:title`.
        "published" => published: Option<Vec<String>>,
        /// Each candidate's reasons, in id order.
        "fates" => fates: Option<Vec<RecordedFate>>,
    }

    /// The rules that decided one candidate at the time.
    struct RecordedFate for model::RecordedFate {
        /// The evidence rule.
        "verification" => verification: VerificationReason,
        /// The publication rule.
        "publication" => publication: PublicationReason,
    }

    /// What a case spent. Null means not recorded, never zero.
    #[derive(Default)]
    #[serde(default)]
    struct Usage for model::Usage {
        "model_requests" => model_requests: Option<u64>,
        /// Tool calls that were executed.
        "tool_calls" => tool_calls: Option<u64>,
        /// Input tokens, as the provider reported them.
        "input_tokens" => input_tokens: Option<u64>,
        "output_tokens" => output_tokens: Option<u64>,
        /// Cost in US dollars.
        "cost_usd" => cost_usd: Option<f64>,
    }
}

/// Changed lines by path. Both sides are filed under the new path, or the old if there is none.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub(crate) struct ChangedLines(BTreeMap<String, FileLines>);

impl Stored for ChangedLines {
    type Model = diff::ChangedLines;

    fn store(model: diff::ChangedLines) -> Self {
        Self(Stored::store(model.into()))
    }

    fn restore(self) -> diff::ChangedLines {
        self.0.restore().into()
    }
}
