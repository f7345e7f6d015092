//! The output of Gaston's `eval:replay-verification`, for scripts that read it.

use retrial_corpus::Case;
use retrial_harness::{
    finding::CandidateId,
    verification::{PublicationReason, VerificationReason},
};
use retrial_replay::run::ReviewRow;
use serde::Serialize;

/// The reviews of one artifact that had a verifier.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GastonReplay<'a> {
    artifact: &'a str,
    replayed_cases: usize,
    previously_published: Option<usize>,
    replayed_published: usize,
    results: Vec<ReviewResult<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ReviewResult<'a> {
    case: &'a str,
    previously_published: Option<usize>,
    replayed_published: usize,
    fates: Vec<CandidateResult>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CandidateResult {
    candidate_id: CandidateId,
    verification: VerificationReason,
    publication: PublicationReason,
}

impl<'a> GastonReplay<'a> {
    /// `artifact` is the path as the user typed it.
    pub fn new(artifact: &'a str, reviews: &'a [ReviewRow]) -> Self {
        let results = reviews.iter().filter(|row| row.in_gaston_replay).map(|row| ReviewResult {
            case: Case::name_of(&row.id),
            previously_published: row.previously_published,
            replayed_published: row.published.len(),
            fates: (row.fates.iter())
                .map(|fate| CandidateResult {
                    candidate_id: fate.candidate,
                    verification: fate.verification,
                    publication: fate.publication,
                })
                .collect(),
        });
        let results: Vec<_> = results.collect();
        Self {
            artifact,
            replayed_cases: results.len(),
            previously_published: results.iter().map(|result| result.previously_published).sum(),
            replayed_published: results.iter().map(|result| result.replayed_published).sum(),
            results,
        }
    }
}
