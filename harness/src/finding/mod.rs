//! A finding, and the small types that describe it.

mod fingerprint;
mod grade;

use std::{cmp::Ordering, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

pub use self::{
    fingerprint::Fingerprint,
    grade::{Grade, GradeCounts, Priority, PrioritySet, Severity, SeverityWord},
};
use crate::{
    sha256_hex,
    text::{self, Prose},
};

/// A model's confidence, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(extend("minimum" = 0, "maximum" = 1))]
pub struct Confidence(f64);

impl Confidence {
    /// `None` outside 0..=1.
    pub fn new(value: f64) -> Option<Self> {
        // Adding zero turns -0.0 into 0.0, so that equal values are also ordered as equal.
        (0.0..=1.0).contains(&value).then_some(Self(value + 0.0))
    }

    /// The nearest confidence to `value`.
    pub fn clamped(value: f64) -> Self {
        Self::new(value.clamp(0.0, 1.0)).unwrap_or(Self(0.0))
    }

    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Confidence {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        Self::new(value).ok_or_else(|| format!("expected a confidence from 0 to 1, found {value}"))
    }
}

impl Eq for Confidence {}

impl std::hash::Hash for Confidence {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl Ord for Confidence {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Confidence {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// At least two decimals, and as many more as the value needs.
impl fmt::Display for Confidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if (self.0 * 100.0).round() / 100.0 == self.0 {
            write!(f, "{:.2}", self.0)
        } else {
            write!(f, "{}", self.0)
        }
    }
}

/// The side of a diff that a line is on.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
pub enum Side {
    // Requests hold these words, and so do the ids of findings in label sheets and baselines.
    /// The old version.
    #[strum(serialize = "LEFT")]
    #[serde(rename = "LEFT")]
    Left,
    /// The new version.
    #[strum(serialize = "RIGHT")]
    #[serde(rename = "RIGHT")]
    Right,
}

/// `path:line:title`, which is how transcript files, baselines and reports name a finding.
pub fn finding_key(path: &str, line: u64, title: &str) -> String {
    format!("{path}:{line}:{title}")
}

/// An id made from the anchor and title alone, so that it is the same in a later run.
pub fn content_key(path: &str, side: Side, line: u64, title: &str) -> String {
    let hash = sha256_hex(format!("{path}\n{side}\n{line}\n{}", title.to_lowercase()));
    format!("f-{}", &hash[..12])
}

/// One reported bug.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProposedFinding {
    /// The file, relative to the repository root.
    pub path: String,
    /// The changed line, from 1.
    pub line: u64,
    /// The side that `line` counts on.
    pub side: Side,
    /// How bad it is.
    pub severity: Severity,
    /// A one-line description.
    pub title: String,
    /// Why it matters.
    #[serde(default)]
    pub why: Prose,
    /// What shows it.
    #[serde(default)]
    pub evidence: Prose,
    /// How to fix it.
    #[serde(default)]
    pub suggested_fix: Prose,
    /// How sure discovery was.
    pub confidence: Confidence,
    /// What a verifier must establish.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof_obligations: Option<Box<ProofObligations>>,
}

/// The claims that together prove a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProofObligations {
    /// The input or state that sets the bug off.
    pub trigger: String,
    /// What the change does differently.
    pub changed_behavior: String,
    /// How execution gets there.
    pub execution_path: String,
    /// What a user would see.
    pub observable_failure: String,
    /// What would disprove the finding.
    pub falsifier: String,
    /// The one fact discovery could not check. May be empty.
    pub unresolved_fact: String,
}

impl ProposedFinding {
    /// Its [`finding_key`].
    pub fn key(&self) -> String {
        finding_key(&self.path, self.line, &self.title)
    }

    /// The id that labels know it by.
    pub fn content_key(&self) -> String {
        content_key(&self.path, self.side, self.line, self.untagged_title())
    }

    /// What two findings have in common if one is a duplicate of the other.
    pub(crate) fn identity(&self) -> (&str, Side, u64, String) {
        (&self.path, self.side, self.line, self.title.to_lowercase())
    }

    /// The title without a leading `[GASTON-CANDIDATE-n] ` from an earlier run.
    pub fn untagged_title(&self) -> &str {
        let untagged = || {
            let rest = self.title.strip_prefix('[')?.strip_prefix(CandidateId::PREFIX)?;
            let after_digits = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let tail = after_digits.strip_prefix(']')?;
            (after_digits.len() < rest.len() && tail.starts_with(text::is_space))
                .then(|| tail.trim_start_matches(text::is_space))
        };
        untagged().unwrap_or(&self.title)
    }

    /// Frees everything that no rule reads.
    pub fn omit_prose(&mut self) {
        self.why.omit();
        self.evidence.omit();
        self.suggested_fix.omit();
        self.proof_obligations = None;
    }
}

/// A candidate's position in its review, written `GASTON-CANDIDATE-n` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct CandidateId(u32);

impl CandidateId {
    const PREFIX: &str = "GASTON-CANDIDATE-";

    /// The id of the candidate at `index`, counted from 0.
    pub fn at(index: usize) -> Self {
        Self(u32::try_from(index).unwrap_or(u32::MAX))
    }

    /// The position, counted from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Reads the exact spelling only. A number too large for any review names the last position.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix(Self::PREFIX)?;
        let well_formed = digits.starts_with(|c| matches!(c, '1'..='9'))
            && digits.bytes().all(|b| b.is_ascii_digit());
        well_formed.then(|| Self(digits.parse().map_or(u32::MAX, |n: u32| n - 1)))
    }
}

impl fmt::Display for CandidateId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", Self::PREFIX, u64::from(self.0) + 1)
    }
}

impl Serialize for CandidateId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for CandidateId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text).ok_or_else(|| {
            serde::de::Error::custom(format!("expected {}<number>, found {text:?}", Self::PREFIX))
        })
    }
}
