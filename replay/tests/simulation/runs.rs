//! Two runs of a reviewer.

use std::fmt::Write;

use rand::RngExt;
use retrial_harness::policy::Settings;
use retrial_replay::{
    cases::{Corpus, Evaluation},
    diff::{ComparedRun, Diff},
    stats::Level,
};

use crate::{rate, read, trials};

fn table(rows: &str) -> Corpus {
    read(&[&format!("case,finding,confidence,label\n{rows}")]).1
}

#[test]
fn equal_reviewers_are_rarely_called_different_and_unequal_ones_usually_are() {
    let different = |seed, after: f64| {
        let results = trials(seed, 250, |rng| {
            let bugs: Vec<(u32, f64)> =
                (0..40).map(|_| (rng.random_range(1..6), rng.random_range(0.6..1.2))).collect();
            let mut run = |skill: f64| {
                let mut rows = String::new();
                for (case, &(bugs, ease)) in bugs.iter().enumerate() {
                    // A run has good and bad moments, which move a pull request's findings together.
                    let recall = (skill * ease * rng.random_range(0.6..1.4)).min(1.0);
                    for finding in 0..bugs + 3 {
                        let published = rng.random_bool(if finding < bugs { recall } else { 0.3 });
                        let confidence = if published { 0.9 } else { 0.5 };
                        writeln!(rows, "{case},{finding},{confidence},{}", finding < bugs).unwrap();
                    }
                }
                table(&rows)
            };
            let corpora = [run(0.7), run(after)];
            let settings = Settings::default();
            let labels = Default::default();
            let side = |at: usize| {
                ComparedRun::new("run", &Evaluation::new(&corpora[at], &settings), &labels)
            };
            Diff::new(side(0), side(1), Level::default(), 0.1).unwrap().different
        });
        rate(&results, |&different| different)
    };
    let false_alarms = different(4, 0.7);
    let power = different(5, 0.35);
    println!("{false_alarms} false alarms, {power} power");
    assert!(false_alarms <= 0.05 && power > 0.8);
}
