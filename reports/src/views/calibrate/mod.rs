//! Which policy the evidence supports. The answers come first, and their grounds below.

mod budgets;
mod confidence;
mod funnel;
mod labels;
mod loop_answers;
mod loops;
mod publication;
mod reviewers;
mod threshold_answer;
mod weights;

use itertools::Itertools;
use retrial_corpus::stored::policy_file;
use retrial_replay::{calibrate::Calibration, details::Details};

use super::{cases, context};
use crate::{
    Document,
    document::{Answer, Block, Section, Tone},
    words::{self, number},
};

const NOT_ENOUGH: &str = "not enough evidence";

pub(crate) fn document(calibration: &Calibration, details: Option<&Details>) -> Document {
    let labellers = calibration
        .confidence
        .labels
        .labelled_by
        .iter()
        .map(|(by, count)| format!("{count} by {by}"));
    let labellers =
        labellers.map(|part| part.replace("by unstated", "with no stated author")).collect_vec();
    let facts = [
        (!labellers.is_empty()).then(|| format!("Labels: {}.", words::and(&labellers))),
        Some(format!(
            "Intervals are at {}%. Seed {}.",
            number(calibration.options.level.get() * 100.0, 2),
            calibration.options.seed
        )),
    ];
    let grounds = [
        confidence::thresholds(calibration, details),
        confidence::reliability(&calibration.confidence),
        publication::section(calibration),
        funnel::section(calibration.funnel.as_ref()),
        loops::bounds(calibration, details),
        weights::section(&calibration.convergence),
        loops::min_confidence(calibration, details),
        loops::other_settings(&calibration.convergence, details),
        loops::endings(&calibration.convergence),
        budgets::section(calibration.budgets.as_ref()),
        cases::tools(&calibration.tools),
    ];
    // Sections that only say what would fill them go after those that have data.
    let grounds = grounds.into_iter().sorted_by_key(|section| section.printable().next().is_none());
    let rest = [
        context::skipped(&calibration.skipped),
        cases::table(details),
        context::provenance(
            "Provenance",
            &calibration.context,
            &facts.into_iter().flatten().collect_vec(),
        ),
    ];
    context::document(
        "Calibration",
        &calibration.context,
        reviewers::scorecard(&calibration.reviewers)
            .into_iter()
            .chain([answers(calibration, details)])
            .chain(grounds)
            .chain(rest),
    )
}

fn answer(
    subject: impl ToString,
    verdict: impl Into<String>,
    tone: Tone,
    because: impl Into<String>,
) -> Answer {
    Answer { subject: subject.to_string(), verdict: verdict.into(), tone, because: because.into() }
}

/// The answers that rest on labels of findings.
fn precision_answers(calibration: &Calibration) -> impl Iterator<Item = Answer> {
    let own = Some(&calibration.confidence).filter(|report| report.reviewer.is_none());
    reviewers::answers(calibration)
        .chain(own.and_then(|report| threshold_answer::answer(report, &calibration.options)))
        .chain(own.into_iter().flat_map(|report| labels::agreements(&report.labels, None)))
}

/// The part of a calibration that labelling changes.
pub(super) fn after_labelling(calibration: &Calibration) -> impl Iterator<Item = Section> {
    let mut advice = Section::new("Advice");
    let answers = precision_answers(calibration).collect_vec();
    advice.blocks.extend((!answers.is_empty()).then_some(Block::Answers(answers)));
    reviewers::scorecard(&calibration.reviewers).into_iter().chain([advice])
}

fn answers(calibration: &Calibration, details: Option<&Details>) -> Section {
    let heading = if calibration.reviewers.is_empty() { "" } else { "Advice" };
    let mut section = Section::new(heading);
    context::incomplete(&calibration.context, &mut section);
    let answers = precision_answers(calibration)
        .chain(publication::answers(calibration))
        .chain(loop_answers::answers(calibration))
        .chain(calibration.funnel.as_ref().and_then(funnel::answer))
        .chain(calibration.budgets.as_ref().and_then(budgets::answer))
        .collect_vec();
    if answers.is_empty() {
        section.say("These inputs cannot calibrate a setting. That takes findings with confidences and labels, or review loops.");
        return section;
    }
    section.blocks.push(Block::Answers(answers));
    section.blocks.extend(loops::links(calibration, details));

    let snippet = policy_file::updated("", "", &calibration.recommended).unwrap_or_default();
    if snippet.is_empty() {
        section.say("Nothing to change in retrial.toml.");
    } else {
        let lines = snippet.lines().filter(|line| !line.is_empty());
        let source = if calibration.context.synthetic {
            "# retrial.toml, from synthetic data"
        } else {
            "# retrial.toml"
        };
        section.code([source].into_iter().chain(lines).join("\n"));
    }
    section
}
