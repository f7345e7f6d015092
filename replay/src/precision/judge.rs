//! How a model's labels, and what people acted on, compare with a person's labels.

use schemars::JsonSchema;
use serde::Serialize;

use super::sample::Sample;
use crate::{
    cases::{PullRequests, RatedCase, RatedRow},
    stats::{Clustered, Level, Share},
};

/// How often a guess agrees with a person, on the findings that have both.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Agreement {
    pub all: Share,
    /// On the findings that the person calls real.
    pub on_true: Share,
    /// On those that the person calls false.
    pub on_false: Share,
}

impl Agreement {
    /// `None` if no finding has both.
    pub(super) fn new(
        findings: &PullRequests,
        level: Level,
        guess: impl Fn(RatedCase, &RatedRow) -> Option<bool>,
    ) -> Option<Self> {
        let agreement_on = |labels: &[bool]| {
            let mut counts = vec![(0, 0); findings.count()];
            findings.each_row(|number, case, row| {
                if let Some(real) = row.label.checked().filter(|real| labels.contains(real))
                    && let Some(guess) = guess(case, &row)
                {
                    let (agreed, compared) = &mut counts[number];
                    *agreed += u64::from(guess == real);
                    *compared += 1;
                }
            });
            counts.into_iter().collect::<Clustered>().share(level)
        };
        let all = Some(agreement_on(&[true, false])).filter(|all| all.of > 0)?;
        Some(Self { all, on_true: agreement_on(&[true]), on_false: agreement_on(&[false]) })
    }
}

/// Whether the model labelled the sample about as fully as the other findings.
///
/// If it labelled only the sample, or a person typed over its mistakes, then its labels differ
/// between the sample and the rest for another reason than chance, and would bias the estimate.
pub(super) fn covers_sample_like_the_rest(findings: &PullRequests, sample: &Sample) -> bool {
    const STANDARD_ERRORS: f64 = 2.5;
    let mut rows = Vec::new();
    findings.each_row(|_, case, row| {
        let is_judged = f64::from(u8::from(row.label.by_model().is_some()));
        rows.push((is_judged, sample.weight(case, &row).unwrap_or(0.0)));
    });
    let sum = |part: fn(&(f64, f64)) -> f64| rows.iter().map(part).sum::<f64>();
    let weight = sum(|&(_, weight)| weight);
    let of_all = sum(|&(is_judged, _)| is_judged) / rows.len() as f64;
    let of_sample = sum(|&(is_judged, weight)| is_judged * weight) / weight;
    let variance = of_all * (1.0 - of_all) * sum(|&(_, w)| w * (w - 1.0)) / weight.powi(2);
    (of_sample - of_all).abs() <= STANDARD_ERRORS * variance.sqrt() + 1e-9
}
