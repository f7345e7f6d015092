//! One change to review.

use retrial_harness::{review::Discovery, verification::EarlierReviews};

use super::CommitRange;

pub struct Job {
    /// The name that reports and labels will use.
    pub case: String,
    /// The pull request that it is a head of.
    pub pull_request: Option<String>,
    pub commits: CommitRange,
    /// Its title, in place of the first commit's subject.
    pub title: Option<String>,
    /// Its description, in place of the commits' messages.
    pub description: Option<String>,
    /// Candidates to verify, in place of discovery.
    pub discovery: Option<Discovery>,
    /// What reviews of earlier heads left open. It bears on the merge verdict, and on no request.
    pub history: EarlierReviews,
}

impl Job {
    /// A first review, with its own discovery.
    pub fn new(case: String, pull_request: Option<String>, commits: CommitRange) -> Self {
        let history = EarlierReviews::default();
        Self {
            case,
            pull_request,
            commits,
            title: None,
            description: None,
            discovery: None,
            history,
        }
    }
}
