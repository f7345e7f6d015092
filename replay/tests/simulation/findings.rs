//! Reviewers whose true precision and recall at each threshold are known.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::weighted::WeightedIndex;
use retrial_harness::policy::Settings;
use retrial_replay::{
    calibrate::{CalibrationOptions, ConfidenceReport},
    cases::{Corpus, Evaluation},
    precision::LabelledFindings,
};

use crate::{mean, rate};

const TARGET: f64 = 0.8;

/// Its confidences are hundredths from 50 to 99, bunched high.
#[derive(Clone, Copy)]
pub struct Reviewer {
    /// The chance that a finding of this confidence is real.
    pub chance: fn(f64) -> f64,
    /// How far a pull request moves the chances of all its findings up or down, from 0 to 1.
    pub mood: f64,
}

/// Findings on one pull request have a correlation of about 0.13.
pub const CORRELATED: Reviewer = Reviewer {
    chance: |confidence| 1.0 / (1.0 + (-12.0 * (confidence - 0.751)).exp()),
    mood: 0.85,
};

/// Every threshold just misses the target, so any advice is wrong.
pub const JUST_UNDER: Reviewer = Reviewer { chance: |_| 0.798, mood: 0.85 };

pub struct SimulatedFinding {
    pub case: u32,
    pub number: u32,
    pub percent: u32,
    pub real: bool,
}

fn frequency(percent: u32) -> f64 {
    f64::from(percent - 20)
}

impl Reviewer {
    /// About seven findings on each pull request.
    pub fn review(self, rng: &mut ChaCha8Rng, pull_requests: u32) -> Vec<SimulatedFinding> {
        let confidences = WeightedIndex::new((50..100).map(frequency)).unwrap();
        let mut findings = Vec::new();
        for case in 0..pull_requests {
            let mood = if rng.random_bool(0.5) { self.mood } else { -self.mood };
            for number in 0..rng.random_range(1..14) {
                let percent = 50 + rng.sample(&confidences) as u32;
                let chance = (self.chance)(f64::from(percent) / 100.0);
                let real = rng.random_bool(chance + mood * chance * (1.0 - chance));
                findings.push(SimulatedFinding { case, number, percent, real });
            }
        }
        findings
    }

    fn real_from(self, least: u32) -> f64 {
        (least..100).map(|it| frequency(it) * (self.chance)(f64::from(it) / 100.0)).sum()
    }

    fn meets_target(self, least: u32) -> bool {
        self.real_from(least) / (least..100).map(frequency).sum::<f64>() >= TARGET
    }

    fn recall(self, least: u32) -> f64 {
        self.real_from(least) / self.real_from(50)
    }

    /// The recall of the loosest threshold that meets the target.
    pub fn best_recall(self) -> f64 {
        (50..100).find(|&least| self.meets_target(least)).map_or(0.0, |least| self.recall(least))
    }

    /// How often the advice misses the target, and its mean recall with no answer taken as 0.
    pub fn score(self, name: &str, reports: &[ConfidenceReport]) -> (f64, f64) {
        let advised = |report: &ConfidenceReport| {
            report.recommended.map(|threshold| (threshold.get() * 100.0).round() as u32)
        };
        let missed = rate(reports, |it| advised(it).is_some_and(|least| !self.meets_target(least)));
        let recall = mean(reports, |it| advised(it).map_or(0.0, |least| self.recall(least)));
        println!("{name}: {missed:.3} missed, recall {recall:.3} of {:.3}", self.best_recall());
        (missed, recall)
    }
}

/// `label` gives the cells `label,labelled_by` of each finding.
pub fn table(
    findings: &[SimulatedFinding],
    mut label: impl FnMut(&SimulatedFinding) -> String,
) -> String {
    let rows = findings
        .iter()
        .map(|it| format!("{},{},0.{},{}\n", it.case, it.number, it.percent, label(it)));
    format!("case,finding,confidence,label,labelled_by\n{}", rows.collect::<String>())
}

pub fn calibrate(corpus: &Corpus) -> ConfidenceReport {
    let settings = Settings::default();
    let evaluation = Evaluation::new(corpus, &settings);
    let options = CalibrationOptions::default();
    let findings = LabelledFindings::new(&evaluation, None, options.precision());
    ConfidenceReport::new(&evaluation, &findings, None, options.false_cost)
}
