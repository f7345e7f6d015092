//! A repository's output schema.

use retrial_harness::review_loop::{Flaw, SubmittedReview};
use serde_json::Value;

/// A review with more violations than this is told only the first.
const VIOLATIONS_SHOWN: usize = 10;

/// A JSON Schema, by default of draft 2020-12.
pub struct Schema(jsonschema::Validator);

impl Schema {
    /// Compiles a schema. A reference to any other file or address is an error, and is not fetched.
    pub fn compile(file: &[u8]) -> Result<Self, String> {
        let text = String::from_utf8_lossy(file);
        let schema = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        let schema: Value = schema.map_err(|error| format!("not JSON: {error}"))?;
        let validator = jsonschema::options().offline().build(&schema);
        validator.map(Self).map_err(|error| format!("not a self-contained JSON Schema: {error}"))
    }

    /// Reads a review that must meet this schema.
    pub fn read(&self, review: &[u8]) -> Result<SubmittedReview, Flaw> {
        SubmittedReview::read(review, |review| {
            let violations = self.0.iter_errors(review).take(VIOLATIONS_SHOWN);
            let described = violations.map(|violation| match violation.instance_path().as_str() {
                "" => violation.masked_with("the review").to_string(),
                place => format!("{place}: {}", violation.masked()),
            });
            described.collect()
        })
    }
}
