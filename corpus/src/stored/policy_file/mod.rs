//! `retrial.toml`, and settings typed on the command line.

mod edit;

use std::path::Path;

use retrial_harness::policy::{Setting, SettingError, Settings};
use serde_json::Value;
use toml::Spanned;

pub use self::edit::{update, updated};
use crate::{
    InputError,
    files::{decode, read_text},
};

/// The file that applies when `--policy` names no other.
pub const DEFAULT_NAME: &str = "retrial.toml";

/// The contents of a policy file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PolicyFile {
    /// Every key outside `[gate]`.
    pub settings: Settings,
    /// The `[gate]` table, which only `retrial gate` reads.
    pub gate: Option<Value>,
}

impl PolicyFile {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::parse(&path.display().to_string(), &read_text(path)?)
    }

    /// Reads a file that git holds, in any encoding that [`Self::read`] takes.
    pub fn from_bytes(file: &str, bytes: &[u8]) -> Result<Self, InputError> {
        Self::parse(file, &String::from_utf8_lossy(&decode(bytes)))
    }

    /// Parses `text`, calling it `file` in errors.
    pub fn parse(file: &str, text: &str) -> Result<Self, InputError> {
        type Tables = std::collections::BTreeMap<String, Spanned<Value>>;
        let at = |offset: usize, message: &dyn std::fmt::Display| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            InputError::new(file, message).at(format!("line {line}"))
        };
        let tables: Tables = toml::from_str(text)
            .map_err(|error| at(error.span().unwrap_or_default().start, &error.message()))?;
        let mut policy = Self::default();
        for (name, table) in tables {
            let start = table.span().start;
            if name == "gate" {
                policy.gate = Some(table.into_inner());
                continue;
            }
            let settings = Setting::flatten(&name, table.into_inner())
                .map_err(|error| at(offset_of(&error, text).unwrap_or(start), &error))?;
            policy.settings.0.extend(settings);
        }
        Ok(policy)
    }
}

/// Where the key that `error` is about stands in `text`.
fn offset_of(error: &SettingError, text: &str) -> Option<usize> {
    let name = match error {
        SettingError::UnknownKey { name, .. } => name.clone(),
        SettingError::BadValue { key, .. } => key.to_string(),
    };
    let document = toml_edit::Document::parse(text).ok()?;
    Some(name.split('.').try_fold(document.as_item(), |item, key| item.get(key))?.span()?.start)
}

/// Parses `KEY=VALUE`, where the value is TOML, a bare word, or a list such as `P0,P1`.
pub fn parse_setting(argument: &str) -> Result<Settings, String> {
    let (name, value) = argument.split_once('=').ok_or("expected KEY=VALUE")?;
    let settings = Setting::flatten(name.trim(), parse_value(value));
    settings.map(Settings).map_err(|error| error.to_string())
}

/// One typed value: TOML if it parses as that, else a list if it has commas, else a word.
pub fn parse_value(text: &str) -> Value {
    let text = text.trim();
    let as_toml = text.parse::<toml::Value>().ok().and_then(|v| serde_json::to_value(v).ok());
    // TOML has no `.85`, and JSON has no `nan`, which would become null and unset the key.
    let as_number = || text.parse::<f64>().ok().filter(|n| n.is_finite()).map(Value::from);
    as_toml.filter(|value| !value.is_null()).or_else(as_number).unwrap_or_else(|| {
        let items = text.strip_prefix('[').and_then(|t| t.strip_suffix(']')).unwrap_or(text);
        if items.contains(',') { items.split(',').map(parse_value).collect() } else { items.into() }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(arguments: &[&str]) -> Settings {
        Settings(arguments.iter().flat_map(|a| parse_setting(a).unwrap().0).collect())
    }

    #[test]
    fn values_are_read_as_people_type_them() {
        let typed = settings(&["convergence.blocking=p0, P2", "verification.min_confidence=.9"]);
        let exact = [r#"convergence.blocking=["P0","P2"]"#, "verification.min_confidence=0.9"];
        assert_eq!(typed, settings(&exact));
        assert!(parse_setting("review.cluster_size=nan").is_err());
    }

    #[test]
    fn an_error_names_its_line() {
        let error = PolicyFile::parse("p", "[convergence]\nmax_rounds = 4\nstall = 2\n");
        assert_eq!(error.unwrap_err().place.unwrap(), "line 3");
    }
}
