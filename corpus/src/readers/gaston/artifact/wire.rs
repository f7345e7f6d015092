//! The parts of an artifact that replay reads. serde skips the rest without decoding it.

use std::fmt;

use retrial_harness::{
    evidence::Coverage,
    finding::{CandidateId, Confidence, ProposedFinding, Severity, Side},
    text::Prose,
    verification::{GapKind, Judgement, PublicationReason, Verdict, VerificationReason},
};
use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, Visitor},
};

use crate::json::TextOrNumber;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ArtifactHeader {
    pub(super) validation: Validation,
    pub(super) configuration: Configuration,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Validation {
    pub(super) corpus: String,
    pub(super) corpus_sha256: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Configuration {
    pub(super) model: Option<String>,
    pub(super) minimum_confidence: Option<Confidence>,
    pub(super) harness_fingerprint: Option<String>,
}

/// One entry of `results`. `P` is `String`, or [`Unread`] to leave prose out.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a result object")]
pub(super) struct CaseResult<P: Default> {
    pub(super) case: Option<TextOrNumber>,
    pub(super) repository: Option<String>,
    pub(super) pull_number: Option<TextOrNumber>,
    pub(super) status: Option<String>,
    pub(super) failed: Option<bool>,
    pub(super) error: Option<String>,
    pub(super) discovery: Option<WithFindings<Discovered<P>>>,
    pub(super) discovery_coverage: Option<Box<Coverage>>,
    pub(super) verification: Option<Box<Verification<P>>>,
    pub(super) output: Option<WithFindings<OutputFinding>>,
    pub(super) calibration_expected: Option<IgnoredAny>,
    pub(super) tool_trace: Option<Vec<IgnoredAny>>,
    pub(super) budget: Option<ReportedSpending>,
    pub(super) cost_usd: Option<f64>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `findings`")]
pub(super) struct WithFindings<F> {
    pub(super) findings: Vec<F>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a finding object")]
pub(super) struct Discovered<P: Default> {
    path: String,
    line: u64,
    side: Side,
    severity: Severity,
    title: String,
    #[serde(default)]
    why: P,
    #[serde(default)]
    evidence: P,
    #[serde(default)]
    suggested_fix: P,
    confidence: Confidence,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a finding object")]
pub(super) struct OutputFinding {
    pub(super) path: String,
    pub(super) line: u64,
    pub(super) title: String,
}

#[derive(Deserialize)]
#[serde(expecting = "a verification object")]
pub(super) struct Verification<P: Default> {
    pub(super) raw: Option<WithVerdicts<P>>,
    pub(super) coverage: Option<Coverage>,
    pub(super) resolution: Option<Resolution>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `verdicts`")]
pub(super) struct WithVerdicts<P: Default> {
    pub(super) verdicts: Vec<StoredVerdict<P>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a verdict object")]
pub(super) struct StoredVerdict<P: Default> {
    candidate_id: Option<String>,
    verdict: Option<Judgement>,
    #[serde(default)]
    path: String,
    line: Option<f64>,
    side: Option<Side>,
    confidence: Option<Confidence>,
    #[serde(default)]
    rationale: P,
    #[serde(default)]
    evidence: P,
    evidence_complete: Option<bool>,
    #[serde(default)]
    evidence_scopes: Vec<String>,
    missing_evidence_kind: Option<GapKind>,
    #[serde(default)]
    missing_evidence: P,
    valid: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Resolution {
    pub(super) candidate_fates: Option<Vec<CandidateFate>>,
}

#[derive(Deserialize)]
pub(super) struct CandidateFate {
    pub(super) verification: Option<Reasoned<VerificationReason>>,
    pub(super) publication: Option<Reasoned<PublicationReason>>,
}

#[derive(Deserialize)]
pub(super) struct Reasoned<R> {
    pub(super) reason: Option<R>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReportedSpending {
    pub(super) model_requests: Option<u64>,
    pub(super) reported_input_tokens: Option<u64>,
    pub(super) output_tokens: Option<u64>,
    pub(super) cost_usd: Option<f64>,
}

/// How a reader takes prose.
pub(super) trait ProseField: Default + Send + serde::de::DeserializeOwned {
    fn into_prose(self) -> Prose;
}

impl ProseField for String {
    fn into_prose(self) -> Prose {
        self.into()
    }
}

/// A string that is checked and passed over.
#[derive(Default)]
pub(super) struct Unread {
    has_text: bool,
}

impl<'de> Deserialize<'de> for Unread {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let unread = deserializer.deserialize_str(Self::default());
        unread.map_err(|_| D::Error::custom("expected a string"))
    }
}

impl Visitor<'_> for Unread {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self { has_text: !text.is_empty() })
    }
}

impl ProseField for Unread {
    fn into_prose(self) -> Prose {
        if self.has_text { Prose::OMITTED } else { Prose::default() }
    }
}

impl<P: ProseField> From<Discovered<P>> for ProposedFinding {
    fn from(found: Discovered<P>) -> Self {
        Self {
            path: found.path,
            line: found.line,
            side: found.side,
            severity: found.severity,
            title: found.title,
            why: found.why.into_prose(),
            evidence: found.evidence.into_prose(),
            suggested_fix: found.suggested_fix.into_prose(),
            confidence: found.confidence,
            proof_obligations: None,
        }
    }
}

impl<P: ProseField> From<StoredVerdict<P>> for Verdict {
    fn from(stored: StoredVerdict<P>) -> Self {
        Self {
            candidate_id: stored.candidate_id.as_deref().and_then(CandidateId::parse),
            verdict: stored.verdict,
            path: stored.path,
            line: stored.line.and_then(|line| retrial_harness::number::integer(&line.into())),
            side: stored.side,
            confidence: stored.confidence,
            rationale: stored.rationale.into_prose(),
            evidence: stored.evidence.into_prose(),
            evidence_complete: stored.evidence_complete,
            evidence_scopes: stored.evidence_scopes,
            missing_evidence_kind: stored.missing_evidence_kind,
            missing_evidence: stored.missing_evidence.into_prose(),
            valid: stored.valid,
        }
    }
}
