//! How well confidences rank and predict labels.

use rayon::slice::ParallelSliceMut;
use retrial_harness::finding::Confidence;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Clustered, Interval, IsotonicPoint, Level, clopper_pearson, divide, few_groups_factor, isotonic,
};

const BINS: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Scored {
    /// Its pull request, numbered from 0.
    pub group: u32,
    /// How sure the reviewer was.
    pub confidence: Confidence,
    /// Whether it is real.
    pub real: bool,
}

/// One tenth of the confidence scale, closed on the right.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Bin {
    /// Confidences above this are in the bin. So is 0, in the first.
    pub above: f64,
    /// The highest confidence in the bin.
    pub up_to: f64,
    /// Findings in it.
    pub count: u64,
    /// Their mean confidence.
    pub mean_confidence: f64,
    /// The share that are real.
    pub share_true: f64,
    /// Its interval, clustered by pull request.
    pub interval: Option<Interval>,
}

/// Labelled findings, by rising confidence.
pub struct Scores {
    sorted: Vec<Scored>,
    positives: u64,
    groups: usize,
}

impl Scores {
    pub fn new(mut findings: Vec<Scored>) -> Self {
        findings.par_sort_unstable_by_key(|finding| finding.confidence.get().to_bits());
        let groups = findings.iter().map(|f| f.group as usize + 1).max().unwrap_or(0);
        Self { positives: reals(&findings), groups, sorted: findings }
    }

    pub fn count(&self) -> u64 {
        self.sorted.len() as u64
    }

    /// Real findings.
    pub fn positives(&self) -> u64 {
        self.positives
    }

    /// False findings.
    pub fn negatives(&self) -> u64 {
        self.count() - self.positives
    }

    /// The mean squared gap between confidence and label.
    pub fn brier(&self) -> Option<f64> {
        let loss = |(c, real, count): (f64, u64, u64)| {
            real as f64 * (1.0 - c).powi(2) + (count - real) as f64 * c.powi(2)
        };
        (self.count() > 0).then(|| self.levels().map(loss).sum::<f64>() / self.count() as f64)
    }

    /// Precision at each confidence, weighted by the recall it adds.
    pub fn average_precision(&self) -> Option<f64> {
        let mut tp = 0;
        let mut published = 0;
        let mut sum = 0.0;
        for (_, real, count) in self.levels().rev() {
            tp += real;
            published += count;
            sum += real as f64 * tp as f64 / published as f64;
        }
        (self.positives > 0).then(|| sum / self.positives as f64)
    }

    /// The chance that a real finding outranks a false one, a tie counting half.
    pub fn roc_auc(&self) -> Option<f64> {
        let mut false_below = 0;
        let mut twice_wins = 0;
        for (_, real, count) in self.levels() {
            twice_wins += real * (2 * false_below + count - real);
            false_below += count - real;
        }
        divide(twice_wins, 2 * self.positives * self.negatives())
    }

    /// The interval of [`Self::roc_auc`], from DeLong's variance summed by pull request.
    pub fn roc_auc_interval(&self, level: Level) -> Option<Interval> {
        let auc = self.roc_auc()?;
        let positives = self.positives as f64;
        let negatives = self.negatives() as f64;
        let mut influence = vec![None::<f64>; self.groups];
        let mut false_below = 0.0;
        let mut real_above = positives;
        for tied in self.ties() {
            let real = reals(tied) as f64;
            let unreal = tied.len() as f64 - real;
            real_above -= real;
            let of_real = ((false_below + unreal / 2.0) / negatives - auc) / positives;
            let of_false = ((real_above + real / 2.0) / positives - auc) / negatives;
            // Real findings first, so that the sums do not depend on how ties were sorted.
            for (class, amount) in [(true, of_real), (false, of_false)] {
                for finding in tied.iter().filter(|finding| finding.real == class) {
                    *influence[finding.group as usize].get_or_insert_default() += amount;
                }
            }
            false_below += unreal;
        }
        let groups = influence.iter().flatten().count() as f64;
        let squares: f64 = influence.iter().flatten().map(|sum| sum * sum).sum();
        // A few false findings cannot show their own variance, so allow no more evidence than
        // independent findings would give if confidence were noise.
        let under_noise = 3.0 * positives * negatives / (positives + negatives);
        let size = under_noise.min(auc * (1.0 - auc) / (squares * groups / (groups - 1.0)));
        let size = size * few_groups_factor(groups as u64, level);
        Some(clopper_pearson(auc * size, size, level).unwrap_or(Interval { low: 0.0, high: 1.0 }))
    }

    /// The bins that hold a finding.
    pub fn reliability(&self, level: Level) -> Vec<Bin> {
        let edge = |index: usize| index as f64 / BINS as f64;
        let mut rest = self.sorted.as_slice();
        let bins = (0..BINS).filter_map(|index| {
            let end = rest.partition_point(|finding| finding.confidence.get() <= edge(index + 1));
            let inside = rest.split_off(..end)?;
            let mut groups = vec![(0, 0); if inside.is_empty() { 0 } else { self.groups }];
            for finding in inside {
                let (real, count) = &mut groups[finding.group as usize];
                *real += u64::from(finding.real);
                *count += 1;
            }
            let sums: Clustered = groups.into_iter().collect();
            let total: f64 = inside.iter().map(|finding| finding.confidence.get()).sum();
            Some(Bin {
                above: edge(index),
                up_to: edge(index + 1),
                count: sums.trials(),
                mean_confidence: total / inside.len() as f64,
                share_true: sums.rate()?,
                interval: sums.interval(level),
            })
        });
        bins.collect()
    }

    /// The isotonic map from confidence to the share of real findings.
    pub fn isotonic(&self) -> Vec<IsotonicPoint> {
        isotonic(self.levels())
    }

    fn ties(&self) -> impl DoubleEndedIterator<Item = &[Scored]> {
        self.sorted.chunk_by(|a, b| a.confidence == b.confidence)
    }

    /// `(confidence, real, count)` for each distinct confidence.
    fn levels(&self) -> impl DoubleEndedIterator<Item = (f64, u64, u64)> {
        self.ties().map(|tied| (tied[0].confidence.get(), reals(tied), tied.len() as u64))
    }
}

impl Bin {
    /// The expected calibration error: the count-weighted mean gap of the bins.
    pub fn expected_error(bins: &[Self]) -> Option<f64> {
        let gap = |bin: &Self| bin.count as f64 * (bin.share_true - bin.mean_confidence).abs();
        let count: u64 = bins.iter().map(|bin| bin.count).sum();
        (count > 0).then(|| bins.iter().map(gap).sum::<f64>() / count as f64)
    }
}

fn reals(findings: &[Scored]) -> u64 {
    findings.iter().filter(|finding| finding.real).count() as u64
}
