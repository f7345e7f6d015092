//! What is worth saying about one replayed case, beyond its outcome.

use itertools::Itertools;
use retrial_harness::verification::{PublicationState, Unchecked};
use retrial_replay::across_rounds::Trend;
use retrial_replay::run::{LoopRow, ReviewRow, TranscriptRow};

use super::cases;
use crate::words::{self, count, some_of};

pub(super) const BARE_VERDICTS: &str = "A round with only a verdict counts as clean if that is \"patch is correct\", \
    and otherwise as blocking by an unknown amount.";

pub(super) fn of_review(row: &ReviewRow) -> String {
    let repeats = (!row.repeats.is_empty())
        .then(|| format!("repeats {} from an earlier head", count(row.repeats.len(), "finding")));
    let change = Some(review_change(row)).filter(|change| !change.is_empty());
    let unchecked =
        row.account.iter().flat_map(|account| &account.unchecked).flat_map(left_unchecked);
    change
        .into_iter()
        .chain(repeats)
        .chain(unchecked)
        .chain(row.notes.iter().map(ToString::to_string))
        .join("; ")
}

fn left_unchecked(unchecked: &Unchecked) -> Vec<String> {
    let unread = unchecked.unread_files.iter().map(|file| file.path.clone());
    let unverified = unchecked.unverified_findings.iter().map(|f| format!("{}:{}", f.path, f.line));
    let lists = [
        ("did not read all of", unread.collect_vec()),
        ("did not verify the findings at", unverified.collect_vec()),
        ("the model could not review in", unchecked.declined_phases.clone()),
    ];
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    lists.map(|(words, items)| format!("{words} {}", some_of(&items))).collect()
}

fn review_change(row: &ReviewRow) -> String {
    let Some(change) = &row.changed else { return String::new() };
    let findings = [("now publishes", &change.gained), ("no longer publishes", &change.lost)];
    let findings = findings
        .into_iter()
        .filter(|(_, keys)| !keys.is_empty())
        .map(|(verb, keys)| format!("{verb} {}", some_of(keys)));
    // A candidate that moved in or out of publication has been named above.
    let other_fates = change.fates.iter().filter_map(|&(id, then)| {
        let now = &row.fates[id.index()];
        let is_named = [then.publication, now.publication]
            .iter()
            .any(|p| p.state() == PublicationState::Published);
        match then.verification == now.verification {
            true if is_named && row.previously_published.is_some() => None,
            true => Some(format!("{id} was {}, now {}", then.publication, now.publication)),
            false => Some(format!("{id} was {}, now {}", then.verification, now.verification)),
        }
    });
    findings.chain(other_fates).join("; ")
}

pub(super) fn of_transcript(row: &TranscriptRow) -> Vec<String> {
    let unused = [
        (row.result.unused_responses, "response"),
        (row.result.unused_tool_results, "tool result"),
    ];
    let unused = unused
        .into_iter()
        .filter(|&(left, _)| left > 0)
        .map(|(left, noun)| count(left, noun))
        .collect_vec();
    let remarks = [
        row.changed_from.map(|before| format!("was {before}")),
        row.result.cause.as_ref().map(ToString::to_string),
        (!unused.is_empty()).then(|| format!("{} unused", words::and(&unused))),
    ];
    remarks.into_iter().flatten().collect()
}

pub(super) fn of_loop(row: &LoopRow) -> Vec<String> {
    let unrated: u64 = row.unrated.iter().copied().map(u64::from).sum();
    let remarks = [
        row.changed_from.map(|before| {
            format!(
                "was {}{}",
                before.outcome,
                before.round.map(|r| format!(" at {r}")).unwrap_or_default()
            )
        }),
        (!row.possible.is_empty()).then(|| format!("may be {}", cases::possible(&row.possible))),
        row.false_convergence.then(|| "closed too soon: a later round has a P0 or P1".to_owned()),
        row.findings.as_ref().and_then(|findings| findings.trend).map(|it| trend(it).to_owned()),
        (unrated > 0).then(|| count(unrated, "unrated finding")),
    ];
    remarks.into_iter().flatten().chain(row.notes.iter().map(ToString::to_string)).collect()
}

fn trend(trend: Trend) -> &'static str {
    match trend {
        Trend::Stuck => "stuck on the same findings",
        Trend::NewFindings => "keeps meeting new findings",
        Trend::Mixed => "has both new findings and earlier ones",
    }
}
