//! The evidence rules, which decide each candidate's state.

use std::collections::HashMap;

use itertools::{Itertools, izip};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::{GapKind, Judgement, Unchecked, UnverifiedFinding, Verdict};
use crate::{
    diff::ChangedLines,
    evidence::{Coverage, PatchScope},
    finding::{
        CandidateId, Confidence, Fingerprint, ProposedFinding, Severity, Side, content_key,
        finding_key,
    },
};

/// The rule that decided a candidate's state, in the order the rules are tried.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray)]
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum VerificationReason {
    /// The verifier gave no verdict.
    MissingVerdict,
    /// It gave several.
    DuplicateVerdict,
    /// The verdict does not have the required shape.
    MalformedVerdict,
    /// The verdict names another path, line or side.
    AnchorMismatch,
    /// The verifier could not decide.
    ModelInsufficient,
    /// It decided, but says its evidence is incomplete.
    EvidenceIncomplete,
    /// It states no evidence.
    MissingEvidenceStatement,
    /// It cites no tool result.
    MissingEvidenceScopes,
    /// It cites a result that it did not receive in full.
    UnknownEvidenceScope,
    /// Nothing it cites shows the changed line.
    MissingChangedAnchorEvidence,
    /// It disproved the finding.
    Refuted,
    /// It proved the finding.
    Confirmed,
}

impl VerificationReason {
    /// The state that this reason leaves a candidate in.
    pub fn state(self) -> Judgement {
        match self {
            Self::Confirmed => Judgement::Confirmed,
            Self::Refuted => Judgement::Refuted,
            _ => Judgement::Insufficient,
        }
    }
}

/// Everything the models produced for one review.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReviewRecord {
    /// The shortlisted findings of every lane. The first is `GASTON-CANDIDATE-1`.
    pub candidates: Vec<ProposedFinding>,
    /// The verifier's final verdicts.
    pub verdicts: Vec<Verdict>,
    /// What the discovery lanes read, merged.
    pub discovery_coverage: Option<Coverage>,
    /// What the verifier read, if it ran. Only this can be cited.
    pub verifier_coverage: Option<Coverage>,
    /// The diff's changed lines. Without them every candidate is taken to be on one.
    pub changed_lines: Option<ChangedLines>,
    /// What discovery left unchecked, if the reviewer kept account of that.
    pub unchecked: Option<Box<Unchecked>>,
}

/// A finding after verification, without its prose.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The file.
    pub path: String,
    /// The line.
    pub line: u64,
    /// Its side.
    pub side: Side,
    /// The title, untagged.
    pub title: String,
    /// How bad it is.
    pub severity: Severity,
    /// The verifier's confidence if it is confirmed, else discovery's.
    pub confidence: Confidence,
    /// The rule that decided its state.
    pub reason: VerificationReason,
    /// What its first verdict says is missing.
    pub gap: Option<GapKind>,
    /// Whether the diff changes its line.
    pub on_changed_line: bool,
    /// The first candidate with the same anchor and title, which may be this one.
    pub twin: CandidateId,
}

impl Candidate {
    /// Whether the verifier proved it.
    pub fn is_confirmed(&self) -> bool {
        self.reason == VerificationReason::Confirmed
    }

    /// Its [`finding_key`].
    pub fn key(&self) -> String {
        finding_key(&self.path, self.line, &self.title)
    }

    /// The name that it keeps from head to head.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.path, &self.title)
    }

    /// The id that labels know it by.
    pub fn content_key(&self) -> String {
        content_key(&self.path, self.side, self.line, &self.title)
    }
}

/// A review after verification. No policy has been applied yet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VerifiedReview {
    /// The candidates, in id order.
    pub candidates: Vec<Candidate>,
    /// Verdicts that name no candidate.
    pub stray_verdicts: usize,
    /// Whether merged coverage is sufficient by Gaston's rule, which is content with two whole
    /// patches of a diff that was cut. `None` if a missing part would decide.
    pub(super) coverage_sufficient: Option<bool>,
    /// Whether some changed line is known not to have been reviewed.
    pub(super) has_unread_code: bool,
    /// The findings that never reached the verifier.
    pub unverified: Vec<UnverifiedFinding>,
}

impl VerifiedReview {
    /// Whether some candidate was left undecided.
    pub fn has_insufficient_candidate(&self) -> bool {
        self.candidates.iter().any(|c| c.reason.state() == Judgement::Insufficient)
    }

    /// Whether every candidate was decided and every verdict had a candidate.
    pub fn is_settled(&self) -> bool {
        self.stray_verdicts == 0 && !self.has_insufficient_candidate()
    }
}

impl ReviewRecord {
    /// Applies the evidence rules to every candidate.
    pub fn verify(self) -> VerifiedReview {
        let has_unread_code = self.has_unread_code();
        let mut verdicts = vec![Vec::new(); self.candidates.len()];
        let mut stray_verdicts = 0;
        for verdict in &self.verdicts {
            match verdict.candidate_id.and_then(|id| verdicts.get_mut(id.index())) {
                Some(own) => own.push(verdict),
                None => stray_verdicts += 1,
            }
        }

        let twins = twins(&self.candidates);
        let citable = self.verifier_coverage.as_ref().map(Citable::new).unwrap_or_default();
        let candidates =
            izip!(self.candidates, &verdicts, twins).map(|(finding, verdicts, twin)| {
                let reason = reason(&finding, verdicts, &citable);
                let verified = verdicts.first().filter(|_| reason == VerificationReason::Confirmed);
                let tag = finding.title.len() - finding.untagged_title().len();
                let ProposedFinding { path, line, side, severity, mut title, confidence, .. } =
                    finding;
                title.drain(..tag);
                Candidate {
                    on_changed_line: self
                        .changed_lines
                        .as_ref()
                        .is_none_or(|changed| changed.contains(&path, side, line)),
                    confidence: verified.and_then(|v| v.confidence).unwrap_or(confidence),
                    gap: verdicts.first().and_then(|v| v.missing_evidence_kind),
                    path,
                    line,
                    side,
                    title,
                    severity,
                    reason,
                    twin,
                }
            });
        let candidates = candidates.collect();

        let coverage_sufficient = match (self.discovery_coverage, self.verifier_coverage) {
            (Some(discovery), Some(verifier)) => Some(discovery.merge(verifier).sufficient),
            (Some(discovery), None) => Some(discovery.sufficient),
            (None, _) => None,
        };
        let unverified = self.unchecked.map(|left| left.unverified_findings).unwrap_or_default();
        VerifiedReview {
            candidates,
            stray_verdicts,
            coverage_sufficient,
            has_unread_code,
            unverified,
        }
    }

    fn has_unread_code(&self) -> bool {
        match &self.unchecked {
            Some(unchecked) => unchecked.leaves_code_unread(),
            None => {
                self.discovery_coverage.as_ref().is_some_and(Coverage::skipped_part_of_the_diff)
            }
        }
    }

    /// A sentence for each thing that the models did not read.
    pub fn limitations(&self) -> Vec<String> {
        let sides = self.discovery_coverage.iter().chain(&self.verifier_coverage).cloned();
        let mut sentences = sides.reduce(Coverage::merge).unwrap_or_default().limitations;
        match &self.unchecked {
            Some(unchecked) => sentences.extend(unchecked.limitations()),
            None if self.has_unread_code() => {
                sentences.push("The diff was cut, and not every patch was then read.".into());
            }
            None => {}
        }
        sentences
    }

    /// Frees everything that no rule reads.
    pub fn omit_prose(&mut self) {
        self.candidates.iter_mut().for_each(ProposedFinding::omit_prose);
        self.verdicts.iter_mut().for_each(Verdict::omit_prose);
    }
}

/// For each finding, the first with the same anchor and title.
fn twins(findings: &[ProposedFinding]) -> Vec<CandidateId> {
    let mut twins: Vec<_> = (0..findings.len()).map(CandidateId::at).collect();
    let anchor = |id: &CandidateId| {
        (findings[id.index()].line, findings[id.index()].side, &findings[id.index()].path)
    };
    let by_anchor = twins.iter().copied().sorted_by_key(anchor).collect_vec();
    for together in by_anchor.chunk_by(|a, b| anchor(a) == anchor(b)).filter(|ids| ids.len() > 1) {
        let mut firsts = HashMap::new();
        for &id in together {
            twins[id.index()] =
                *firsts.entry(findings[id.index()].untagged_title().to_lowercase()).or_insert(id);
        }
    }
    twins
}

/// The verifier's coverage, sorted by scope. It is too short for hashing to pay.
#[derive(Default)]
struct Citable<'a> {
    completed: Vec<&'a String>,
    patches: Vec<&'a PatchScope>,
}

impl<'a> Citable<'a> {
    fn new(coverage: &'a Coverage) -> Self {
        Self {
            completed: coverage.completed_evidence_scopes.iter().sorted_unstable().collect(),
            patches: coverage
                .completed_changed_patch_scopes
                .iter()
                .sorted_unstable_by_key(|patch| &patch.scope)
                .collect(),
        }
    }

    fn is_completed(&self, scope: &String) -> bool {
        self.completed.binary_search(&scope).is_ok()
    }

    fn anchors(&self, scope: &str, finding: &ProposedFinding) -> bool {
        let from = &self.patches[self.patches.partition_point(|patch| *patch.scope < *scope)..];
        from.iter().take_while(|patch| patch.scope == scope).any(|patch| patch.anchors(finding))
    }
}

fn reason(
    finding: &ProposedFinding,
    verdicts: &[&Verdict],
    citable: &Citable,
) -> VerificationReason {
    use VerificationReason::*;
    let verdict = match verdicts {
        [] => return MissingVerdict,
        [verdict] => verdict,
        _ => return DuplicateVerdict,
    };
    let same_anchor = verdict.path == finding.path
        && verdict.line.and_then(|line| u64::try_from(line).ok()) == Some(finding.line)
        && verdict.side == Some(finding.side);
    let scopes = &verdict.evidence_scopes;
    match verdict.verdict.filter(|_| verdict.valid) {
        None => MalformedVerdict,
        _ if !same_anchor => AnchorMismatch,
        Some(Judgement::Insufficient) => ModelInsufficient,
        _ if verdict.evidence_complete != Some(true) => EvidenceIncomplete,
        _ if verdict.evidence.is_empty() => MissingEvidenceStatement,
        _ if scopes.is_empty() => MissingEvidenceScopes,
        _ if !scopes.iter().all(|s| citable.is_completed(s)) => UnknownEvidenceScope,
        _ if !scopes.iter().any(|s| citable.anchors(s, finding)) => MissingChangedAnchorEvidence,
        Some(Judgement::Refuted) => Refuted,
        Some(Judgement::Confirmed) => Confirmed,
    }
}
