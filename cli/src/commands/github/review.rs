//! `retrial github review`.

use std::path::PathBuf;

use retrial_live::{
    github::{GitHub, PullRequestName, PullRequestReview, ReviewOutcome, SingleRunOptions},
    review::ReviewEvent,
};
use retrial_replay::delivery::DeliveredVerdict;
use retrial_reports::{render::comments::CommentWording, views::delivery};

use crate::{
    delivery_arguments::DeliveryArgs,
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
    #[command(flatten)]
    delivery: DeliveryArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    policy: BasePolicyArgs,
}

pub fn run(github: GitHub, args: Args) -> Result {
    let setup = args.model.setup()?;
    let github = if args.dry_run { github.dry_run() } else { github };
    let options = args.delivery.options(&args.policy);
    let single = SingleRunOptions {
        clone: args.repo,
        record_to: args.record,
        command_comment: args.comment,
        publishes_checks: !args.no_checks,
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
    match review.run(setup, single)? {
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
