//! JSON Schemas, generated from the types.

use retrial_harness::policy::Policy;
use retrial_replay::gate::Rules;
use schemars::{JsonSchema, Schema, generate::SchemaSettings};

use crate::Report;

/// A retrial policy file.
#[derive(JsonSchema)]
#[schemars(rename = "PolicyFile", deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
struct PolicyFileSchema {
    #[schemars(flatten)]
    policy: Policy,
    /// Rules for `retrial gate`.
    gate: Option<Rules>,
}

/// The schema of `retrial.toml`.
pub fn policy() -> Schema {
    schemars::schema_for!(PolicyFileSchema)
}

/// The schema of `report.json`, and of `--format json` for the commands that write one.
pub fn report() -> Schema {
    SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<Report>()
}
