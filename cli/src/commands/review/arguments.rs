//! The flags of `retrial review`.

use std::{env, path::PathBuf};

use retrial_harness::agent::{Effort, Provider, Routing};
use retrial_live::review::{Batch, Endpoint, Gateway, Reviewer, default_policy};

use super::policy::PolicyArgs;
use crate::exit::Result;

#[derive(clap::Args)]
#[command(after_help = "The key comes from RETRIAL_API_KEY, or from OPENROUTER_API_KEY or \
                        OPENAI_API_KEY for their own hosts.")]
pub struct Args {
    /// The repository, or with --cases the folder that holds the clones
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub(super) repo: PathBuf,
    /// The revision that the change is to be merged into
    #[arg(long, value_name = "REV", required_unless_present = "cases")]
    pub(super) base: Option<String>,
    /// The revision to review
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    pub(super) head: String,
    /// The pull request, whose successive heads form a loop [default: the head's branch]
    #[arg(long, value_name = "ID")]
    pub(super) pr: Option<String>,
    /// Review every case of this label corpus
    #[arg(long, value_name = "FILE", conflicts_with_all = ["base", "head", "pr"])]
    pub(super) cases: Option<PathBuf>,
    /// Stop once all of --cases together have cost this much
    #[arg(long, value_name = "USD", default_value = "2", conflicts_with = "base", value_parser = amount)]
    max_total_cost_usd: f64,
    /// Verify the candidates in these recordings or this Gaston artifact, and skip discovery
    #[arg(long, value_name = "PATH")]
    pub(super) discovery_from: Option<PathBuf>,
    /// Record to this file, or with --cases this folder [default: under .private/recordings]
    #[arg(long, value_name = "PATH")]
    pub(super) record: Option<PathBuf>,
    /// Go on with an earlier run of the same command: finish what was interrupted, and retry what failed
    #[arg(long)]
    pub(super) resume: bool,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    pub(super) policy: PolicyArgs,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    /// For people
    #[default]
    Text,
    /// What `retrial replay --format json` prints for the recording
    Json,
    /// A review for `retrial loop submit`
    Codex,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
struct ModelArgs {
    /// The model's name at the endpoint
    #[arg(long, value_name = "NAME")]
    model: String,
    /// An OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    base_url: String,
    /// How hard a reasoning model thinks: low, medium, high, xhigh or max
    #[arg(long, value_name = "LEVEL", value_parser = effort)]
    effort: Option<Effort>,
    /// Ask for any JSON object, where the endpoint takes no JSON Schema
    #[arg(long)]
    json_object: bool,
    /// OpenRouter: use only this provider; may be repeated
    #[arg(long, value_name = "SLUG")]
    provider: Vec<String>,
    /// OpenRouter: allow providers that may keep or train on your code
    #[arg(long)]
    allow_data_collection: bool,
    /// OpenRouter: use only providers that retain nothing
    #[arg(long, conflicts_with = "allow_data_collection")]
    zdr: bool,
}

impl Args {
    pub(super) fn reviewer(&self) -> Result<Reviewer> {
        if self.format == Format::Codex && self.cases.is_some() {
            return Err("--format codex describes one review, so it cannot go with --cases".into());
        }
        let ModelArgs { model, base_url, effort, json_object, .. } = &self.model;
        let endpoint = Endpoint::new(base_url, |name| env::var(name).ok())?;
        let routing = Routing {
            only: self.model.provider.clone(),
            allow_data_collection: self.model.allow_data_collection,
            zero_data_retention: self.model.zdr,
        };
        let is_routed = endpoint.gateway() == Some(Gateway::OpenRouter);
        if !is_routed && routing != Routing::default() {
            return Err(
                "--provider, --allow-data-collection and --zdr need OpenRouter's URL".into()
            );
        }
        let provider = Provider {
            model: model.clone(),
            effort: *effort,
            json_object: *json_object,
            completion_tokens: endpoint.gateway() == Some(Gateway::OpenAi),
            routing: is_routed.then_some(routing),
        };
        let batch = self.cases.is_some().then(|| Batch::new(self.max_total_cost_usd));
        Ok(Reviewer { endpoint, provider, policy: default_policy(), batch })
    }
}

fn amount(text: &str) -> std::result::Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse().ok().filter(|&usd: &f64| usd > 0.0);
    amount.ok_or("expected an amount above 0, such as 1.50")
}

fn effort(text: &str) -> std::result::Result<Effort, &'static str> {
    text.parse().map_err(|_| "expected low, medium, high, xhigh or max")
}
