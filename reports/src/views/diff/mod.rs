//! What changes between two sides.

mod answer;
mod changed;
mod figures;

use retrial_replay::{
    details::Details,
    diff::{Diff, Mismatch},
};

use super::{cases, context, flaky};
use crate::{
    Document,
    document::{Answer, Block, Section, Tone},
    words::{count, percent, some_of},
};

pub(crate) fn document(diff: &Diff, details: Option<&Details>) -> Document {
    let sections = [
        summary(diff, details),
        figures::section(diff),
        flaky::section(&diff.flaky, ["before", "after"]),
        changed::section(diff),
        cases::table(details),
        context::provenance("Inputs before", &diff.before, &[]),
        context::provenance("Inputs after", &diff.after, &[]),
    ];
    let title = format!("Diff from {} to {}", diff.names[0], diff.names[1]);
    Document {
        synthetic: diff.before.synthetic || diff.after.synthetic,
        ..Document::new(title, sections)
    }
}

fn summary(diff: &Diff, details: Option<&Details>) -> Section {
    let mut section = Section::new("");
    context::incomplete(
        if diff.before.inputs.errors.is_empty() { &diff.after } else { &diff.before },
        &mut section,
    );
    let cases_changed = Answer {
        subject: "Cases changed".into(),
        verdict: format!("{} of {}", diff.changed.len(), diff.paired),
        tone: Tone::Unknown,
        because: changed::gains_and_losses(diff.findings),
    };
    let answers = answer::answers(diff).into_iter().chain([cases_changed]);
    section.blocks.push(Block::Answers(answers.collect()));
    section.blocks.extend(details.and_then(|_| changed::links(diff)));
    let runs = diff.runs.iter().any(|&runs| runs > 1).then(|| {
        let [before, after] = diff.runs;
        format!(
            "Each pull request's counts are averages over its runs: up to {before} before and \
             {after} after. A changed case below shows one run of each side."
        )
    });
    let maybe_silent = (diff.answer.maybe_silent > 0).then(|| {
        format!(
            "On {} of those, the other reviewer may have run and found nothing, which leaves no \
             record. The decision allows for that.",
            diff.answer.maybe_silent
        )
    });
    let reworded = diff.answer.recall_if_reworded.map(|[before, after]| {
        format!(
            "Some real findings on one side only may be the same bugs under other words or ids. \
             Recall could then be as high as {} before and {} after. The decision allows for that.",
            percent(before),
            percent(after)
        )
    });
    let others = Some(diff.answer.other_cases_changed).filter(|&changed| changed > 0);
    let others = others.filter(|&changed| changed < diff.changed.len() as u64).map(|changed| {
        format!(
            "The decision covers reviews only. Loops and transcripts that changed too: {changed}."
        )
    });
    let unknown = (!diff.unknown.is_empty()).then(|| {
        format!(
            "The figures leave out {} whose outcome on one side is unknown: {}.",
            count(diff.unknown.len(), "case"),
            some_of(&diff.unknown)
        )
    });
    let bugs_left_out = (diff.bugs_not_compared > 0).then(|| {
        format!(
            "Recall is of the compared cases alone, and leaves out {} in the others.",
            count(diff.bugs_not_compared, "labelled bug")
        )
    });
    let mismatches = diff.mismatches.iter().flat_map(|it| mismatch(it, &diff.names));
    let notes = [maybe_silent, unknown, bugs_left_out, runs, reworded, others];
    section.list(mismatches.chain(notes.into_iter().flatten()));
    section
}

fn mismatch(mismatch: &Mismatch, names: &[String; 2]) -> Vec<String> {
    let values = |what: &str, [before, after]: &[String; 2]| {
        vec![format!("The runs differ in {what}: {before} before, {after} after.")]
    };
    match mismatch {
        Mismatch::Cases { only_before, only_after } => names
            .iter()
            .zip([only_before, only_after])
            .filter(|(_, ids)| !ids.is_empty())
            .map(|(side, ids)| {
                format!(
                    "Left out: {} that only {side} has ({}).",
                    count(ids.len(), "case"),
                    some_of(ids)
                )
            })
            .collect(),
        Mismatch::Rows { only_before, only_after } => [
            ("after", only_before),
            ("before", only_after),
        ]
        .into_iter()
        .filter(|(_, ids)| !ids.is_empty())
        .map(|(side, ids)| {
            format!(
                "The table {side} has no row for {}, and is taken to have found nothing there.",
                some_of(ids)
            )
        })
        .collect(),
        Mismatch::RunsWithoutRow { reviews: [before, after] } => vec![format!(
            "A run that has no row for a pull request is taken to have found nothing there: {} \
             before and {after} after.",
            count(*before, "time")
        )],
        Mismatch::Labels { findings } => vec![format!(
            "The runs are not labelled alike: {} labelled true may be unlabelled ones in other words. Recall and precision may be \
             higher than shown, and are not compared. Run `retrial label` on both runs first.",
            count(*findings, "finding")
        )],
        Mismatch::DisputedLabels { findings } => vec![format!(
            "The sides disagree on the label of {} with the same place and title, so neither label \
             counts. Correct one of them.",
            count(*findings, "finding")
        )],
        Mismatch::CorpusHash { values: both } => values("the hash of their inputs", both),
        Mismatch::HarnessFingerprint { values: both } => {
            values("the version of their review rules", both)
        }
        Mismatch::Model { values: both } => values("model", both),
    }
}
