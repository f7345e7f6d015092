//! Runs the rule over recorded rounds.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Decision, EscalationReason, LoopState, Measure};
use crate::policy::ConvergencePolicy;

/// How a recorded loop ends under a policy.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LoopOutcome {
    /// The policy closes it.
    Converged,
    /// The policy hands it to a person.
    Escalated,
    /// The recording ends first.
    Open,
    /// It depends on a measure that was not recorded.
    Undetermined,
}

/// One way that a loop can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct PossibleEnding {
    /// Converged, escalated or open.
    pub outcome: LoopOutcome,
    /// Why it escalates.
    pub reason: Option<EscalationReason>,
    /// The submission that ends it, or the number of rounds if it is open.
    pub round: u32,
}

impl PossibleEnding {
    /// The ending that `decision` makes of submission `round`, if it ends the loop.
    pub fn of(decision: Decision, round: u32) -> Option<Self> {
        let (outcome, reason) = match decision {
            Decision::Converge => (LoopOutcome::Converged, None),
            Decision::Escalate(reason) => (LoopOutcome::Escalated, Some(reason)),
            Decision::Record => return None,
        };
        Some(Self { outcome, reason, round })
    }
}

/// The endings that the recording allows. There is exactly one when every measure is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopResult(Vec<PossibleEnding>);

impl LoopResult {
    /// The outcome that all endings share, or `Undetermined`.
    pub fn outcome(&self) -> LoopOutcome {
        self.0.iter().map(|e| e.outcome).all_equal_value().unwrap_or(LoopOutcome::Undetermined)
    }

    /// The reason that all endings share.
    pub fn reason(&self) -> Option<EscalationReason> {
        self.0.iter().map(|ending| ending.reason).all_equal_value().ok().flatten()
    }

    /// Submissions spent. Where that is unknown it is the most, so that no saving is assumed.
    pub fn rounds_spent(&self) -> u32 {
        self.0.iter().map(|ending| ending.round).max().unwrap_or(0)
    }

    /// Endings that remain possible, by round. Every outcome is there with its first round, and
    /// so is the last round of all.
    pub fn endings(&self) -> &[PossibleEnding] {
        &self.0
    }
}

/// Replays a loop up to its first terminal decision.
pub fn replay(
    measures: impl IntoIterator<Item = Measure>,
    policy: &ConvergencePolicy,
) -> LoopResult {
    let mut measures = measures.into_iter().peekable();
    let mut state = LoopState::default();
    while let Some(Measure::Exact(value)) = measures.next_if(|measure| measure.exact().is_some()) {
        if let Some(ending) = PossibleEnding::of(state.submit(value, policy), state.submissions()) {
            return LoopResult(vec![ending]);
        }
    }

    // From the first unknown measure on, the loop may be in any of several states.
    let mut going = vec![state];
    let mut next = ExtremeStates::default();
    let mut endings = Vec::new();
    let mut round = state.submissions();
    for measure in measures {
        round += 1;
        for state in going.drain(..) {
            for value in values_to_try(&measure, &state) {
                let mut state = state;
                match PossibleEnding::of(state.submit(value, policy), round) {
                    Some(ending) => endings.push(ending),
                    None => next.add(state),
                }
            }
        }
        next.move_to(&mut going);
        if going.is_empty() {
            break;
        }
    }
    if !going.is_empty() {
        endings.push(PossibleEnding { outcome: LoopOutcome::Open, reason: None, round });
    }
    endings.sort_unstable_by_key(|&ending| (ending.round, ending));
    endings.dedup();
    LoopResult(endings)
}

/// The rule only compares a measure with zero and with the one to beat. So the ends of the range
/// and the two values around that comparison stand for all the others.
fn values_to_try(measure: &Measure, state: &LoopState) -> impl Iterator<Item = u64> + use<> {
    let values = match measure {
        Measure::Exact(value) => [Some(*value), None, None, None, None],
        Measure::Unknown { may_be_clean, blocking } => {
            let possible = |value: Option<u64>| value.filter(|value| blocking.contains(value));
            [
                may_be_clean.then_some(0),
                Some(*blocking.start()),
                Some(*blocking.end()),
                possible(state.to_beat()),
                possible(state.to_beat().map(|to_beat| to_beat - 1)),
            ]
        }
    };
    values.into_iter().flatten()
}

/// A shorter run and a higher measure to beat can only make a loop last longer, and the reverse
/// can only make it stall sooner. Keeping just the states that no other outdoes in one of those
/// directions bounds the work and loses no outcome.
#[derive(Default)]
struct ExtremeStates {
    longest_lasting: Vec<LoopState>,
    soonest_stalling: Vec<LoopState>,
}

impl ExtremeStates {
    fn add(&mut self, state: LoopState) {
        keep_unless_outdone(&mut self.longest_lasting, state, lasts_as_long);
        keep_unless_outdone(&mut self.soonest_stalling, state, |a, b| lasts_as_long(b, a));
    }

    fn move_to(&mut self, states: &mut Vec<LoopState>) {
        self.soonest_stalling.retain(|state| !self.longest_lasting.contains(state));
        states.append(&mut self.longest_lasting);
        states.append(&mut self.soonest_stalling);
    }
}

fn keep_unless_outdone(
    kept: &mut Vec<LoopState>,
    state: LoopState,
    outdoes: impl Fn(&LoopState, &LoopState) -> bool,
) {
    if !kept.iter().any(|other| outdoes(other, &state)) {
        kept.retain(|other| !outdoes(&state, other));
        kept.push(state);
    }
}

fn lasts_as_long(state: &LoopState, other: &LoopState) -> bool {
    let to_beat = |state: &LoopState| state.to_beat().map_or(u128::MAX, u128::from);
    state.clean_streak() == other.clean_streak()
        && state.run() <= other.run()
        && to_beat(state) >= to_beat(other)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::policy::StallRule;

    fn ending(measures: &[u64], policy: ConvergencePolicy) -> (LoopOutcome, u32) {
        let result = replay(measures.iter().copied().map(Measure::Exact), &policy);
        (result.outcome(), result.rounds_spent())
    }

    #[test]
    fn the_best_rule_catches_oscillation() {
        let best = ConvergencePolicy { stall_rule: StallRule::Best, ..Default::default() };
        assert_eq!(ending(&[1, 2, 1, 2], Default::default()), (LoopOutcome::Open, 4));
        assert_eq!(ending(&[1, 2, 1, 2], best), (LoopOutcome::Escalated, 3));
    }

    #[test]
    fn an_early_clean_round_never_escalates_and_restarts_the_run() {
        let twice = ConvergencePolicy { clean_rounds: 2, ..Default::default() };
        assert_eq!(ending(&[1, 1, 0, 1, 1, 0, 0], twice), (LoopOutcome::Converged, 7));
        let short = ConvergencePolicy { max_rounds: 1, ..twice };
        assert_eq!(ending(&[1, 0, 0], short), (LoopOutcome::Converged, 3));
        assert_eq!(ending(&[1, 0, 1], short), (LoopOutcome::Escalated, 3));
    }

    fn measure() -> impl Strategy<Value = Measure> {
        let unknown = (any::<bool>(), 1..5u64, 0..4u64).prop_map(|(may_be_clean, low, width)| {
            Measure::Unknown { may_be_clean, blocking: low..=low + width }
        });
        prop_oneof![(0..6u64).prop_map(Measure::Exact), unknown]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn unknown_measures_give_the_outcomes_of_every_value(
            measures in prop::collection::vec(measure(), 1..7),
            (max_rounds, stall_window, clean_rounds) in (1..7u32, 1..5u32, 1..3u32),
            stall_rule in prop_oneof![Just(StallRule::Previous), Just(StallRule::Best)],
        ) {
            let policy = ConvergencePolicy {
                max_rounds, stall_window, clean_rounds, stall_rule, ..Default::default()
            };
            let values = measures.iter().map(|measure| match measure.clone() {
                Measure::Exact(value) => vec![value],
                Measure::Unknown { may_be_clean, blocking } => {
                    may_be_clean.then_some(0).into_iter().chain(blocking).collect()
                }
            });
            let plain: BTreeSet<_> =
                values.multi_cartesian_product().map(|values| ending(&values, policy)).collect();
            let result = replay(measures, &policy);
            let outcomes: BTreeSet<_> = result.endings().iter().map(|e| e.outcome).collect();
            prop_assert_eq!(&outcomes, &plain.iter().map(|&(outcome, _)| outcome).collect());
            for outcome in &outcomes {
                let first = result.endings().iter().find(|e| e.outcome == *outcome).map(|e| (e.outcome, e.round));
                prop_assert_eq!(first.as_ref(), plain.iter().find(|(own, _)| own == outcome));
            }
            prop_assert_eq!(Some(result.rounds_spent()), plain.iter().map(|&(_, round)| round).max());
        }
    }
}
