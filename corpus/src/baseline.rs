//! The file that `retrial gate` compares against.
//!
//! It is JSON Lines: a header, then one case a line in sorted order, so that a change to one case
//! is a change to one line. Findings appear only as hashes, so the file holds no private prose.

use std::{hash::Hash, path::Path};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{InputError, atomic, inputs::read_text, limits};

const VERSION: u32 = 1;

/// The kind of a case. Ids are unique within one.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    /// A review, or one pull request's findings from a table or benchmark.
    Review,
    /// One agent phase.
    Transcript,
    /// A review loop.
    Loop,
}

/// How a case ends.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    /// A review with nothing open.
    Success,
    /// A review that cannot say.
    Neutral,
    /// A review with open findings.
    Failure,
    /// Findings without a merge verdict, or a transcript that reached its answer.
    Completed,
    /// A review or transcript that gave no answer.
    Failed,
    /// One that ran out of budget.
    BudgetExhausted,
    /// One whose recording cannot answer under this policy.
    Diverged,
    /// A case that cannot be replayed at all.
    Skipped,
    /// A loop that the policy closes.
    Converged,
    /// One that it hands to a person.
    Escalated,
    /// One whose recording ends first.
    Open,
    /// One whose outcome depends on a measure that was not recorded.
    Undetermined,
}

impl Status {
    /// Whether the recording says nothing about what would have happened.
    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Diverged | Self::Skipped | Self::Undetermined)
    }

    /// Whether the case has a result that a gate could vouch for.
    pub fn can_pass(self) -> bool {
        !self.is_unknown() && !matches!(self, Self::Failed | Self::BudgetExhausted)
    }
}

/// One case's outcome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// Its kind.
    pub kind: Kind,
    /// Its id.
    pub id: String,
    /// How it ends.
    pub status: Status,
    /// The submission that ends a loop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round: Option<u32>,
    /// Whether a review requests changes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub requests_changes: bool,
    /// The sorted hashes of its findings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
    /// How it does against its labels. This is no part of its outcome.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<Score>,
}

/// How a case does against its labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Score {
    /// Published findings that are real.
    pub tp: u32,
    /// Those that are false.
    pub fp: u32,
    /// Those that have no label.
    pub unlabelled: u32,
    /// Labelled bugs that they report.
    pub found: u32,
    /// More that the unlabelled ones may report: findings that were labelled true in another run.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub maybe_found: u32,
    /// All labelled bugs.
    pub bugs: u32,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Entry {
    /// What orders a baseline, and joins it to a run.
    pub fn key(&self) -> (Kind, &str) {
        (self.kind, &self.id)
    }

    /// All that a gate compares.
    pub fn outcome(&self) -> impl Eq + Hash {
        (self.status, self.round, self.requests_changes, &self.findings)
    }

    /// Whether both have the same outcome.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.outcome() == other.outcome()
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    retrial_baseline: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    synthetic: bool,
    policy: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    labels: Option<String>,
}

/// The accepted outcomes of a corpus.
#[derive(Clone, Debug, PartialEq)]
pub struct Baseline {
    /// The fingerprint of the policy they were accepted under.
    pub policy: String,
    /// The fingerprint of the labels that they were scored with, if there were any.
    pub labels: Option<String>,
    /// Whether a simulator made any of the cases.
    pub synthetic: bool,
    /// The cases.
    pub entries: Vec<Entry>,
}

/// Whether `content` starts as a baseline does.
fn is_baseline(content: &str) -> bool {
    content.trim_start().strip_prefix('{').is_some_and(|rest| rest.contains("\"retrial_baseline\""))
}

impl Baseline {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::parse(path, &read_text(path)?)
    }

    /// The cases that can be made out in the file at `path`, which may be damaged or not there.
    pub fn legible_entries(path: &Path) -> Vec<Entry> {
        let text = read_text(path).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn parse(path: &Path, text: &str) -> Result<Self, InputError> {
        if !is_baseline(text) {
            return Err(InputError::new(
                path,
                "not a baseline; `retrial gate --update` writes one",
            ));
        }
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let header: Header = parse(path, lines.next().unwrap_or_default())?;
        if header.retrial_baseline != VERSION {
            let version = header.retrial_baseline;
            return Err(InputError::new(
                path,
                format!("baseline version {version} needs a newer retrial"),
            ));
        }
        let mut entries: Vec<Entry> =
            lines.map(|line| parse(path, line)).collect::<Result<_, _>>()?;
        entries.iter_mut().for_each(|entry| entry.findings.sort());
        entries.sort_by(|a, b| a.key().cmp(&b.key()));
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].key() == pair[1].key()) {
            let (kind, id) = pair[0].key();
            return Err(InputError::new(
                path,
                format!("{kind} {id} is there twice; keep one line"),
            ));
        }
        Ok(Self {
            policy: header.policy,
            labels: header.labels,
            synthetic: header.synthetic,
            entries,
        })
    }

    /// Writes the file at `path`, unless something other than a baseline is there or
    /// [`Self::read`] could not read the result.
    pub fn write(&self, path: &Path) -> Result<(), InputError> {
        if path.exists()
            && read_text(path).map(|old| !old.trim().is_empty() && !is_baseline(&old))?
        {
            return Err(InputError::new(
                path,
                "not a baseline, so it was left alone; name another file",
            ));
        }
        let text = self.to_text();
        let flaw = if path == "-" {
            Some("`-` is read as standard input; name a file".to_owned())
        } else if limits::TEXT.is_passed_by(text.len()) {
            Some(format!("it is larger than the limit of {}; split the corpus", limits::TEXT))
        } else {
            Self::parse(path, &text).err().map(|error| error.message)
        };
        if let Some(flaw) = flaw {
            let message = format!("left alone, since the new baseline could not be read: {flaw}");
            return Err(InputError::new(path, message));
        }
        atomic::write(path, |out| out.write_all(text.as_bytes()))
    }

    fn to_text(&self) -> String {
        let header = Header {
            retrial_baseline: VERSION,
            synthetic: self.synthetic,
            policy: self.policy.clone(),
            labels: self.labels.clone(),
        };
        let entries = self.entries.iter().sorted_by_key(|entry| entry.key());
        std::iter::once(line(&header)).chain(entries.map(line)).collect()
    }
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a baseline is plain data") + "\n"
}

fn parse<T: serde::de::DeserializeOwned>(
    path: &Path,
    (number, line): (usize, &str),
) -> Result<T, InputError> {
    crate::json::value(line.as_bytes()).map_err(|malformed| {
        let message = malformed.within("", "").message;
        let remedy = "repair the line, or write the file again with `--update`";
        InputError::new(path, format!("{message}; {remedy}")).at(format!("line {number}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_that_could_not_be_read_back_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("baseline.jsonl");
        let entry: Entry =
            serde_json::from_str(r#"{"kind":"review","id":"a","status":"failed"}"#).unwrap();
        let with =
            |entries| Baseline { policy: "p".into(), labels: None, synthetic: false, entries };
        let good = with(vec![entry.clone()]);
        good.write(&path).unwrap();
        let refusal = with(vec![entry.clone(), entry]).write(&path).unwrap_err();
        assert!(refusal.message.contains("review a is there twice"), "{refusal}");
        assert_eq!(Baseline::read(&path).unwrap(), good);
    }
}
