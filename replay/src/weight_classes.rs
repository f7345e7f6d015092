//! The ranges of one weight within which every loop ends the same way.
//!
//! The rule only asks whether one round's measure is under another's. With the other weights
//! fixed, each such comparison changes its answer at a single value of this weight, so a loop has
//! few distinct endings and the values between its breakpoints need no trying.

use std::cmp::Ordering;

use itertools::Itertools;
use retrial_harness::{
    convergence::{Measure, PossibleEnding, replay},
    finding::Priority,
    policy::{ConvergencePolicy, StallRule},
};

/// A positive rational value of a weight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rational {
    top: u128,
    bottom: u128,
}

impl Rational {
    const ZERO: Self = Self { top: 0, bottom: 1 };
    const INFINITY: Self = Self { top: 1, bottom: 0 };

    pub(crate) fn whole(value: u32) -> Self {
        Self { top: value.into(), bottom: 1 }
    }

    pub(crate) fn value(self) -> f64 {
        self.top as f64 / self.bottom as f64
    }

    /// A value strictly between this one and a larger one.
    fn mediant(self, other: Self) -> Self {
        Self { top: self.top + other.top, bottom: self.bottom + other.bottom }
    }
}

impl Ord for Rational {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.top * other.bottom).cmp(&(other.top * self.bottom))
    }
}

impl PartialOrd for Rational {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Rational {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Rational {}

/// The place where a range of values starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RangeStart {
    pub(crate) at: Rational,
    /// Whether the range starts just above `at`, and so leaves it out.
    pub(crate) above: bool,
}

impl RangeStart {
    pub(crate) const FIRST: Self = Self { at: Rational::ZERO, above: true };
    pub(crate) const LAST: Self = Self { at: Rational::INFINITY, above: false };

    /// The range that holds exactly `value` starts here.
    pub(crate) fn at(value: Rational) -> Self {
        Self { at: value, above: false }
    }
}

/// One weight, with the rest of a policy fixed.
#[derive(Clone, Copy)]
pub(crate) struct VariedWeight {
    pub(crate) policy: ConvergencePolicy,
    pub(crate) priority: Priority,
}

impl VariedWeight {
    /// The weight in force.
    pub(crate) fn current(&self) -> RangeStart {
        RangeStart::at(Rational::whole(self.policy.weights[self.priority.index()]))
    }

    /// Where `weights` lie, if they are the others in force times a common factor.
    pub(crate) fn position_of(&self, weights: [u32; 4]) -> RangeStart {
        let own = self.priority.index();
        let other = (self.priority.index() + 1) % weights.len();
        let factor = weights[other] / self.policy.weights[other];
        RangeStart::at(Rational { top: weights[own].into(), bottom: factor.into() })
    }

    /// The loop's ending from each edge up to the next, starting at [`RangeStart::FIRST`].
    /// Neighbours differ.
    pub(crate) fn endings(&self, rounds: &[[u32; 4]]) -> Vec<(RangeStart, PossibleEnding)> {
        let mut rounds = rounds.iter().map(|&counts| self.split(counts)).collect_vec();
        // With no window, the loop runs as far as any weighting could take it.
        let no_window = ConvergencePolicy { stall_window: u32::MAX, ..self.policy };
        rounds.truncate(ending(&rounds, Rational::whole(1), &no_window).round as usize);
        let breakpoints = match self.policy.stall_rule {
            StallRule::Previous => rounds.iter().tuple_windows().filter_map(tie).collect_vec(),
            StallRule::Best => {
                // Only a round that no earlier one beats on both parts can ever be the best.
                let mut contenders = Vec::new();
                let mut ties = Vec::new();
                for round in rounds.iter().filter(|&&round| round != (0, 0)) {
                    ties.extend(contenders.iter().filter_map(|&best| tie((best, round))));
                    if !contenders.iter().any(|best| best.0 <= round.0 && best.1 <= round.1) {
                        contenders.retain(|best| best.0 < round.0 || best.1 < round.1);
                        contenders.push(round);
                    }
                }
                ties
            }
        };
        let inner = breakpoints.into_iter().sorted().dedup();
        let points = [Rational::ZERO].into_iter().chain(inner).chain([Rational::INFINITY]);
        let samples = points.tuple_windows().flat_map(|(at, next)| {
            [(RangeStart::at(at), at), (RangeStart { at, above: true }, at.mediant(next))]
        });
        let endings =
            samples.skip(1).map(|(edge, value)| (edge, ending(&rounds, value, &self.policy)));
        endings.dedup_by(|a, b| a.1 == b.1).collect()
    }

    /// Whole-number weights whose ratio lies from `start` up to `end`, changing as little as
    /// possible. `None` if they would be too large.
    pub(crate) fn weights_within(&self, start: RangeStart, end: RangeStart) -> Option<[u32; 4]> {
        let own = self.priority.index();
        let least = (start.at.top
            + if start.above { start.at.bottom } else { start.at.bottom - 1 })
            / start.at.bottom;
        let most = (end.at.top + u128::from(end.above) - 1)
            .checked_div(end.at.bottom)
            .unwrap_or(u128::MAX);
        let value = if least <= most {
            Rational { top: u128::from(self.policy.weights[own]).clamp(least, most), bottom: 1 }
        } else if start.at == end.at {
            start.at
        } else {
            start.at.mediant(end.at)
        };
        let scaled = |index: usize| match index == own {
            true => value.top,
            false => value.bottom * u128::from(self.policy.weights[index]),
        };
        (0..4)
            .map(|index| scaled(index).try_into().ok())
            .collect::<Option<Vec<u32>>>()?
            .try_into()
            .ok()
    }

    /// A round's count of this priority, and the measure of its other blocking findings.
    fn split(&self, mut counts: [u32; 4]) -> (u128, u128) {
        let own = std::mem::take(&mut counts[self.priority.index()]);
        (own.into(), self.policy.blocking_measure(counts).into())
    }
}

/// The positive weight at which two rounds have the same measure.
fn tie((a, b): (&(u128, u128), &(u128, u128))) -> Option<Rational> {
    let trades_off = a.0 != b.0 && a.0.cmp(&b.0) == b.1.cmp(&a.1);
    trades_off.then(|| Rational { top: a.1.abs_diff(b.1), bottom: a.0.abs_diff(b.0) })
}

fn ending(rounds: &[(u128, u128)], weight: Rational, policy: &ConvergencePolicy) -> PossibleEnding {
    let measure = |&(own, rest): &(u128, u128)| {
        Measure::Exact((own * weight.top + rest * weight.bottom).try_into().unwrap_or(u64::MAX))
    };
    replay(rounds.iter().map(measure), policy).endings()[0]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_weight_gets_the_ending_of_plain_replay(
            rounds in prop::collection::vec(prop::array::uniform4(0..4u32), 1..9),
            weights in prop::array::uniform4(1..7u32),
            stall_rule in prop_oneof![Just(StallRule::Previous), Just(StallRule::Best)],
            (stall_window, clean_rounds) in (2..4u32, 1..3u32),
        ) {
            let blocking = Priority::ALL[..3].iter().copied().collect();
            let policy = ConvergencePolicy { weights, blocking, stall_rule, stall_window, clean_rounds, max_rounds: 6, min_confidence: None };
            let axis = VariedWeight { policy, priority: Priority::P1 };
            let plain = |weights| {
                let policy = ConvergencePolicy { weights, ..policy };
                replay(rounds.iter().map(|&r| Measure::Exact(policy.blocking_measure(r))), &policy).endings()[0]
            };
            let endings = axis.endings(&rounds);
            for weight in 1..40 {
                let class = endings.partition_point(|(edge, _)| *edge <= RangeStart::at(Rational::whole(weight)));
                prop_assert_eq!(endings[class - 1].1, plain([weights[0], weight, weights[2], weights[3]]));
            }
            let ends = endings.iter().skip(1).map(|&(edge, _)| edge).chain([RangeStart::LAST]);
            for (&(start, ending), end) in endings.iter().zip(ends) {
                prop_assert_eq!(plain(axis.weights_within(start, end).unwrap()), ending);
            }
        }
    }
}
