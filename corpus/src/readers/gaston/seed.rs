//! Gaston's calibration seeds, which say how each candidate of a case must end.

use std::path::Path;

use retrial_harness::{
    finding::CandidateId,
    verification::{Judgement, PublicationState},
};
use serde::Deserialize;

use crate::{InputError, files::read_text, json};

/// How one candidate must end.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    /// The case.
    pub case: String,
    /// The candidate.
    pub candidate: CandidateId,
    /// Its path and line in the seed. Ids are positions, so a run must have the same there.
    pub anchor: Option<(String, u64)>,
    /// Its state after verification.
    pub verification: Judgement,
    /// Its state after publication.
    pub publication: PublicationState,
}

#[derive(Deserialize)]
#[serde(expecting = "a calibration seed with `results`")]
struct Seed {
    results: Vec<SeedCase>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SeedCase {
    case: json::TextOrNumber,
    #[serde(default)]
    discovery: SeedDiscovery,
    #[serde(default)]
    calibration_expected: Vec<SeedExpectation>,
}

#[derive(Default, Deserialize)]
struct SeedDiscovery {
    findings: Vec<Anchor>,
}

#[derive(Deserialize)]
struct Anchor {
    path: String,
    line: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SeedExpectation {
    candidate_id: CandidateId,
    verification: Judgement,
    publication: PublicationState,
}

/// Reads a seed. One that expects nothing is refused, since it could never fail.
pub fn read(path: &Path) -> Result<Vec<Expectation>, InputError> {
    let seed: Seed = json::document(&path.display().to_string(), read_text(path)?.as_bytes())?;
    let mut expectations = Vec::new();
    for SeedCase { case, discovery, calibration_expected } in seed.results {
        let case = String::from(case);
        expectations.extend(calibration_expected.into_iter().map(|expected| {
            Expectation {
                case: case.clone(),
                candidate: expected.candidate_id,
                anchor: discovery
                    .findings
                    .get(expected.candidate_id.index())
                    .map(|a| (a.path.clone(), a.line)),
                verification: expected.verification,
                publication: expected.publication,
            }
        }));
    }
    if expectations.is_empty() {
        return Err(InputError::new(path, "expected a result with `calibrationExpected` entries"));
    }
    Ok(expectations)
}
