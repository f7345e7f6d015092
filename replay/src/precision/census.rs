//! Counts the labels of one reviewer's findings, and decides what conclusions rest on.

use std::collections::BTreeMap;

use retrial_corpus::labels::Labeller;

use super::{
    LabelBasis, PrecisionOptions,
    sample::{Coverage, Sample},
};
use crate::{
    cases::PullRequests,
    stats::{Stopping, fewest_groups},
};

#[derive(Default)]
pub(super) struct LabelCensus {
    pub(super) all: Coverage,
    /// The findings that are marked as a sample of 0.1.0.
    even: Coverage,
    /// Those that a person labelled after they were drawn in the weighted order.
    drawn: u64,
    only_by_model: u64,
    /// The pull requests on which a person called a finding real.
    with_real: u64,
    pub(super) labelled_by: BTreeMap<Labeller, u64>,
}

/// The sample that says more than all of the labels together, if there is one.
pub(super) struct SampleSearch {
    pub(super) sample: Option<Sample>,
    /// Whether labels are marked as a sample that does not fit these findings.
    pub(super) is_foreign: bool,
}

impl LabelCensus {
    pub(super) fn new(findings: &PullRequests) -> Self {
        let mut census = Self::default();
        let mut last_with_real = None;
        findings.each_row(|pull_request, _, row| {
            let label = row.label;
            census.all.add(&row);
            if label.sampled {
                census.even.add(&row);
            }
            census.drawn += u64::from(label.draw.is_some() && label.checked().is_some());
            census.only_by_model += u64::from(label.real.is_some() && label.checked().is_none());
            if label.checked() == Some(true) && last_with_real != Some(pull_request) {
                last_with_real = Some(pull_request);
                census.with_real += 1;
            }
            let overruled = label.model_label.map(|_| Labeller::Model);
            for by in label.real.map(|_| label.by).into_iter().chain(overruled) {
                *census.labelled_by.entry(by).or_default() += 1;
            }
        });
        census
    }

    /// `even_sample_fits` says whether a sample of 0.1.0 was drawn from these findings.
    pub(super) fn find_sample(
        &self,
        findings: &PullRequests,
        even_sample_fits: impl FnOnce() -> bool,
        options: PrecisionOptions,
    ) -> SampleSearch {
        let reach_of_all = self.all.reach(Stopping::Fixed, options);
        let at_best = Coverage { findings: self.all.labelled(), unlabelled: 0 };
        // Putting a million findings in order is worth it only if a sample could win.
        if at_best.findings == 0 || at_best.reach(Stopping::Fixed, options) >= reach_of_all {
            return SampleSearch { sample: None, is_foreign: false };
        }
        let has_even = self.even.labelled() > 0;
        let even =
            (has_even && even_sample_fits()).then(|| Sample::even(self.even, self.all.findings));
        let weighted = Sample::weighted(findings, options);
        let in_order = weighted.map_or(0, |sample| sample.coverage.labelled());
        let samples = even.into_iter().chain(weighted);
        let best = samples.min_by(|a, b| a.reach(options).total_cmp(&b.reach(options)));
        SampleSearch {
            sample: best.filter(|sample| sample.reach(options) < reach_of_all),
            is_foreign: has_even && even.is_none() || in_order * 2 < self.drawn,
        }
    }

    /// A model's labels are shown for as long as a person's are too few for any test.
    pub(super) fn basis(&self, sample: Option<&Sample>, options: PrecisionOptions) -> LabelBasis {
        let fewest = fewest_groups(options.target, options.level);
        let are_too_few =
            self.with_real < fewest && sample.is_none_or(|it| it.coverage.labelled() < fewest);
        match sample {
            _ if self.only_by_model > 0 && are_too_few => LabelBasis::Judge,
            Some(_) => LabelBasis::Sample,
            None => LabelBasis::All,
        }
    }
}
