//! GitHub: history in, and verdicts and comments out.

mod app;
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
mod run;
mod status;
mod supervised;
mod token;

pub use self::{
    app::{App, AppCredentials, AppProblem, Registration},
    checks::pull_request_of_check,
    client::{GitHub, HeldBackWrite},
    command::{accept_command, mentions},
    comment::keep_comment,
    error::GitHubError,
    names::{PullRequestName, Repository},
    pull::{PullEvent, PullOptions, Pulled, pull},
    pull_request::{Comparison, PullRequest},
    review::{DeliveryOptions, PullRequestReview, ReviewOutcome, SingleRunOptions},
    status::{StatusOptions, publish_status, status},
    supervised::SupervisedReview,
    token::connect,
};
