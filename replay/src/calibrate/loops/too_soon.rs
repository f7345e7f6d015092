//! The loops that the policy in force gives up on while they are still improving.

use itertools::Itertools;
use retrial_harness::{convergence::LoopOutcome, policy::ConvergencePolicy};
use schemars::JsonSchema;
use serde::Serialize;

use super::scoring::{LoopEffect, LoopScorer};
use crate::search;

/// Those loops, and the nearest setting that keeps them all. It is fitted to them, and is no advice.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct GaveUpTooSoon {
    pub loops: Vec<CutLoop>,
    /// The least `convergence.stall_window` that keeps them.
    pub stall_window: u32,
    /// The least `convergence.max_rounds` that does.
    pub max_rounds: u32,
    /// What those two do to all of the recorded loops.
    pub effect: LoopEffect,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CutLoop {
    pub id: String,
    /// The round in which the policy escalates it.
    pub escalated_at: u32,
    /// The round in which it converges under the setting that keeps it, if it does.
    pub converged_at: Option<u32>,
}

impl GaveUpTooSoon {
    /// `None` if there is no such loop.
    pub(super) fn new(scorer: &LoopScorer) -> Option<Self> {
        let now = scorer.policy;
        let cut = scorer.loops.iter().filter(|it| it.is_cut_by(&it.in_force)).collect_vec();
        let enough = cut.iter().map(|marked| marked.last_progress).max()? + 1;
        let with = |stall_window, max_rounds| ConvergencePolicy { stall_window, max_rounds, ..now };
        let keeps_all = |policy: ConvergencePolicy| {
            cut.iter().all(|it| !it.is_cut_by(&it.recorded.case.replay(&policy, scorer.severity)))
        };
        let least = |from: u32, keeps: &dyn Fn(u32) -> bool| {
            search::first(from.into()..enough.max(from).into(), |value| keeps(value as u32)) as u32
        };
        let stall_window = least(now.stall_window, &|window| keeps_all(with(window, enough)));
        let max_rounds = least(now.max_rounds, &|bound| keeps_all(with(stall_window, bound)));
        let policy = with(stall_window, max_rounds);
        let loops = cut.iter().map(|marked| {
            let kept = marked.recorded.case.replay(&policy, scorer.severity);
            CutLoop {
                id: marked.recorded.id.clone(),
                escalated_at: marked.in_force.rounds_spent(),
                converged_at: (kept.outcome() == LoopOutcome::Converged)
                    .then(|| kept.rounds_spent()),
            }
        });
        Some(Self {
            loops: loops.collect(),
            stall_window,
            max_rounds,
            effect: scorer.effect(&policy),
        })
    }
}
