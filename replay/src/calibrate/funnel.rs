//! Follows every labelled bug to the stage that lost it.

use std::collections::BTreeMap;

use itertools::Itertools;
use retrial_corpus::Case;
use retrial_harness::{
    finding::CandidateId,
    policy::VerificationPolicy,
    verification::{Candidate, GapKind, PublicationReason, VerificationReason},
};
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use crate::{
    cases::{Evaluation, ReviewCase},
    stats::{Clustered, Level, Share},
};

/// How far a bug got, in pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VariantArray, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Its case is not in the inputs or could not be replayed, so its fate is unknown.
    NotReplayed,
    /// It was labelled in another run, and an unlabelled candidate may describe it.
    Unmatched,
    /// The review failed.
    ReviewFailed,
    /// No candidate describes it.
    NotDiscovered,
    /// The verifier refuted it.
    Refuted,
    /// The verifier left it undecided.
    Insufficient,
    /// It was confirmed with too little confidence.
    BelowThreshold,
    /// It is not on a changed line.
    OffTheDiff,
    /// It was dropped as a duplicate of a finding that does not describe it.
    Duplicate,
    /// Too many findings ranked above it.
    Capped,
    /// It was published.
    Published,
}

/// The bugs that end at one stage.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct StageCount {
    pub stage: Stage,
    /// Its bugs, as a share of all. That is also the most recall that fixing it could gain.
    pub bugs: Share,
}

/// Undecided bugs with one cause.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct UndecidedBugs {
    /// The evidence rule.
    pub reason: VerificationReason,
    /// The kind of fact that the verifier lacked.
    pub gap: Option<GapKind>,
    pub bugs: u64,
}

/// Where the labelled bugs went.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Funnel {
    /// All labelled bugs, those of failed reviews included.
    pub bugs: u64,
    /// Whether any come from a list of known bugs. If not, undiscovered ones cannot show.
    pub has_known_bugs: bool,
    /// Every stage, in pipeline order.
    pub stages: Vec<StageCount>,
    /// The bugs left undecided, by cause and largest first.
    pub insufficient: Vec<UndecidedBugs>,
    /// The stage that loses most.
    pub worst: Option<Stage>,
    /// The highest recall that fixing that stage could give.
    pub recall_if_fixed: Option<f64>,
}

impl Funnel {
    /// `None` if no review has a labelled bug.
    pub(super) fn new(
        evaluation: &Evaluation,
        policy: &VerificationPolicy,
        level: Level,
    ) -> Option<Self> {
        let mut by_pull_request = BTreeMap::<&str, [u64; Stage::VARIANTS.len()]>::new();
        let mut causes = BTreeMap::<_, u64>::new();
        for review in evaluation.reviews().iter().filter(|review| review.case.labels.is_some()) {
            let counts = by_pull_request.entry(review.case.cluster()).or_default();
            let found = reporters(&review.case, policy);
            let ids = (0..review.case.verified.candidates.len()).map(CandidateId::at);
            let unmatched = review.case.maybe_reworded(
                ids.filter(|&id| review.case.judge_alone(id).is_none()).count() as u64,
            );
            counts[Stage::Unmatched as usize] += unmatched;
            counts[Stage::NotDiscovered as usize] +=
                review.case.bugs() - found.len() as u64 - unmatched;
            for (stage, candidate) in found {
                counts[stage as usize] += 1;
                if stage == Stage::Insufficient {
                    *causes.entry((candidate.reason, candidate.gap)).or_default() += 1;
                }
            }
        }
        for case in evaluation.skipped().iter() {
            let Some(labels) = &case.case.labels else { continue };
            let skipped = &case.case;
            let stage = if skipped.has_failed() { Stage::ReviewFailed } else { Stage::NotReplayed };
            let cluster = skipped.pull_request.as_deref().unwrap_or(Case::name_of(&case.id));
            by_pull_request.entry(cluster).or_default()[stage as usize] +=
                labels.bugs_apart_from_findings();
        }
        // Beside a findings table, an absent case may be one of the table's, which has no funnel.
        if evaluation.tables().is_empty() && !by_pull_request.is_empty() {
            for (name, bugs) in evaluation.absent_cases() {
                by_pull_request.entry(name).or_default()[Stage::NotReplayed as usize] += bugs;
            }
        }

        let stages = Stage::VARIANTS.iter().map(|&stage| {
            let groups = by_pull_request
                .values()
                .map(|counts| (counts[stage as usize], counts.iter().sum()));
            StageCount { stage, bugs: groups.collect::<Clustered>().share(level) }
        });
        let stages = stages.collect_vec();
        let losses = stages.iter().filter(|s| {
            (Stage::ReviewFailed..Stage::Published).contains(&s.stage) && s.bugs.count > 0
        });
        let worst = losses.rev().max_by_key(|stage| stage.bugs.count);
        let recall = stages[Stage::Published as usize].bugs.rate;
        let insufficient =
            causes.into_iter().map(|((reason, gap), bugs)| UndecidedBugs { reason, gap, bugs });
        let mut labels =
            evaluation.reviews().iter().filter_map(|review| review.case.labels.as_ref());
        Some(Self {
            bugs: Some(stages[0].bugs.of).filter(|&bugs| bugs > 0)?,
            has_known_bugs: labels.any(|labels| labels.known_bugs.is_some()),
            insufficient: insufficient
                .sorted_by_key(|cause| std::cmp::Reverse(cause.bugs))
                .collect(),
            worst: worst.map(|worst| worst.stage),
            recall_if_fixed: worst.and_then(|worst| Some(recall? + worst.bugs.rate?)),
            stages,
        })
    }

    /// The bugs that end at `stage`.
    pub fn at(&self, stage: Stage) -> Share {
        self.stages[stage as usize].bugs
    }
}

/// For each bug that was discovered, the candidate that took it furthest.
fn reporters<'a>(case: &'a ReviewCase, policy: &VerificationPolicy) -> Vec<(Stage, &'a Candidate)> {
    let reasons = case.verified.publish(policy).reasons;
    let stage = |id: CandidateId| match (reasons[id.index()], case.verified.candidate(id).reason) {
        (PublicationReason::NotConfirmed, VerificationReason::Refuted) => Stage::Refuted,
        (PublicationReason::NotConfirmed, _) => Stage::Insufficient,
        (PublicationReason::BelowConfidence, _) => Stage::BelowThreshold,
        (PublicationReason::InvalidChangedLine, _) => Stage::OffTheDiff,
        (PublicationReason::Duplicate, _) => Stage::Duplicate,
        (PublicationReason::FindingCap, _) => Stage::Capped,
        (PublicationReason::Published, _) => Stage::Published,
    };
    let ids = (0..reasons.len())
        .map(CandidateId::at)
        .sorted_by_key(|&id| std::cmp::Reverse(stage(id)))
        .collect_vec();
    let known = ids.iter().zip(case.credit(&ids)).filter_map(|(id, bug)| bug.map(|_| id));
    let own = ids.iter().filter(|&&id| case.truth(id).is_some_and(|truth| truth.is_own_bug()));
    let own = own.unique_by(|&&id| case.verified.candidate(id).twin);
    known.chain(own).map(|&id| (stage(id), case.verified.candidate(id))).collect()
}
