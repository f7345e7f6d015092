//! The window, the bound and the weights.

use std::sync::Arc;

use itertools::{Itertools, iproduct};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use retrial_corpus::{Origin, readers::review_rounds};
use retrial_harness::{
    convergence::{LoopOutcome, Round},
    policy::{ConvergencePolicy, Policy},
};
use retrial_replay::{
    calibrate::{CalibrationOptions, ConvergenceReport},
    cases::{LoopCase, Named},
};

use crate::{mean, rate, trials};

/// Loops that get better by chance, of which some are stuck for good.
#[derive(Clone, Copy)]
struct Team {
    stuck: f64,
    /// The changes in a round's count of findings, each as likely as another.
    steps: &'static [i32],
}

const QUICK: Team = Team { stuck: 0.12, steps: &[-3, -2, -2, -2, -1, -1, -1, 0, 0, 1] };
const SLOW: Team = Team { stuck: 0.03, steps: &[-2, -1, -1, -1, -1, -1, 0, 0, 0, 1] };

impl Team {
    /// The P1 findings of each round, for longer than any policy would go on.
    fn whole_loop(self, rng: &mut ChaCha8Rng) -> Vec<u32> {
        if rng.random_bool(self.stuck) {
            return (0..20).map(|round| 2 + round % 2).collect();
        }
        let mut counts = vec![rng.random_range(1..5_u32)];
        while let Some(&last @ 1..) = counts.last().filter(|_| counts.len() < 20) {
            counts.push(
                last.saturating_add_signed(self.steps[rng.random_range(0..self.steps.len())]),
            );
        }
        counts
    }

    /// The share of the true cost that the advice saves on each set of 60 loops. A recording ends
    /// after each round with the chance `ends_early`, and does not say why.
    fn savings(self, name: &str, ends_early: f64) -> Vec<f64> {
        let policy = Policy::default();
        let rng = &mut ChaCha8Rng::seed_from_u64(6);
        let population = (0..20_000).map(|_| self.whole_loop(rng)).counts();
        let population =
            population.iter().map(|(counts, &copies)| (loop_case(counts), copies)).collect_vec();
        let cost = |(stall_window, max_rounds)| -> usize {
            let candidate = ConvergencePolicy { stall_window, max_rounds, ..policy.convergence };
            let of_loop = |(case, copies): &(LoopCase, usize)| {
                let result = case.replay(&candidate, &policy.severity);
                let price = if result.outcome() == LoopOutcome::Converged { 0 } else { 10 };
                copies * (result.rounds_spent() as usize + price)
            };
            population.iter().map(of_loop).sum()
        };
        let costs: std::collections::HashMap<_, _> = iproduct!([2, 3, 4, 5, 6, 8], 1..=16)
            .map(|bounds| (bounds, cost(bounds) as f64))
            .collect();
        let saved = |cost: f64| 1.0 - cost / costs[&(3, 16)];

        let savings = trials(7, 120, |rng| {
            let mut recorded = || {
                let mut counts = self.whole_loop(rng);
                counts.truncate((1..20).find(|_| rng.random_bool(ends_early)).unwrap_or(20));
                loop_case(&counts)
            };
            let advised = report((0..60).map(|_| recorded())).recommended;
            advised.map_or(0.0, |bounds| saved(costs[&(bounds.stall_window, bounds.max_rounds)]))
        });
        let best = saved(costs.values().copied().fold(f64::INFINITY, f64::min));
        let harm = rate(&savings, |&saved| saved < 0.0);
        let mean = mean(&savings, |&saved| saved);
        println!("{name}, {ends_early} end early: {mean:.3} of {best:.3} saved, {harm:.3} harmed");
        assert!(harm <= 0.05, "{name}");
        savings
    }
}

fn loop_case(counts: &[u32]) -> LoopCase {
    LoopCase {
        rounds: counts.iter().map(|&p1| Round::from([0, p1, 0, 0])).collect(),
        ..LoopCase::default()
    }
}

fn report(cases: impl IntoIterator<Item = LoopCase>) -> ConvergenceReport {
    let origin = Arc::new(Origin::new("synthetic", review_rounds::READER.key));
    let named =
        |(number, case): (u32, _)| Named { id: number.to_string(), origin: origin.clone(), case };
    let loops = (0..).zip(cases).map(named).collect_vec();
    ConvergenceReport::new(
        &loops.iter().collect_vec(),
        &Policy::default(),
        &CalibrationOptions::default(),
    )
}

#[test]
fn sixty_loops_save_much_of_the_cost_and_rarely_do_harm() {
    for (name, team) in [("quick", QUICK), ("slow", SLOW)] {
        assert!(mean(&team.savings(name, 0.0), |&saved| saved) >= 0.15, "{name}");
    }
}

#[test]
fn recordings_that_end_early_rarely_lead_to_harm() {
    for ((name, team), ends_early) in iproduct!([("quick", QUICK), ("slow", SLOW)], [0.02, 0.3]) {
        team.savings(name, ends_early);
    }
}

#[test]
fn other_weights_are_recommended_only_when_they_also_win_on_held_out_loops() {
    // Two P1 become one P0 and then two P0, and then the loop converges. Only weights that put a
    // P0 under two P1 see progress in the first step.
    let trade = [[0, 2, 0, 0], [1, 0, 0, 0], [2, 0, 0, 0], [0; 4]];
    let weights = |copies: usize, uncounted: usize| {
        let of_rounds = |rounds| LoopCase { rounds, ..LoopCase::default() };
        let counted = vec![of_rounds(trade.map(Round::from).into()); copies];
        let uncounted = vec![of_rounds(vec![Round::Rejected, Round::Accepted]); uncounted];
        report([counted, uncounted].concat()).weights
    };
    let few = weights(10, 0);
    let many = weights(30, 0);
    let classes: Vec<_> =
        many.axes[0].classes.iter().map(|c| (c.from, c.includes_from, c.current, c.lost)).collect();
    assert_eq!(classes, [(0.0, false, false, 0), (2.0, true, true, 30)]);
    assert_eq!((few.recommended, many.recommended), (None, Some([199, 100, 10, 1])));
    // The advice is then that there is not enough evidence, so no policy may be written.
    assert_eq!(weights(30, 31).recommended, None);
    assert_eq!(weights(30, 30).recommended, many.recommended);
}
