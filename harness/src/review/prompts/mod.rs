//! What the models are told. Every section has its own size limit, so none crowds out another.
//!
//! A recording replays only against the words it was made with. Changing any here makes older
//! recordings stale.

mod fit;

use std::sync::LazyLock;

use itertools::Itertools;
use retrial_wire::canonical;
use serde_json::json;

pub(super) use self::fit::{LONGEST_DIFF, fit_diff};
use self::fit::{anchor_window, share_out};
use super::{
    ChangeUnderReview, ChangedFile,
    verifier_state::{RescueAttempt, VerifierState},
};
use crate::{
    agent::{AnswerFormat, middle_cut},
    evidence::{Tool, ToolResult},
    finding::CandidateId,
    sha256_hex,
};

const LONGEST_PROMPT: usize = 72_000;
const MOST_LISTED_FILES: usize = 300;

/// The standing instructions of a phase that answers in `format`.
pub(super) fn system(format: AnswerFormat) -> &'static str {
    const FINDER: &str = include_str!("finder.txt");
    static FINDINGS: LazyLock<String> = LazyLock::new(|| {
        instructions(&[FINDER, include_str!("declining.txt")], AnswerFormat::Findings)
    });
    static FINDINGS_V1: LazyLock<String> =
        LazyLock::new(|| instructions(&[FINDER], AnswerFormat::FindingsV1));
    static VERDICTS: LazyLock<String> =
        LazyLock::new(|| instructions(&[include_str!("verifier.txt")], AnswerFormat::Verdicts));
    match format {
        AnswerFormat::Findings => &FINDINGS,
        AnswerFormat::FindingsV1 => &FINDINGS_V1,
        AnswerFormat::Verdicts => &VERDICTS,
    }
}

fn instructions(paragraphs: &[&str], format: AnswerFormat) -> String {
    let paragraphs = paragraphs.iter().chain([&include_str!("ground_rules.txt")]);
    // A checkout may have changed the files' line endings.
    let text = paragraphs.map(|paragraph| paragraph.lines().join("\n")).join("\n\n");
    format!("{text}\n{}", format.schema())
}

/// A short hash of the standing instructions and tool definitions of a new review.
pub fn fingerprint() -> String {
    let tools = Tool::ALL.iter().map(|tool| canonical::tool_text(tool.definition())).join("");
    let texts = [system(AnswerFormat::Findings), system(AnswerFormat::Verdicts), &tools];
    sha256_hex(texts.concat())[..16].to_owned()
}

/// The share of a change that one discovery phase is asked about.
pub(super) struct Brief<'a> {
    /// What narrows its task, if anything does.
    pub(super) focus: String,
    pub(super) files: &'a [&'a ChangedFile],
    pub(super) diff: &'a str,
    pub(super) is_cut: bool,
}

pub(super) fn part_focus(number: usize, parts: usize) -> String {
    format!(
        "This is part {number} of {parts} of the diff. Others read the rest, so review only this part, and speak only of it in your summary."
    )
}

pub(super) fn lane_focus(risk: &str) -> String {
    format!("Look only at this: {risk}.")
}

pub(super) fn discovery(
    change: &ChangeUnderReview,
    ignored: &[String],
    leads: &str,
    brief: &Brief,
) -> String {
    let mut prompt = Prompt::default();
    prompt.section("focus", &brief.focus, 300);
    prompt.section("title", &change.title, 500);
    prompt.section("description", &change.description, 6000);
    prompt.section("guidance", &guidance(change, 12_000), 12_000);
    prompt.section("files", &listing(brief.files), 10_000);
    if !ignored.is_empty() {
        let opening = "These changed too. They need no review, and no tool shows them.";
        prompt.section("other_files", &format!("{opening}\n{}", ignored.join("\n")), 2000);
    }
    prompt.section("uses_elsewhere", leads, 2500);
    prompt.section(if brief.is_cut { "diff_with_cuts" } else { "diff" }, brief.diff, usize::MAX);
    prompt.0
}

pub(super) fn verification(
    change: &ChangeUnderReview,
    state: &VerifierState,
    ids: &[CandidateId],
) -> String {
    Prompt::for_verifier(change, state, ids, 32_000).0
}

pub(super) fn rescue(
    change: &ChangeUnderReview,
    state: &VerifierState,
    attempts: &[RescueAttempt],
) -> String {
    let ids = attempts.iter().map(|attempt| attempt.candidate).collect_vec();
    let mut prompt = Prompt::for_verifier(change, state, &ids, 12_000);
    let gaps = attempts.iter().map(|RescueAttempt { candidate, gap, first, .. }| {
        let finding = state.candidate(*candidate);
        let missing = first.missing_evidence.as_str();
        let why = finding.why.as_str();
        let evidence = finding.evidence.as_str();
        format!(
            "{candidate} lacked ({gap}): {missing}\nUnchecked argument for it: {why} {evidence}"
        )
    });
    prompt.sections("undecided_before", &gaps.collect_vec(), 10_000);

    let room = LONGEST_PROMPT.saturating_sub(prompt.0.len() + 100);
    let dossiers = attempts.iter().map(|attempt| {
        let cited = attempt.first.evidence_scopes.iter().filter_map(|h| state.toolbox.proof(h));
        let routed = attempt.route.iter().map(|(call, result)| (&**call, &**result));
        let results = cited.chain(routed).unique_by(|(call, _)| &call.signature);
        let results = results.map(|(call, result)| {
            format!("{}: {}\n{}", label(result), call.signature, middle_cut(&result.content, 4000))
        });
        let limit = (room / attempts.len()).saturating_sub(50).min(18_000);
        format!("For {}:\n{}", attempt.candidate, share_out(&results.collect_vec(), limit))
    });
    prompt.sections("evidence_gathered", &dossiers.collect_vec(), room);
    prompt.0
}

#[derive(Default)]
struct Prompt(String);

impl Prompt {
    /// Only what a verifier may know: never discovery's reasoning, severity or confidence.
    fn for_verifier(
        change: &ChangeUnderReview,
        state: &VerifierState,
        ids: &[CandidateId],
        anchors: usize,
    ) -> Self {
        let mut prompt = Self::default();
        prompt.section("title", &change.title, 500);
        prompt.section("guidance", &guidance(change, 6000), 6000);
        prompt.section("files", &listing(&change.files.iter().collect_vec()), 5000);
        let claims = ids.iter().map(|&id| {
            let finding = state.candidate(id);
            let facts = finding.proof_obligations.iter();
            let fact =
                facts.flat_map(|p| [&p.unresolved_fact, &p.falsifier]).find(|f| !f.is_empty());
            let path = &finding.path;
            let title = finding.untagged_title();
            let room = (20_000 / ids.len()).saturating_sub(path.len() + title.len() + 150);
            json!({
                "candidateId": id, "path": path, "line": finding.line, "side": finding.side,
                "title": format!("[{id}] {title}"),
                "toCheck": fact.map(|fact| middle_cut(fact, room)),
            })
        });
        prompt.section("candidates", &claims.format("\n").to_string(), usize::MAX);
        let shown = ids.iter().filter_map(|&id| Some((id, state.anchor(id)?))).collect_vec();
        let windows = shown.iter().map(|(id, anchor)| {
            let window = anchor_window(&anchor.content, (anchors / shown.len()).max(1800));
            format!("{id}, {}\n{window}", label(anchor))
        });
        prompt.sections("anchors", &windows.collect_vec(), 34_000);
        prompt
    }

    fn section(&mut self, tag: &str, text: &str, limit: usize) {
        if !text.is_empty() {
            // The text must not be able to close its own section.
            let text =
                middle_cut(text, limit).replace(&format!("</{tag}>"), &format!("<\\/{tag}>"));
            self.0 += &format!("<{tag}>\n{text}\n</{tag}>\n");
        }
    }

    fn sections(&mut self, tag: &str, parts: &[String], limit: usize) {
        self.section(tag, &share_out(parts, limit), limit);
    }
}

fn label(result: &ToolResult) -> String {
    format!("{} ({})", result.scope().unwrap_or("no handle"), result.status)
}

fn guidance(change: &ChangeUnderReview, limit: usize) -> String {
    let files = change.guidance.iter().map(|file| format!("From {}:\n{}", file.path, file.text));
    share_out(&files.collect_vec(), limit)
}

fn listing(files: &[&ChangedFile]) -> String {
    let lines = files.iter().take(MOST_LISTED_FILES).map(|file| {
        let (added, removed) = file.counts();
        let size = if file.patch.is_some() { &format!("+{added} -{removed}") } else { "no patch" };
        format!("{} ({}, {size})", file.path, file.status)
    });
    let more = files.len().saturating_sub(MOST_LISTED_FILES);
    lines.chain((more > 0).then(|| format!("and {more} more"))).join("\n")
}
