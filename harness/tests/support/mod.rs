//! Loads the conformance vectors in `tests/vectors`.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

/// One input with the reference's result.
#[derive(Deserialize)]
pub struct Vector {
    pub name: String,
    pub input: Value,
    pub expected: Value,
}

/// The vectors in `tests/vectors/<name>.jsonl.zst`.
pub fn vectors(name: &str) -> Vec<Vector> {
    let path = format!("{}/tests/vectors/{name}.jsonl.zst", env!("CARGO_MANIFEST_DIR"));
    let lines = zstd::decode_all(std::fs::File::open(path).expect("the file exists"));
    let lines = lines.expect("the file is zstd");
    let vectors: Result<Vec<_>, _> =
        serde_json::Deserializer::from_slice(&lines).into_iter().collect();
    let vectors = vectors.expect("each line is a vector");
    assert!(!vectors.is_empty());
    vectors
}

/// Reads part of a vector as `T`.
pub fn read<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).expect("the vector has this shape")
}

/// Compares as JSON values, in which `1` and `1.0` are equal.
#[track_caller]
pub fn assert_json(got: impl serde::Serialize, expected: &Value, name: &str) {
    let got = serde_json::to_value(got).expect("the result is plain data");
    assert_eq!(with_floats(got), with_floats(expected.clone()), "{name}");
}

fn with_floats(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(with_floats).collect(),
        Value::Object(members) => members.into_iter().map(|(k, v)| (k, with_floats(v))).collect(),
        other => other,
    }
}
