//! Where labelled bugs are lost.

use itertools::Itertools;
use retrial_replay::calibrate::{Funnel, Stage};

use crate::{
    chart::{Bar, Chart, ChartData},
    document::{Answer, Section, Tone},
    views::verifier,
    words::{count, or_undefined, percent, range, share},
};

const HEADING: &str = "Where real bugs are lost";

fn name(stage: Stage) -> &'static str {
    match stage {
        Stage::NotReplayed => "case skipped or absent",
        Stage::Unmatched => "perhaps reworded",
        Stage::ReviewFailed => "review failed",
        Stage::NotDiscovered => "never found",
        Stage::Refuted => "wrongly disproved",
        Stage::Insufficient => "left undecided",
        Stage::BelowThreshold => "under the threshold",
        Stage::OffTheDiff => "not on a changed line",
        Stage::Duplicate => "taken as duplicate",
        Stage::Capped => "over max_findings",
        Stage::Published => "published",
    }
}

pub(super) fn answer(funnel: &Funnel) -> Option<Answer> {
    let worst = funnel.worst?;
    let because = format!(
        "That is {} known bugs. Without this loss, recall (the share that is published) could rise from {} to at most {}.",
        share(funnel.at(worst)),
        percent(funnel.at(Stage::Published).rate?),
        percent(funnel.recall_if_fixed?)
    );
    Some(super::answer("Largest loss of real bugs", name(worst), Tone::Caution, because))
}

pub(super) fn section(funnel: Option<&Funnel>) -> Section {
    let Some(funnel) = funnel else {
        return Section::without_data(
            HEADING,
            "This needs recorded reviews, and a list of each pull request's known bugs.",
        );
    };
    let mut section = Section::new(HEADING);
    let is_usual = |stage| {
        !matches!(
            stage,
            Stage::NotReplayed | Stage::Unmatched | Stage::ReviewFailed | Stage::OffTheDiff
        )
    };
    let stages =
        funnel.stages.iter().filter(|at| at.bugs.count > 0 || is_usual(at.stage)).collect_vec();
    let bars = stages.iter().map(|at| Bar {
        label: name(at.stage).into(),
        value: at.bugs.count as f64,
        text: format!("{} ({})", at.bugs.count, or_undefined(at.bugs.rate, percent)),
        stands_out: Some(at.stage) == funnel.worst,
    });
    let title = format!("Where {} end", count(funnel.bugs, "labelled bug"));
    section.charts([Chart::new(
        title,
        ["labelled bugs", "stage"],
        ChartData::Bars(bars.collect()),
    )]);
    section.table(
        ["stage", "bugs", "share", "interval"],
        stages.iter().map(|at| {
            [
                name(at.stage).into(),
                at.bugs.count.to_string(),
                or_undefined(at.bugs.rate, percent),
                range(at.bugs.interval),
            ]
        }),
    );
    section.table(
        ["left undecided because", "it lacked", "bugs"],
        funnel.insufficient.iter().map(|cause| {
            [
                verifier::reason(cause.reason).into(),
                cause.gap.map(verifier::gap).unwrap_or_default().into(),
                cause.bugs.to_string(),
            ]
        }),
    );
    if funnel.at(Stage::Unmatched).count > 0 {
        section.say("Some bugs were labelled in another run, and may be this run's unlabelled findings in other words. `retrial label` lists those.");
    }
    if !funnel.has_known_bugs {
        section.say("Only findings are labelled, so bugs that no run discovered cannot show. A list of known bugs has those too.");
    }
    section
}
