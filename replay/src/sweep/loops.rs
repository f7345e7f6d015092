//! Loop totals for many policies, with one pass over the rounds for each weighting.
//!
//! A loop reaches a submission exactly when the window is above its longest run so far and the
//! bound is not below its last blocking submission. So each submission adds to a rectangle of
//! windows and bounds. The pass adds at each rectangle's corner, and a prefix sum does the rest.

use derive_more::AddAssign;
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use retrial_harness::{
    convergence::{Decision, LoopState},
    finding::Confidence,
    policy::{ConvergencePolicy, Policy, SeverityMap},
};

use crate::cases::{LoopCase, LoopTotals};

/// The totals of `loops` under each of `policies`.
pub(super) fn totals(loops: &[&LoopCase], policies: &[Policy]) -> Vec<LoopTotals> {
    let mut totals = vec![LoopTotals::default(); policies.len()];
    let reading =
        |&index: &usize| (&policies[index].severity, policies[index].convergence.min_confidence);
    for ((severity, min_confidence), members) in group(0..policies.len(), reading) {
        let prepared = DistinctLoops::new(loops, severity, min_confidence);
        let shapes = group(members, |&index| unbounded(policies[index].convergence));
        let done =
            shapes.into_iter().collect_vec().into_par_iter().flat_map_iter(|(shape, members)| {
                let policies =
                    members.iter().map(|&index| policies[index].convergence).collect_vec();
                members.into_iter().zip(prepared.totals(&shape, &policies))
            });
        done.collect::<Vec<_>>().into_iter().for_each(|(index, own)| totals[index] = own);
    }
    totals
}

fn group<T, K: std::hash::Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> IndexMap<K, Vec<T>> {
    let mut groups = IndexMap::<K, Vec<T>>::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups
}

fn unbounded(policy: ConvergencePolicy) -> ConvergencePolicy {
    ConvergencePolicy { stall_window: u32::MAX, max_rounds: u32::MAX, ..policy }
}

/// Distinct loops, each with how often it occurs.
struct DistinctLoops<'a> {
    severity: &'a SeverityMap,
    exact: Vec<(Vec<[u32; 4]>, u64)>,
    /// Loops with an unknown measure or a doubtful finding, which only plain replay can judge.
    inexact: Vec<(&'a LoopCase, u64)>,
    /// The totals if every exact loop were escalated before its first round.
    untouched: LoopTotals,
    longest: usize,
}

/// What the loops that get somewhere add up to.
#[derive(Clone, Copy, Default, AddAssign)]
struct Reached {
    rounds: u64,
    serious_dealt_with: u64,
    converged: u64,
    open: u64,
}

impl<'a> DistinctLoops<'a> {
    fn new(
        loops: &[&'a LoopCase],
        severity: &'a SeverityMap,
        min_confidence: Option<Confidence>,
    ) -> Self {
        let policy = ConvergencePolicy { min_confidence, ..ConvergencePolicy::default() };
        let mut exact = Vec::new();
        let mut inexact = Vec::new();
        let mut untouched = LoopTotals::default();
        let content = |case: &&'a LoopCase| (&case.rounds, min_confidence.map(|_| &case.rated));
        for same in group(loops.iter().copied(), content).into_values() {
            let case = same[0];
            let copies = same.len() as u64;
            let has_doubtful =
                (0..case.rated.len()).any(|index| case.doubtful_in(index, &policy) > 0);
            let Some(rounds) = case.exact_counts(&policy, severity).filter(|_| !has_doubtful)
            else {
                inexact.push((case, copies));
                continue;
            };
            untouched.escalated += copies;
            untouched.serious_missed +=
                copies * rounds.iter().copied().map(LoopCase::serious_in).sum::<u64>();
            exact.push((rounds, copies));
        }
        // Loops of one length in a row make the inner loop's exit predictable.
        exact.sort_by_key(|(rounds, _)| rounds.len());
        let longest = exact.last().map_or(0, |(rounds, _)| rounds.len());
        Self { severity, exact, inexact, untouched, longest }
    }

    /// `policies` differ from `shape` only in their windows and bounds.
    fn totals(&self, shape: &ConvergencePolicy, policies: &[ConvergencePolicy]) -> Vec<LoopTotals> {
        let window = |policy: &ConvergencePolicy| policy.effective_stall_window();
        let windows = policies.iter().map(window).sorted().dedup().collect_vec();
        let bounds = policies.iter().map(|policy| policy.max_rounds).sorted().dedup().collect_vec();
        let table = self.reached(shape, &windows, &bounds);
        let totals = policies.iter().map(|policy| {
            let row = windows.partition_point(|&other| other < window(policy));
            let reached =
                table[row * bounds.len() + bounds.partition_point(|&b| b < policy.max_rounds)];
            let exact = LoopTotals {
                converged: reached.converged,
                escalated: self.untouched.escalated - reached.converged - reached.open,
                open: reached.open,
                undetermined: 0,
                rounds: reached.rounds,
                serious_missed: self.untouched.serious_missed - reached.serious_dealt_with,
            };
            let plain = |&(case, copies): &(&LoopCase, u64)| {
                case.totals(&case.replay(policy, self.severity), self.severity) * copies
            };
            exact + self.inexact.iter().map(plain).sum()
        });
        totals.collect()
    }

    /// A cell for each window and bound, by window.
    fn reached(&self, shape: &ConvergencePolicy, windows: &[u32], bounds: &[u32]) -> Vec<Reached> {
        let upto = || 0..=self.longest as u32;
        let row_above =
            upto().map(|run| windows.partition_point(|&window| window <= run)).collect_vec();
        let column_from =
            upto().map(|round| bounds.partition_point(|&bound| bound < round)).collect_vec();
        let mut table = vec![Reached::default(); windows.len() * bounds.len()];
        'loops: for &(ref rounds, copies) in &self.exact {
            let mut progress = LoopState::default();
            let mut row = 0;
            let mut column = 0;
            for &counts in rounds {
                let cell = &mut table[row * bounds.len() + column];
                cell.rounds += copies;
                if progress.submit(shape.blocking_measure(counts), shape) == Decision::Converge {
                    cell.converged += copies;
                    continue 'loops;
                }
                cell.serious_dealt_with += copies * LoopCase::serious_in(counts);
                row = row.max(row_above[progress.run() as usize]);
                if progress.clean_streak() == 0 {
                    column = column_from[progress.submissions() as usize];
                }
                if row == windows.len() || column == bounds.len() {
                    continue 'loops;
                }
            }
            table[row * bounds.len() + column].open += copies;
        }

        let mut above = vec![Reached::default(); bounds.len()];
        for row in table.chunks_mut(bounds.len()) {
            let mut left = Reached::default();
            for (cell, above) in row.iter_mut().zip(&mut above) {
                left += *cell;
                *above += left;
                *cell = *above;
            }
        }
        table
    }
}
