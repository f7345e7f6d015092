//! The least priority that is worth posting, by the test that a confidence threshold gets.
//!
//! The priorities are a sequence from the most urgent down, as thresholds are from the strictest.

use retrial_harness::finding::Priority;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    findings_change::FindingsChange,
    precision::{LabelBasis, LabelledFindings, LabelsNeeded, PrecisionBounds, TargetStanding},
    stats::{certified_steps, entry_window},
};

/// What the labels say about the findings that a reviewer should post.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum SeverityAdvice {
    /// All of its findings together are shown to meet the target.
    PostAll,
    /// Its findings down to this priority are shown to meet the target, and no more are.
    PostDownTo {
        priority: Priority,
        /// The labelled findings that this would drop. With a sample these are estimates.
        drops_true: u64,
        drops_false: u64,
        /// Whether all of its findings together are shown to miss the target. If not, more labels
        /// could show that none need be dropped.
        all_miss_the_target: bool,
    },
    /// Even its most urgent findings are shown to miss the target.
    OutOfReach,
    /// The labels are a model's, and too few of a person's check them.
    Unchecked,
    /// The labels cannot tell.
    NotEnoughEvidence(LabelsNeeded),
}

/// The least priority that is posted, and the precision that this gives.
type Step = (Option<Priority>, PrecisionBounds);

impl SeverityAdvice {
    /// `steps` run from the strictest to one that posts everything.
    pub(super) fn new(steps: &[Step], findings: &LabelledFindings) -> Self {
        let basis = findings.summary.basis;
        let standing = |step: usize| steps[step].1.standing(findings.options.target);
        let posted: Vec<_> = steps.iter().map(|(_, bounds)| bounds.findings.published()).collect();
        let last = steps.len() - 1;
        let certified = certified_steps(&posted, |step| standing(step) == TargetStanding::Meets);
        match certified.last().map(|step| steps[step]) {
            _ if basis == LabelBasis::Judge => Self::Unchecked,
            // Posting everything is the policy in force, which has its own test.
            _ if standing(last) == TargetStanding::Meets => Self::PostAll,
            Some((Some(priority), kept)) => {
                let dropped =
                    FindingsChange::net(steps[last].1.expected(basis), kept.expected(basis));
                Self::PostDownTo {
                    priority,
                    drops_true: dropped.lost.tp,
                    drops_false: dropped.lost.fp,
                    all_miss_the_target: standing(last) == TargetStanding::Fails,
                }
            }
            _ => {
                let mut tested = *entry_window(&posted).start()..steps.len();
                match tested.find(|&step| standing(step) != TargetStanding::Fails) {
                    Some(open) => Self::NotEnoughEvidence(findings.labels_needed(&steps[open].1)),
                    None => Self::OutOfReach,
                }
            }
        }
    }
}
