//! The flags of `retrial review`.

use std::{num::NonZeroUsize, path::PathBuf};

use retrial_live::{
    review::{Changes, PlanOptions, PolicyOptions, PolicySource},
    shard::Shard,
};

use crate::{
    arguments::parse_amount,
    model_arguments::{BasePolicyArgs, ModelArgs},
};

#[derive(clap::Args)]
#[command(after_help = "The key comes from RETRIAL_API_KEY, or from OPENROUTER_API_KEY, \
                        OPENAI_API_KEY or ANTHROPIC_API_KEY for their own hosts.")]
pub struct Args {
    /// The repository, or with --cases the folder that holds the clones
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// The revision that the change is to be merged into
    #[arg(long, value_name = "REV", required_unless_present = "cases")]
    base: Option<String>,
    /// The revision to review
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    head: String,
    /// The pull request, whose successive heads form a loop [default: the head's branch]
    #[arg(long, value_name = "ID")]
    pr: Option<String>,
    /// Review every pull request in this JSON list, such as `github pull --corpus` writes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["base", "head", "pr"])]
    pub(super) cases: Option<PathBuf>,
    /// Review only this part of --cases, such as 2/8
    #[arg(long, value_name = "I/N", requires = "cases", conflicts_with = "base")]
    pub(super) shard: Option<Shard>,
    /// Review up to this many of --cases at once. With 1, only one request is sent at a time
    #[arg(long, value_name = "N", default_value = "8")]
    pub(super) parallel: NonZeroUsize,
    /// Stop once all of --cases together have cost this much
    #[arg(long, value_name = "USD", default_value = "2", conflicts_with = "base", value_parser = parse_amount)]
    max_total_cost_usd: f64,
    /// Verify the candidates in these recordings or this Gaston artifact, and skip discovery
    #[arg(long, value_name = "PATH")]
    discovery_from: Option<PathBuf>,
    /// Record to this file, or with --cases this folder [default: under .private/recordings]
    #[arg(long, value_name = "PATH")]
    record: Option<PathBuf>,
    /// Go on with an earlier run of the same command: finish what was interrupted, and retry what failed
    #[arg(long)]
    resume: bool,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: OutputFormat,
    #[command(flatten)]
    pub(super) model: ModelArgs,
    #[command(flatten)]
    policy: BasePolicyArgs,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum OutputFormat {
    /// For people
    #[default]
    Text,
    /// What `retrial replay --format json` prints for the recording
    Json,
    /// A review for `retrial loop submit`
    Codex,
    /// For a comment on any forge
    Markdown,
    /// For code hosts and editors
    Sarif,
}

impl Args {
    pub(super) fn plan_options(&self) -> PlanOptions {
        let changes = match &self.cases {
            Some(file) => Changes::Corpus {
                file: file.clone(),
                clones: self.repo.clone(),
                max_total_cost_usd: self.max_total_cost_usd,
                shard: self.shard,
            },
            None => Changes::One {
                repo: self.repo.clone(),
                base: self.base.clone().unwrap_or_default(),
                head: self.head.clone(),
                pull_request: self.pr.clone(),
            },
        };
        PlanOptions {
            changes,
            discovery_from: self.discovery_from.clone(),
            record_to: self.record.clone(),
            resume: self.resume,
        }
    }

    pub(super) fn policy_options(&self) -> PolicyOptions {
        let source = match &self.policy.policy {
            Some(file) => PolicySource::File(file.clone()),
            None => PolicySource::Folder(".".into()),
        };
        PolicyOptions { source, overrides: self.policy.overrides() }
    }
}
