//! The bugs that a reviewer finds in some runs and misses in others.

use rayon::prelude::*;
use retrial_corpus::{ids, labels::Labels};
use schemars::JsonSchema;
use serde::Serialize;

use super::{CaseLabels, CaseRuns, Trust, matched_findings};

/// A real bug that a side publishes in only some of its runs.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FlakyBug {
    pub case: String,
    /// `path:line:title`, or its name in a table.
    pub text: String,
    /// The runs of each side that publish it.
    pub found_in: [u32; 2],
    /// The runs of each side whose outcome is known.
    pub runs: [u32; 2],
}

impl FlakyBug {
    /// The greatest falls from the first side to the second come first.
    pub(crate) fn all(cases: &[CaseRuns], labels: &[&Labels]) -> Vec<Self> {
        let is_repeated = |case: &&CaseRuns| case.sides.iter().any(|runs| runs.answered() > 1);
        let repeated = cases.par_iter().filter(is_repeated);
        let mut all: Vec<_> = repeated.flat_map_iter(|case| Self::of_case(case, labels)).collect();
        all.sort_by(|a, b| {
            (a.change().total_cmp(&b.change()))
                .then_with(|| ids::natural(&a.case, &b.case))
                .then_with(|| ids::natural(&a.text, &b.text))
        });
        all
    }

    fn of_case(case: &CaseRuns, labels: &[&Labels]) -> Vec<Self> {
        let labels = CaseLabels::new(&case.names(), labels);
        let runs = case.sides.each_ref().map(|runs| runs.answered());
        let findings = matched_findings(case, &labels, Trust::AllLabels);
        let bugs = findings.iter().filter(|finding| finding.is_real()).map(|finding| Self {
            case: case.name.to_owned(),
            text: labels.name_of(finding.first).to_owned(),
            found_in: finding.published_in(),
            runs,
        });
        bugs.filter(|bug| (0..2).any(|side| (1..runs[side]).contains(&bug.found_in[side])))
            .collect()
    }

    /// In the share of runs that find it. It is 0 where a side has no run.
    pub(crate) fn change(&self) -> f64 {
        let [before, after] =
            [0, 1].map(|side| f64::from(self.found_in[side]) / f64::from(self.runs[side]));
        if self.runs.contains(&0) { 0.0 } else { after - before }
    }
}
