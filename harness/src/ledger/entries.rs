//! Which findings are still open, from one review to the next.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    finding::{Fingerprint, Severity, Side},
    verification::Candidate,
};

const MOST_ENTRIES: usize = 100;

/// Every finding that a pull request's reviews have published. The default has seen no review.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ledger {
    /// The head of the latest review.
    pub last_head_sha: Option<String>,
    /// The findings, open ones first.
    pub findings: Vec<LedgerEntry>,
}

/// One finding's history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LedgerEntry {
    /// What makes it the same finding.
    pub fingerprint: Fingerprint,
    /// How it was last reported.
    #[serde(flatten)]
    pub finding: PublishedFinding,
    /// Whether it is still open.
    pub status: LedgerStatus,
    /// The head that first had it.
    pub first_seen_head_sha: String,
    /// The head that last had it.
    pub last_seen_head_sha: String,
    /// Its review thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<String>,
}

/// What the ledger keeps of a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PublishedFinding {
    pub path: String,
    pub line: u64,
    pub side: Side,
    pub severity: Severity,
    pub title: String,
}

/// Whether a finding still counts. Only a person closes one: absence from a review does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LedgerStatus {
    Open,
    Resolved,
}

/// A review thread as the forge has it now.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    pub thread_id: String,
    pub fingerprint: Fingerprint,
    pub resolved: bool,
    pub path: String,
    pub line: u64,
    pub severity: Severity,
    pub title: String,
}

impl PublishedFinding {
    /// The name that it keeps from head to head.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.path, &self.title)
    }
}

impl From<&Candidate> for PublishedFinding {
    fn from(&Candidate { ref path, line, side, severity, ref title, .. }: &Candidate) -> Self {
        Self { path: path.clone(), line, side, severity, title: title.clone() }
    }
}

type Entries = BTreeMap<Fingerprint, LedgerEntry>;

impl Ledger {
    /// The findings that are open before a new review. Publishing one of them again is a repeat.
    pub fn outstanding(&self, threads: &[Thread]) -> Vec<LedgerEntry> {
        let mut entries = self.entries();
        entries.retain(|_, entry| entry.status == LedgerStatus::Open);
        for thread in threads {
            match thread.resolved {
                true => drop(entries.remove(&thread.fingerprint)),
                false => self.apply(thread, &mut entries, "unknown"),
            }
        }
        worst(entries)
    }

    /// The ledger after a review of `head`. Pass no threads if they could not all be loaded.
    #[must_use]
    pub fn after(
        &self,
        head: &str,
        threads: &[Thread],
        published: impl IntoIterator<Item = PublishedFinding>,
    ) -> Self {
        let mut entries = self.entries();
        threads.iter().for_each(|thread| self.apply(thread, &mut entries, head));
        for finding in published {
            let entry = entry(&mut entries, finding.fingerprint(), &finding, head);
            entry.finding = finding;
            entry.status = LedgerStatus::Open;
            head.clone_into(&mut entry.last_seen_head_sha);
        }
        Self { last_head_sha: Some(head.into()), findings: worst(entries) }
    }

    fn entries(&self) -> Entries {
        self.findings.iter().map(|entry| (entry.fingerprint, entry.clone())).collect()
    }

    fn apply(&self, thread: &Thread, entries: &mut Entries, fallback_head: &str) {
        let Thread { thread_id, fingerprint, resolved, path, line, severity, title } =
            thread.clone();
        let finding = PublishedFinding { path, line, side: Side::Right, severity, title };
        let head = self.last_head_sha.as_deref().unwrap_or(fallback_head);
        let entry = entry(entries, fingerprint, &finding, head);
        entry.finding = PublishedFinding { side: entry.finding.side, ..finding };
        entry.status = if resolved { LedgerStatus::Resolved } else { LedgerStatus::Open };
        entry.thread_id = Some(thread_id);
    }
}

/// The entry for `fingerprint`, opened at `head` if it is new.
fn entry<'a>(
    entries: &'a mut Entries,
    fingerprint: Fingerprint,
    finding: &PublishedFinding,
    head: &str,
) -> &'a mut LedgerEntry {
    entries.entry(fingerprint).or_insert_with(|| LedgerEntry {
        fingerprint,
        finding: finding.clone(),
        status: LedgerStatus::Open,
        first_seen_head_sha: head.into(),
        last_seen_head_sha: head.into(),
        thread_id: None,
    })
}

fn worst(entries: Entries) -> Vec<LedgerEntry> {
    let rank = |LedgerEntry { status, finding, .. }: &LedgerEntry| {
        (*status, finding.severity, finding.path.clone(), finding.title.clone())
    };
    entries.into_values().sorted_by_cached_key(rank).take(MOST_ENTRIES).collect()
}
