//! A submitted review, and whether it may count as a round.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::Value;
use strum::Display;

use super::{Anchors, Binding, canonical::review_fingerprint, repository_path};
use crate::{
    finding::{Confidence, Grade, GradeCounts, Priority, Side},
    model_text::without_lone_surrogates,
    policy::ConvergencePolicy,
    summary::reports_failure,
};

/// A review in the form that a loop admits. The repository's schema says which prose is required.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SubmittedReview {
    pub findings: Vec<CandidateFinding>,
    /// The reviewer's verdict, which is recorded but never decides.
    pub overall_correctness: Correctness,
    #[serde(default)]
    pub overall_explanation: String,
    /// How sure the reviewer is, from 0 to 1.
    #[serde(default)]
    pub overall_confidence_score: f64,
}

/// A reviewer's view of the change as a whole.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
pub enum Correctness {
    #[serde(rename = "patch is correct")]
    #[strum(to_string = "patch is correct")]
    Correct,
    #[serde(rename = "patch is incorrect")]
    #[strum(to_string = "patch is incorrect")]
    Incorrect,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CandidateFinding {
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub body: String,
    /// How sure the reviewer is, from 0 to 1.
    #[serde(default)]
    pub confidence_score: f64,
    /// How urgent it is, written as 0 to 3.
    #[serde(serialize_with = "priority_to_number", deserialize_with = "priority_from_number")]
    pub priority: Priority,
    pub code_location: CodeLocation,
}

/// Changed lines on one side of one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CodeLocation {
    /// The file. Despite the name, it may be relative to the top of the repository.
    pub absolute_file_path: String,
    /// Whether the lines were removed or added.
    pub side: Side,
    pub line_range: LineRange,
}

/// Lines counted from 1, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LineRange {
    pub start: u64,
    pub end: u64,
}

/// The check that a review failed, in the order they run.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
#[strum(serialize_all = "snake_case")]
pub enum FlawCode {
    UnknownRound,
    NotJson,
    Schema,
    Decode,
    IncorrectWithoutFindings,
    BadPath,
    InvertedRange,
    OutsideDiff,
    ReviewFailed,
}

/// One reason why a review cannot count. It is written as a line that starts with its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub code: FlawCode,
    /// The position of the finding at fault, from 0.
    pub finding: Option<usize>,
    detail: String,
}

/// What the rules of the loop make of a review.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct CandidateEvaluation {
    pub fingerprint: String,
    /// The tree that it was submitted for.
    pub reviewed_tree: String,
    /// The merge base that it was submitted for, if that is known. Boatstack has no such field,
    /// and hashes the others.
    #[serde(skip)]
    pub merge_base: Option<String>,
    pub valid: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invalid_reasons: Vec<Flaw>,
    /// Its verdict, if it could be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Correctness>,
    /// The weighted count of its findings.
    pub measure: u64,
    /// The same for blocking findings alone.
    pub blocking_measure: u64,
    pub finding_count: usize,
    /// Its findings by priority, P0 first.
    pub priorities: [u32; 4],
    /// Those of them that are under `min_confidence`, if any are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under_min_confidence: Option<[u32; 4]>,
}

impl SubmittedReview {
    /// Reads a review. `violations` lists the ways in which a value breaks the base's schema.
    pub fn read(
        review: &[u8],
        violations: impl FnOnce(&Value) -> Vec<String>,
    ) -> Result<Self, Flaw> {
        let not_json = |error: &dyn fmt::Display| Flaw::whole(FlawCode::NotJson, error);
        let text = without_lone_surrogates(str::from_utf8(review).map_err(|e| not_json(&e))?);
        let violations = violations(&serde_json::from_str(&text).map_err(|e| not_json(&e))?);
        // Reading the text again refuses a repeated key, whose last value could hide a finding.
        let decoded = serde_json::from_str::<Self>(&text);
        if !violations.is_empty() && !decoded.as_ref().is_ok_and(Self::is_converted) {
            return Err(Flaw::whole(FlawCode::Schema, violations.join("; ")));
        }
        decoded.map_err(|error| Flaw::whole(FlawCode::Decode, error))
    }

    fn flaws(&self, anchors: &Anchors, root: &str) -> Vec<Flaw> {
        if self.findings.is_empty() && self.overall_correctness == Correctness::Incorrect {
            let detail = "the verdict is \"patch is incorrect\", but no finding says why";
            return vec![Flaw::whole(FlawCode::IncorrectWithoutFindings, detail)];
        }
        if self.is_converted() {
            return Vec::new();
        }
        let flaws = self.findings.iter().enumerate().filter_map(|(position, finding)| {
            let (code, fault) = finding.code_location.fault(anchors, root)?;
            let detail = format!("{} {fault}", finding.code_location);
            Some(Flaw { code, finding: Some(position), detail })
        });
        flaws.collect()
    }
}

impl CandidateFinding {
    /// How sure its reviewer was. A score of 0 says nothing, since one that is left out reads as 0.
    pub fn confidence(&self) -> Option<Confidence> {
        Confidence::new(self.confidence_score).filter(|confidence| confidence.get() > 0.0)
    }
}

impl CodeLocation {
    fn fault(&self, anchors: &Anchors, root: &str) -> Option<(FlawCode, &'static str)> {
        let Some(path) = repository_path(&self.absolute_file_path, root) else {
            return Some((FlawCode::BadPath, "names no file inside the repository"));
        };
        // Outside Windows, a backslash may be part of a name.
        let mut spellings = [&path, &self.absolute_file_path].into_iter();
        if self.line_range.start > self.line_range.end {
            Some((FlawCode::InvertedRange, "ends before it starts"))
        } else if !spellings.any(|path| anchors.cover(path, self.side, self.line_range)) {
            Some((FlawCode::OutsideDiff, "includes a line that the diff does not change"))
        } else {
            None
        }
    }
}

impl CandidateEvaluation {
    /// Evaluates `review`, which [`SubmittedReview::read`] made `read` of, in the repository at `root`.
    pub fn new(
        review: &[u8],
        read: Result<SubmittedReview, Flaw>,
        Binding { reviewed_tree, merge_base }: Binding,
        (anchors, root): (&Anchors, &str),
        policy: &ConvergencePolicy,
    ) -> Self {
        let fingerprint = review_fingerprint(review);
        let unread = Self { fingerprint, reviewed_tree, merge_base, ..Self::default() };
        let candidate = match read {
            Ok(candidate) => candidate,
            Err(flaw) => return Self { invalid_reasons: vec![flaw], ..unread },
        };
        let findings = &candidate.findings;
        let (doubtful, confident): (Vec<_>, Vec<_>) =
            findings.iter().partition(|finding| policy.is_doubtful(finding.confidence()));
        let priorities = by_priority(findings);
        let blocking_measure = policy.blocking_measure(by_priority(confident));
        let mut invalid_reasons = candidate.flaws(anchors, root);
        if blocking_measure == 0 && reports_failure(&candidate.overall_explanation) {
            let detail = "nothing blocks, but overall_explanation says that the review failed, is \
                          unfinished or had nothing to read; review the change again";
            invalid_reasons.push(Flaw::whole(FlawCode::ReviewFailed, detail));
        }
        Self {
            valid: invalid_reasons.is_empty(),
            invalid_reasons,
            verdict: Some(candidate.overall_correctness),
            measure: policy.measure(priorities),
            blocking_measure,
            finding_count: candidate.findings.len(),
            priorities,
            under_min_confidence: (!doubtful.is_empty()).then(|| by_priority(doubtful)),
            ..unread
        }
    }
}

fn by_priority<'a>(findings: impl IntoIterator<Item = &'a CandidateFinding>) -> [u32; 4] {
    let grades = findings.into_iter().map(|finding| Grade::Priority(finding.priority));
    GradeCounts::from_iter(grades).priorities
}

impl Flaw {
    pub fn whole(code: FlawCode, detail: impl ToString) -> Self {
        Self { code, finding: None, detail: detail.to_string() }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.finding {
            Some(position) => write!(f, "{}: findings[{position}]: {}", self.code, self.detail),
            None => write!(f, "{}: {}", self.code, self.detail),
        }
    }
}

impl Serialize for Flaw {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for CodeLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let LineRange { start, end } = self.line_range;
        let end = if start == end { String::new() } else { format!("-{end}") };
        write!(f, "{}:{start}{end} ({})", self.absolute_file_path, self.side)
    }
}

fn priority_to_number<S: Serializer>(priority: &Priority, to: S) -> Result<S::Ok, S::Error> {
    priority.index().serialize(to)
}

fn priority_from_number<'de, D: Deserializer<'de>>(from: D) -> Result<Priority, D::Error> {
    let priority = Priority::ALL.get(usize::deserialize(from)?).copied();
    priority.ok_or_else(|| D::Error::custom("expected a priority from 0 to 3"))
}
