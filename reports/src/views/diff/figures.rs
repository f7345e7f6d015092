//! Each figure on both sides, with its test.

use itertools::Itertools;
use retrial_replay::diff::{
    Diff, DiffConclusion, FigureVerdict, GuardedMetric, Metric, MetricComparison,
};

use crate::{
    document::{Block, Section, Table},
    words::{self, count, or_undefined, p_value, percent},
};

pub(super) fn name(measure: Metric) -> &'static str {
    match measure {
        Metric::Recall => "recall",
        Metric::Precision => "precision",
        Metric::F1 => "F1",
        Metric::DoubtfulFindings => "false or unlabelled per review",
        Metric::FailedReviews => "failed reviews",
        Metric::ReviewCost => "cost per review",
        Metric::ReviewTokens => "tokens per review",
        Metric::CompletedPhases => "completed transcripts",
        Metric::PhaseRequests => "requests per transcript",
        Metric::PhaseCost => "cost per transcript",
        Metric::ConvergedLoops => "loops that converge",
        Metric::LoopRounds => "rounds per loop",
        Metric::SeriousMissed => "missed P0/P1 per loop",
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
            format!("More than chance would explain: {}.", words::and(shown))
        }
        DiffConclusion::CouldBeChance => "The differences below could be chance. That does not \
                                          show that the two sides are equal."
            .into(),
        DiffConclusion::SameWhereShared => "No known outcome differs in the cases that both sides \
                                            have, but some cases are on one side only."
            .into(),
        DiffConclusion::SameWhereKnown => {
            format!(
                "No known outcome differs, but the outcome of {} is unknown.",
                count(diff.unknown.len(), "case")
            )
        }
        DiffConclusion::Same => "Both sides have the same cases, and no outcome differs.".into(),
    }
}

/// `gain` or `loss`, if either is shown. Recall and precision are marked as the decision has them.
fn mark(diff: &Diff, comparison: &MetricComparison) -> &'static str {
    let ground = diff.answer.grounds.iter().find(|ground| match ground.measure {
        GuardedMetric::Recall => comparison.measure == Metric::Recall,
        GuardedMetric::Precision => comparison.measure == Metric::Precision,
    });
    let is_better = (comparison.change > 0.0) == comparison.measure.is_better_higher();
    match ground.map(|ground| ground.verdict) {
        Some(FigureVerdict::Gain) => "gain",
        Some(FigureVerdict::Loss) => "loss",
        Some(FigureVerdict::WithinMargin | FigureVerdict::Unknown) => "",
        None if !comparison.significant => "",
        None if is_better => "gain",
        None => "loss",
    }
}

pub(super) fn section(diff: &Diff) -> Section {
    let mut section = Section::new("Before and after");
    section.say(conclusion(diff));
    if diff.comparisons.is_empty() {
        return section;
    }
    let mut table = Table::new([
        "",
        "figure",
        "before",
        "after",
        "change",
        "interval",
        "p",
        "cases",
        "detectable",
    ]);
    for comparison in &diff.comparisons {
        let MetricComparison { measure, difference, .. } = *comparison;
        let mark = mark(diff, comparison);
        let cells = [
            mark.to_owned(),
            name(measure).to_owned(),
            amount(measure, difference.before),
            amount(measure, difference.after),
            signed(measure, comparison.change),
            or_undefined(comparison.interval, |it| {
                format!("{} to {}", signed(measure, it.low), signed(measure, it.high))
            }),
            or_undefined(comparison.adjusted_p, p_value),
            difference.groups.to_string(),
            or_undefined(comparison.detectable, |smallest| amount(measure, smallest)),
        ];
        table.add_row(!mark.is_empty(), cells);
    }
    section.blocks.push(Block::Table(table));
    section.list(notes(diff));
    section
}

fn notes(diff: &Diff) -> Vec<String> {
    let is_approximate = |it: &&MetricComparison| it.test.is_some_and(|test| !test.exact);
    let approximate = diff.comparisons.iter().filter(is_approximate).map(|it| name(it.measure));
    let approximate = match approximate.collect_vec() {
        names if names.is_empty() => String::new(),
        names => format!(" It is approximate for {}.", words::and(names)),
    };
    let mut notes = vec![
        format!(
            "The interval holds the true change with {}% confidence. Detectable is the smallest change \
             that this many cases would show four times in five.",
            words::number(diff.level.get() * 100.0, 2)
        ),
        format!(
            "p is how often chance alone would give such a change, allowing for the number of figures \
             tested.{approximate} A figure with no p is not tested here."
        ),
    ];
    if diff.comparisons.iter().any(|it| it.measure == Metric::Recall) {
        notes.push(
            "Recall is the share of known bugs that is published, and F1 combines it with precision. \
             Precision and F1 take unlabelled findings as false."
                .into(),
        );
    }
    notes
}
