//! Reading JSON as leniently as providers write it, and measuring it without writing it.

use std::{borrow::Cow, collections::BTreeMap, io, sync::LazyLock};

use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::{Map, Value, value::RawValue};

pub(crate) type JsonObject = Map<String, Value>;

/// Parses JSON as JavaScript does, which accepts half a surrogate pair. That half becomes U+FFFD.
pub fn parse_json(json: &str) -> serde_json::Result<Value> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
}

/// `json` with each escape that is half a surrogate pair replaced by U+FFFD.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}";
        Regex::new(&format!(r"\\\\|{pair}|(\\u[dD][89a-fA-F][0-9a-fA-F]{{2}})"))
            .expect("the pattern is valid")
    });
    if !json.contains("\\u") {
        return json.into();
    }
    ESCAPE.replace_all(json, |found: &Captures| match found.get(1) {
        Some(_) => r"\ufffd".to_owned(),
        None => found[0].to_owned(),
    })
}

pub(crate) fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

pub(crate) fn take_list(object: &mut Value, key: &str) -> Vec<Value> {
    match take(object, key) {
        Value::Array(items) => items,
        _ => Vec::new(),
    }
}

pub(crate) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of those parts of a list that have the type `kind`.
pub(crate) fn text_of_parts(parts: &Value, kind: &str) -> String {
    let parts = items(parts).iter().filter(|part| part["type"] == kind);
    parts.map(|part| text_of(&part["text"])).collect()
}

/// A call's arguments as text, whether they came as text or as the object itself.
pub(crate) fn as_arguments(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        parsed => parsed.to_string(),
    }
}

/// Copies the members of a stream's `part` that say something.
pub(crate) fn keep_last(whole: &mut JsonObject, part: &Value, keys: &[&str]) {
    for &key in keys.iter().filter(|&&key| !part[key].is_null() && part[key] != "") {
        whole.insert(key.into(), part[key].clone());
    }
}

/// Adds a stream's next piece of a text or a list.
pub(crate) fn append(whole: &mut JsonObject, part: &Value, key: &str) {
    match (whole.get_mut(key), &part[key]) {
        (Some(Value::String(text)), Value::String(more)) => text.push_str(more),
        (Some(Value::Array(items)), Value::Array(more)) => items.extend(more.iter().cloned()),
        (None, Value::Array(more)) if more.is_empty() => {}
        (None, _) => keep_last(whole, part, &[key]),
        (Some(_), _) => {}
    }
}

/// `object` as text, with one more member whose value is the JSON text `value`.
///
/// A `Value` would sort the members of a schema, and a model writes them in the schema's order.
pub(crate) fn with_member(object: &Value, key: &str, value: &str) -> String {
    #[derive(Serialize)]
    struct Extended<'a> {
        #[serde(flatten)]
        object: &'a Value,
        #[serde(flatten)]
        member: BTreeMap<&'a str, &'a RawValue>,
    }
    let value = serde_json::from_str(value).expect("the value is JSON");
    serde_json::to_string(&Extended { object, member: [(key, value)].into() })
        .expect("an object is plain data")
}

pub(crate) fn serialized_len(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).expect("counting cannot fail");
    counter.0
}

/// The length of `text` after JSON string escaping, once or twice over.
pub fn escaped_len(text: &str, times: usize) -> usize {
    let mut doubled = 0;
    let mut named = 0;
    let mut controls = 0;
    // Byte-wide counters and no branches let the compiler vectorise this.
    for chunk in text.as_bytes().chunks(224) {
        let mut doubled_here = 0u8;
        let mut named_here = 0u8;
        let mut controls_here = 0u8;
        for &byte in chunk {
            doubled_here += u8::from((byte == b'"') | (byte == b'\\'));
            named_here += u8::from((byte.wrapping_sub(8) < 6) & (byte != 11));
            controls_here += u8::from(byte < 0x20);
        }
        doubled += usize::from(doubled_here);
        named += usize::from(named_here);
        controls += usize::from(controls_here);
    }
    text.len() + doubled * ((1 << times) - 1) + controls * times + (controls - named) * 4
}
