//! Gaston's files.

pub(crate) mod artifact;
pub(crate) mod labels;
pub mod manifest;
pub mod seed;
pub mod transcripts;

use crate::{Format, json::Outline};

pub(crate) fn detect(outline: &Outline) -> Option<Format> {
    let is_result = |result: Outline| result.has("discovery") || result.has("discoveryScore");
    let is_run = outline.has("results") && outline.has("configuration")
        || outline.has("mode") && outline.has("validation");
    let case = outline.member("cases").first();
    if is_run || is_result(outline.member("results").first()) || is_result(outline.first()) {
        Some(Format::GastonArtifact)
    } else if case.has("responses") || outline.has("cases") && outline.has("gates") {
        Some(Format::GastonTranscripts)
    } else if case.has("labels") || outline.has("cases") && outline.has("frozenAt") {
        Some(Format::GastonLabels)
    } else if outline.member("pullRequests").is_array() {
        Some(Format::GastonManifest)
    } else {
        None
    }
}
