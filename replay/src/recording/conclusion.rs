//! What a replayed review publishes, and what it says about merging.

use retrial_harness::{
    policy::Policy,
    verification::{EarlierReviews, MergeVerdict, Publication, ReviewRecord, VerifiedReview},
};

use super::{NoReview, RecordingResult};

#[derive(Clone, Debug)]
pub struct Conclusion {
    /// What the models produced, with their prose.
    pub record: ReviewRecord,
    pub verified: VerifiedReview,
    pub publication: Publication,
    /// `None` if it depends on coverage that was not recorded.
    pub verdict: Option<MergeVerdict>,
}

impl RecordingResult {
    /// `history` is what reviews of the pull request's earlier heads left behind.
    pub fn conclude(
        &self,
        policy: &Policy,
        history: &EarlierReviews,
    ) -> Result<Conclusion, NoReview> {
        let record = self.review.as_ref().map_err(NoReview::clone)?.record.clone();
        let verified = record.clone().verify();
        let publication = verified.publish(&policy.verification);
        let verdict = verified.conclude(&publication, history);
        Ok(Conclusion { record, verified, publication, verdict })
    }
}
