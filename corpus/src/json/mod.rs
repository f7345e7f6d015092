//! JSON reading that the formats share.

mod cursor;
mod elements;
mod list;
mod outline;
mod quick;
mod reader;

use std::collections::HashMap;

use retrial_harness::model_text::without_lone_surrogates;
use serde::{Deserialize, de::DeserializeOwned};

pub(crate) use list::{Element, List};
pub(crate) use outline::Outline;

use crate::InputError;

/// Valid JSON of the wrong shape, or text that is not JSON.
#[derive(Debug)]
pub(crate) struct Malformed {
    /// The JSON path from the value that was being read, such as `.findings[2].line`.
    path: String,
    error: serde_json::Error,
}

impl Malformed {
    /// The error as a user sees it. `parent` is the JSON path of the value that was being read.
    pub(crate) fn within(&self, file: &str, parent: &str) -> InputError {
        let place = format!("{parent}{}", self.path);
        let error = InputError::new(file, without_position(&self.error));
        match place.trim_start_matches('.') {
            "" => error,
            place => error.at(place),
        }
    }
}

/// Reads one value. A failure is read again, slowly, to find its JSON path.
pub(crate) fn value<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    serde_json::from_slice(bytes).or_else(|_| {
        // JavaScript tools cut text inside a surrogate pair, and serde_json refuses the half.
        let text = String::from_utf8_lossy(bytes);
        let text = without_lone_surrogates(&text);
        let mut json = serde_json::Deserializer::from_str(&text);
        let value = serde_path_to_error::deserialize(&mut json).map_err(|failure| {
            let path = match failure.path().to_string() {
                root if root == "." => String::new(),
                index if index.starts_with('[') => index,
                key => format!(".{key}"),
            };
            Malformed { path, error: failure.into_inner() }
        })?;
        json.end().map(|()| value).map_err(|error| Malformed { path: String::new(), error })
    })
}

/// Reads a whole file as one value.
pub(crate) fn document<T: DeserializeOwned>(file: &str, bytes: &[u8]) -> Result<T, InputError> {
    value(bytes).map_err(|malformed| match malformed.error.is_data() {
        true => malformed.within(file, ""),
        false => cursor::Cursor::new(bytes).explain(&malformed.error).in_file(file, bytes),
    })
}

/// Visits the text of each value that is not an array, in any number of documents back to back.
pub(crate) fn each_object<'a>(
    file: &str,
    bytes: &'a [u8],
    mut visit: impl FnMut(&'a [u8]) -> Result<(), InputError>,
) -> Result<(), InputError> {
    let located = |syntax: cursor::Syntax| syntax.in_file(file, bytes);
    let mut cursor = cursor::Cursor::new(bytes);
    let mut depth = 0_usize;
    while depth > 0 || cursor.peek().is_some() {
        if !cursor.eat(b'[') {
            visit(cursor.skip().map_err(located)?)?;
        } else if !cursor.eat(b']') {
            depth += 1;
            continue;
        }
        while depth > 0 && !cursor.more(b']').map_err(located)? {
            depth -= 1;
        }
    }
    Ok(())
}

/// A name that a file may give as text or as a number.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a name or a number")]
pub(crate) enum TextOrNumber {
    Text(String),
    Number(serde_json::Number),
}

impl From<TextOrNumber> for String {
    fn from(name: TextOrNumber) -> Self {
        match name {
            TextOrNumber::Text(text) => text,
            TextOrNumber::Number(number) => number.to_string(),
        }
    }
}

/// The name under `key` in an object that could not be read as a whole.
fn name_in(object: &[u8], key: &str) -> Option<String> {
    let members: HashMap<String, &serde_json::value::RawValue> =
        serde_json::from_slice(object).ok()?;
    serde_json::from_str::<TextOrNumber>(members.get(key)?.get()).ok().map(Into::into)
}

fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
    if message == "recursion limit exceeded" {
        return "it is nested deeper than the limit of 128 levels".into();
    }
    match message.rsplit_once("expected ") {
        Some((found, "u16" | "u32" | "u64" | "usize")) => {
            format!("{found}expected a whole number from 0")
        }
        Some((found, "f64")) => format!("{found}expected a number"),
        _ => message.to_owned(),
    }
}
