//! Tells the parts of a round, whose findings add up, from the forms in which one review is kept.
//!
//! Only the files' paths count, so a guessed round and one from a grouping table are read alike.

use std::path::Path;

use itertools::Itertools;

use super::{
    loop_files::{ReviewFile, RoundFiles},
    names,
};
use crate::{files::absolute, groups::grouped};

/// Words that say how a review was saved, and not what it is about.
const FORMS: [&str; 24] = [
    "review",
    "codex",
    "verdict",
    "findings",
    "result",
    "raw",
    "full",
    "out",
    "output",
    "stdout",
    "log",
    "session",
    "transcript",
    "events",
    "last",
    "final",
    "message",
    "msg",
    "report",
    "json",
    "text",
    "copy",
    "retry",
    "rerun",
];

/// One review of a round.
pub(super) struct Part<'a> {
    /// The same for this part in every round.
    pub(super) subject: String,
    /// At least one, such as a log and its last message.
    pub(super) forms: Vec<&'a ReviewFile>,
}

pub(super) fn of_round(round: &RoundFiles) -> Vec<Part<'_>> {
    let subject_of = |form: &ReviewFile| subject(&form.file.path);
    // The parts of a round are saved in the same way, so they share an extension.
    let is_one_review = round.files.iter().map(|form| form.file.path.extension()).all_unique();
    let groups = grouped(&round.files, |form| (!is_one_review).then(|| subject_of(form)));
    groups.into_iter().map(|forms| Part { subject: subject_of(forms[0]), forms }).collect()
}

fn subject(path: &Path) -> String {
    let path = absolute(path).with_file_name(names::stem(path).0);
    let name = names::without_rounds(&names::undated(&path.to_string_lossy())).to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty() && !FORMS.contains(word)).join(" ")
}
