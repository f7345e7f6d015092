//! What the verifier made of a finding, in words.

use retrial_harness::verification::{GapKind, PublicationReason, VerificationReason};

pub(super) fn reason(reason: VerificationReason) -> &'static str {
    use VerificationReason::*;
    match reason {
        MissingVerdict => "the verifier gave no verdict",
        DuplicateVerdict => "the verifier gave several verdicts",
        MalformedVerdict => "the verifier's answer has the wrong shape",
        AnchorMismatch => "the verifier's answer is about another line",
        ModelInsufficient => "the verifier could not decide",
        EvidenceIncomplete => "the verifier says that its evidence is incomplete",
        MissingEvidenceStatement => "the verifier gave no evidence",
        MissingEvidenceScopes => "the verifier cites nothing that it read",
        UnknownEvidenceScope => "the verifier cites something that it did not read in full",
        MissingChangedAnchorEvidence => "nothing that the verifier cites shows the changed line",
        Refuted => "the verifier disproved it",
        Confirmed => "the verifier confirmed it",
    }
}

/// What it lacked.
pub(super) fn gap(gap: GapKind) -> &'static str {
    match gap {
        GapKind::RepositoryReachability => "the code that leads there",
        GapKind::RepositorySymbol => "a definition elsewhere in the repository",
        GapKind::DependencyContract => "a dependency's source",
        GapKind::RuntimeSemantics => "a fact about how the code runs",
        GapKind::ToolFailure => "the result of a tool that failed",
        GapKind::Unknown => "something that it did not name",
    }
}

/// Its fate in a few words.
pub(super) fn fate(
    verification: VerificationReason,
    publication: PublicationReason,
) -> &'static str {
    match publication {
        PublicationReason::NotConfirmed if verification == VerificationReason::Refuted => {
            "disproved"
        }
        PublicationReason::NotConfirmed => "undecided",
        PublicationReason::BelowConfidence => "withheld: under the threshold",
        PublicationReason::InvalidChangedLine => "withheld: not on a changed line",
        PublicationReason::Duplicate => "withheld: a duplicate",
        PublicationReason::FindingCap => "withheld: over max_findings",
        PublicationReason::Published => "published",
    }
}
