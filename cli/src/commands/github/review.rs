//! `retrial github review`.

use std::{num::NonZeroUsize, path::PathBuf};

use retrial_live::{
    github::{DeliveryOptions, GitHub, PullRequestName, PullRequestReview, ReviewOutcome},
    review::ReviewEvent,
};
use retrial_replay::delivery::DeliveredVerdict;
use retrial_reports::{render::comments::CommentWording, views::delivery};

use crate::{
    arguments::parse_amount,
    exit::{Exit, Result},
    model_arguments::{BasePolicyArgs, ModelArgs},
    output,
    watch::Watcher,
};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "OWNER/REPO#N")]
    pull_request: PullRequestName,
    /// A clone of the repository. Commits that it lacks are fetched from its origin
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Record to this file [default: under .private/recordings]
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Review, but only print what would be posted. The next run posts it without paying again
    #[arg(long)]
    dry_run: bool,
    /// Review only if the comment with this id is `@retrial review`, by someone who can write
    #[arg(long, value_name = "ID")]
    comment: Option<u64>,
    /// Publish no checks, as a person's token cannot
    #[arg(long)]
    no_checks: bool,
    /// Conclude a review that is in doubt as neutral, on which a required check passes
    #[arg(long)]
    doubt_passes: bool,
    /// Let the pull request's author resolve a finding that blocks
    #[arg(long)]
    author_may_resolve: bool,
    /// Start no review once this pull request's reviews have cost this much
    #[arg(long, value_name = "USD", default_value = "5", value_parser = parse_amount)]
    max_total_cost_usd: f64,
    /// With 1, only one request is sent to the model at a time
    #[arg(long, value_name = "N", default_value = "8")]
    parallel: NonZeroUsize,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    policy: BasePolicyArgs,
}

pub fn run(github: GitHub, args: Args) -> Result {
    let (endpoint, provider) = args.model.endpoint_and_provider()?;
    let github = if args.dry_run { github.dry_run() } else { github };
    let options = DeliveryOptions {
        clone: args.repo,
        record_to: args.record,
        overrides: args.policy.overrides(),
        policy_file: args.policy.policy,
        parallel: args.parallel,
        command_comment: args.comment,
        publishes_checks: !args.no_checks,
        doubt_passes: args.doubt_passes,
        author_may_resolve: args.author_may_resolve,
        max_total_cost_usd: args.max_total_cost_usd,
    };
    let name = &args.pull_request;
    let watcher = Watcher::new(false);
    let on_event = &|job: Option<&_>, event: ReviewEvent| watcher.show(job, event);
    let review = PullRequestReview {
        github: &github,
        name,
        options: &options,
        wording: &CommentWording,
        on_event,
    };
    match review.run(endpoint, provider)? {
        ReviewOutcome::NotAsked => {
            output::note(
                "that comment is not `@retrial review` by someone who can write, so nothing was reviewed",
            );
            Ok(Exit::Success)
        }
        ReviewOutcome::Superseded => {
            output::note(format!(
                "{name} changed during the review, so nothing was posted; review it again"
            ));
            Ok(Exit::CheckFailed)
        }
        ReviewOutcome::Delivered { verdict, open, posted } => {
            let writes = github.into_held_back_writes();
            let writes = writes.iter().map(|write| (write.call.as_str(), &write.body));
            let outcome =
                delivery::Outcome { verdict: &verdict, open, posted, is_dry_run: args.dry_run };
            output::print_text(&delivery::document(&name.to_string(), outcome, writes))?;
            Ok(Exit::of_check(!matches!(verdict, DeliveredVerdict::NoReview(_))))
        }
    }
}
