//! Finds the random sample that a person's labels hold.
//!
//! Any start of the weighted order is a random sample. Of those that could be meant, the one that
//! promises the narrowest bound is taken. That looks at which findings have labels, and never at
//! what the labels say.

use retrial_corpus::labels::{Draw, FindingLabel};

use super::{PrecisionOptions, order::WeightedOrder};
use crate::{
    cases::{PullRequests, RatedCase, RatedRow},
    stats::{Stopping, fewest_groups, normal_quantile},
};

/// Some findings, and how many of them lack a person's label.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Coverage {
    pub(super) findings: u64,
    pub(super) unlabelled: u64,
}

impl Coverage {
    pub(super) fn add(&mut self, row: &RatedRow) {
        self.findings += 1;
        self.unlabelled += u64::from(row.label.checked().is_none());
    }

    pub(super) fn labelled(self) -> u64 {
        self.findings - self.unlabelled
    }

    /// About how far under the true precision its lower bound would lie.
    pub(super) fn reach(self, stopping: Stopping, options: PrecisionOptions) -> f64 {
        let target = options.target;
        let findings = self.findings as f64;
        let quantile = normal_quantile(1.0 - stopping.level(options.level).alpha() / 2.0);
        let by_chance = quantile * (target * (1.0 - target) / findings).sqrt();
        by_chance + target * self.unlabelled as f64 / findings
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    design: SampleDesign,
    pub(super) coverage: Coverage,
    pub(super) stopping: Stopping,
}

#[derive(Clone, Copy, Debug)]
enum SampleDesign {
    /// The findings whose keys are under `end`.
    Weighted { order: WeightedOrder, end: f64 },
    /// The findings that are marked as sampled.
    Even { weight: f64 },
}

impl Sample {
    /// A sample of 0.1.0, out of `findings`.
    pub(super) fn even(coverage: Coverage, findings: u64) -> Self {
        let weight = findings as f64 / coverage.findings as f64;
        Self { design: SampleDesign::Even { weight }, coverage, stopping: Stopping::Fixed }
    }

    /// The best start of the weighted order, if the labels follow that order at all.
    pub(super) fn weighted(findings: &PullRequests, options: PrecisionOptions) -> Option<Self> {
        let (order, findings) = WeightedOrder::of(findings, options.seed);
        let is_planned = |label: FindingLabel| label.draw == Some(Draw::Fixed);
        let is_due = |label: FindingLabel| is_planned(label) && label.checked().is_none();
        // A sample that leaves out planned findings without a label has been stopped early.
        let last_due = findings.iter().rposition(|it| is_due(it.row.label)).unwrap_or(0);
        let fewest_by_chance = fewest_groups(options.target, options.level);
        let mut coverage = Coverage::default();
        let samples = findings.iter().enumerate().filter_map(|(place, finding)| {
            let label = finding.row.label;
            coverage.add(&finding.row);
            let end = findings.get(place + 1).map_or(f64::INFINITY, |next| next.key);
            // Labels may have been copied to a file without the marks, but then there is no gap.
            let follows_the_order = label.checked().is_some() && label.draw.is_some()
                || coverage.unlabelled == 0 && coverage.findings >= fewest_by_chance;
            let stopping = match is_planned(label) && place >= last_due {
                true => Stopping::Fixed,
                false => follows_the_order.then_some(Stopping::Open)?,
            };
            let sample = Self { design: SampleDesign::Weighted { order, end }, coverage, stopping };
            Some(sample).filter(|_| end > finding.key && coverage.labelled() > coverage.unlabelled)
        });
        samples.min_by(|a, b| a.reach(options).total_cmp(&b.reach(options)))
    }

    pub(super) fn reach(&self, options: PrecisionOptions) -> f64 {
        self.coverage.reach(self.stopping, options)
    }

    /// How many findings this one stands for, if it is in the sample.
    pub(super) fn weight(&self, case: RatedCase, row: &RatedRow) -> Option<f64> {
        match self.design {
            SampleDesign::Even { weight } => row.label.sampled.then_some(weight),
            SampleDesign::Weighted { order, end } => {
                (order.key(case, row) < end).then(|| 1.0 / order.chance_before(end, row))
            }
        }
    }
}
