//! Tool calls, and the repair of those that a model got slightly wrong.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    evidence::Tool,
    model_text::parse_json,
    number::{MAX_SAFE_INTEGER, integer},
    text::{clip, trim},
};

const LONGEST_CLOSABLE: usize = 8192;

/// A call that is ready to run.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    /// The tool's name, which may be no tool's.
    pub name: String,
    /// The arguments, or their text if that is not JSON.
    pub arguments: Result<Value, String>,
    /// What makes two calls the same.
    pub signature: Signature,
}

/// A call's name and arguments, spelt one way whatever the key order or number format.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Signature(String);

impl std::fmt::Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl ToolCall {
    /// A call that the rules make themselves.
    pub fn new(tool: Tool, arguments: Value) -> Self {
        Self::signed(tool.name().to_owned(), Ok(arguments))
    }

    /// A model's call, mended where its intent is clear. `is_cut` is about the whole reply.
    pub fn repaired(name: &str, arguments: &str, is_cut: bool) -> Self {
        let mut tool = Tool::ALL.iter().copied().find(|t| t.name().eq_ignore_ascii_case(name));
        let close = || is_cut.then(|| closed(trim(arguments)))?;
        let mut parsed = parse_json(arguments).ok().or_else(close);
        if let (Some(tool), Some(Value::Object(object))) = (&mut tool, &mut parsed) {
            mend(tool, object);
        }
        let name = tool.map_or(name, |tool| tool.name());
        Self::signed(name.to_owned(), parsed.ok_or_else(|| arguments.to_owned()))
    }

    pub fn tool(&self) -> Option<Tool> {
        self.name.parse().ok()
    }

    /// The arguments as a request spells them. Servers refuse a history with anything but JSON.
    pub(super) fn arguments_text(&self) -> &str {
        match self.arguments {
            Ok(_) => &self.signature.0[self.name.len() + 1..],
            Err(_) => "{}",
        }
    }

    fn signed(name: String, mut arguments: Result<Value, String>) -> Self {
        let text = match &mut arguments {
            Ok(value) => {
                normalise(value);
                serde_json::to_string(value).expect("a value is plain data")
            }
            Err(text) if trim(text).is_empty() => "{}".to_owned(),
            Err(text) => trim(text).to_owned(),
        };
        Self { signature: Signature([&name, " ", &text].concat()), name, arguments }
    }
}

fn normalise(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalise),
        Value::Object(members) => {
            members.sort_keys();
            members.values_mut().for_each(normalise);
        }
        _ => *value = integer(value).map_or_else(|| value.take(), Value::from),
    }
}

/// The object that `text` begins, if it lacks only its closing brackets.
fn closed(text: &str) -> Option<Value> {
    if !text.starts_with('{') || clip(text, LONGEST_CLOSABLE).len() < text.len() {
        return None;
    }
    let mut closers = Vec::new();
    let mut in_string = false;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' if in_string => drop(chars.next()),
            '"' => in_string = !in_string,
            _ if in_string => {}
            '{' => closers.push('}'),
            '[' => closers.push(']'),
            '}' | ']' if closers.pop() != Some(c) => return None,
            _ => {}
        }
    }
    if in_string || closers.is_empty() {
        return None;
    }
    let open = text.strip_suffix(',').unwrap_or(text);
    parse_json(&open.chars().chain(closers.into_iter().rev()).collect::<String>()).ok()
}

fn mend(tool: &mut Tool, arguments: &mut Map<String, Value>) {
    let int = |key| arguments.get(key).and_then(|value| integer(value).or_else(|| digits(value)));
    if *tool == Tool::DiffForFile && int("source_line").is_some() {
        match (int("patch_start_line"), int("patch_end_line")) {
            (Some(start), Some(end)) if start < end => {
                arguments.retain(|key, _| key != "source_line" && key != "side");
            }
            (None, None) | (Some(1), Some(1)) => {
                arguments.retain(|key, _| key != "patch_start_line" && key != "patch_end_line");
                arguments.entry("side").or_insert("RIGHT".into());
                *tool = Tool::DiffForSourceLine;
            }
            _ => {}
        }
    }
    if *tool == Tool::ReadFile {
        for (alias, key) in [("line_start", "start_line"), ("line_end", "end_line")] {
            if let Some(value) = arguments.remove(alias) {
                arguments.entry(key).or_insert(value);
            }
        }
    }
    for (key, value) in arguments {
        if let Some(number) = digits(value).filter(|_| tool.takes_integer(key)) {
            *value = number.into();
        }
    }
}

fn digits(value: &Value) -> Option<i64> {
    let text = value.as_str()?;
    let number: i64 = text.parse().ok()?;
    ((0..=MAX_SAFE_INTEGER).contains(&number) && number.to_string() == text).then_some(number)
}
