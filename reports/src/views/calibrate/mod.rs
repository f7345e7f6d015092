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
use retrial_harness::policy::Key;
use retrial_replay::{calibrate::Calibration, details::Details};

use super::{cases, context};
use crate::{
    Document,
    document::{Answer, Block, InBrief, Section, Tone},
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
    let advice = answers(calibration, details);
    let has_advice = matches!(advice.in_brief, InBrief::Instead(_));
    let spending = budgets::section(calibration.budgets.as_ref());
    let spending = if has_advice { spending } else { spending.in_brief(InBrief::Whole) };
    let grounds = [
        confidence::thresholds(calibration, details),
        confidence::reliability(&calibration.confidence),
        publication::section(calibration),
        funnel::section(calibration.funnel.as_ref()),
        loops::bounds(calibration, details),
        loop_answers::grounds(calibration),
        weights::section(&calibration.convergence),
        loops::min_confidence(calibration, details),
        loops::other_settings(&calibration.convergence, details),
        loops::endings(&calibration.convergence),
        spending,
        cases::tools(&calibration.tools).in_brief(InBrief::Whole),
    ];
    // Sections that only say what would fill them go after those that have data.
    let grounds = grounds.into_iter().sorted_by_key(|section| section.printable().next().is_none());
    let rest = [
        context::skipped(&calibration.skipped),
        cases::table(details),
        context::provenance(
            "Inputs",
            &calibration.context,
            &facts.into_iter().flatten().collect_vec(),
        ),
    ];
    context::document(
        "Calibration",
        &calibration.context,
        reviewers::scorecard(&calibration.reviewers)
            .into_iter()
            .chain([advice])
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

/// Changes come first, and then what needs attention.
fn answers(calibration: &Calibration, details: Option<&Details>) -> Section {
    let heading = if calibration.reviewers.is_empty() { "" } else { "Advice" };
    let mut section = Section::new(heading).in_brief(InBrief::Whole);
    context::incomplete(&calibration.context, &mut section);
    let answers = precision_answers(calibration)
        .chain(publication::answers(calibration))
        .chain(loop_answers::answers(calibration))
        .chain(calibration.funnel.as_ref().and_then(funnel::answer))
        .sorted_by_key(|answer| (answer.tone != Tone::Act, answer.tone != Tone::Caution))
        .collect_vec();
    if answers.is_empty() {
        section.say(
            "These inputs cannot calibrate a setting. That takes findings with confidences and \
             labels, or pull requests that were reviewed several times.",
        );
        return section;
    }

    let (quiet, others): (Vec<_>, Vec<_>) = answers.iter().cloned().partition(has_nothing_to_say);
    let mut brief = section.clone();
    brief.blocks.extend((!others.is_empty()).then_some(Block::Answers(others)));
    section.blocks.push(Block::Answers(answers));
    section.blocks.extend(loops::links(calibration, details));
    match policy_lines(calibration) {
        Some(lines) => [&mut section, &mut brief].into_iter().for_each(|it| it.code(&lines)),
        None => section.say("Nothing to change in retrial.toml."),
    }
    if !quiet.is_empty() {
        let settings = words::or(quiet.iter().map(|answer| &answer.subject));
        brief.say(format!("Nothing here speaks for a change to {settings}."));
    }
    section.in_brief(InBrief::Instead(brief.blocks))
}

/// The threshold and the stall window always say how they stand, or what to collect.
fn has_nothing_to_say(answer: &Answer) -> bool {
    let lesser = [Key::MaxFindings, Key::MaxRounds, Key::Weights].map(|key| key.to_string());
    let is_lesser = lesser.contains(&answer.subject) || answer.subject == publication::BY_SEVERITY;
    is_lesser && matches!(answer.tone, Tone::Keep | Tone::Unknown)
}

/// The advised changes, as they go into retrial.toml.
fn policy_lines(calibration: &Calibration) -> Option<String> {
    let snippet = policy_file::updated("", "", &calibration.recommended).unwrap_or_default();
    let source = match calibration.context.synthetic {
        true => "# retrial.toml, from synthetic data",
        false => "# retrial.toml",
    };
    let lines = snippet.lines().filter(|line| !line.is_empty());
    (!snippet.is_empty()).then(|| [source].into_iter().chain(lines).join("\n"))
}
