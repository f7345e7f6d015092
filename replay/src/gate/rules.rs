//! The `[gate]` table of a policy file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diff::GuardedMetric;

/// Rules for fresh runs, whose outcomes differ from the baseline by chance alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// The least share of published findings that is real.
    pub min_precision: Option<Fraction>,
    /// The least share of known bugs that is published.
    pub min_recall: Option<Fraction>,
    /// The most provider attempts per case, at the 95th percentile.
    pub max_p95_model_requests: Option<u64>,
    /// The most tool calls per case, likewise.
    pub max_p95_tool_calls: Option<u64>,
    /// The most US dollars per case, likewise.
    pub max_p95_cost_usd: Option<f64>,
    /// The largest share of loops that escalates.
    pub max_escalation_rate: Option<Fraction>,
    /// The largest share of loops closed before their recording ends that has a later P0 or P1.
    pub max_false_convergence: Option<Fraction>,
    /// The largest share of cases that is failed, diverged, undetermined or skipped. 0.05 when unset.
    pub max_unjudged_rate: Option<Fraction>,
    /// Findings that must be published.
    pub must_find: Vec<NamedFinding>,
    /// Findings that must not be.
    pub must_not_find: Vec<NamedFinding>,
    /// The figures that must be shown to be no worse than the baseline's by more than `margin`.
    /// Recall, if only `margin` is set.
    pub non_inferior: Vec<GuardedMetric>,
    /// The largest acceptable loss. 0.10 when unset.
    pub margin: Option<Fraction>,
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(extend("minimum" = 0, "maximum" = 1))]
pub struct Fraction(pub f64);

impl TryFrom<f64> for Fraction {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let is_share = (0.0..=1.0).contains(&value);
        is_share
            .then_some(Self(value))
            .ok_or_else(|| format!("expected a number from 0 to 1, found {value}"))
    }
}

/// A finding of one case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedFinding {
    /// The case.
    pub case: String,
    /// A known bug's id, a finding's hash, `path:line` or `path:line:title`.
    pub finding: String,
}

impl Rules {
    /// Reads a `[gate]` table. `None` if it has no rule, as when they are all commented out.
    pub fn from_table(table: &serde_json::Value) -> Result<Option<Self>, String> {
        let rules: Self =
            serde_path_to_error::deserialize(table).map_err(|error| format!("[gate] {error}"))?;
        Ok((rules != Self::default()).then_some(rules))
    }

    /// The figures to test against the baseline.
    pub fn guarded(&self) -> &[GuardedMetric] {
        match (&self.non_inferior[..], self.margin) {
            ([], Some(_)) => &[GuardedMetric::Recall],
            (named, _) => named,
        }
    }
}
