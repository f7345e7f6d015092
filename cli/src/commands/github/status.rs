//! `retrial github status`.

use retrial_live::github::{self, GitHub, PullRequestName, StatusOptions};
use retrial_replay::status::LoopStatus;
use retrial_reports::{render::comments, views};

use crate::{
    exit::{Exit, Result},
    model_arguments::BasePolicyArgs,
    output::{self, TextOrJson},
};

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 converged, 1 continue, 2 an error, 3 escalate, 4 this head has not been reviewed."
)]
pub struct Args {
    #[arg(value_name = "OWNER/REPO#N")]
    pull_request: PullRequestName,
    /// Count only this bot
    #[arg(long, value_name = "LOGIN")]
    reviewer: Option<String>,
    /// Publish the answer as the check "retrial status", which passes only on convergence
    #[arg(long)]
    check: bool,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    policy: BasePolicyArgs,
}

pub fn run(github: &GitHub, args: Args) -> Result {
    let overrides = args.policy.overrides();
    let options =
        StatusOptions { policy_file: args.policy.policy, overrides, reviewer: args.reviewer };
    let status = github::status(github, &args.pull_request, &options)?;
    match args.format {
        TextOrJson::Text => output::print_text(&views::status::document(&status)),
        TextOrJson::Json => output::print_json(&status),
    }?;
    if args.check {
        github::publish_status(
            github,
            &args.pull_request,
            &status,
            comments::status_check(&status),
        )?;
    }
    Ok(match status.status {
        LoopStatus::Converged => Exit::Success,
        LoopStatus::Continue => Exit::CheckFailed,
        LoopStatus::Escalate => Exit::Escalated,
        LoopStatus::NotReviewed => Exit::NotReviewed,
    })
}
