//! Tests that a run is no worse than its baseline by more than a margin.
//!
//! "Not significantly worse" would pass any small corpus. Here the burden is on the run.

use super::{CheckResult, GateCheck, GuardedMetric};
use crate::{
    diff::{Joined, Metric},
    outcome::CaseOutcome,
    stats::{Difference, Level},
};

const DEFAULT_MARGIN: f64 = 0.1;

pub(super) fn check(
    figure: GuardedMetric,
    margin: Option<f64>,
    joined: &Joined,
    same_labels: bool,
    level: Level,
) -> GateCheck {
    let name = format!("non_inferior {figure}");
    let margin = margin.unwrap_or(DEFAULT_MARGIN);
    let measure = match figure {
        GuardedMetric::Recall => Metric::Recall,
        GuardedMetric::Precision => Metric::Precision,
    };
    if !same_labels {
        let why = "the baseline was scored with other labels, or without those that spell an id otherwise; \
                   write it again from the accepted run, with these";
        return GateCheck::rule(name, CheckResult::NotEvaluated, why);
    }
    let pairs = at_worst(joined, figure);
    if figure == GuardedMetric::Precision
        && pairs.iter().any(|[_, run]| run.entry.score.is_some() && run.entry.status.is_unknown())
    {
        return GateCheck::rule(
            name,
            CheckResult::NotEvaluated,
            "what a skipped or diverged review would publish is unknown",
        );
    }
    let pairs: Vec<_> = pairs.iter().map(<[_; 2]>::each_ref).collect();
    let difference = Difference::new(&measure.groups(&pairs), true);
    let measured = difference
        .and_then(|d| Some((d, d.margin(level.alpha())?)))
        .filter(|(d, _)| d.before > 0.0);
    let Some((difference, reach)) = measured else {
        let why = "it needs two or more labelled cases that are in both the baseline and the run; write the baseline with --labels";
        return GateCheck::rule(name, CheckResult::NotEvaluated, why);
    };

    let loss = -difference.change();
    let Difference { before, after, groups, .. } = difference;
    let worst = match loss + reach {
        most if most < 0.0 => format!("the gain is at least {:.3}", -most),
        most => format!("the loss is at most {:.3}", most.abs()),
    };
    let figures = format!(
        "{before:.3} to {after:.3} on {groups} pull requests; {worst} and the margin is {margin}"
    );
    if loss + reach <= margin {
        GateCheck::rule(name, CheckResult::Pass, figures)
    } else if loss - reach > margin {
        GateCheck::rule(name, CheckResult::Fail, figures)
    } else {
        let remedy = match difference.groups_to_resolve((margin - loss).abs(), level) {
            Some(needed) => format!("about {needed} pull requests would decide it"),
            None => "the loss is too close to the margin for more cases to decide it".to_owned(),
        };
        GateCheck::rule(name, CheckResult::Inconclusive, format!("{figures}; {remedy}"))
    }
}

/// Each case that the baseline has an answer for, with every doubt taken against the run: what
/// the run lacks or cannot answer is lost, and what the baseline may have found, it found.
/// Precision has no such worst case.
fn at_worst(joined: &Joined, figure: GuardedMetric) -> Vec<[CaseOutcome; 2]> {
    let vanished = joined.only_before.iter().filter(|_| figure == GuardedMetric::Recall);
    let vanished = vanished.map(|&accepted| [accepted.clone(), accepted.with_nothing_found()]);
    let all = joined.pairs.iter().map(|pair| pair.map(CaseOutcome::clone)).chain(vanished);
    let mut pairs: Vec<_> =
        all.filter(|[accepted, _]| !accepted.entry.status.is_unknown()).collect();
    for [accepted, run] in &mut pairs {
        // Where both publish the same findings, they find the same bugs, whichever those are.
        if accepted.entry.findings != run.entry.findings
            && let Some(score) = &mut accepted.entry.score
        {
            score.found += score.maybe_found;
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use retrial_corpus::baseline::{BaselineEntry, CaseKind, CaseStatus, LabelScore};

    use super::*;
    use crate::diff::Surplus;

    /// The share of 400 gates that pass when each of 50 cases has one to three bugs.
    fn pass_rate(before: f64, after: f64) -> f64 {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(7);
        let mut run = |recall: f64| -> Vec<CaseOutcome> {
            let case = |number: u32| {
                let bugs = 1 + number % 3;
                let found = (0..bugs).filter(|_| rng.random_bool(recall)).count() as u32;
                let score = Some(LabelScore { tp: found, found, bugs, ..LabelScore::default() });
                let kind = CaseKind::Review;
                let status = CaseStatus::Completed;
                BaselineEntry {
                    kind,
                    id: number.to_string(),
                    status,
                    round: None,
                    requests_changes: false,
                    findings: Vec::new(),
                    score,
                }
                .into()
            };
            (0..50).map(case).collect()
        };
        let passes = (0..400).filter(|_| {
            let old = run(before);
            let new = run(after);
            let joined = Joined::new(&old, &new, Surplus::Last);
            check(GuardedMetric::Recall, None, &joined, true, Level::default()).verdict
                == CheckResult::Pass
        });
        passes.count() as f64 / 400.0
    }

    #[test]
    fn a_loss_of_the_margin_rarely_passes_and_an_equal_reviewer_often_does() {
        assert!(pass_rate(0.9, 0.8) < 0.07);
        assert!(pass_rate(0.9, 0.9) > 0.6);
    }
}
