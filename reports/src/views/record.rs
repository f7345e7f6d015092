//! What `record` and `rerun` say when a reviewer has ended.

use retrial_corpus::{Findings, Review, ReviewStatus};

use super::cases;
use crate::{
    Document,
    document::Section,
    words::{count, dollars},
};

/// `2 findings, for 3 requests and $0.0120`.
pub fn review(review: &Review) -> String {
    let found = count(review.listed().len(), "finding");
    let found = match &review.findings {
        Findings::Missing { reason } => return format!("no review, since {reason}"),
        _ if review.status == ReviewStatus::Complete => found,
        _ => format!(
            "{found} and perhaps more, since it printed no whole review or a request failed"
        ),
    };
    let requests = count(review.usage.model_requests.unwrap_or(0), "request");
    let cost = review.usage.cost_usd.map_or("an unknown cost".into(), dollars);
    format!("{found}, for {requests} and {cost}")
}

/// `request` is the first of the `misses`, and `nearest` the recorded request that is most like it.
pub fn miss(misses: u64, request: &str, nearest: Option<&str>) -> Document {
    let mut section = Section::new("");
    match nearest {
        None => section.say("The recording has no request at all."),
        Some(nearest) if nearest == request => section.say(
            "The first is in the recording, but its reply broke off, or it was sent more often than it was recorded.",
        ),
        Some(nearest) => {
            section.say("The first (+) differs from the nearest recorded request (-) in these lines:");
            section.blocks.push(cases::request_diff(&(nearest.into(), request.into())));
            section.say("If the difference does not matter, add --ignore PATTERN.");
        }
    }
    section.say("To pay for only the misses, add --upstream URL --output FILE.");
    Document::new(
        format!("Miss: the recording has no reply to {}", count(misses, "request")),
        [section],
    )
}
