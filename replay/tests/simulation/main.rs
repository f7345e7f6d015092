//! Seeded simulations with known truth, which hold the recommendations to their error rates.
//!
//! All of their data is synthetic. `SIMULATION_SCALE=10` runs ten times as many trials.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod comparison;
mod findings;
mod judge;
mod loops;
mod runs;
mod threshold;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use retrial_corpus::Inputs;
use retrial_replay::cases::{Corpus, LoadOptions};

fn trials<T: Send>(seed: u64, count: u64, trial: impl Fn(&mut ChaCha8Rng) -> T + Sync) -> Vec<T> {
    let scale = std::env::var("SIMULATION_SCALE").map_or(1, |scale| scale.parse().unwrap());
    (0..count * scale)
        .into_par_iter()
        .map(|n| trial(&mut ChaCha8Rng::seed_from_u64(seed << 32 | n)))
        .collect()
}

fn mean<T>(results: &[T], value: impl Fn(&T) -> f64) -> f64 {
    results.iter().map(value).sum::<f64>() / results.len() as f64
}

fn rate<T>(results: &[T], holds: impl Fn(&T) -> bool) -> f64 {
    mean(results, |result| f64::from(u8::from(holds(result))))
}

/// Reads tables and label sheets.
fn read(files: &[&str]) -> (Inputs, Corpus) {
    let named = (0..).zip(files).map(|(n, text)| (format!("{n}.csv"), text.as_bytes().to_vec()));
    let inputs = Inputs::from_memory(named).unwrap();
    let corpus = Corpus::load(&inputs, &LoadOptions::default(), &|_| {});
    assert_eq!(corpus.inventory.errors, []);
    (inputs, corpus)
}
