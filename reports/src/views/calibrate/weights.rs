//! What the priority weights decide.

use itertools::Itertools;
use retrial_harness::policy::{ConvergencePolicy, Key};
use retrial_replay::calibrate::{ConvergenceReport, WeightAxis, WeightsAdvice, WeightsReport};

use super::{NOT_ENOUGH, loop_answers::RECORD_PRIORITIES};
use crate::{
    document::{Answer, Section, Tone},
    words::{self, count, number, some_of},
};

/// The most classes listed on each side of the one in force.
const NEIGHBOURS: usize = 5;

fn subject(axis: &WeightAxis) -> String {
    axis.relative_to.map_or_else(
        || format!("{} weight", axis.priority),
        |other| format!("{}:{other} ratio", axis.priority),
    )
}

/// `above 3`, `from 1 to below 2`, `exactly 2`, or nothing if the class holds every value.
fn extent(axis: &WeightAxis, index: usize) -> String {
    let class = &axis.classes[index];
    let next = axis.classes.get(index + 1);
    let start =
        format!("{} {}", if class.includes_from { "from" } else { "above" }, number(class.from, 3));
    let end = next.map(|next| {
        format!("{} {}", if next.includes_from { "below" } else { "up to" }, number(next.from, 3))
    });
    match end {
        _ if next.is_some_and(|next| next.from == class.from) => {
            format!("of exactly {}", number(class.from, 3))
        }
        Some(end) if index > 0 => format!("{start} and {end}"),
        Some(end) => end,
        None if index > 0 => start,
        None => String::new(),
    }
}

fn current(axis: &WeightAxis) -> usize {
    axis.classes.iter().position(|class| class.current).unwrap_or(0)
}

pub(super) fn answer(report: &ConvergenceReport, policy: &ConvergencePolicy) -> Answer {
    let now = policy.weights.iter().join(",");
    let keep = |because| super::answer(Key::Weights, format!("keep {now}"), Tone::Keep, because);
    let not_enough = |because| {
        super::answer(Key::Weights, format!("stay at {now}, {NOT_ENOUGH}"), Tone::Unknown, because)
    };
    match report.weights.advice {
        WeightsAdvice::Irrelevant => {
            keep("With one blocking priority, the weights decide nothing.".to_owned())
        }
        WeightsAdvice::TooFewCounted { uncounted_loops } => {
            let remedy = if report.recorded.verdict_only_rounds > 0 {
                RECORD_PRIORITIES
            } else {
                "Give findings without a severity one, as with `--set severity.unrated=P2`, or mend the rounds that `retrial corpus check` cannot read."
            };
            not_enough(format!(
                "These inputs cannot settle weights: {uncounted_loops} of {} loops lack finding \
                 counts. {remedy}",
                report.loops
            ))
        }
        WeightsAdvice::Change { weights } => super::answer(
            Key::Weights,
            format!("{now} -> {}", weights.iter().join(",")),
            Tone::Act,
            "Chosen on half the loops, these also give up on fewer of the other half, or \
             else spend fewer rounds on it.",
        ),
        WeightsAdvice::Keep => {
            keep(format!("{} No other weights clearly do better.", alike(&report.weights)))
        }
        WeightsAdvice::NotEnoughEvidence => {
            not_enough(format!("{} {}", alike(&report.weights), too_rare(&report.weights)))
        }
    }
}

fn alike(weights: &WeightsReport) -> String {
    let classes = weights.axes.iter().map(|axis| {
        format!("{} {}", subject(axis), extent(axis, current(axis))).trim_end().to_owned()
    });
    let others_fixed = if weights.axes.len() > 1 { ", with the other weights fixed" } else { "" };
    format!("Every loop ends the same way with any {}{others_fixed}.", words::or(classes))
}

fn too_rare(weights: &WeightsReport) -> String {
    let loops = count(weights.loops, "loop");
    let mut sentences = weights.too_rare.iter().map(|rare| {
        let findings = count(rare.findings, "finding");
        format!("{} is too rare to calibrate: {findings} in {loops}.", rare.priority)
    });
    sentences.join(" ")
}

pub(super) fn section(report: &ConvergenceReport) -> Section {
    let mut section = Section::new("Priority weights");
    for axis in report.weights.axes.iter().filter(|axis| axis.classes.len() > 1) {
        let near = axis
            .classes
            .iter()
            .enumerate()
            .filter(|(index, _)| index.abs_diff(current(axis)) <= NEIGHBOURS)
            .collect_vec();
        let rows = near.iter().map(|&(index, class)| {
            let range = format!(
                "{}{}",
                extent(axis, index).trim_start_matches("of "),
                if class.current { " (current)" } else { "" }
            );
            [range, class.lost.to_string(), class.rounds.to_string(), some_of(&class.flips)]
        });
        section.table(
            [
                subject(axis).as_str(),
                "given up too soon",
                "rounds",
                "loops that end otherwise than in the row above",
            ],
            rows,
        );
        if near.len() < axis.classes.len() {
            section.say(format!("`--format json` has all {} rows.", axis.classes.len()));
        }
    }
    if !section.blocks.is_empty() {
        section.say("The weights add up a round's findings, to tell whether a loop is improving. Within a row every loop ends the same way. Given up too soon counts the loops that are escalated although they went on to converge.");
    }
    section
}
