//! What a file's path says about its round and its loop.

use std::path::{Path, PathBuf};

use crate::pattern::{group, pattern};

const EXTENSIONS: [&str; 9] =
    ["md", "markdown", "txt", "text", "json", "jsonl", "ndjson", "log", "out"];

const SEPARATORS: [char; 5] = ['-', '_', ' ', '.', '('];

pub(super) struct FileName {
    /// The folder of the loop, which is above a folder that is named for a round.
    pub(super) folder: PathBuf,
    pub(super) number: Option<u64>,
    /// Whether a word such as `round` says that the number is a round's.
    pub(super) is_marked: bool,
    /// What comes before the number, which tells apart the loops of one folder.
    pub(super) series: String,
    /// The name below `folder` without digits or extension, which the rounds of a loop share.
    pub(super) shape: String,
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

/// A series without its date and time, which may change from round to round.
pub(super) fn undated(series: &str) -> String {
    let date =
        pattern!(r"20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[T_ -]\d\d(?:[-:.]?\d\d){1,2}Z?)?[-_ .]*");
    let rest = date.replace_all(series.as_bytes(), b"");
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
    let ticket = pattern!(r"(?i)(?:^|[^a-z])(?<ticket>(?:pr|mr|pull|issue|task|plan)[-_ #]?\d+)");
    group(&ticket.captures(name.as_bytes())?, "ticket")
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
        let (found, is_marked, is_in_folder) = None
            .or_else(|| Some((Some(marked(&stem)?), true, false)))
            .or_else(|| Some((Some(marked(&parent_name)?), true, true)))
            .or_else(|| Some((Some(bare(&stem)?), false, false)))
            .or_else(|| Some((Some(counted_folder()?), false, true)))
            .unwrap_or_default();
        let series = found.as_ref().map_or(stem.as_str(), |found| found.before);
        let shape = if is_in_folder { format!("{parent_name}/{stem}") } else { stem.clone() };
        let shape = shape.to_lowercase().replace(|c: char| c.is_ascii_digit(), "");
        Self {
            folder: parent.parent().filter(|_| is_in_folder).unwrap_or(parent).to_owned(),
            number: found.as_ref().map(|found| found.value),
            is_marked,
            series: series.trim_end_matches(SEPARATORS).to_owned(),
            role: role(&shape),
            shape,
            has_text_extension,
        }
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
