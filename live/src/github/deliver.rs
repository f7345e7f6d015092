//! Posts one delivery's comments and its summary. Each step can be repeated without a duplicate.

use retrial_corpus::stored::posts::Marker;
use retrial_replay::delivery::{CheckText, Delivery, NewComment, Wording};
use serde_json::{Value, json};
use ureq::http::Method;

use super::{GitHub, GitHubError, PullRequestName, comment::write_comment, own_posts::LoadedPosts};

pub(super) struct Poster<'a> {
    pub(super) github: &'a GitHub,
    pub(super) name: &'a PullRequestName,
    pub(super) delivery: &'a Delivery<'a>,
    pub(super) wording: &'a dyn Wording,
    /// Nobody can request changes to their own pull request.
    pub(super) is_own_pull_request: bool,
}

impl Poster<'_> {
    /// A failure of one step does not keep the next from being tried.
    pub(super) fn post(&self, loaded: &LoadedPosts) -> Result<(), GitHubError> {
        let comments = self.post_comments(&self.delivery.comments);
        let CheckText { title, summary } = self.wording.verdict(self.delivery);
        let marker = Marker::Summary(Some(self.delivery.history.clone()));
        let body = format!("{marker}\n### retrial: {title}\n\n{summary}");
        let summary = write_comment(self.github, self.name, loaded.summary_id, &body);
        comments.and(summary).and(self.withdraw(&loaded.blocking_reviews))
    }

    /// GitHub refuses a whole review for one line that is off its diff, and does not say which.
    fn post_comments(&self, comments: &[NewComment]) -> Result<(), GitHubError> {
        if comments.is_empty() {
            return Ok(());
        }
        let marker = Marker::Review(comments.iter().map(|it| it.finding.fingerprint()).collect());
        let body = format!("{marker}\n{}", self.wording.review(self.delivery, comments));
        let inline = comments.iter().map(|comment| self.inline(comment)).collect();
        match (self.post_review(comments, body, inline), comments) {
            (Err(GitHubError::Refused { status: 422, .. }), [only]) => {
                let marker = Marker::Unplaced(only.finding.clone());
                let body = format!("{marker}\n{}", self.wording.unplaced(self.delivery, only));
                self.post_review(comments, body, Vec::new())
            }
            (Err(GitHubError::Refused { status: 422, .. }), _) => {
                comments.chunks(1).try_for_each(|one| self.post_comments(one))
            }
            (posted, _) => posted,
        }
    }

    fn inline(&self, comment: &NewComment) -> Value {
        let finding = &comment.finding;
        let marker = Marker::Finding(finding.fingerprint(), finding.severity);
        let body = format!("{marker}\n{}", self.wording.comment(self.delivery, comment));
        json!({"path": finding.path, "line": finding.line, "side": finding.side.to_string(), "body": body})
    }

    fn post_review(
        &self,
        comments: &[NewComment],
        body: String,
        inline: Vec<Value>,
    ) -> Result<(), GitHubError> {
        let is_severe = self.delivery.requests_changes(comments.iter().map(|it| &it.finding));
        let event =
            if is_severe && !self.is_own_pull_request { "REQUEST_CHANGES" } else { "COMMENT" };
        let review = json!({"commit_id": self.delivery.review.head, "event": event, "body": body, "comments": inline});
        let path = self.name.repository.path(format!("pulls/{}/reviews", self.name.number));
        self.github.write(Method::POST, &path, review).map(drop)
    }

    /// Dismisses our requests for changes, once it is known that nothing so severe is open.
    fn withdraw(&self, reviews: &[u64]) -> Result<(), GitHubError> {
        let delivery = self.delivery;
        if delivery.earlier.is_incomplete
            || delivery.requests_changes(delivery.open.iter().map(|it| &it.finding))
        {
            return Ok(());
        }
        reviews.iter().try_for_each(|id| {
            let path = self
                .name
                .repository
                .path(format!("pulls/{}/reviews/{id}/dismissals", self.name.number));
            match self.github.write(
                Method::PUT,
                &path,
                json!({"message": "What it requested is no longer open."}),
            ) {
                // A protected branch may keep dismissals for people.
                Ok(_) | Err(GitHubError::Forbidden { .. } | GitHubError::Refused { .. }) => Ok(()),
                Err(error) => Err(error),
            }
        })
    }
}
