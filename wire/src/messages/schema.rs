//! An answer's schema, in the subset that Anthropic's structured output accepts.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json, value::RawValue};

use crate::json::items;

/// `schema` with `anyOf` for each `enum` whose `type` is a list. All else keeps its order.
pub(super) fn without_enums_of_several_types(schema: &str) -> String {
    if let Some(alternatives) = as_alternatives(schema) {
        return alternatives.to_string();
    }
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(schema).unwrap_or_default();
    let inner = members.into_values().map(RawValue::get).unique();
    inner.fold(schema.to_owned(), |whole, inner| {
        whole.replace(inner, &without_enums_of_several_types(inner))
    })
}

fn as_alternatives(schema: &str) -> Option<Value> {
    let schema: Value = serde_json::from_str(schema).ok()?;
    let values = schema["enum"].as_array()?.iter().filter(|value| !value.is_null()).collect_vec();
    let alternatives = items(&schema["type"]).iter().map(|kind| match kind.as_str() {
        Some("null") => json!({"type": kind}),
        _ => json!({"type": kind, "enum": values}),
    });
    schema["type"].is_array().then(|| json!({"anyOf": alternatives.collect_vec()}))
}
