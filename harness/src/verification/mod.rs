//! From candidates and verdicts to published findings and a merge verdict.
//!
//! [`ReviewRecord::verify`] does not depend on the policy, so a sweep calls it once and then
//! calls [`VerifiedReview::publish`] for each policy.

mod merge_verdict;
mod publication;
mod resolve;
mod shortlist;
mod unchecked;
mod verdict;

pub use merge_verdict::{EarlierReviews, MergeVerdict, NeutralCause, merge_verdict};
pub use publication::{Publication, PublicationReason, PublicationState, rank};
pub use resolve::{Candidate, ReviewRecord, VerificationReason, VerifiedReview};
pub use shortlist::{shortlist, worst_of_each};
pub use unchecked::{Unchecked, UnreadCause, UnreadFile, UnverifiedCause, UnverifiedFinding};
pub use verdict::{GapKind, Judgement, Verdict};
