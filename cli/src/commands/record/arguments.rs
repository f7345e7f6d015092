//! The flags of `record` and `rerun`.

use std::{
    ffi::OsString,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use regex::Regex;
use retrial_harness::policy::Policy;
use retrial_live::{
    http::{BadUrl, BaseUrl},
    record::{BatchOptions, Destination, ReviewerCommand, RunNames},
    shard::Shard,
};

use crate::{
    arguments::{PolicyArgs, parse_amount},
    exit::Result,
};

/// Reviewers mostly wait for a model, so this does not depend on the cores.
const RUNS_AT_A_TIME: usize = 4;

#[derive(clap::Args)]
pub struct RecordArgs {
    /// The provider's base URL, as the reviewer would be given it
    #[arg(long, value_name = "URL")]
    pub(super) upstream: String,
    /// The recording to write, or with --cases their folder
    #[arg(long, value_name = "FILE")]
    pub(super) output: PathBuf,
    #[command(flatten)]
    pub(super) reviewer: ReviewerArgs,
    #[command(flatten)]
    batch: BatchArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "A corpus")]
struct BatchArgs {
    /// Run the reviewer on every pull request in this JSON list, each in a worktree, --jobs at a time (4)
    #[arg(long, value_name = "FILE", conflicts_with_all = ["case", "base"])]
    cases: Option<PathBuf>,
    /// The cases' repository, or the folder that holds their clones
    #[arg(long, value_name = "DIR", default_value = ".", requires = "cases")]
    repo: PathBuf,
    /// Run each case this many times
    #[arg(long, value_name = "N", default_value = "1", requires = "cases")]
    repeat: NonZeroU32,
    /// Take only this part of the cases, such as 2/8
    #[arg(long, value_name = "I/N", requires = "cases")]
    shard: Option<Shard>,
    /// Stop once all runs together have cost this much
    #[arg(long, value_name = "USD", default_value = "2", requires = "cases", value_parser = parse_amount)]
    max_total_cost_usd: f64,
    /// Go on with an earlier batch, and pay for no reply twice
    #[arg(long, requires = "cases")]
    resume: bool,
}

#[derive(clap::Args)]
pub struct RerunArgs {
    /// A recording from `retrial record`, or a VCR cassette
    #[arg(value_name = "FILE")]
    pub(super) file: PathBuf,
    /// Send the requests that the recording cannot answer to this provider
    #[arg(long, value_name = "URL", requires = "output")]
    pub(super) upstream: Option<String>,
    /// Record the whole new run to this file
    #[arg(long, value_name = "FILE", requires = "upstream")]
    pub(super) output: Option<PathBuf>,
    /// Also ignore what this regular expression matches in a request's texts; may be repeated
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    pub(super) ignore: Vec<Regex>,
    #[command(flatten)]
    pub(super) reviewer: ReviewerArgs,
}

#[derive(clap::Args)]
pub(super) struct ReviewerArgs {
    /// The name that labels know this change by [default: BRANCH@COMMIT]
    #[arg(long, value_name = "ID")]
    case: Option<String>,
    /// The revision that the change is to be merged into
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// What reports call the reviewer [default: its program's name]
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    /// The file that the reviewer writes its findings to
    #[arg(long, value_name = "FILE")]
    findings: Option<PathBuf>,
    /// The reviewer. {base_url}, {base} and {head} in its arguments are filled in
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    policy: PolicyArgs,
}

impl RecordArgs {
    pub(super) fn batch_options(&self, jobs: Option<usize>) -> Option<BatchOptions> {
        let batch = &self.batch;
        Some(BatchOptions {
            corpus: batch.cases.clone()?,
            clones: batch.repo.clone(),
            reviewer: self.reviewer.reviewer.clone(),
            repeat: batch.repeat.get(),
            jobs: jobs.unwrap_or(RUNS_AT_A_TIME),
            shard: batch.shard,
            max_total_cost_usd: batch.max_total_cost_usd,
            resume: batch.resume,
        })
    }
}

impl ReviewerArgs {
    pub(super) fn command(&self) -> ReviewerCommand {
        ReviewerCommand {
            program: self.command[0].clone(),
            arguments: self.command[1..].to_vec(),
            findings_file: self.findings.clone(),
        }
    }

    pub(super) fn names(&self) -> RunNames {
        RunNames {
            case: self.case.clone(),
            reviewer: self.reviewer.clone(),
            base: self.base.clone(),
        }
    }

    /// The URL is not parsed as a flag's value, since that error would repeat a secret in it.
    pub(super) fn destination(&self, upstream: &str, output: &Path) -> Result<Destination> {
        let upstream = BaseUrl::parse(upstream).map_err(|bad| match bad {
            BadUrl::NotHttp => {
                "--upstream must be an http or https URL, such as https://api.openai.com/v1"
            }
            BadUrl::Credentials => {
                "--upstream must not hold a user or password; the reviewer sends its own key"
            }
        })?;
        let policy = Policy::default().with(&self.policy.load()?.settings);
        Ok(Destination { upstream, output: output.into(), policy })
    }
}
