//! Whether the second side can be shipped.

use itertools::Itertools;
use retrial_replay::diff::{
    Decision, Diff, FigureVerdict, Ground, GuardedMetric, Lack, Metric, ShipAnswer,
};

use super::figures::{amount, name};
use crate::{
    document::{Answer, Tone},
    words::{self, count, percent},
};

fn word(decision: Decision) -> &'static str {
    match decision {
        Decision::Better => "better",
        Decision::NoWorse => "no worse",
        Decision::Worse => "worse",
        Decision::TradeOff => "a trade-off",
        Decision::Inconclusive => "inconclusive",
    }
}

/// The decision, and then a line for each figure that it rests on, and for what is spent.
pub(super) fn answers(diff: &Diff) -> Vec<Answer> {
    let answer = &diff.answer;
    let grounds = answer.grounds.iter().map(|ground| figure(ground, answer));
    [decision(diff)].into_iter().chain(grounds).chain(spending(diff)).collect()
}

fn decision(diff: &Diff) -> Answer {
    let answer = &diff.answer;
    let margin = points(answer.margin);
    let with = |verdict| {
        let grounds = answer.grounds.iter().filter(|ground| ground.verdict == verdict);
        words::and(grounds.map(|ground| ground.measure))
    };
    let gains = with(FigureVerdict::Gain);
    let losses = with(FigureVerdict::Loss);
    let (verdict, tone, because) = match answer.decision {
        Decision::Better => {
            let because = format!(
                "It gains {gains}, and neither recall nor precision falls by over {margin}."
            );
            ("yes: it is better", Tone::Act, because)
        }
        Decision::NoWorse => {
            let because = format!("Neither recall nor precision falls by over {margin}.");
            ("yes: it is no worse", Tone::Keep, because)
        }
        Decision::Worse => {
            let because = match with(FigureVerdict::Unknown).as_str() {
                "" => format!("It loses {losses}."),
                open => format!("It loses {losses}, and is not shown to gain {open} in exchange."),
            };
            ("no: it is worse", Tone::Caution, because)
        }
        Decision::TradeOff => {
            let because = format!(
                "It gains {gains} and loses {losses}. Ship it only if that is the exchange you want."
            );
            ("your call: it is a trade-off", Tone::Caution, because)
        }
        Decision::Inconclusive => ("inconclusive", Tone::Unknown, remedies(answer)),
    };
    Answer { subject: "Can I ship it?".into(), verdict: verdict.into(), tone, because }
}

fn remedies(answer: &ShipAnswer) -> String {
    let by_judge = answer.decision_by_judge.map(|decision| {
        format!("By a model's labels, which nobody has checked, it is {}.", word(decision))
    });
    let more = answer
        .more_pull_requests
        .map(|more| format!("About {} would settle it.", count(more, "more pull request")));
    by_judge.into_iter().chain(more).chain(answer.lacks.iter().copied().map(lack)).join(" ")
}

fn lack(lack: Lack) -> String {
    match lack {
        Lack::ReadableInputs => "Some input could not be read. Repair it and compare again.".into(),
        Lack::Reviews => "The decision rests on the recall and precision of reviews, which say \
                          nothing of loops and transcripts. Their figures are below."
            .into(),
        Lack::OtherFigures => {
            "The reviews are no worse, but loops or transcripts end worse. Their \
                               figures are below."
                .into()
        }
        Lack::CheckedLabels => "The labels are by a model, which may be wrong in one side's \
                                favour. Have a person label the findings, with `retrial label`."
            .into(),
        Lack::KnownBugs => {
            "No finding is labelled real and no bug is known. Label both sides with \
                            `retrial label`, and pass the sheet with --labels."
                .into()
        }
        Lack::PublishedFindings => "One side publishes nothing, so it has no precision.".into(),
        Lack::Labels { findings } => format!(
            "The answer depends on {}. Run `retrial label`.",
            count(findings, "unlabelled finding")
        ),
        Lack::Outcomes { cases } => format!(
            "The answer depends on {} with a result on one side only. Run both sides there.",
            count(cases, "case")
        ),
        Lack::Rows { cases } => format!(
            "A run has no row for {}, so it may have been silent or not have run. Give each run a \
             row for every pull request, with an empty `finding` where it found nothing.",
            count(cases, "pull request")
        ),
        Lack::MatchingBugs => {
            "The answer depends on whether the real findings that only one side has are \
                               the same bugs in other words. Give each bug one id on both sides."
                .into()
        }
        Lack::DistanceFromMargin => {
            "The loss is so close to the largest that you accept that more \
                                     pull requests would not settle it. Set that with --margin."
                .into()
        }
    }
}

/// A change of a share, without its sign.
fn points(change: f64) -> String {
    match words::number(change.abs() * 100.0, 1).as_str() {
        "1" => "1 point".to_owned(),
        number => format!("{number} points"),
    }
}

fn figure(ground: &Ground, answer: &ShipAnswer) -> Answer {
    let Ground { measure, verdict, before, after, bounds } = *ground;
    let (tone, because) = match verdict {
        FigureVerdict::Gain => {
            (Tone::Act, format!("Allowing for chance, it gains at least {}.", points(bounds.low)))
        }
        FigureVerdict::Loss => (
            Tone::Caution,
            format!("Allowing for chance, it loses at least {}.", points(bounds.high)),
        ),
        FigureVerdict::WithinMargin if bounds.low >= 0.0 => {
            (Tone::Keep, "It loses nothing.".into())
        }
        FigureVerdict::WithinMargin => {
            (Tone::Keep, format!("Allowing for chance, it loses at most {}.", points(bounds.low)))
        }
        FigureVerdict::Unknown if bounds.low <= -before => {
            (Tone::Unknown, "Too little is known to say how much it could lose.".into())
        }
        FigureVerdict::Unknown => (
            Tone::Unknown,
            format!("Allowing for chance, it could lose as much as {}.", points(bounds.low)),
        ),
    };
    let [unlabelled_before, unlabelled_after] = answer.unlabelled;
    let (known, caveat) = match measure {
        _ if answer.unlabelled == [0, 0] => ("", String::new()),
        GuardedMetric::Recall => (" of the bugs that are labelled", String::new()),
        GuardedMetric::Precision => (
            " known to be real",
            format!(
                " Findings without a label: {unlabelled_before} before and {unlabelled_after} after."
            ),
        ),
    };
    let mark = match verdict {
        FigureVerdict::Gain => " (a gain)",
        FigureVerdict::Loss => " (a loss)",
        FigureVerdict::WithinMargin | FigureVerdict::Unknown => "",
    };
    let by_judge = if answer.decision_by_judge.is_some() { ", by a model's labels" } else { "" };
    Answer {
        subject: capitalised(&measure.to_string()),
        verdict: format!("{} -> {}{known}{by_judge}{mark}", percent(before), percent(after)),
        tone,
        because: because + &caveat,
    }
}

fn spending(diff: &Diff) -> impl Iterator<Item = Answer> {
    let spent = [Metric::ReviewCost, Metric::ReviewTokens];
    diff.comparisons.iter().filter(move |it| spent.contains(&it.measure)).map(|comparison| {
        let measure = comparison.measure;
        let before = amount(measure, comparison.difference.before);
        let after = amount(measure, comparison.difference.after);
        Answer {
            subject: capitalised(name(measure)),
            verdict: format!("{before} -> {after}"),
            tone: Tone::Unknown,
            because: String::new(),
        }
    })
}

fn capitalised(ascii: &str) -> String {
    ascii[..1].to_uppercase() + &ascii[1..]
}
