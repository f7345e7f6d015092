//! What happens to each case.

use itertools::Itertools;
use retrial_harness::{convergence::LoopOutcome, verification::PublicationState};
use retrial_replay::{
    details::Details,
    run::{LoopRow, Overview, Replay, ReviewRow, Rows, TranscriptRow},
    transcript::{Divergence, StopCause},
};

use super::{cases, context, remarks};
use crate::{
    Document,
    document::{InBrief, Section},
    words::{self, count, dollars, some_of},
};

/// Up to this many cases of a kind are all listed. Beyond it, only those with a remark are.
const LISTED: usize = 100;

pub(crate) fn document(replay: &Replay, details: Option<&Details>) -> Document {
    let rows = &replay.rows;
    let overview = replay.overview;
    let sections = [
        summary(replay, overview),
        reviews(&rows.reviews, overview),
        transcripts(&rows.transcripts, overview),
        loops(&rows.loops),
        super::traces::section(&rows.traces).in_brief(InBrief::Shortened),
        cases::tools(&replay.tools).in_brief(InBrief::Whole),
        context::skipped(&rows.skipped),
        divergences(&rows.transcripts),
        cases::table(details),
        context::provenance("Inputs", &replay.context, &[]),
    ];
    context::document("Replay", &replay.context, sections)
}

fn summary(replay: &Replay, overview: Overview) -> Section {
    let Rows { reviews, transcripts, loops, tables, .. } = &replay.rows;
    let totals = replay.totals;
    let mut lines = Vec::new();
    let published = totals.reviews.findings;
    if !reviews.is_empty() {
        let changed = overview.changed_reviews;
        let compared = overview.compared_reviews;
        let change = if compared > 0 {
            format!(" {changed} of {compared} end otherwise than when they were recorded.")
        } else {
            String::new()
        };
        lines.push(format!(
            "{}. Their merge verdicts: {}.{change}",
            count(reviews.len(), "review"),
            cases::verdicts(totals.reviews.verdicts)
        ));
    }
    if !tables.is_empty() {
        let findings = count(overview.table_findings, "finding");
        lines.push(format!(
            "{} with {findings} that were posted already, so only a threshold can be tried on them.",
            count(tables.len(), "case")
        ));
    }
    if !lines.is_empty() {
        let labelled = if published.tp + published.fp > 0 {
            format!(": {}", cases::findings(published))
        } else {
            String::new()
        };
        lines.push(format!("{} published{labelled}.", count(published.published(), "finding")));
    }
    if !transcripts.is_empty() {
        let all = totals.transcripts;
        let at_least = if overview.cost_is_lower_bound { "at least " } else { "" };
        let spent = format!(
            "{} and {at_least}{}",
            count(all.model_requests, "request"),
            dollars(all.cost_usd)
        );
        let unknown = if all.diverged > 0 { ", counting diverged ones as recorded" } else { "" };
        let outcomes = cases::transcripts(all);
        lines.push(format!(
            "{}: {outcomes}, for {spent}{unknown}.{}",
            count(transcripts.len(), "transcript"),
            changes(overview.changed_transcripts)
        ));
    }
    if !replay.rows.traces.is_empty() {
        lines.push(format!(
            "{} of what other tools spent.",
            count(replay.rows.traces.len(), "trace")
        ));
    }
    if !loops.is_empty() {
        let at_most = if overview.rounds_are_upper_bound { "at most " } else { "" };
        let outcomes = cases::loops(totals.loops);
        let rounds = count(totals.loops.rounds, "round");
        lines.push(format!(
            "{}: {outcomes}, in {at_most}{rounds}.{}",
            count(loops.len(), "loop"),
            changes(overview.changed_loops)
        ));
    }
    lines.extend(meanings(replay));
    let mut section = Section::new("");
    context::incomplete(&replay.context, &mut section);
    section.list(lines);
    section
}

/// The words for outcomes that a newcomer could not guess, as far as they occur.
fn meanings(replay: &Replay) -> Option<String> {
    let totals = replay.totals;
    let meanings = [
        (totals.reviews.verdicts.failure, "Failure means that a finding blocks the merge."),
        (totals.reviews.verdicts.neutral, "Neutral means that the review is in doubt."),
        (
            totals.transcripts.diverged,
            "Diverged means that the recording cannot answer this policy.",
        ),
        (totals.loops.converged, "A loop converges when a round has nothing that blocks."),
        (totals.loops.escalated, "An escalated loop is handed to a person."),
        (totals.loops.open, "An open loop would go on past its last recorded round."),
        (
            totals.loops.undetermined,
            "An undetermined loop has a round whose findings are not known.",
        ),
    ];
    let mut occurring = meanings.into_iter().filter(|(cases, _)| *cases > 0).map(|(_, text)| text);
    Some(occurring.join(" ")).filter(|text| !text.is_empty())
}

fn changes(changed: usize) -> String {
    if changed > 0 {
        format!(" {changed} of them end otherwise than when they were recorded.")
    } else {
        String::new()
    }
}

/// Adds a table of all `rows`, or of those whose last cell has a remark if there are many.
fn list<R, const N: usize>(
    section: &mut Section,
    columns: [&str; N],
    rows: &[R],
    remark: impl Fn(&R) -> String,
    cells: impl Fn(&R) -> Vec<String>,
) {
    let remarked = rows
        .iter()
        .map(|row| (row, remark(row)))
        .filter(|(_, remark)| rows.len() <= LISTED || !remark.is_empty());
    let shown = remarked.map(|(row, remark)| [cells(row), vec![remark]].concat()).collect_vec();
    let hidden = rows.len() - shown.len();
    section.table(columns, shown);
    if hidden > 0 && hidden < rows.len() {
        section.say(format!(
            "Nothing stands out in the other {}. `--format json` has them all.",
            count(hidden, "case")
        ));
    }
}

fn reviews(rows: &[ReviewRow], overview: Overview) -> Section {
    let mut section = Section::new("Reviews").in_brief(InBrief::Shortened);
    let withheld = |row: &ReviewRow| {
        row.fates.iter().filter(|f| f.publication.state() == PublicationState::Withheld).count()
    };
    let columns = ["case", "candidates", "published", "withheld", "merge verdict", "remark"];
    list(&mut section, columns, rows, remarks::of_review, |row| {
        let counts =
            [row.fates.len(), row.published.len(), withheld(row)].map(|count| count.to_string());
        [row.id.clone()]
            .into_iter()
            .chain(counts)
            .chain([cases::merge_verdict(row.merge_verdict)])
            .collect()
    });

    let hiding = overview.neutral_with_findings;
    let colliding = rows
        .iter()
        .filter(|row| !row.fingerprint_collisions.is_empty())
        .map(|row| &row.id)
        .collect_vec();
    let remarks = [
        (hiding > 0, format!("In {}, the verdict is neutral although findings are published. With `--set verification.strict=true` it is failure.", count(hiding, "review"))),
        (!colliding.is_empty(), format!("Several findings have the same file and title, and so would share one thread, in {}.", some_of(&colliding))),
        (rows.iter().any(|row| row.anchors_assumed), "These files hold no diff, so every finding is taken to be on a changed line. `--diff CASE=FILE` checks that.".into()),
    ];
    section.list(remarks.into_iter().filter(|(holds, _)| *holds).map(|(_, remark)| remark));
    section
}

fn transcripts(rows: &[TranscriptRow], overview: Overview) -> Section {
    let mut section = Section::new("Transcripts").in_brief(InBrief::Shortened);
    let columns = ["case", "outcome", "findings", "requests", "tool calls", "cost", "remark"];
    list(
        &mut section,
        columns,
        rows,
        |row| remarks::of_transcript(row).join("; "),
        |row| {
            let result = &row.result;
            let counts = [result.findings.len() as u64, result.model_requests, result.tool_calls]
                .map(|count| count.to_string());
            let cost = format!(
                "{}{}",
                dollars(result.known_cost_usd),
                if result.cost_complete { "" } else { "+" }
            );
            [row.id.clone(), result.outcome.to_string()]
                .into_iter()
                .chain(counts)
                .chain([cost])
                .collect()
        },
    );
    if overview.cost_is_lower_bound {
        section
            .say("A cost with + is a lower bound: a response reported none, or the case diverged.");
    }
    section
}

/// The requests that a recording cannot answer, against those it holds.
fn divergences(rows: &[TranscriptRow]) -> Section {
    let mut section = Section::new("Diverged requests").in_brief(InBrief::Shortened);
    for row in rows {
        if let Some(StopCause::Diverged(Divergence::OtherRequest { recorded, replayed, .. })) =
            &row.result.cause
        {
            section.say(format!("{}, from recorded to replayed:", row.id));
            section.blocks.push(cases::request_diff(&(recorded.clone(), replayed.clone())));
        }
    }
    section
}

fn loops(rows: &[LoopRow]) -> Section {
    let mut section = Section::new("Loops").in_brief(InBrief::Shortened);
    let columns = ["loop", "rounds recorded", "outcome", "in round", "remark"];
    list(
        &mut section,
        columns,
        rows,
        |row| remarks::of_loop(row).join("; "),
        |row| {
            let reason = row
                .reason
                .map(|reason| format!(" ({})", cases::reason(reason)))
                .unwrap_or_default();
            let round = words::or_undefined(row.round, |round| round.to_string());
            vec![
                row.id.clone(),
                row.priorities.len().to_string(),
                format!("{}{reason}", row.outcome),
                round,
            ]
        },
    );
    if rows.iter().any(|row| row.has_bare_verdict) {
        section.say(remarks::BARE_VERDICTS);
    }
    if rows.iter().any(|row| row.outcome == LoopOutcome::Undetermined && !row.unrated.is_empty()) {
        section.say("A finding with no severity may have any priority. `--set severity.unrated=P2` gives them one.");
    }
    section
}
