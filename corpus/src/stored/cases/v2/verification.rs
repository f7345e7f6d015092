//! What a verifier said, which rules decided, and what was left unchecked.

use retrial_harness::{
    finding::{CandidateId, Confidence},
    text::Prose,
    verification,
};

use super::grade::{Severity, Side};
use crate::stored::conversion::{Stored, stored};

stored! {
    /// One entry of a verifier's answer. A part that could not be read is empty or `None`.
    #[derive(Default)]
    #[serde(default)]
    struct Verdict for verification::Verdict {
        /// The candidate it is about.
        "candidateId" => candidate_id: Option<CandidateId>,
        "verdict" => verdict: Option<Judgement>,
        /// The candidate's path, as the verifier copied it.
        "path" => path: String,
        /// Its line, likewise.
        "line" => line: Option<i64>,
        /// Its side, likewise.
        "side" => side: Option<Side>,
        /// How sure the verifier is.
        "confidence" => confidence: Option<Confidence>,
        "rationale" => rationale: Prose,
        /// What it saw.
        "evidence" => evidence: Prose,
        /// Whether it saw all it needed.
        "evidenceComplete" => evidence_complete: Option<bool>,
        /// The tool results it cites.
        "evidenceScopes" => evidence_scopes: Vec<String>,
        /// The kind of fact it lacked.
        "missingEvidenceKind" => missing_evidence_kind: Option<GapKind>,
        "missingEvidence" => missing_evidence: Prose,
        /// Whether the entry had the required shape.
        "valid" => valid: bool,
    }

    /// A verifier's answer, and a candidate's state once the evidence rules have been applied.
    enum Judgement for verification::Judgement {
        /// The bug is real.
        "confirmed" => Confirmed,
        /// It is not.
        "refuted" => Refuted,
        /// The evidence does not decide.
        "insufficient" => Insufficient,
    }

    /// The kind of fact that an undecided verifier lacked.
    enum GapKind for verification::GapKind {
        /// Whether any caller reaches the code.
        "repository_reachability" => RepositoryReachability,
        /// What a symbol in the repository does.
        "repository_symbol" => RepositorySymbol,
        /// What a dependency promises.
        "dependency_contract" => DependencyContract,
        /// How the language or platform behaves.
        "runtime_semantics" => RuntimeSemantics,
        /// A tool failed.
        "tool_failure" => ToolFailure,
        "unknown" => Unknown,
    }

    /// The rule that decided a candidate's state, in the order the rules are tried.
    enum VerificationReason for verification::VerificationReason {
        /// The verifier gave no verdict.
        "missing_verdict" => MissingVerdict,
        /// It gave several.
        "duplicate_verdict" => DuplicateVerdict,
        /// The verdict does not have the required shape.
        "malformed_verdict" => MalformedVerdict,
        /// The verdict names another path, line or side.
        "anchor_mismatch" => AnchorMismatch,
        /// The verifier could not decide.
        "model_insufficient" => ModelInsufficient,
        /// It decided, but says its evidence is incomplete.
        "evidence_incomplete" => EvidenceIncomplete,
        /// It states no evidence.
        "missing_evidence_statement" => MissingEvidenceStatement,
        /// It cites no tool result.
        "missing_evidence_scopes" => MissingEvidenceScopes,
        /// It cites a result that it did not receive in full.
        "unknown_evidence_scope" => UnknownEvidenceScope,
        /// Nothing it cites shows the changed line.
        "missing_changed_anchor_evidence" => MissingChangedAnchorEvidence,
        /// It disproved the finding.
        "refuted" => Refuted,
        /// It proved the finding.
        "confirmed" => Confirmed,
    }

    /// The rule that published or withheld a candidate, in the order the rules are tried.
    enum PublicationReason for verification::PublicationReason {
        /// The verifier did not confirm it.
        "not_confirmed" => NotConfirmed,
        /// Its confidence is under the threshold.
        "below_confidence" => BelowConfidence,
        /// The diff does not change its line.
        "invalid_changed_line" => InvalidChangedLine,
        /// Another candidate with the same anchor and title was kept: the most severe under the strict
        /// rules, and otherwise the first.
        "duplicate" => Duplicate,
        /// Too many findings rank above it.
        "finding_cap" => FindingCap,
        /// It is published.
        "published" => Published,
    }

    /// What discovery did not read, and what it found that no verifier saw.
    #[derive(Default)]
    #[serde(default)]
    struct Unchecked for verification::Unchecked {
        /// The files with a changed line that no phase was shown.
        "unread_files" => unread_files: Vec<UnreadFile>,
        /// The findings that never reached the verifier.
        "unverified_findings" => unverified_findings: Vec<UnverifiedFinding>,
        /// The phases whose model said that it could not review what it was shown.
        "declined_phases" => declined_phases: Vec<String>,
    }

    /// A changed file that was not read in full.
    struct UnreadFile for verification::UnreadFile {
        "path" => path: String,
        /// Why it was not read.
        "cause" => cause: UnreadCause,
    }

    /// Why a file was not read.
    enum UnreadCause for verification::UnreadCause {
        "no_patch" => NoPatch,
        "long_line" => LongLine,
        "out_of_budget" => OutOfBudget,
        "part_failed" => PartFailed,
        "ignored_earlier" => IgnoredEarlier,
        "diff_cut" => DiffCut,
    }

    /// A finding that was neither confirmed nor refuted, because no verifier saw it.
    struct UnverifiedFinding for verification::UnverifiedFinding {
        "path" => path: String,
        "line" => line: u64,
        /// How bad discovery took it to be.
        "severity" => severity: Severity,
        "title" => title: String,
        /// Why no verifier saw it.
        "cause" => cause: UnverifiedCause,
    }

    /// Why no verifier saw a finding.
    enum UnverifiedCause for verification::UnverifiedCause {
        "off_the_diff" => OffTheDiff,
        "not_shortlisted" => NotShortlisted,
    }
}
