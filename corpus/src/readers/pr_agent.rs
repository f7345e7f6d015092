//! What PR-Agent writes with `--json-output`, and the YAML that its model answers with.

use std::sync::Arc;

use serde_json::Value;

use crate::{
    InputError,
    files::{Blocks, Source},
    json::{self, Outline},
    model::{Case, Comment, Finding, Findings, Review, Usage},
    pattern::pattern,
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
    table::cell,
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read),
    ..Reader::new("pr_agent_review", "PR-Agent review", Detector::JsonKeys(detect))
};

const ISSUES: &str = "key_issues_to_review";

fn detect(outline: &Outline) -> bool {
    outline.member("review").has(ISSUES)
}

fn read(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let source = Source::load(blocks)?;
    let output: Value = json::document(&source.name, source.bytes())?;
    let review = review(&output).ok_or_else(|| {
        InputError::new(&source.name, format!("`review.{ISSUES}` is no list; run the review again"))
    })?;
    let origin = Arc::new(READER.origin(&source.name).of_posted_findings(false));
    let case = Case { id: blocks.case_name(), origin, body: review.into() };
    emit(Batch { cases: vec![case], bytes: source.bytes().len(), ..Batch::default() });
    Ok(())
}

/// The review in an answer of PR-Agent's model.
pub(super) fn review_in_answer(answer: &str) -> Option<Review> {
    let yaml = answer.trim().trim_start_matches("```yaml").trim_end_matches("```");
    review(&serde_saphyr::from_str(Some(yaml).filter(|it| it.contains(ISSUES))?).ok()?)
}

fn review(output: &Value) -> Option<Review> {
    let mut findings: Vec<_> = output["review"][ISSUES].as_array()?.iter().map(finding).collect();
    let concerns = text(&output["review"]["security_concerns"]);
    let says_none = pattern!(
        r"(?i)\A\W*(?:no|none|false|n/?a|not applicable|no (?:\w+ ){0,2}(?:concerns?|issues?|vulnerabilit\w+)",
        r"(?: (?:were )?(?:found|identified|detected))?)?\W*\z",
    );
    if !says_none.is_match(concerns.as_bytes()) {
        let comment =
            Comment { title: "Security concerns".into(), body: concerns, ..Comment::default() };
        findings.push(Finding::posted(comment, None, None));
    }
    let billed = retrial_wire::read_usage(&output["usage"]);
    Some(Review {
        reviewer: Some("pr-agent".into()),
        usage: Usage {
            input_tokens: billed.input_tokens,
            output_tokens: billed.output_tokens,
            cost_usd: billed.cost_usd,
            ..Usage::default()
        },
        ..Review::complete(Findings::Listed(findings))
    })
}

fn finding(issue: &Value) -> Finding {
    let comment = Comment {
        title: text(if issue.is_string() { issue } else { &issue["issue_header"] }),
        body: text(&issue["issue_content"]),
        path: Some(text(&issue["relevant_file"])).filter(|path| !path.is_empty()),
        line: cell::first_line(&text(&issue["start_line"])),
        ..Comment::default()
    };
    Finding::posted(comment, None, None)
}

/// Its YAML ends every value with a line break.
fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    }
}
