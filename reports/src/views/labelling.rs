//! What `retrial label` shows.

use std::{path::Path, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;
use retrial_corpus::{labels::Draw, stored::sheet::SheetChange};
use retrial_replay::{
    calibrate::Calibration,
    label::{Amount, Code, FindingCard, FindingsToLabel, SITTING},
};

use super::calibrate;
use crate::{
    Document,
    document::{Block, Section},
    words::{self, clipped, count},
};

const NOTHING_LEFT: &str = "These inputs have no finding left to label.";
const WIDTH: usize = 96;
const MOST_LINES: usize = 30;

/// Some reviewers put their confidence into the words of a comment.
static STATED_CONFIDENCE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)\bconfidence(?:[ _](?:score|level))?[^\w\n]{1,8}(?:\d*\.?\d+ ?(?:%|/ ?\d+)?|high|medium|low)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// `change` is what was done to the sheet, if there was anything to list.
pub fn sheet(
    path: &Path,
    chosen: &FindingsToLabel,
    amount: Amount,
    change: Option<SheetChange>,
) -> Document {
    let mut section = Section::new("");
    let Some(SheetChange { added, kept }) = change else {
        section.say(NOTHING_LEFT);
        return Document::new("Labels", [section]);
    };
    let path = path.display();
    let kind = if matches!(amount, Amount::Sample(_)) { "findings" } else { "unlabelled findings" };
    section.say(format!(
        "Listed {} of {} {kind} in a random order that favours the confident ones.",
        chosen.count(),
        chosen.out_of
    ));
    section.say(format!("{path}: {} added and {kept} kept.", count(added, "row")));
    section.say(format!(
        "Put true or false under `label`, and person or model under `labelled_by`. Then pass `--labels {path}` to any command."
    ));
    section.say(match (chosen.draw, amount) {
        (Draw::Fixed, _) => "Label them all before you look at the advice. If you stop early, it takes clearer evidence to give any.".into(),
        (Draw::Open, Amount::All) => format!(
            "Work from the top down, and stop when you like. A number that is fixed beforehand, as with `--sample {SITTING}`, \
             makes each label count for more."
        ),
        (Draw::Open, _) => "Work from the top down.".into(),
    });
    Document::new("Labels", [section])
}

/// One finding, without its confidence or any label. `left` counts this one too.
pub fn card(card: &FindingCard, code: Option<&Code>, number: usize, left: usize) -> Document {
    let comment = &card.comment;
    let place =
        comment.path.iter().cloned().chain(comment.line.map(|line| line.to_string())).join(":");
    let heading = if comment.title.is_empty() { &card.finding.id } else { &comment.title };
    let mut section = Section::new(clipped(&without_confidence(heading), WIDTH));
    let whence = [Some(card.case.clone()), Some(place).filter(|it| !it.is_empty())];
    section.say(clipped(&whence.into_iter().flatten().join(", "), 3 * WIDTH));
    match code {
        Some(code) => show_code(code, comment.line, &mut section),
        None if comment.path.is_some() && comment.line.is_some() => {
            section.say("Its code is not at hand. It is shown if --repo names a checkout that has the file.");
        }
        None => {}
    }
    // A title that ends in dots is only the start of the body.
    let whole_title = Some(heading).filter(|it| it.chars().count() > WIDTH && !it.ends_with('…'));
    let texts = whole_title.into_iter().chain([&comment.body, &card.evidence]);
    for text in texts.filter(|text| !text.trim().is_empty()) {
        section.code(prose(text));
    }
    Document::new(format!("Finding {number} of {}", number + left - 1), [section])
}

fn without_confidence(text: &str) -> String {
    STATED_CONFIDENCE.replace_all(text, "confidence hidden").into()
}

fn prose(text: &str) -> String {
    let text =
        without_confidence(&clipped(text.trim(), 4 * WIDTH * MOST_LINES)).replace('\t', "    ");
    let lines = textwrap::wrap(&text, WIDTH);
    let left_out = lines.len().checked_sub(MOST_LINES).filter(|&more| more > 0);
    let left_out = left_out.map(|_| "... (the sheet has the rest)".into());
    lines.into_iter().take(MOST_LINES).chain(left_out).join("\n")
}

fn show_code(code: &Code, line: Option<u64>, section: &mut Section) {
    let tidy = |text: &str| clipped(&text.replace('\t', "    "), 2 * WIDTH).into_owned();
    match code {
        Code::Hunk(hunk) => section.blocks.push(Block::Diff(hunk.lines().map(tidy).collect())),
        Code::Lines { lines, is_as_reviewed } => {
            let numbered = lines.iter().map(|(number, text)| {
                let mark = if Some(*number) == line { '>' } else { ' ' };
                format!("{mark}{number:>5} | {}", tidy(text))
            });
            section.blocks.push(Block::Diff(numbered.collect()));
            if !is_as_reviewed {
                section
                    .say("That is the file as it is now, which may have changed since the review.");
            }
        }
    }
}

/// What a sitting did, and the advice that the labels now support.
pub fn ending(
    path: &Path,
    answers: &[Option<bool>],
    left: usize,
    calibration: &Calibration,
) -> Document {
    let mut section = Section::new("");
    let given = |answer| answers.iter().filter(|&&it| it == answer).count() as u64;
    let given =
        [(given(Some(true)), "real"), (given(Some(false)), "false"), (given(None), "skipped")];
    let path = path.display();
    if !answers.is_empty() {
        section.say(format!(
            "You answered {}. The labels are in {path}: pass `--labels {path}` to any command.",
            words::tally(given)
        ));
    }
    if left > 0 {
        section.say(format!("{left} left. Run the same command to go on."));
    } else if answers.is_empty() {
        section.say(NOTHING_LEFT);
    }
    Document::new("Labels", [section].into_iter().chain(calibrate::after_labelling(calibration)))
}
