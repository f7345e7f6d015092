//! The parts of a prompt that differ between two runs of the same review.
//!
//! Each rule names its place, such as a date after "Today". A rule for any date or id would also
//! hide a change to one in the code under review, and serve a stale reply.

use std::{borrow::Cow, sync::LazyLock};

use itertools::Itertools;
use jiff::Timestamp;
use regex::{Captures, Regex};
use retrial_corpus::capture::RunFolders;

const CLOCK: &str = r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?:Z|[+-]\d\d:?\d*|(?-i:[A-Z]{2,5})\b))?";
const ZONE: &str = r"(?-i:[A-Z][A-Za-z_]+(?:/[\w+-]+)+|[A-Z]{2,5}(?:[+-][\d:]+)?\b|[+-]\d\d:?\d*)";
/// What stands between a label and its value.
const IS: &str = r"(?:\**:\** *|>| is:? )";

static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    let named_day = format!(
        r"(?:[a-z]{{3,9}},? )?(?:[a-z]{{3,9}} +\d\d?,?|\d\d? [a-z]{{3,9}})(?: {CLOCK})? \d{{4}}"
    );
    let date = format!(r"(?:\d{{4}}[-/]\d\d[-/]\d\d|{named_day})(?:[T ]{CLOCK})?");
    let today = r"today(?:'s date)?|current[ _](?:date|time)(?: and time)?";
    let rules = [
        // In lower case a zone is also a key of many files, so it counts only beside the date.
        format!(r"\b(?:{today}){IS}{date}(?:\W{{1,4}}(?:(?:the|your) )?time ?zone{IS}{ZONE})?"),
        format!(r"(?:<timezone>|\b(?-i:Time ?[Zz]one|Current time ?zone){IS}){ZONE}"),
        r"(?m:^)(?:Chunk ID: \w+|Wall time:? [\d.]+|Original token count: \d+)".to_owned(),
    ];
    Regex::new(&format!("(?i){}", rules.join("|"))).expect("the pattern is valid")
});

pub(super) struct Volatile {
    /// Each pattern, and what takes its place.
    rules: Vec<(Regex, &'static str)>,
    ignored: Vec<Regex>,
}

impl Volatile {
    /// It takes the folders and days of every run, so that each side loses the same text.
    pub(super) fn new(runs: &[&RunFolders], recorded_at: Option<i64>, ignored: Vec<Regex>) -> Self {
        // A bare "Date:" is also in documents, so only a day that a run took place on counts.
        let times = recorded_at.into_iter().chain([Timestamp::now().as_second()]);
        let in_any_zone = times
            .cartesian_product([-86_400, 0, 86_400])
            .map(|(time, shift)| time.saturating_add(shift));
        let days = in_any_zone.filter_map(|time| Timestamp::from_second(time).ok());
        let days = days.map(|time| time.to_string().chars().take(10).collect::<String>()).join("|");
        let dated =
            format!(r"(?i)\bdate{IS}(?:{days})(?:[T ]{CLOCK})?(?:\W{{1,4}}time ?zone{IS}{ZONE})?");

        let rules = [
            (Some(LABELLED.clone()), "<volatile>"),
            (Regex::new(&dated).ok(), "<volatile>"),
            (any_folder(runs.iter().map(|run| &run.working)), "<working folder>"),
            (any_folder(runs.iter().flat_map(|run| &run.others)), "<home folder>"),
        ];
        Self {
            rules: rules.into_iter().filter_map(|(pattern, mark)| Some((pattern?, mark))).collect(),
            ignored,
        }
    }

    pub(super) fn masked<'a>(&self, original: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(original);
        for (pattern, mark) in &self.rules {
            let mask =
                |found: &Captures| match is_on_a_changed_line(&text[..found.get_match().start()]) {
                    true => found[0].to_owned(),
                    false => (*mark).to_owned(),
                };
            if let Cow::Owned(masked) = pattern.replace_all(&text, mask) {
                text = masked.into();
            }
        }
        for pattern in &self.ignored {
            if let Cow::Owned(masked) = pattern.replace_all(&text, "") {
                text = masked.into();
            }
        }
        text
    }
}

fn any_folder<'a>(folders: impl Iterator<Item = &'a String>) -> Option<Regex> {
    let folders =
        folders.map(|folder| folder.trim_end_matches(['/', '\\'])).filter(|it| it.len() > 1);
    let longest_first = folders.sorted_by_key(|it| std::cmp::Reverse(it.len())).map(regex::escape);
    let all = Some(longest_first.dedup().join("|")).filter(|all| !all.is_empty())?;
    Regex::new(&format!(r"(?:{all})(?-u:\b|$)")).ok()
}

/// Whether `before` ends on a line that a diff adds or removes. Such a line may be numbered, or be
/// inside a JSON string. A dash and a space open an item of a list.
fn is_on_a_changed_line(before: &str) -> bool {
    const LONGEST_LINE: usize = 4096;
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(LONGEST_LINE))..];
    let line = near.rsplit('\n').next().and_then(|it| it.rsplit(r"\n").next()).unwrap_or_default();
    let line = line.trim_start_matches(|c: char| c.is_ascii_digit() || " \t:|".contains(c));
    line.starts_with('+') || line.starts_with('-') && !line.starts_with("- ")
}
