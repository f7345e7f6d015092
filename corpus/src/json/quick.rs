//! Reads well-formed objects with jiter, which scans text with vector instructions.
//!
//! Whatever jiter does not take is left to serde_json, so that alone words the errors. That
//! includes any object with a `RawValue`, which only serde_json can fill.

use jiter::serde::JiterDeserializer;
use serde::de::DeserializeOwned;

/// As deep as serde_json reads.
const DEEPEST: usize = 127;

/// The object that `bytes` start with, and its length.
pub(super) fn object<T: DeserializeOwned>(bytes: &[u8]) -> Option<(T, usize)> {
    if !bytes.starts_with(b"{") {
        return None;
    }
    let mut json = JiterDeserializer::new(bytes).with_recursion_limit(DEEPEST);
    let object = T::deserialize(&mut json).ok()?;
    // jiter tells where it is only by refusing what comes next.
    let next = match json.finish() {
        Ok(()) => bytes.len(),
        Err(more_text) => more_text.index()?,
    };
    Some((object, bytes[..next].trim_ascii_end().len()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde::Deserialize;

    use super::*;
    use crate::json::cursor::Cursor;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Sample {
        text: String,
        count: Option<u64>,
        share: f64,
        names: Vec<String>,
    }

    const SAMPLE: &str = r#"{"text": "a\n\u00e9 café", "count": 12, "share": 0.85,
        "unread": [{"a": "\"b\""}, 1e3, true, null], "names": ["x", ""]} , {"#;

    #[test]
    fn a_well_formed_object_needs_no_second_reading() {
        let (_, length) = object::<Sample>(SAMPLE.as_bytes()).unwrap();
        assert_eq!(&SAMPLE[length..], " , {");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_it_reads_is_what_serde_json_reads(
            place: prop::sample::Index, removed in 0..3usize,
            inserted in r#"[-+0-9eE.,:"\\\[\]{} \n\x0c\x00]{0,2}|[0-9]{20}|NaN|null|\\ud83d"#,
        ) {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            let start = place.index(bytes.len() - removed);
            bytes.splice(start..start + removed, inserted.bytes());
            if let Some((quick, length)) = object::<Sample>(&bytes) {
                let mut plain = Cursor::new(&bytes);
                prop_assert_eq!((Some(quick), length), (plain.value().ok(), plain.at));
            }
        }
    }
}
