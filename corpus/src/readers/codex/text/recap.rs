//! Tells findings from the tables and summaries that repeat them.

use std::collections::HashMap;

use retrial_harness::finding::{Grade, Priority};

use super::comment::closes_with_place;
use crate::{
    model::{Comment, Finding},
    pattern::pattern,
    readers::codex::lines::is_row,
};

/// How a finding is told. Of the forms in one review, the first holds the findings themselves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    Full,
    Row,
    Summary,
    /// It says itself that it was told before.
    Reference,
}

impl Form {
    pub(super) fn of(line: &str, heading: &str) -> Self {
        let refers_back = pattern!(
            r"(?i)\b(?:as|see|noted|described|mentioned|listed|covered|discussed) (?:above|earlier)\b|",
            r"\(above\)|\balready (?:noted|listed|covered|reported)\b|\b(?:see|same as|duplicate of) (?:p\d[.-]|finding |#)\d",
        );
        let sums_up = pattern!(
            r"(?i)\b(?:summary|recap|overview|conclusion|tl;dr|next steps|action items|fix order|at a glance)\b"
        );
        if closes_with_place(line) {
            Self::Full
        } else if refers_back.is_match(line.as_bytes()) {
            Self::Reference
        } else if sums_up.is_match(heading.as_bytes()) {
            Self::Summary
        } else if is_row(line) {
            Self::Row
        } else {
            Self::Full
        }
    }
}

/// The findings of a review, each of them once.
pub(super) struct Distinct {
    pub(super) findings: Vec<Finding>,
    /// Whether a line that was left out may have been a finding of its own.
    pub(super) is_guess: bool,
}

pub(super) fn without_repeats(told: Vec<(Form, Finding)>) -> Distinct {
    let mut distinct = Distinct { findings: Vec::new(), is_guess: false };
    for form in [Form::Full, Form::Row, Form::Summary, Form::Reference] {
        let of_form = told.iter().filter(|(it, _)| *it == form).map(|(_, finding)| finding);
        distinct.add(form, of_form.collect());
    }
    distinct
}

/// What two tellings of a finding share beside their grade, from the surest sign to the weakest.
const SIGNS: [fn(&Comment) -> Option<String>; 3] = [
    |comment| Some(format!("{}:{}", file_name(comment)?, comment.line?)),
    |comment| Some(comment.title.to_lowercase()),
    |comment| file_name(comment).map(str::to_owned),
];

fn file_name(comment: &Comment) -> Option<&str> {
    comment.path.as_deref()?.rsplit(['/', '\\']).next()
}

impl Distinct {
    fn add(&mut self, form: Form, mut mentions: Vec<&Finding>) {
        let mut unmentioned: Vec<_> = self.findings.iter().collect();
        for sign in SIGNS {
            pair_off(&mut unmentioned, &mut mentions, sign);
        }
        // Without places to tell them apart, only their grades are left to go by.
        let has_path =
            |finding: &&Finding| finding.comment.as_deref().and_then(file_name).is_some();
        if !unmentioned.iter().chain(&mentions).all(has_path) {
            let before = mentions.len();
            pair_off(&mut unmentioned, &mut mentions, |_| Some(String::new()));
            let is_one_to_one = unmentioned.is_empty() && mentions.is_empty();
            self.is_guess |= mentions.len() < before && !is_one_to_one && form != Form::Reference;
        }
        self.findings.extend(mentions.into_iter().cloned());
    }
}

/// Removes from both lists the pairs that have one grade and one sign.
fn pair_off(
    findings: &mut Vec<&Finding>,
    mentions: &mut Vec<&Finding>,
    sign: fn(&Comment) -> Option<String>,
) {
    let key = |finding: &Finding| -> Option<(Option<Priority>, String)> {
        Some((finding.grade.and_then(Grade::usual_priority), sign(finding.comment.as_deref()?)?))
    };
    let mut waiting: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, finding) in findings.iter().enumerate() {
        if let Some(key) = key(finding) {
            waiting.entry(key).or_default().push(index);
        }
    }
    let mut is_paired = vec![false; findings.len()];
    mentions.retain(|mention| {
        let partner = key(mention).and_then(|key| waiting.get_mut(&key)?.pop());
        partner.inspect(|&index| is_paired[index] = true).is_none()
    });
    let mut is_paired = is_paired.into_iter();
    findings.retain(|_| is_paired.next() == Some(false));
}
