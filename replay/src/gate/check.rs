//! How one case or rule fares in a gate.

use retrial_corpus::baseline::CaseKind;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{diff::CaseChange, outcome::CaseOutcome};

/// One case or rule.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct GateCheck {
    /// The case's id, or the rule's name.
    pub name: String,
    /// The case's kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<CaseKind>,
    pub verdict: CheckResult,
    /// Why.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// How the case differs from the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Box<CaseChange>>,
}

impl GateCheck {
    pub(super) fn rule(
        name: impl Into<String>,
        verdict: CheckResult,
        detail: impl Into<String>,
    ) -> Self {
        Self { name: name.into(), kind: None, verdict, detail: detail.into(), change: None }
    }

    /// Unless the case passes, the detail is its status and the cause of that.
    pub(super) fn case(case: &CaseOutcome, verdict: CheckResult) -> Self {
        let status = case.entry.status;
        let detail = match &case.cause {
            _ if verdict == CheckResult::Pass => String::new(),
            Some(cause) => format!("{status}: {cause}"),
            None => status.to_string(),
        };
        let name = case.entry.id.clone();
        Self { name, kind: Some(case.entry.kind), verdict, detail, change: None }
    }

    /// Whether accepting the run would change this case's line in the baseline.
    pub(super) fn differs_from_baseline(&self) -> bool {
        self.change.is_some() || matches!(self.verdict, CheckResult::Missing | CheckResult::New)
    }
}

/// How a check turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckResult {
    /// It passes.
    Pass,
    /// It fails.
    Fail,
    /// There are too few cases to tell, so it does not pass.
    Inconclusive,
    /// The inputs lack what it needs, so it does not pass.
    NotEvaluated,
    /// The baseline has the case and the inputs do not.
    Missing,
    /// The inputs have the case and the baseline does not.
    New,
    /// The case has no result to vouch for. It is no pass, and does not fail the gate by itself.
    Unjudged,
}

impl CheckResult {
    pub(super) fn of(passes: bool) -> Self {
        if passes { Self::Pass } else { Self::Fail }
    }

    /// Whether it fails the gate.
    pub fn blocks(self) -> bool {
        matches!(self, Self::Fail | Self::Inconclusive | Self::NotEvaluated | Self::Missing)
    }
}

/// Checks, by how they turned out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct CheckTotals {
    pub pass: u64,
    pub fail: u64,
    pub inconclusive: u64,
    pub not_evaluated: u64,
    pub missing: u64,
    pub new: u64,
    pub unjudged: u64,
}

impl CheckTotals {
    pub(super) fn of(checks: &[GateCheck]) -> Self {
        let count = |verdict| checks.iter().filter(|check| check.verdict == verdict).count() as u64;
        Self {
            pass: count(CheckResult::Pass),
            fail: count(CheckResult::Fail),
            inconclusive: count(CheckResult::Inconclusive),
            not_evaluated: count(CheckResult::NotEvaluated),
            missing: count(CheckResult::Missing),
            new: count(CheckResult::New),
            unjudged: count(CheckResult::Unjudged),
        }
    }
}
