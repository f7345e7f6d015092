//! What CodeRabbit's CLI prints as plain text: a block for each comment, below a rule of `=`.

use itertools::Itertools;
use retrial_harness::finding::{Grade, SeverityWord};

use super::{
    UNCOUNTED,
    comment::{number, plain_title},
};
use crate::{
    model::{Comment, Finding},
    pattern::{group, pattern},
    readers::codex::{Reading, lines::field},
};

const UNFINISHED: &str = "CodeRabbit does not say that the review was completed";
const FIELDS: [&str; 5] = ["file", "line", "lines", "type", "severity"];

pub(in crate::readers::codex) fn detect(content: &[u8]) -> bool {
    pattern!(r"(?mR)^Starting CodeRabbit review|^={20,}\s+File: .*\s+(?:Lines?:.*\s+)?Type: ")
        .is_match(content)
}

/// A reading for each time that the command ran.
pub(in crate::readers::codex) fn read(output: &str) -> Vec<Reading> {
    let banners = pattern!(r"(?m)^Starting CodeRabbit review").find_iter(output.as_bytes());
    let later_starts = banners.skip(1).map(|banner| banner.start());
    let bounds = [0].into_iter().chain(later_starts).chain([output.len()]);
    bounds
        .tuple_windows()
        .map(|(start, end)| read_run(&output[start..end]).by("coderabbit"))
        .collect()
}

fn read_run(run: &str) -> Reading {
    let lines = run.lines().filter(|line| !is_rule(line)).collect_vec();
    let closing = lines.iter().rposition(|line| is_closing(line));
    let (review, after) = lines.split_at(closing.unwrap_or(lines.len()));
    let starts = (0..review.len()).filter(|&at| opens_a_block(&review[at..])).collect_vec();
    let progress = &review[..starts.first().copied().unwrap_or(review.len())];
    let bounds = starts.into_iter().chain([review.len()]).tuple_windows();
    let findings = bounds.map(|(start, end)| finding(&review[start..end])).collect_vec();

    let types = lines.iter().filter(|line| line.starts_with("Type: ")).count();
    let announced = after.first().and_then(|closing| announced_count(closing));
    let around = progress.iter().chain(after.iter().skip(1));
    let other_text = around.filter(|line| !is_progress(line)).join("\n");
    // Versions word their progress differently, which matters only if the round could be clean.
    let is_minor = |finding: &Finding| finding.grade.is_some_and(|grade| !grade.is_serious());
    let is_suspect = findings.iter().all(is_minor) || tells_of_trouble(&other_text);
    let doubt = if closing.is_none() {
        Some(UNFINISHED)
    } else if types != findings.len() || announced.is_some_and(|count| count != findings.len()) {
        Some(UNCOUNTED)
    } else if !other_text.is_empty() && is_suspect {
        Some("CodeRabbit printed something other than its progress")
    } else {
        None
    };
    match doubt {
        None => Reading::Findings(findings.into()),
        Some(reason) if findings.is_empty() => Reading::Unreadable(reason),
        Some(reason) => Reading::Unsettled(findings.into(), reason),
    }
}

fn tells_of_trouble(text: &str) -> bool {
    pattern!(r"(?i)\b(?:error|fail|skip|limit|too many|timed out|partial)")
        .is_match(text.as_bytes())
}

fn is_rule(line: &str) -> bool {
    pattern!(r"^={20,}\s*$").is_match(line.as_bytes())
}

fn is_closing(line: &str) -> bool {
    pattern!(r"(?i)^\W*review completed?(?:\W+(?:no|\d+) (?:findings?|issues?)(?: found)?)?\W*$")
        .is_match(line.as_bytes())
}

fn announced_count(closing: &str) -> Option<usize> {
    let found = pattern!(r"(?i)\b(?<count>no|\d+) ").captures(closing.as_bytes())?;
    Some(group(&found, "count")?.parse().unwrap_or(0))
}

fn is_progress(line: &str) -> bool {
    pattern!(
        r"(?i)^\W*(?:starting coderabbit review[\w ]*|connecting to review service|setting up|",
        r"preparing sandbox|analyzing|summarizing|reviewing|no (?:findings|issues)(?: found)?)?\W*$",
    )
    .is_match(line.as_bytes())
}

fn opens_a_block(lines: &[&str]) -> bool {
    lines[0].starts_with("File: ") && lines.iter().take(4).any(|line| line.starts_with("Type: "))
}

fn finding(block: &[&str]) -> Finding {
    let field_count = block.iter().take_while(|line| field(line, &FIELDS).is_some()).count();
    let (fields, text) = block.split_at(field_count);
    let value_of = |names: &[&str]| fields.iter().find_map(|line| field(line, names));
    let is_label = |line: &str| ["", "Comment:", "Prompt for AI Agent:"].contains(&line.trim());
    let mut text = text.iter().skip_while(|line| is_label(line));
    let comment = Comment {
        title: text.next().map_or("", |line| plain_title(line)).to_owned(),
        body: text.join("\n").trim().to_owned(),
        path: value_of(&["file"]).map(str::to_owned),
        line: value_of(&["line", "lines"]).and_then(number),
        ..Comment::default()
    };
    // The other types say what kind of comment it is, and not how much it matters.
    let is_nit = value_of(&["type"]).is_some_and(|kind| kind.to_lowercase().contains("nitpick"));
    let severity = value_of(&["severity"]).and_then(Grade::parse);
    Finding::posted(comment, severity.or(is_nit.then_some(Grade::Word(SeverityWord::Nit))), None)
}
