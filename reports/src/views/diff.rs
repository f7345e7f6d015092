//! What changes between two sides.

use itertools::Itertools;
use retrial_replay::{
    details::Details,
    diff::{Diff, DiffConclusion, Metric, MetricComparison, Mismatch},
    findings_change::{FindingsChange, LabelCounts},
};

use super::{cases, context};
use crate::{
    Document,
    document::{Answer, Block, Section, Tone},
    words::{self, count, or_undefined, p_value, percent, some_of},
};

pub(crate) fn document(diff: &Diff, details: Option<&Details>) -> Document {
    let mut changed = Section::new("Changed cases");
    for change in &diff.changed {
        changed.say(format!("{} {}", change.after.entry.kind, change.after.entry.id));
        changed.blocks.push(Block::Diff(cases::diff(change)));
    }
    let sections = [
        summary(diff),
        figures(diff),
        changed,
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

fn name(measure: Metric) -> &'static str {
    match measure {
        Metric::Recall => "recall",
        Metric::Precision => "precision",
        Metric::F1 => "F1",
        Metric::DoubtfulFindings => "findings not known true, per review",
        Metric::FailedReviews => "failed reviews",
        Metric::ReviewCost => "cost per review",
        Metric::CompletedPhases => "completed transcripts",
        Metric::PhaseRequests => "requests per transcript",
        Metric::PhaseCost => "cost per transcript",
        Metric::ConvergedLoops => "converged, of loops that end",
        Metric::LoopRounds => "rounds per loop",
        Metric::SeriousMissed => "P0 and P1 missed, per loop",
    }
}

fn amount(measure: Metric, value: f64) -> String {
    match measure {
        _ if measure.is_share() => percent(value),
        _ if measure.is_cost() => words::dollars(value),
        _ => format!("{value:.2}"),
    }
}

fn signed(measure: Metric, value: f64) -> String {
    format!("{}{}", if value < 0.0 { "-" } else { "+" }, amount(measure, value.abs()))
}

fn summary(diff: &Diff) -> Section {
    let mut section = Section::new("");
    context::incomplete(
        if diff.before.inputs.errors.is_empty() { &diff.after } else { &diff.before },
        &mut section,
    );
    let cases_changed = Answer {
        subject: "Cases changed".into(),
        verdict: format!("{} of {}", diff.changed.len(), diff.paired),
        tone: Tone::Unknown,
        because: gained_and_lost(diff.findings),
    };
    section.blocks.push(Block::Answers(vec![conclusion(diff), cases_changed]));
    let unknown = (!diff.unknown.is_empty()).then(|| {
        format!(
            "The figures leave out {} that one side cannot answer: {}.",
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
    section.list(diff.mismatches.iter().flat_map(mismatch).chain(unknown).chain(bugs_left_out));
    section
}

fn conclusion(diff: &Diff) -> Answer {
    let not_shown = |because: &str| ("not shown", Tone::Unknown, because.to_owned());
    let (verdict, tone, because) = match diff.conclusion {
        DiffConclusion::Different => {
            let shown = diff.comparisons.iter().filter(|c| c.significant).map(|c| {
                let before = amount(c.measure, c.difference.before);
                let after = amount(c.measure, c.difference.after);
                format!("{} goes from {before} to {after}", name(c.measure))
            });
            ("yes", Tone::Act, format!("Beyond chance: {}.", words::and(shown)))
        }
        DiffConclusion::CouldBeChance => not_shown(
            "What differs could be chance, which does not make the sides equal. The last column \
             below says how large a difference this corpus could detect.",
        ),
        DiffConclusion::SameWhereShared => not_shown(
            "No known outcome differs in the cases that both sides have, but some cases are on \
             one side only.",
        ),
        DiffConclusion::SameWhereKnown => {
            not_shown(&format!("No known outcome differs, but {} are unknown.", diff.unknown.len()))
        }
        DiffConclusion::Same => ("no outcome differs", Tone::Keep, String::new()),
    };
    Answer { subject: "Do they differ?".into(), verdict: verdict.into(), tone, because }
}

fn gained_and_lost(FindingsChange { gained, lost }: FindingsChange) -> String {
    let none = LabelCounts::default();
    if gained == none && lost == none {
        return String::new();
    }
    let listed = |counts| if counts == none { "none".to_owned() } else { cases::findings(counts) };
    format!("Findings gained: {}. Findings lost: {}.", listed(gained), listed(lost))
}

fn mismatch(mismatch: &Mismatch) -> Vec<String> {
    let values = |what: &str, [before, after]: &[String; 2]| {
        vec![format!("The runs differ in {what}: {before} before, {after} after.")]
    };
    match mismatch {
        Mismatch::Cases { only_before, only_after } => {
            [("before", only_before), ("after", only_after)]
                .into_iter()
                .filter(|(_, ids)| !ids.is_empty())
                .map(|(side, ids)| {
                    format!(
                        "The runs differ in cases. Only {side}, and so not compared: {}.",
                        some_of(ids)
                    )
                })
                .collect()
        }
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
        Mismatch::Labels { findings } => vec![format!(
            "The runs are not labelled alike: {} labelled true may be unlabelled ones in other words. Recall and precision are lower \
             bounds, and are not tested. Run `retrial label` on both runs first.",
            count(*findings, "finding")
        )],
        Mismatch::CorpusHash { values: both } => values("corpus hash", both),
        Mismatch::HarnessFingerprint { values: both } => values("harness fingerprint", both),
        Mismatch::Model { values: both } => values("model", both),
    }
}

fn figures(diff: &Diff) -> Section {
    let mut section = Section::new("Paired differences");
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
             five. Precision and F1 take unlabelled findings as false.",
            words::number(diff.level.get() * 100.0, 2)
        ));
    }
    section
}
