//! What a file's path says about its round and its loop.

use std::path::{Path, PathBuf};

use crate::pattern::{group, pattern};

const EXTENSIONS: [&str; 9] =
    ["md", "markdown", "txt", "text", "json", "jsonl", "ndjson", "log", "out"];

pub(super) const SEPARATORS: [char; 5] = ['-', '_', ' ', '.', '('];

pub(super) struct FileName {
    /// The folder of the loop, which is above a folder that is named for a round.
    pub(super) folder: PathBuf,
    /// The file's name without its extensions.
    pub(super) stem: String,
    /// The date and time in the name, as written. Empty if it has none.
    pub(super) time: String,
    pub(super) number: Option<u64>,
    /// Whether a word such as `round` says that the number is a round's.
    pub(super) is_marked: bool,
    /// What comes before the number, which tells apart the loops of one folder.
    pub(super) series: String,
    /// The name below `folder` without digits or extension, which the rounds of a loop share.
    pub(super) shape: String,
    /// Whether a word after its round's number says that it covers one part of the change.
    pub(super) is_part: bool,
    pub(super) has_text_extension: bool,
    pub(super) role: Option<FileRole>,
}

/// What the last word of a name suggests that the file is, if not a review.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileRole {
    /// It is about reviews, and may quote one without being one.
    About,
    /// It usually lies beside a review.
    Aside,
}

fn role(shape: &str) -> Option<FileRole> {
    let mut words = shape.rsplit(|c: char| !c.is_alphabetic());
    match words.find(|word| !["", "r", "round"].contains(word))? {
        "readme" | "changelog" | "todo" | "prompt" | "request" | "instructions" => {
            Some(FileRole::About)
        }
        "notes" | "summary" | "fixes" | "reply" | "response" | "triage" | "stderr" => {
            Some(FileRole::Aside)
        }
        _ => None,
    }
}

/// Whether the file is named as prose that is kept beside reviews, such as a README or a prompt.
pub(crate) fn is_named_as_document(path: &Path) -> bool {
    const PROSE: [&str; 6] = ["md", "markdown", "txt", "text", "rst", "log"];
    const PAPERS: [&str; 6] = ["source", "sources", "license", "licence", "notice", "contributing"];
    let is_prose =
        path.extension().is_none_or(|end| PROSE.iter().any(|it| end.eq_ignore_ascii_case(it)));
    let name = stem(path).0.to_lowercase();
    is_prose && (role(&name).is_some() || PAPERS.contains(&name.as_str()))
}

fn time_pattern() -> &'static regex::bytes::Regex {
    pattern!(
        r"(?<time>\b1[5-9]\d{8}(?:\d{3})?\b",
        r"|20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[T_ .-]?\d\d(?:[-:._h]?\d\d){1,2}(?:\.\d{3})?Z?)?",
        r")[-_ .]*"
    )
}

fn time(name: &str) -> String {
    let found = time_pattern().captures(name.as_bytes());
    found.and_then(|found| group(&found, "time")).unwrap_or_default().to_owned()
}

/// A series without its date and time, which may change from round to round.
pub(super) fn undated(series: &str) -> String {
    let rest = time_pattern().replace_all(series.as_bytes(), b"");
    String::from_utf8_lossy(&rest).trim_end_matches(SEPARATORS).to_owned()
}

struct Number<'a> {
    value: u64,
    before: &'a str,
}

fn number<'a>(pattern: &regex::bytes::Regex, name: &'a str) -> Option<Number<'a>> {
    let found = pattern.captures_iter(name.as_bytes()).last()?;
    let before = name.get(..found.name("tag")?.start())?;
    Some(Number { value: group(&found, "number")?.parse().ok()?, before })
}

fn marked(name: &str) -> Option<Number<'_>> {
    let spelt = pattern!(
        r"(?i)(?:^|[^a-z])(?<tag>(?:round|iteration|iter|cycle)[-_ .#]?(?<number>\d{1,6}))(?:\D|$)"
    );
    let short = pattern!(
        r"(?i)(?:^|[^a-z])(?<tag>(?:r|pass|attempt)[-_ ]?(?<number>\d{1,6}))(?:[-_ .]|[a-z]?$)"
    );
    number(spelt, name).or_else(|| number(short, name))
}

/// A number at either end of the name that is not part of a date or a ticket.
fn bare(name: &str) -> Option<Number<'_>> {
    let trailing = pattern!(
        r"(?i)(?:^|(?:^|[^a-z\d])[a-z]+[-_ .(]*|[a-z]\d+[-_ .])(?<tag>(?<number>\d{1,3}))\)?$"
    );
    let leading = pattern!(r"(?i)^(?<tag>(?<number>\d{1,3}))[-_ .]+[a-z]");
    let is_ticket = ticket(name).is_some_and(|ticket| name.ends_with(ticket));
    number(trailing, name).filter(|_| !is_ticket).or_else(|| number(leading, name))
}

/// The pull request or issue that a name mentions.
pub(super) fn ticket(name: &str) -> Option<&str> {
    let ticket = pattern!(
        r"(?i)(?:^|[^a-z])(?<ticket>(?:[-_ .]?(?:",
        r"(?:pr|mr|pull|issue|task|plan|ticket|bug|epic)[-_ #]?\d+",
        r"|story[-_ #]?\d+(?:[-.]\d+)?|e\d+[-_.]?s\d+",
        r"))+)"
    );
    Some(group(&ticket.captures(name.as_bytes())?, "ticket")?.trim_start_matches(SEPARATORS))
}

/// Whether a name says that its review covers one part of a change.
pub(super) fn names_a_part(name: &str) -> bool {
    pattern!(r"(?i)(?:^|[^a-z])(?:slice|part|chunk|shard|area|lane|lens|section)s?(?:[^a-z]|$)")
        .is_match(name.as_bytes())
}

/// `name` without what says its round, such as `r2`.
pub(super) fn without_rounds(name: &str) -> String {
    let round =
        pattern!(r"(?i)(?:^|[^a-z])(?:round|iteration|iter|cycle|r|pass|attempt)[-_ .#]?\d+");
    String::from_utf8_lossy(&round.replace_all(name.as_bytes(), b" ")).into_owned()
}

pub(super) fn without_digits(name: &str) -> String {
    name.to_lowercase().replace(|c: char| c.is_ascii_digit(), "")
}

/// A folder that is named like a round.
#[derive(Clone)]
pub(super) struct RoundFolder {
    path: PathBuf,
    pub(super) number: u64,
    pub(super) series: String,
    /// The way from it down to the files. Empty if they lie in it.
    pub(super) below: String,
}

impl RoundFolder {
    /// `folder`, or the nearest one above it that is named like a round.
    pub(super) fn around(folder: &Path) -> Option<Self> {
        const LEVELS: usize = 3;
        folder.ancestors().take(LEVELS).find_map(|path| {
            let name = last_part(path);
            let found = marked(&name)?;
            Some(Self {
                path: path.to_owned(),
                number: found.value,
                series: found.before.trim_end_matches(SEPARATORS).to_owned(),
                below: folder.strip_prefix(path).ok()?.to_string_lossy().into_owned(),
            })
        })
    }

    /// What it shares with the other rounds of its loop.
    pub(super) fn family(&self) -> (&Path, &str) {
        (self.path.parent().unwrap_or(&self.path), &self.series)
    }
}

fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The file's name without its extensions, and whether they are those of text.
pub(super) fn stem(path: &Path) -> (String, bool) {
    let name = last_part(path);
    let name = name.strip_suffix(".zst").unwrap_or(&name);
    match name.rsplit_once('.') {
        // What macOS and editors leave beside a file.
        _ if name.starts_with('.') => (name.into(), false),
        Some((stem, end)) if !end.contains(|c: char| c.is_ascii_digit()) => {
            (stem.into(), EXTENSIONS.iter().any(|known| end.eq_ignore_ascii_case(known)))
        }
        _ => (name.into(), true),
    }
}

impl FileName {
    pub(super) fn of(path: &Path) -> Self {
        let (stem, has_text_extension) = stem(path);
        let parent = path.parent().unwrap_or(Path::new(""));
        let parent_name = last_part(parent);
        // Folders `11` and `12` are pull requests, unless the count starts from 1.
        let counted_folder = || {
            let has_first = |found: &Number| {
                ["1", "01", "001"]
                    .iter()
                    .any(|one| parent.with_file_name(format!("{}{one}", found.before)).is_dir())
            };
            bare(&parent_name)
                .filter(|found| ["", "review-", "review_"].contains(&found.before))
                .filter(has_first)
        };
        let marked_number = marked(&stem);
        let is_marked = marked_number.is_some();
        let own_number = marked_number.or_else(|| bare(&stem));
        let of_folder = if own_number.is_none() { counted_folder() } else { None };
        let is_in_folder = of_folder.is_some();
        let found = own_number.or(of_folder);
        let series = found.as_ref().map_or(stem.as_str(), |found| found.before);
        let shape = if is_in_folder { format!("{parent_name}/{stem}") } else { stem.clone() };
        let shape = without_digits(&shape);
        Self {
            folder: parent.parent().filter(|_| is_in_folder).unwrap_or(parent).to_owned(),
            number: found.as_ref().map(|found| found.value),
            is_marked,
            is_part: names_a_part(stem.strip_prefix(series).unwrap_or(&stem)),
            series: series.trim_end_matches(SEPARATORS).to_owned(),
            role: role(&shape),
            shape,
            has_text_extension,
            time: if is_in_folder { String::new() } else { time(&stem) },
            stem,
        }
    }

    /// The name of a file that lies in or below the folder of its round.
    pub(super) fn in_round_folder(path: &Path, round: &RoundFolder) -> Self {
        let (stem, has_text_extension) = stem(path);
        let folder_name = last_part(&round.path);
        let inside = format!("{}/{stem}", round.below);
        // `round1/pr-11.md` and `round1/pr-12.md` are rounds of two loops.
        let series = format!("{}-{}", round.series, ticket(&inside).unwrap_or_default());
        let shape = without_digits(&format!("{folder_name}/{inside}"));
        Self {
            folder: round.family().0.to_owned(),
            stem,
            time: time(&folder_name),
            number: Some(round.number),
            is_marked: true,
            is_part: names_a_part(&inside),
            series: series.trim_matches('-').to_owned(),
            role: role(&shape),
            shape,
            has_text_extension,
        }
    }

    /// Its time in a form that sorts, however the digits are separated.
    pub(super) fn time_digits(&self) -> String {
        self.time.replace(|c: char| !c.is_ascii_digit(), "")
    }

    /// The series with its time, also where that comes after the round number.
    pub(super) fn dated_series(&self) -> String {
        if self.series.contains(&self.time) {
            return self.series.clone();
        }
        format!("{}-{}", self.series, self.time).trim_start_matches('-').to_owned()
    }

    /// If the word for its role may name the change instead, as in `release-notes-r1.md`, what
    /// the review that it would otherwise accompany is called.
    pub(super) fn possible_subject(&self) -> Option<String> {
        let series = undated(&self.series).to_lowercase();
        self.number.and(role(&series))?;
        match series.rsplit_once(SEPARATORS) {
            Some((subject, _)) => (!["review", "codex"].contains(&subject)).then(|| subject.into()),
            None => ["todo", "readme", "changelog"].contains(&&*series).then_some(series),
        }
    }

    /// The series that a name such as `final.md` or `login-final-review.md` closes.
    pub(super) fn closes(&self) -> Option<&str> {
        let last =
            pattern!(r"(?i)^(?:(?<series>.*)[-_ .])?final(?:[-_ .](?:review|round|verdict))?$");
        let found = last.captures(self.series.as_bytes()).filter(|_| self.number.is_none())?;
        Some(group(&found, "series").unwrap_or_default())
    }

    pub(super) fn suggests_a_review(&self) -> bool {
        self.number.is_some()
            || ["review", "codex", "verdict"].iter().any(|word| self.shape.contains(word))
    }
}
