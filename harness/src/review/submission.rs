//! A review as one round of a loop.

use itertools::Itertools;

use super::{doubt::priority, doubts};
use crate::{
    policy::Policy,
    review_loop::{
        CandidateFinding, CodeLocation, Correctness, LineRange, ReviewScope, SubmittedReview,
    },
    text::clip,
    verification::{Publication, PublicationState, ReviewRecord, VerifiedReview},
};

const MOST_FINDINGS: usize = 20;
const LONGEST_TITLE: usize = 80;
/// The schema demands a score even where no model gave one.
const NO_OPINION: f64 = 0.5;

/// A review that publishes nothing blocking, and that these doubts keep from being clean.
#[derive(Debug, thiserror::Error)]
#[error("this review publishes no blocking finding, but a loop must not take it for clean: {}", .0.join("; "))]
pub struct NoRound(Vec<String>);

/// The published findings as a loop admits them. They are bound to `scope`, and the explanation
/// ends with the `remarks`.
pub fn submission(
    record: &ReviewRecord,
    verified: &VerifiedReview,
    publication: &Publication,
    remarks: &[String],
    scope: &ReviewScope,
    policy: &Policy,
) -> Result<SubmittedReview, NoRound> {
    let findings = publication.published.iter().map(|&id| {
        let finding = &record.candidates[id.index()];
        let candidate = verified.candidate(id);
        let title = &candidate.title;
        let fix = finding.suggested_fix.as_str();
        let why = finding.why.as_str();
        let evidence = finding.evidence.as_str();
        CandidateFinding {
            title: clip(title, LONGEST_TITLE).to_owned(),
            body: format!("{title}\n\n{why}\n\nEvidence: {evidence}\n\nFix: {fix}"),
            confidence_score: candidate.confidence.get(),
            priority: priority(finding.severity, policy),
            code_location: CodeLocation {
                absolute_file_path: finding.path.clone(),
                side: finding.side,
                line_range: LineRange { start: finding.line, end: finding.line },
            },
        }
    });
    let blocks =
        |finding: &CandidateFinding| policy.convergence.blocking.contains(finding.priority);
    let findings = findings.sorted_by_key(|f| !blocks(f)).take(MOST_FINDINGS).collect_vec();
    let is_blocked = findings.iter().any(blocks);
    let doubts =
        doubts(verified, publication, policy).iter().map(ToString::to_string).collect_vec();
    if !is_blocked && !doubts.is_empty() {
        return Err(NoRound(doubts));
    }

    let withheld = publication.reasons.iter().filter(|r| r.state() == PublicationState::Withheld);
    let found = verified.candidates.len();
    let published = publication.published.len();
    // The whole is as sure as its surest blocking finding, or else its least sure verdict.
    let surest = findings.iter().filter(|f| blocks(f)).map(|f| f.confidence_score).reduce(f64::max);
    let least_sure = record.verdicts.iter().filter_map(|verdict| verdict.confidence).min();
    let doubts = doubts.iter().map(|doubt| format!("Also, {doubt}."));
    let remarks = remarks.iter().cloned().chain(doubts).map(|line| format!("\n{line}")).join("");
    Ok(SubmittedReview {
        overall_correctness: if is_blocked { Correctness::Incorrect } else { Correctness::Correct },
        overall_explanation: format!(
            "{scope}\n\
             Candidates found: {found}. Confirmed and published: {published}. \
             Confirmed but withheld by the policy: {}.{remarks}",
            withheld.count()
        ),
        overall_confidence_score: surest.or(least_sure.map(|c| c.get())).unwrap_or(NO_OPINION),
        findings,
    })
}
