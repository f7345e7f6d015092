//! The least priority that is worth posting, by the test that a confidence threshold gets.
//!
//! The priorities are tested in a fixed order, from the most urgent down, and the first that is not
//! shown to meet the target ends the sequence. Unlabelled findings count as false.

use retrial_harness::finding::Priority;
use schemars::JsonSchema;
use serde::Serialize;

use super::{ScoreOptions, counts::Labelled};
use crate::stats::start_of_sequence;

/// What the labels say about the findings that a reviewer should post.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum SeverityAdvice {
    /// All of its findings together are shown to meet the target.
    PostAll,
    /// Its findings down to this priority are shown to meet the target, and no more are.
    PostDownTo {
        priority: Priority,
        /// The labelled findings that this would drop.
        drops_true: u64,
        drops_false: u64,
        /// Whether all of its findings together are shown to miss the target. If not, more labels
        /// could show that none need be dropped.
        all_miss_the_target: bool,
    },
    /// Even its most urgent findings are shown to miss the target.
    OutOfReach,
    /// The labels cannot tell.
    NotEnoughEvidence {
        /// The unlabelled findings at the step where the tests stopped.
        unlabelled: u64,
        /// About how many more labelled pull requests would settle it, if labelling those could not.
        more_pull_requests: Option<u64>,
    },
}

/// The least priority that is posted, and the counts that this leaves on each pull request.
pub(super) type Step = (Option<Priority>, Vec<Labelled>);

impl SeverityAdvice {
    /// `steps` run from the strictest to one that posts everything. `None` if there is no label.
    pub(super) fn new(steps: Vec<Step>, options: ScoreOptions) -> Option<Self> {
        let ScoreOptions { target_precision: target, level, .. } = options;
        let sum = |(_, counts): &Step| counts.iter().copied().sum::<Labelled>();
        let is_met = |(_, counts): &&Step| Labelled::at_worst(counts).certifies(target, level);
        let is_missed = |(_, counts): &Step| {
            Labelled::at_best(counts).interval(level).is_some_and(|it| it.high < target)
        };
        let everything = steps.last()?;
        let all = sum(everything);
        if all.real + all.wrong == 0 {
            return None;
        }
        let posted: Vec<_> = steps.iter().map(|step| sum(step).total()).collect();
        let tested = &steps[start_of_sequence(&posted)..];
        let passed = tested.iter().take_while(is_met).count();
        Some(match tested[..passed].last() {
            Some(step @ (Some(priority), _)) if passed < tested.len() => Self::PostDownTo {
                priority: *priority,
                drops_true: all.real - sum(step).real,
                drops_false: all.wrong - sum(step).wrong,
                all_miss_the_target: is_missed(everything),
            },
            Some(_) => Self::PostAll,
            None if is_missed(&tested[0]) => Self::OutOfReach,
            None => {
                let at_best = Labelled::at_best(&tested[0].1);
                let unlabelled = sum(&tested[0]).unlabelled;
                let labels_could_settle = unlabelled > 0 && at_best.certifies(target, level);
                let needed =
                    at_best.groups_to_settle(target, level).filter(|_| !labels_could_settle);
                let more_pull_requests =
                    needed.map(|groups| groups.saturating_sub(at_best.groups()));
                Self::NotEnoughEvidence { unlabelled, more_pull_requests }
            }
        })
    }
}
