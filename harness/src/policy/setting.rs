//! A key with a checked value.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::VariantArray;

use super::{IgnoredPaths, Key, Policy};
use crate::{
    finding::{Confidence, Priority, PrioritySet},
    number::{MAX_SAFE_INTEGER, integer},
};

const POSITIVE: RangeInclusive<u32> = 1..=1_000_000_000;
const POSITIVE_WIDE: RangeInclusive<u64> = 1..=MAX_SAFE_INTEGER as u64;
const MOST_USD_PER_MILLION_TOKENS: f64 = 1e6;

/// A setting that names no key or has a value that its key cannot take.
#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    #[error("unknown policy key `{name}`; the nearest is `{nearest}`")]
    UnknownKey { name: String, nearest: Key },
    #[error("`{key}` cannot be {found}: expected {expected}")]
    BadValue { key: Key, found: Value, expected: String },
}

/// A key and a value that it can take.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Setting {
    key: Key,
    value: Value,
}

impl Setting {
    /// Checks `value`. Null or `"unset"` clears a key that is optional.
    pub fn new(key: Key, value: impl Into<Value>) -> Result<Self, SettingError> {
        let value = value.into();
        let mut scratch = Policy::default();
        let checked = assign(&mut scratch, key, &value).and_then(|()| match key {
            // Compiling is too slow for `assign`, which runs again for every case.
            Key::Ignore => (scratch.review.ignore.matcher().map(drop))
                .map_err(|fault| format!("gitignore patterns ({fault})")),
            _ => Ok(()),
        });
        match checked {
            Ok(()) => Ok(Self { key, value: key.value_in(&scratch) }),
            Err(expected) => Err(SettingError::BadValue { key, found: value, expected }),
        }
    }

    /// `verification.strict=false`, which Gaston's files and those of retrial 0.1.0 ran under.
    pub fn lenient() -> Self {
        Self { key: Key::Strict, value: false.into() }
    }

    /// The settings in `value`, which may be a table of further keys under `name`.
    pub fn flatten(name: &str, value: Value) -> Result<Vec<Self>, SettingError> {
        let Value::Object(table) = value else {
            return Ok(vec![Self::new(name.parse()?, value)?]);
        };
        let nested = table.into_iter().map(|(inner, value)| match name {
            "" => Self::flatten(&inner, value),
            _ => Self::flatten(&format!("{name}.{inner}"), value),
        });
        nested.flatten_ok().collect()
    }

    /// The key.
    pub fn key(&self) -> Key {
        self.key
    }

    /// The value, in its usual spelling.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Sets the key in `policy`.
    pub fn apply(&self, policy: &mut Policy) {
        assign(policy, self.key, &self.value).expect("the value was checked in `new`");
    }
}

/// `KEY=VALUE`, as `--set` takes it.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bare = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match &self.value {
            Value::Null => write!(f, "{}=unset", self.key),
            Value::Array(items) if items.is_empty() => write!(f, "{}=[]", self.key),
            Value::Array(items) => write!(f, "{}={}", self.key, items.iter().map(bare).join(",")),
            value => write!(f, "{}={}", self.key, bare(value)),
        }
    }
}

/// Settings in the order they apply, stored as an object of keys and values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(into = "Map<String, Value>", try_from = "Map<String, Value>")]
pub struct Settings(pub Vec<Setting>);

impl Settings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn sets(&self, key: Key) -> bool {
        self.0.iter().any(|setting| setting.key() == key)
    }

    /// The settings that turn `base` into `policy`.
    pub fn between(base: &Policy, policy: &Policy) -> Self {
        let keys = Key::all().filter(|key| !matches!(key, Key::Weight(_)));
        let changed = keys.filter(|key| key.differs(base, policy));
        Self(changed.map(|key| Setting { key, value: key.value_in(policy) }).collect())
    }
}

impl<'a> IntoIterator for &'a Settings {
    type Item = &'a Setting;
    type IntoIter = std::slice::Iter<'a, Setting>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl From<Settings> for Map<String, Value> {
    fn from(settings: Settings) -> Self {
        settings.0.into_iter().map(|Setting { key, value }| (key.to_string(), value)).collect()
    }
}

impl TryFrom<Map<String, Value>> for Settings {
    type Error = SettingError;

    fn try_from(table: Map<String, Value>) -> Result<Self, SettingError> {
        Setting::flatten("", table.into()).map(Self)
    }
}

/// Sets one key, or says what it expects.
fn assign(policy: &mut Policy, key: Key, v: &Value) -> Result<(), String> {
    let Policy { verification, convergence, budget, agent, review, severity } = policy;
    match key {
        Key::MinConfidence => verification.min_confidence = confidence(v)?,
        Key::MaxFindings => verification.max_findings = whole(v, POSITIVE)?,
        Key::RequestChangesOn => verification.request_changes_on = word(v)?,
        Key::MinConfidenceFor(severity) => {
            let thresholds = &mut verification.min_confidence_by_severity;
            thresholds.remove(&severity);
            thresholds.extend(optional(v, confidence)?.map(|threshold| (severity, threshold)));
        }
        Key::IncompleteEvidenceMinConfidence => {
            verification.incomplete_evidence_min_confidence = optional(v, confidence)?;
        }
        Key::Strict => verification.strict = flag(v)?,
        Key::MaxRounds => convergence.max_rounds = whole(v, POSITIVE)?,
        Key::StallWindow => convergence.stall_window = whole(v, POSITIVE)?,
        Key::Weights => convergence.weights = weights(v)?,
        Key::Weight(priority) => convergence.weights[priority.index()] = whole(v, POSITIVE)?,
        Key::Blocking => convergence.blocking = priorities(v)?,
        Key::StallRule => convergence.stall_rule = word(v)?,
        Key::CleanRounds => convergence.clean_rounds = whole(v, POSITIVE)?,
        Key::MinBlockingConfidence => convergence.min_confidence = optional(v, confidence)?,
        Key::MaxModelRequests => budget.max_model_requests = whole(v, POSITIVE)?,
        Key::MaxInputTokens => budget.max_input_tokens = whole(v, POSITIVE_WIDE)?,
        Key::MaxOutputTokens => budget.max_output_tokens = whole(v, POSITIVE_WIDE)?,
        Key::MaxCostUsd => budget.max_cost_usd = dollars(v)?,
        Key::MaxWallTimeMs => budget.max_wall_time_ms = whole(v, POSITIVE_WIDE)?,
        Key::RequestTimeoutMs => budget.request_timeout_ms = whole(v, POSITIVE_WIDE)?,
        Key::InputPrice => budget.usd_per_million_input_tokens = optional(v, price)?,
        Key::OutputPrice => budget.usd_per_million_output_tokens = optional(v, price)?,
        Key::MaxExplorationTurns => agent.max_exploration_turns = whole(v, 1..=2)?,
        Key::RequireInitialToolCall => agent.require_initial_tool_call = flag(v)?,
        Key::MaxRequestOutputTokens => agent.max_request_output_tokens = whole(v, POSITIVE_WIDE)?,
        Key::MaxRepairs => agent.max_repairs = optional(v, |v| whole(v, 0..=*POSITIVE.end()))?,
        Key::RiskLanes => review.risk_lanes = whole(v, 0..=2)?,
        Key::Rescue => review.rescue = flag(v)?,
        Key::DirectDiscovery => review.direct_discovery = flag(v)?,
        Key::ClusterSize => review.cluster_size = optional(v, |v| whole(v, 1..=12))?,
        Key::Ignore => review.ignore = patterns(v)?,
        Key::Severity(graded) => severity.set(graded, optional(v, word)?),
    }
    Ok(())
}

fn optional<T>(
    value: &Value,
    read: impl Fn(&Value) -> Result<T, String>,
) -> Result<Option<T>, String> {
    if value.is_null() || value == "unset" { Ok(None) } else { read(value).map(Some) }
}

fn confidence(value: &Value) -> Result<Confidence, String> {
    let number = value.as_f64().ok_or("a number from 0 to 1")?;
    Confidence::new(number).ok_or_else(|| {
        let nearest = if (2.0..=100.0).contains(&number) { number / 100.0 } else { number };
        format!("a number from 0 to 1, such as {}", Confidence::clamped(nearest))
    })
}

fn whole<T>(value: &Value, range: RangeInclusive<T>) -> Result<T, String>
where
    T: Copy + Into<u64> + TryFrom<u64>,
{
    let least = (*range.start()).into();
    let most = (*range.end()).into();
    let number = integer(value).and_then(|n| u64::try_from(n).ok());
    number.filter(|n| (least..=most).contains(n)).and_then(|n| n.try_into().ok()).ok_or_else(|| {
        let nearest = value.as_f64().map(|n| (n.round() as u64).clamp(least, most));
        let hint = nearest.map(|n| format!("; the nearest is {n}")).unwrap_or_default();
        format!("a whole number from {least} to {most}{hint}")
    })
}

fn dollars(value: &Value) -> Result<f64, String> {
    value.as_f64().filter(|&cost| cost > 0.0).ok_or_else(|| "a number of dollars above 0".into())
}

fn price(value: &Value) -> Result<f64, String> {
    let price = value.as_f64().filter(|price| (0.0..=MOST_USD_PER_MILLION_TOKENS).contains(price));
    price.ok_or_else(|| "dollars for a million tokens, such as 2.5, or 0 for a local model".into())
}

fn patterns(value: &Value) -> Result<IgnoredPaths, String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let patterns: Option<Vec<&str>> = items.iter().map(Value::as_str).collect();
    let patterns = patterns.ok_or(r#"gitignore patterns, such as ["*.png", "vendor/"]"#)?;
    Ok(patterns.into_iter().filter(|pattern| !pattern.is_empty()).map_into().collect())
}

fn flag(value: &Value) -> Result<bool, String> {
    value.as_bool().ok_or_else(|| "true or false".into())
}

fn word<T: FromStr + VariantArray + fmt::Display>(value: &Value) -> Result<T, String> {
    let parsed = value.as_str().and_then(|word| word.trim().parse().ok());
    parsed.ok_or_else(|| format!("one of {}", T::VARIANTS.iter().join(", ")))
}

fn weights(value: &Value) -> Result<[u32; 4], String> {
    let four = value.as_array().and_then(|items| items.iter().collect_array());
    let [p0, p1, p2, p3] = four.ok_or("four weights, P0 first, such as 1000,100,10,1")?;
    Ok([whole(p0, POSITIVE)?, whole(p1, POSITIVE)?, whole(p2, POSITIVE)?, whole(p3, POSITIVE)?])
}

fn priorities(value: &Value) -> Result<PrioritySet, String> {
    match value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
        [] => Err("at least one priority, such as P0,P1".into()),
        items => items.iter().map(word::<Priority>).collect(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refusal(name: &str, value: Value) -> String {
        Setting::flatten(name, value).unwrap_err().to_string()
    }

    #[test]
    fn every_key_takes_its_own_default() {
        let default = Policy::default();
        for key in Key::all() {
            assert_eq!(key.to_string().parse::<Key>().unwrap(), key);
            let setting = Setting::new(key, key.value_in(&default)).unwrap();
            assert_eq!(Policy::default().with([&setting]), default, "{key}");
        }
    }

    #[test]
    fn refusals_name_the_nearest_valid_key_or_value() {
        assert!(refusal("stall_window", json!(3)).ends_with("`convergence.stall_window`"));
        assert!(refusal("agent.max_rounds", json!(3)).ends_with("`convergence.max_rounds`"));
        assert!(refusal("verification.min_confidence", json!(85)).ends_with("such as 0.85"));
        assert!(refusal("verification.min_confidence", json!("")).ends_with("from 0 to 1"));
        assert!(refusal("agent.max_exploration_turns", json!(3)).ends_with("the nearest is 2"));
        assert!(refusal("verification.request_changes_on", json!("medium")).ends_with("high, off"));
        assert!(refusal("review.ignore", json!(["*.{png"])).contains("unclosed"));
        assert!(refusal("budget.usd_per_million_input_tokens", json!(-1)).contains("local model"));
    }

    #[test]
    fn a_policy_follows_values_and_not_their_spelling() {
        let with = |table| Policy::default().with(&Setting::flatten("", table).unwrap());
        let same = with(json!({"convergence": {"blocking": ["p1", "P0"]}, "severity.high": "P1"}));
        assert_eq!(same, Policy::default());
        let other = with(json!({"convergence.weights": {"P1": 99}}));
        assert_ne!(other, Policy::default());
        assert_eq!(Policy::default().with(&Settings::between(&Policy::default(), &other)), other);
    }
}
