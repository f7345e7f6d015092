//! What the priority weights decide.

use itertools::Itertools;
use retrial_harness::policy::{ConvergencePolicy, Key};
use retrial_replay::calibrate::{ConvergenceReport, WeightAxis};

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
    let (class, next) = (&axis.classes[index], axis.classes.get(index + 1));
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

pub(super) fn answer(report: &ConvergenceReport, policy: &ConvergencePolicy) -> Option<Answer> {
    let (weights, now) = (&report.weights, policy.weights.iter().join(","));
    let not_enough = |because: String| {
        super::answer(Key::Weights, format!("{now}, {NOT_ENOUGH}"), Tone::Unknown, because)
    };
    if weights.axes.is_empty() {
        return Some(super::answer(
            Key::Weights,
            format!("keep {now}"),
            Tone::Keep,
            "With one blocking priority, the weights decide nothing.",
        ));
    }
    if weights.loops * 2 < report.loops {
        let remedy = if report.verdict_only_rounds > 0 {
            RECORD_PRIORITIES
        } else {
            "Set severity.unrated, or repair unreadable rounds."
        };
        return Some(not_enough(format!(
            "These inputs cannot settle weights: {} of {} loops lack finding counts. {remedy}",
            report.loops - weights.loops,
            report.loops
        )));
    }
    let classes = weights.axes.iter().map(|axis| {
        format!("{} {}", subject(axis), extent(axis, current(axis))).trim_end().to_owned()
    });
    let others_fixed = if weights.axes.len() > 1 { ", with the other weights fixed" } else { "" };
    let alike = format!("Any {} decides every loop alike{others_fixed}.", words::or(classes));
    let rare = weights.too_rare.iter().map(|rare| {
        format!(
            "{} is too rare to calibrate: {} in {}.",
            rare.priority,
            count(rare.findings, "finding"),
            count(weights.loops, "loop")
        )
    });
    Some(match weights.recommended {
        Some(new) => {
            let because = "Chosen on half the loops, these also lose fewer convergences, or else spend fewer rounds, on the other half.";
            super::answer(
                Key::Weights,
                format!("{now} -> {}", new.iter().join(",")),
                Tone::Act,
                because,
            )
        }
        None if weights.too_rare.is_empty()
            && weights.axes.iter().any(|axis| axis.classes.len() > 1) =>
        {
            super::answer(
                Key::Weights,
                format!("keep {now}"),
                Tone::Keep,
                format!("{alike} No other class is shown to do better."),
            )
        }
        None => not_enough(format!("{alike} {}", rare.format(" "))),
    })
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
            [subject(axis).as_str(), "lost", "rounds", "loops that flip from the row above"],
            rows,
        );
        if near.len() < axis.classes.len() {
            section.say(format!("`--format json` has all {} classes.", axis.classes.len()));
        }
    }
    if !section.blocks.is_empty() {
        section.say("Within a row every loop ends the same way. Lost counts loops escalated before a recorded convergence.");
    }
    section
}
