//! Single cases in words, as several reports show them.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use retrial_corpus::baseline::{BaselineEntry, CaseKind, CaseStatus};
use retrial_harness::{
    convergence::{EscalationReason, PossibleEnding},
    verification::{MergeVerdict, NeutralCause},
};
use retrial_replay::{
    cases::{LoopTotals, MergeVerdicts, TranscriptTotals},
    details::Details,
    diff::CaseChange,
    findings_change::{FindingsChange, LabelCounts},
    outcome::{CaseOutcome, ShownFinding},
    run::ToolRow,
    stats::Share,
};

use super::explain;
use crate::{
    document::{Block, CaseEntry, Section},
    words::{self, count, or_undefined, percent, range},
};

/// What the names of the merge verdicts mean, to go under a table that has them.
pub(super) const MERGE_VERDICTS: &str = "Success: the review found nothing to fix. Failure: it found a \
    bug that blocks the merge. Neutral: it could not decide, as when a threshold holds a finding back.";
/// The same for the ways in which a loop ends.
pub(super) const LOOP_OUTCOMES: &str = "Converged: the loop ended clean. Escalated: the policy gave up \
    and called a person. Open: the recording ends first. Undetermined: it does not say.";
pub(super) const MISSED_FINDINGS: &str =
    "Missed P0/P1: serious findings that go unfixed because the loop would have stopped.";

pub(super) fn label(real: Option<bool>) -> &'static str {
    match real {
        Some(true) => "true",
        Some(false) => "false",
        None => "unlabelled",
    }
}

fn by_label(counts: LabelCounts) -> [(u64, &'static str); 3] {
    [(counts.tp, "true"), (counts.fp, "false"), (counts.unlabelled, "unlabelled")]
}

/// `3 true, 9 false`.
pub(super) fn findings(counts: impl Into<LabelCounts>) -> String {
    words::tally(by_label(counts.into()))
}

/// `drops 3 true and 9 false findings`, and likewise for what is added.
pub(super) fn findings_change(change: FindingsChange) -> String {
    let clause = |verb: &str, counts: LabelCounts| {
        let present = by_label(counts).into_iter().filter(|&(count, _)| count > 0).collect_vec();
        let noun = match present[..] {
            [] => return None,
            [(1, _)] => "finding",
            _ => "findings",
        };
        let amounts = words::and(present.iter().map(|(count, label)| format!("{count} {label}")));
        Some(format!("{verb} {amounts} {noun}"))
    };
    let clauses = [clause("adds", change.gained), clause("drops", change.lost)];
    let text = clauses.into_iter().flatten().join(" and ");
    if text.is_empty() { "changes no count of findings".into() } else { text }
}

pub(super) fn verdicts(all: MergeVerdicts) -> String {
    words::tally([
        (all.success, "found nothing to fix"),
        (all.neutral, "could not decide"),
        (all.failure, "found a bug that blocks the merge"),
        (all.unknown, "recorded too little to tell"),
    ])
}

pub(super) fn loops(all: LoopTotals) -> String {
    words::tally([
        (all.converged, "converged (ended clean)"),
        (all.escalated, "escalated to a person"),
        (all.open, "still open when the recording ends"),
        (all.undetermined, "undetermined (too little was recorded)"),
    ])
}

pub(super) fn transcripts(all: TranscriptTotals) -> String {
    words::tally([
        (all.completed, "completed"),
        (all.failed, "failed"),
        (all.budget_exhausted, "out of budget"),
        (all.diverged, "diverged (the recording cannot answer)"),
    ])
}

pub(super) fn merge_verdict(verdict: Option<MergeVerdict>) -> String {
    let cause = |cause| match cause {
        NeutralCause::UndecidedCandidate => "a possible bug is unsettled",
        NeutralCause::InsufficientCoverage => "too little of the change was read",
        NeutralCause::WithheldFinding => "a confirmed finding is held back",
        NeutralCause::UnverifiedFinding => "a finding was not verified",
        NeutralCause::ThreadsUnavailable => "earlier threads could not be loaded",
        NeutralCause::ContradictsEarlierReview => "an earlier review of these commits had findings",
    };
    match verdict {
        Some(MergeVerdict::Success) => "success".into(),
        Some(MergeVerdict::Neutral { cause: why }) => format!("neutral: {}", cause(why)),
        Some(MergeVerdict::Failure { open_findings }) => {
            format!("failure: {}", count(open_findings, "open finding"))
        }
        None => "unknown: how much of the change was read is not recorded".into(),
    }
}

pub(super) fn reason(reason: EscalationReason) -> &'static str {
    match reason {
        EscalationReason::RoundBound => "round limit",
        EscalationReason::Stall => "no progress",
    }
}

/// The endings that a loop may have, with the rounds of like ones joined.
pub(super) fn possible(endings: &[PossibleEnding]) -> String {
    let by_kind = endings.iter().into_group_map_by(|ending| (ending.outcome, ending.reason));
    words::or(by_kind.into_iter().sorted_by_key(|(kind, _)| *kind).map(
        |((outcome, why), endings)| {
            let why = why.map(|why| format!(" ({})", reason(why))).unwrap_or_default();
            match (endings[0].round, endings[endings.len() - 1].round) {
                (first, last) if first == last => format!("{outcome}{why} at round {first}"),
                (first, last) => format!("{outcome}{why} at round {first} to {last}"),
            }
        },
    ))
}

/// What follows a case's status: `at round 3`, `with 2 findings, requesting changes`.
fn qualifier(entry: &BaselineEntry) -> String {
    let requesting = if entry.requests_changes { ", requesting changes" } else { "" };
    match (entry.round, entry.score) {
        (Some(round), _) if entry.status == CaseStatus::Open => {
            format!("after {}", count(round, "round"))
        }
        (Some(round), _) => format!("at round {round}"),
        _ if entry.kind == CaseKind::Loop || !entry.status.can_pass() => String::new(),
        (_, Some(score)) if entry.findings.is_empty() && score.tp + score.fp > 0 => {
            format!(
                "with {} of {} found, and {} matching no known bug",
                score.found,
                count(score.bugs, "bug"),
                count(score.fp, "finding")
            )
        }
        _ => format!("with {}{requesting}", count(entry.findings.len(), "finding")),
    }
}

pub(super) fn outcome(entry: &BaselineEntry) -> String {
    format!("{} {}", entry.status, qualifier(entry)).trim_end().to_owned()
}

pub(super) fn finding(found: &ShownFinding) -> String {
    let label = found.real.map(|real| format!(" [{}]", label(Some(real)))).unwrap_or_default();
    let name = if found.text.is_empty() { &only_in_baseline(&found.key) } else { &found.text };
    format!("{name}{label}")
}

/// A finding of which nothing but its hash is known.
pub(super) fn only_in_baseline(hash: &str) -> String {
    format!("an unnamed finding ({hash})")
}

/// The lines of a change.
pub(crate) fn diff(CaseChange { before, after, lost, .. }: &CaseChange) -> Vec<String> {
    let now = after.shown.iter().map(|found| (&found.key, found)).collect::<HashMap<_, _>>();
    let lost: HashSet<_> = lost.iter().map(|found| &found.key).collect();
    // A finding that both have is worded once, so that only what is lost or gained is marked.
    let worded = |found: &ShownFinding, is_before: bool| {
        let kept = now.get(&found.key).filter(|_| is_before && !lost.contains(&found.key));
        finding(kept.unwrap_or(&found))
    };
    let lines = |case: &CaseOutcome, is_before: bool| {
        let findings = case.shown.iter().map(|found| worded(found, is_before)).sorted();
        let blockers = case.blocked_by.iter().map(|key| format!("blocked by {key}"));
        let lines = [outcome(&case.entry)].into_iter().chain(case.cause.clone());
        lines.chain(findings).chain(blockers).collect_vec()
    };
    let before = lines(before, true);
    let after = lines(after, false);
    let changes = similar::capture_diff_slices(similar::Algorithm::Myers, &before, &after);
    let changes = changes.iter().flat_map(|op| op.iter_changes(&before, &after));
    changes.map(|change| format!("{} {}", change.tag(), change.value())).collect()
}

/// The lines in which a replayed request differs from the recorded one, with a little context.
pub(super) fn request_diff((recorded, replayed): &(String, String)) -> Block {
    const MOST_LINES: usize = 40;
    let diff = similar::TextDiff::from_lines(recorded, replayed)
        .unified_diff()
        .context_radius(1)
        .missing_newline_hint(false)
        .to_string();
    let mut lines = diff.lines().map(|line| words::clipped(line, 300).into_owned());
    let mut shown = lines.by_ref().take(MOST_LINES).collect_vec();
    shown.extend(
        Some(lines.count())
            .filter(|&more| more > 0)
            .map(|more| format!("  ... and {}", count(more, "more line"))),
    );
    Block::Diff(shown)
}

pub(super) fn tools(rows: &[ToolRow]) -> Section {
    let mut section = Section::new("Tools");
    let rate = |share: Share| [or_undefined(share.rate, percent), range(share.interval)];
    let cells = rows.iter().map(|row| {
        let counts = [row.prs, row.tp, row.fp, row.missed].map(|count| count.to_string());
        [row.tool.clone()]
            .into_iter()
            .chain(counts)
            .chain([row.precision, row.recall, row.f1].into_iter().flat_map(rate))
            .collect_vec()
    });
    section.table(
        [
            "tool",
            "pull requests",
            "true",
            "false",
            "missed",
            "precision",
            "interval",
            "recall",
            "interval",
            "F1",
            "interval",
        ],
        cells,
    );
    if !rows.is_empty() {
        section.say(
            "False means that a finding matched no known bug, which does not show that it is wrong. Missed counts the known bugs \
             that a tool did not find, and F1 combines precision and recall. The confidences in this file are those of the model \
             that judged the tools, so no threshold is advised. `retrial diff --tools A,B` compares two tools.",
        );
    }
    section
}

/// The cases of a page, each opening to its explanation.
pub(super) fn table(details: Option<&Details>) -> Section {
    let mut section = Section::new("Cases");
    let Some(details) = details.filter(|details| !details.cases.is_empty()) else { return section };
    let entries = details.cases.iter().map(|explanation| CaseEntry {
        id: explanation.outcome.entry.id.clone(),
        kind: explanation.outcome.entry.kind.to_string(),
        status: explanation.outcome.entry.status.to_string(),
        summary: qualifier(&explanation.outcome.entry),
        blocks: explain::section(explanation).blocks,
    });
    if details.cases_left_out > 0 {
        let left_out = count(details.cases_left_out, "more case");
        section.blocks.push(Block::Omission(format!(
            "This page leaves out {left_out}. `retrial explain CASE PATH` explains any of them."
        )));
    }
    section.blocks.push(Block::Cases(entries.collect()));
    section
}
