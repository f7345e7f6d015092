//! `retrial github`.

mod pull;
mod review;
mod status;

use std::{path::PathBuf, time::Duration};

use retrial_corpus::{InputError, read_text};
use retrial_live::github::{self, GitHub, PullRequestName};
use retrial_reports::{MARKDOWN_SIGNATURE, words::count};

use crate::{
    delivery_arguments::ApiArgs,
    exit::{Exit, Result},
    output,
};

#[derive(clap::Args)]
#[command(after_help = "The token comes from GH_TOKEN, GITHUB_TOKEN or `gh auth token`.")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    api: ApiArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Save the reviews of a repository's newest pull requests, for `retrial calibrate`
    Pull(pull::Args),
    /// Say whether a pull request's review loop should go on, has converged, or needs a person
    Status(status::Args),
    /// Review a pull request, and post the findings and a verdict
    Review(Box<review::Args>),
    /// Keep a report.md as one comment on a pull request
    Comment {
        #[arg(value_name = "OWNER/REPO#N")]
        pull_request: PullRequestName,
        /// A report.md that --out wrote
        #[arg(value_name = "FILE")]
        report: PathBuf,
    },
}

pub fn run(args: Args) -> Result {
    let github = github::connect(&args.api.url(), note_wait)?;
    match args.command {
        Command::Pull(args) => pull::run(&github, args),
        Command::Status(args) => status::run(&github, args),
        Command::Review(args) => review::run(github, *args),
        Command::Comment { pull_request, report } => comment(&github, &pull_request, report),
    }
}

fn note_wait(wait: Duration) {
    output::note(format!("waiting {} for GitHub's rate limit", count(wait.as_secs(), "second")));
}

fn comment(github: &GitHub, pull_request: &PullRequestName, report: PathBuf) -> Result {
    let body = read_text(&report)?;
    if !body.starts_with(MARKDOWN_SIGNATURE) {
        return Err(InputError::new(report, "it is no report.md; write one with --out").into());
    }
    github::keep_comment(github, pull_request, MARKDOWN_SIGNATURE, &body)?;
    Ok(Exit::Success)
}
