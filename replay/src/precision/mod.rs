//! The precision of one reviewer's findings, from whatever labels they have.
//!
//! Only a person's labels are evidence. A model's labels, and what people acted on, can sharpen a
//! person's random sample and show nothing alone.

mod bounds;
mod census;
mod even_sample;
mod judge;
mod order;
mod sample;
mod summary;

use std::collections::{HashMap, HashSet};

use retrial_corpus::labels::{Draw, Labeller};

pub use self::{
    bounds::{LabelsNeeded, PrecisionBounds, TargetStanding},
    judge::Agreement,
    order::{OrderedFinding, WeightedOrder},
    summary::{LabelBasis, LabelSummary, SampleSummary},
};
use self::{
    census::LabelCensus,
    sample::{Coverage, Sample},
};
use crate::{
    cases::{Basis, Evaluation, PullRequests, RatedCase, RatedRow, Tally},
    stats::{Clustered, Level, Stopping, WeightedGroup},
};

/// What the user asks of a reviewer's precision.
#[derive(Clone, Copy, Debug)]
pub struct PrecisionOptions {
    pub target: f64,
    pub level: Level,
    /// The seed that samples were drawn with.
    pub seed: u64,
}

/// One reviewer's findings, with the way that their labels are to be read.
pub struct LabelledFindings<'a> {
    pub pull_requests: PullRequests<'a>,
    pub summary: LabelSummary,
    pub options: PrecisionOptions,
    coverage: Coverage,
    sample: Option<Sample>,
    /// How many runs or rounds have each finding of the sample, by its case and id.
    copies: HashMap<(&'a str, String), u32>,
}

/// What one finding adds to the lower and the upper estimate of a sample.
pub type SampleParts = [WeightedGroup; 2];

impl<'a> LabelledFindings<'a> {
    /// What `reviewer` posted, or else the findings that the policy's threshold applies to.
    pub fn new(
        evaluation: &'a Evaluation,
        reviewer: Option<&'a str>,
        options: PrecisionOptions,
    ) -> Self {
        let pull_requests = PullRequests::of_reviewer(evaluation, reviewer);
        let census = LabelCensus::new(&pull_requests);
        let all = census.all;
        let even_sample_fits = || {
            // It was drawn from the findings of all reviewers together.
            let of_everyone = reviewer.map(|_| PullRequests::posted(evaluation, None));
            let population = of_everyone.as_ref().unwrap_or(&pull_requests);
            even_sample::is_drawn_from(
                population,
                &evaluation.corpus.inventory.naming,
                options.seed,
            )
        };
        let search = census.find_sample(&pull_requests, even_sample_fits, options);
        let basis = census.basis(search.sample.as_ref(), options);
        let sample = search.sample.filter(|_| basis == LabelBasis::Sample);

        let mut copies = HashMap::new();
        let mut still_to_label = HashSet::new();
        if let Some(sample) = sample {
            pull_requests.each_row(|_, case, row| {
                if sample.weight(case, &row).is_some() {
                    *copies.entry(case.label_key(row.index)).or_default() += 1;
                } else if row.label.draw == Some(Draw::Fixed) && row.label.checked().is_none() {
                    still_to_label.insert(case.label_key(row.index));
                }
            });
        }
        let has_judge = census.labelled_by.contains_key(&Labeller::Model);
        let agreement = |is_possible: bool, guess: fn(RatedCase, &RatedRow) -> Option<bool>| {
            let is_possible = is_possible && all.labelled() > 0;
            is_possible.then(|| Agreement::new(&pull_requests, options.level, guess)).flatten()
        };
        let summary = LabelSummary {
            basis,
            sample: sample.map(|sample| SampleSummary {
                findings: copies.len() as u64,
                still_to_label: still_to_label.len() as u64,
                unlabelled: sample.coverage.unlabelled,
                stopping: sample.stopping,
                labels_outside: all.labelled() - sample.coverage.labelled(),
                ignores_judge: has_judge
                    && !judge::covers_sample_like_the_rest(&pull_requests, &sample),
            }),
            sample_is_foreign: search.is_foreign,
            labelled_by: census.labelled_by,
            judge_agreement: agreement(has_judge, |_, row| row.label.by_model()),
            acted_on_agreement: agreement(reviewer.is_some(), |case, row| case.acted_on(row.index)),
        };
        Self { pull_requests, summary, options, coverage: all, sample, copies }
    }

    /// Whose labels the counts of findings go by.
    pub fn counted_labels(&self) -> Basis {
        self.summary.basis.counted()
    }

    /// How many findings this one stands for, if conclusions rest on it.
    pub fn weight(&self, case: RatedCase, row: &RatedRow) -> Option<f64> {
        self.sample.map_or(Some(1.0), |sample| sample.weight(case, row))
    }

    /// The precision of the findings that `keep` chooses.
    pub fn precision_where(&self, keep: impl Fn(&RatedRow) -> bool) -> PrecisionBounds {
        let count = self.pull_requests.count();
        let mut tallies = vec![Tally::default(); count];
        let mut parts =
            [0; 2].map(|_| vec![WeightedGroup::default(); self.sample.map_or(0, |_| count)]);
        self.pull_requests.each_row(|number, case, row| {
            if keep(&row) {
                tallies[number] += Tally::of_row(self.counted_labels().real(row.label));
                if self.sample.is_some() {
                    let [lower, upper] = self.sample_parts(case, &row);
                    parts[0][number] += lower;
                    parts[1][number] += upper;
                }
            }
        });
        let findings = tallies.iter().copied().sum();
        if self.sample.is_some() {
            return self.precision_by_sample(findings, &parts);
        }
        let pooled = |real: fn(&Tally) -> u64| {
            let sums: Clustered = tallies.iter().map(|it| (real(it), it.published())).collect();
            sums.estimate(self.options.level)
        };
        PrecisionBounds {
            findings,
            lower: pooled(|it| it.tp),
            upper: pooled(|it| it.tp + it.unlabelled),
        }
    }

    pub fn sample_parts(&self, case: RatedCase, row: &RatedRow) -> SampleParts {
        let trusts_judge = self.summary.sample.is_some_and(|sample| !sample.ignores_judge);
        let by_model = row.label.by_model().filter(|_| trusts_judge);
        let guess = case.describes_a_known_bug(row.index)
            || by_model.or_else(|| case.acted_on(row.index)).unwrap_or(false);
        let weight = self.weight(case, row);
        [false, true].map(|if_unlabelled| match weight {
            Some(weight) => {
                let copies = self.copies.get(&case.label_key(row.index)).copied().unwrap_or(1);
                WeightedGroup::sampled(
                    guess,
                    weight,
                    copies,
                    row.label.checked().unwrap_or(if_unlabelled),
                )
            }
            None => WeightedGroup::unsampled(guess),
        })
    }

    /// `parts` has each pull request's sums of [`Self::sample_parts`], for each of the two.
    pub fn precision_by_sample(
        &self,
        findings: Tally,
        parts: &[Vec<WeightedGroup>; 2],
    ) -> PrecisionBounds {
        let stopping = self.sample.map_or(Stopping::Fixed, |sample| sample.stopping);
        let [lower, upper] =
            parts.each_ref().map(|it| WeightedGroup::estimate(it, self.options.level, stopping));
        PrecisionBounds { findings, lower, upper }
    }

    /// What would settle whether `bounds` meet the target.
    pub fn labels_needed(&self, bounds: &PrecisionBounds) -> LabelsNeeded {
        let target = self.options.target;
        let unlabelled = bounds.findings.unlabelled;
        let groups = bounds.upper.groups();
        if let Some(sample) = self.summary.sample {
            // Going on after seeing a result is no fixed sample any more.
            let needed = bounds.upper.groups_to_settle(target, Stopping::Open);
            let more = needed.map(|needed| sample.findings * (needed - groups) / groups);
            let more_labels =
                more.map(|more| more.next_multiple_of(10).min(self.coverage.unlabelled));
            return LabelsNeeded { unlabelled, more_labels, more_pull_requests: None };
        }
        let labels_could_settle = unlabelled > 0 && bounds.upper.certifies(target);
        let needed = bounds.upper.groups_to_settle(target, Stopping::Fixed);
        let more_pull_requests = needed.filter(|_| !labels_could_settle).map(|it| it - groups);
        LabelsNeeded { unlabelled, more_labels: None, more_pull_requests }
    }
}
