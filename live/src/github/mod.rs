//! GitHub, without a server: history in, and verdicts and comments out.

mod checks;
mod client;
mod command;
mod comment;
mod deliver;
mod diagnosis;
mod error;
mod history;
mod identity;
mod names;
mod own_posts;
mod pull;
mod pull_request;
mod review;
mod status;
mod token;

pub use self::{
    client::{GitHub, HeldBackWrite},
    comment::keep_comment,
    error::GitHubError,
    names::{PullRequestName, Repository},
    pull::{PullEvent, PullOptions, Pulled, pull},
    review::{DeliveryOptions, PullRequestReview, ReviewOutcome},
    status::{StatusOptions, publish_status, status},
    token::connect,
};
