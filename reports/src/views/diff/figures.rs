//! Each figure on both sides, with its test.

use itertools::Itertools;
use retrial_replay::diff::{Diff, DiffConclusion, Metric, MetricComparison};

use crate::{
    document::Section,
    words::{self, or_undefined, p_value, percent},
};

pub(super) fn name(measure: Metric) -> &'static str {
    match measure {
        Metric::Recall => "recall",
        Metric::Precision => "precision",
        Metric::F1 => "F1",
        Metric::DoubtfulFindings => "findings not known true, per review",
        Metric::FailedReviews => "failed reviews",
        Metric::ReviewCost => "cost per review",
        Metric::ReviewTokens => "tokens per review",
        Metric::CompletedPhases => "completed transcripts",
        Metric::PhaseRequests => "requests per transcript",
        Metric::PhaseCost => "cost per transcript",
        Metric::ConvergedLoops => "converged, of loops that end",
        Metric::LoopRounds => "rounds per loop",
        Metric::SeriousMissed => "P0 and P1 missed, per loop",
    }
}

pub(super) fn amount(measure: Metric, value: f64) -> String {
    match measure {
        Metric::ReviewTokens => format!("{value:.0}"),
        _ if measure.is_share() => percent(value),
        _ if measure.is_cost() => words::dollars(value),
        _ => format!("{value:.2}"),
    }
}

fn signed(measure: Metric, value: f64) -> String {
    format!("{}{}", if value < 0.0 { "-" } else { "+" }, amount(measure, value.abs()))
}

fn conclusion(diff: &Diff) -> String {
    match diff.conclusion {
        DiffConclusion::Different => {
            let shown = diff.comparisons.iter().filter(|c| c.significant).map(|c| {
                let before = amount(c.measure, c.difference.before);
                let after = amount(c.measure, c.difference.after);
                format!("{} goes from {before} to {after}", name(c.measure))
            });
            format!("Beyond chance: {}.", words::and(shown))
        }
        DiffConclusion::CouldBeChance => "By the tests in this table, what differs could be \
                                          chance, which does not make the sides equal."
            .into(),
        DiffConclusion::SameWhereShared => "No known outcome differs in the cases that both sides \
                                            have, but some cases are on one side only."
            .into(),
        DiffConclusion::SameWhereKnown => {
            format!("No known outcome differs, but {} are unknown.", diff.unknown.len())
        }
        DiffConclusion::Same => "Both sides have the same cases, and no outcome differs.".into(),
    }
}

pub(super) fn section(diff: &Diff) -> Section {
    let mut section = Section::new("Paired differences");
    section.say(conclusion(diff));
    let row = |c: &MetricComparison| {
        let measure = c.measure;
        let difference = c.difference;
        [
            name(measure).to_owned(),
            difference.groups.to_string(),
            amount(measure, difference.before),
            amount(measure, difference.after),
            signed(measure, c.change),
            or_undefined(c.interval, |i| {
                format!("{} to {}", signed(measure, i.low), signed(measure, i.high))
            }),
            or_undefined(c.adjusted_p, p_value),
            or_undefined(c.detectable, |smallest| amount(measure, smallest)),
        ]
    };
    section.table(
        ["figure", "n", "before", "after", "change", "interval", "p", "detectable"],
        diff.comparisons.iter().map(row),
    );
    if !diff.comparisons.is_empty() {
        let approximate = diff
            .comparisons
            .iter()
            .filter(|c| c.test.is_some_and(|test| !test.exact))
            .map(|c| name(c.measure))
            .collect_vec();
        let but = if approximate.is_empty() {
            String::new()
        } else {
            format!(" (a normal approximation for {})", words::and(approximate))
        };
        section.say(format!(
            "n counts pull requests, transcripts or loops. Intervals are at {}%, and are not corrected for their number. p is from an \
             exact sign-flip test{but} with Holm's correction. Detectable is the smallest true change that would show four times in \
             five. Recall is the share of all known bugs that is published. Precision and F1 take unlabelled findings as false.",
            words::number(diff.level.get() * 100.0, 2)
        ));
    }
    section
}
