//! The policies of a sweep.

use std::str::FromStr;

use crate::cases::Evaluation;
use itertools::Itertools;
use retrial_corpus::stored::policy_file::parse_value;
use retrial_harness::policy::{Key, Policy, Setting, SettingError};
use serde_json::Value;

pub const MAX_POLICIES: u64 = 250_000;

#[derive(Debug, thiserror::Error)]
pub enum GridError {
    #[error("expected KEY=a,b,c or KEY=FROM..TO[:STEP]")]
    Shape,
    #[error("expected FROM..TO[:STEP] in plain numbers, with FROM at most TO and STEP above 0")]
    Range,
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error("`{0}` is in the grid twice; give all its values in one --grid")]
    Repeated(Key),
    #[error(
        "the grid has {0} policies and the limit is {MAX_POLICIES}; use larger steps or fewer keys"
    )]
    TooLarge(u128),
    #[error(
        "`{key}` would pool the confidences of {reviewers}, which need not mean the same; \
         choose one with --reviewer"
    )]
    PoolsConfidences { key: Key, reviewers: String },
}

/// One key and the values to try.
#[derive(Clone, Debug)]
pub struct GridAxis(Vec<Setting>);

impl FromStr for GridAxis {
    type Err = GridError;

    fn from_str(argument: &str) -> Result<Self, GridError> {
        let (key, values) = argument.split_once('=').ok_or(GridError::Shape)?;
        let key: Key = key.parse()?;
        let mut settings = Vec::new();
        for item in items(values) {
            let values = match item.split_once("..") {
                Some((from, rest)) => range(from, rest, key)?,
                None => vec![parse_value(item)],
            };
            for value in values {
                settings.push(Setting::new(key, value)?);
            }
        }
        Ok(Self(settings.into_iter().unique_by(|setting| setting.value().to_string()).collect()))
    }
}

/// Splits at commas outside brackets, so that `[P0],[P0,P1]` is two values.
fn items(values: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    values.split(move |c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == ',' && depth == 0
    })
}

/// Counts in whole units of the finest decimal typed, so that 0.5..0.99 hits 0.57 exactly.
fn range(from: &str, rest: &str, key: Key) -> Result<Vec<Value>, GridError> {
    let is_fraction = Setting::new(key, 0.5).is_ok();
    let (to, step) = rest.split_once(':').unwrap_or((rest, if is_fraction { "0.01" } else { "1" }));
    let parts = [from, to, step].map(str::trim);
    let decimals = parts.iter().filter_map(|part| Some(part.split_once('.')?.1.len())).max();
    let scale = 10f64.powi(decimals.unwrap_or(0).min(9) as i32);
    let units = |part: &str| {
        part.parse::<f64>()
            .ok()
            .filter(|n| (0.0..1e15).contains(n))
            .map(|n| (n * scale).round() as u64)
    };
    match parts.map(units) {
        [Some(from), Some(to), Some(step @ 1..)] if from <= to => match (to - from) / step + 1 {
            count if count > MAX_POLICIES => Err(GridError::TooLarge(count.into())),
            count => {
                Ok((0..count).map(|index| ((from + index * step) as f64 / scale).into()).collect())
            }
        },
        _ => Err(GridError::Range),
    }
}

/// Every combination of some axes. The last varies fastest.
#[derive(Clone, Debug)]
pub struct Grid(Vec<GridAxis>);

impl Grid {
    /// Refuses a repeated key, and more than [`MAX_POLICIES`].
    pub fn new(axes: Vec<GridAxis>) -> Result<Self, GridError> {
        let count =
            axes.iter().fold(1, |count: u128, axis| count.saturating_mul(axis.0.len() as u128));
        let grid = Self(axes);
        match grid.keys().into_iter().duplicates().next() {
            Some(key) => Err(GridError::Repeated(key)),
            None if count > MAX_POLICIES.into() => Err(GridError::TooLarge(count)),
            None => Ok(grid),
        }
    }

    /// Refuses to tune one threshold on the confidences of several reviewers.
    pub fn check(&self, evaluation: &Evaluation) -> Result<(), GridError> {
        let is_threshold = |key: &Key| {
            matches!(
                key,
                Key::MinConfidence | Key::MinConfidenceFor(_) | Key::MinBlockingConfidence
            )
        };
        match (self.keys().into_iter().find(is_threshold), evaluation.reviewers_with_confidences())
        {
            (Some(key), reviewers) if reviewers.len() > 1 => {
                Err(GridError::PoolsConfidences { key, reviewers: reviewers.join(", ") })
            }
            _ => Ok(()),
        }
    }

    /// The keys that vary.
    pub fn keys(&self) -> Vec<Key> {
        self.0.iter().map(|axis| axis.0[0].key()).collect()
    }

    /// The index among the points of the one that has the values of `policy`.
    pub(super) fn index_of(&self, policy: &Policy) -> Option<usize> {
        let is_in_force = |setting: &Setting| *setting.value() == setting.key().value_in(policy);
        self.0.iter().try_fold(0, |index, GridAxis(settings)| {
            Some(index * settings.len() + settings.iter().position(is_in_force)?)
        })
    }

    /// The settings of each policy.
    pub(super) fn points(&self) -> Vec<Vec<&Setting>> {
        self.0.iter().map(|axis| &axis.0).multi_cartesian_product().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(argument: &str) -> String {
        argument.parse::<GridAxis>().unwrap().0.iter().map(Setting::value).join(" ")
    }

    #[test]
    fn ranges_hold_both_ends_and_exact_decimals() {
        assert_eq!(values("verification.min_confidence=0.55..0.58"), "0.55 0.56 0.57 0.58");
        assert_eq!(values("convergence.max_rounds=2..8:3, 16, 8"), "2 5 8 16");
        assert_eq!(values("convergence.blocking=P0,[P0,P1]"), r#"["P0"] ["P0","P1"]"#);
    }

    #[test]
    fn a_huge_range_is_refused_before_it_is_built() {
        let refusal = "convergence.max_rounds=1..999999999".parse::<GridAxis>();
        assert!(matches!(refusal, Err(GridError::TooLarge(999_999_999))));
    }
}
