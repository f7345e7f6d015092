//! What one line of a review is: a finding, a heading, an item of a list or an error.

use retrial_harness::finding::Grade;

use crate::pattern::{group, pattern};

/// The grade that opens a finding.
pub(super) struct Tag {
    pub(super) grade: Grade,
    /// Whether the line is unlikely to be anything else.
    pub(super) is_firm: bool,
}

pub(super) fn tag(line: &str) -> Option<Tag> {
    if group_grade(line).is_some() {
        None
    } else {
        leading_tag(line).or_else(|| inner_tag(line)).or_else(|| inner_word(line))
    }
}

/// `- [P1] Leak`, `**High**: leak`, `1. P1 Leak`.
fn leading_tag(line: &str) -> Option<Tag> {
    let opening = pattern!(
        r"(?i)^(?:[-*+_#`|\s\x80-\xff]|\d+(?:[.)]| *\|)|\[[ x]\]|(?:finding|issue|f) ?#?\d+[.:)]?|",
        r#"::code-comment\{title=")*"#,
        r"(?:\\?[\[(](?<enclosed>p\d|[a-z]+)\\?[\])]|(?<numbered>p\d)[.-]\d+\b|",
        r"(?<bare>p\d|[a-z]+)(?: severity| priority)?(?:\*\*|__|`|\s*(?:[:|]|- |\xe2\x80[\x93\x94])))",
    );
    let unmarked = pattern!(r"^\s*(?:[-*+]|\d+[.)]|#+) +\**(?<bare>P\d) +[A-Z`]");
    let in_capitals = pattern!(
        r"^[-*+#\d.)\s]*(?<bare>BLOCKER|CRITICAL|HIGH|MAJOR|MEDIUM|MINOR|LOW|NIT) +[\w`\[(]"
    );
    let found =
        [opening, unmarked, in_capitals].iter().find_map(|it| it.captures(line.as_bytes()))?;
    let enclosed = group(&found, "enclosed");
    // `P1.2` numbers a finding in a list, and refers to one in a sentence.
    let numbered = group(&found, "numbered").filter(|_| is_item(line) || is_row(line));
    let grade = Grade::parse(enclosed.or(numbered).or_else(|| group(&found, "bare"))?)?;
    let title = line.get(found.get_match().end()..)?.trim_matches(|c: char| !c.is_alphanumeric());
    // `P1: none` and `High: 2 findings` are tallies.
    let tally = pattern!(
        r"(?i)^(?:none(?: found)?|n/a|(?:no|\d+)(?: findings?| issues?)?)?$|^(?:\d+|none) *[,;/|]"
    );
    let is_firm = has_location(line)
        || enclosed.or(numbered).is_some() && matches!(grade, Grade::Priority(_));
    (!tally.is_match(title.as_bytes())).then_some(Tag { grade, is_firm })
}

/// `### Leak [P1]`, `- Leak (P1) — a.rs:1`, `| Leak | P1 |`.
fn inner_tag(line: &str) -> Option<Tag> {
    let marker =
        pattern!(r"(?i)[\[(|][ *]*(?<grade>p\d)[ *]*[\])|](?<end>[\s*.]*$|\s*(?:[:-]|\xe2\x80))?");
    let found = marker.captures(line.as_bytes())?;
    let is_titled_row = is_row(line) && leading_cell_is_title(line);
    let is_firm = is_item(line) && has_location(line);
    let is_finding = is_firm || is_titled_row || is_item(line) && found.name("end").is_some();
    let grade = Grade::parse(group(&found, "grade")?)?;
    let is_titled = line.starts_with('#') && found.get_match().as_bytes().starts_with(b"[");
    is_finding.then_some(Tag { grade, is_firm: is_firm || is_titled })
}

/// `### Leak (High)`, `| Leak | High | a.rs:1 |`. Such words rate other things too, so the line
/// must be a heading or have a place.
fn inner_word(line: &str) -> Option<Tag> {
    let marker = pattern!(
        r"(?i)[\[(|][ *\x80-\xff]*(?<grade>blocker|critical|high|major|medium|minor|low|nit)",
        r"(?: severity| priority)?[ *]*[\])|]",
    );
    let found = marker.captures(line.as_bytes())?;
    let is_firm = (is_item(line) || is_row(line)) && has_location(line);
    let is_title = line.starts_with('#') && !names_a_section(line);
    let grade = Grade::parse(group(&found, "grade")?)?;
    (is_firm || is_title).then_some(Tag { grade, is_firm })
}

/// Whether a heading names a part of a review, and not a finding.
pub(super) fn names_a_section(line: &str) -> bool {
    pattern!(
        r"(?i)^[\W\d]*(?:(?:codex|code|overall|review|summary|verdict|findings|issues|risk|confidence|assessment|results?)\b\W*)+(?:[\[(:].*)?$"
    )
    .is_match(line.as_bytes())
}

/// The value of a line such as `File: a.rs` or `- **Severity:** High`, if it has one of `names`.
pub(super) fn field<'a>(line: &'a str, names: &[&str]) -> Option<&'a str> {
    let (name, value) = line.split_once(':')?;
    let name = name.trim_matches([' ', '\t', '-', '*', '_']);
    let is_named = names.iter().any(|it| it.eq_ignore_ascii_case(name));
    is_named.then(|| value.trim_start_matches('*').trim())
}

/// The grade in `Severity: High`.
pub(super) fn stated_grade(line: &str) -> Option<Grade> {
    let value = field(line, &["severity", "priority"])?;
    Grade::parse(value.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty())?)
}

pub(super) fn is_row(line: &str) -> bool {
    line.starts_with('|')
}

fn leading_cell_is_title(row: &str) -> bool {
    pattern!(r"[A-Za-z]{2}.*\|[ *]*[Pp]\d").is_match(row.as_bytes())
        && pattern!(r"\b[Pp]\d\b").find_iter(row.as_bytes()).count() == 1
}

/// The grade of a heading above several findings: `## P1 (must fix)`, `**Nits**`,
/// `## Security findings (P0)`.
pub(super) fn group_grade(line: &str) -> Option<Grade> {
    let heading = pattern!(
        r"(?i)^\s*(?:#+ [^a-z]*|[*_\[]*)(?<grade>p\d|[a-z]+?)s?\b",
        r"(?:[^a-z]|\b(?:priority|severity|findings?|issues?|must|should|fix|non|blocking|blockers?|",
        r"critical|high|major|medium|minor|low|nits?|nice to have|optional)\b)*$",
    );
    let is_tally = pattern!(r"[:|]\W*\d+\b").is_match(line.as_bytes());
    let topic = pattern!(r"(?i)^#+ (?:[\w-]+ ){0,2}findings [\[(](?<grade>\w+)[\])]\s*$");
    let found = topic.captures(line.as_bytes()).or_else(|| heading.captures(line.as_bytes()))?;
    let grade = Grade::parse(group(&found, "grade")?)?;
    (!is_tally && (is_heading(line) || matches!(grade, Grade::Priority(_)))).then_some(grade)
}

pub(super) fn has_location(line: &str) -> bool {
    pattern!(r"(?:[./\\][\w-]*[A-Za-z]\w*|\xe2\x80\x94 \S+)(?::|#L)\d").is_match(line.as_bytes())
}

pub(super) fn is_item(line: &str) -> bool {
    pattern!(r"^\s*(?:[-*+]|\xe2\x80\xa2|\d+[.)]|#+)\s|^\s*(?:\*\*|\[)").is_match(line.as_bytes())
}

pub(super) fn is_heading(line: &str) -> bool {
    pattern!(r"^\s*(?:#+ |\*\*[^*]+\*\*:?\s*$|\w[\w ]*:\s*$)").is_match(line.as_bytes())
}

/// What the items of one list share: `-`, `###`, `**`, or `1` for any number.
pub(super) fn bullet(line: &str) -> Option<&[u8]> {
    let found = pattern!(r"^(?:[-*+] |\xe2\x80\xa2|\d+[.)] |#+ |\*\*)")
        .find(line.trim_start().as_bytes())?;
    Some(if found.as_bytes()[0].is_ascii_digit() { b"1" } else { found.as_bytes() })
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Whether the line stands for an empty list.
pub(super) fn says_none(line: &str) -> bool {
    pattern!(r"(?i)^\W*(?:none|n/a|nothing|no (?:\w+ ){0,2}(?:findings|issues|blockers))(?: \w+){0,2}\W*$")
        .is_match(line.as_bytes())
}

/// The line that Codex prints above its findings.
pub(super) fn findings_heading() -> &'static regex::bytes::Regex {
    pattern!(r"(?imR)^[#* ]{0,8}(?:full review comments|review comments?):?[*: \t]*$")
}

pub(super) fn has_findings_heading(message: &str) -> bool {
    findings_heading().is_match(message.as_bytes())
}

/// Whether Codex or its shell printed the line, to say that the session broke off.
pub(super) fn is_failure(line: &str) -> bool {
    pattern!(
        r"^(?:ERROR:|\^C|(?i:stream (?:error|disconnected)|(?:turn|task|review was) (?:interrupted|aborted))|",
        r"(?:Killed|Terminated)\b[\s:\d]*$)",
    )
    .is_match(line.as_bytes())
}

/// Whether some line is one that only the log of a session has.
pub(super) fn is_log(content: &[u8]) -> bool {
    pattern!(
        r"(?mR)^(?:\[[^\]\n]*\] )?(?:OpenAI Codex (?:v\d|\(v\d)|tokens used\b)|",
        r"^(?:thinking|exec)$|^.*(?:succeeded|exited -?\d+) in \d[\d.]*m?s:",
    )
    .is_match(content)
}
