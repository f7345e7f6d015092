//! The flags of the commands that review a change: its model, and its base's policy.

use std::{env, path::PathBuf, sync::Arc};

use retrial_corpus::stored::policy_file;
use retrial_harness::{
    agent::{Dialect, Effort, Routing},
    policy::Settings,
};
use retrial_live::{
    dependencies::{Dependencies, Registry},
    review::{Endpoint, ModelOptions, ReviewerSetup},
};

use crate::exit::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// The model's name at the endpoint
    #[arg(long, value_name = "NAME")]
    model: String,
    /// The provider's address, such as https://api.anthropic.com or http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    base_url: String,
    /// The API to speak: chat-completions, responses or messages [default: the host's own]
    #[arg(long, value_name = "API", value_parser = dialect)]
    dialect: Option<Dialect>,
    /// How hard a reasoning model thinks: none, minimal, low, medium, high, xhigh or max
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
    /// Let the model read locked dependencies from this registry, as pypi=URL, npm=URL or cargo=URL; may be repeated
    #[arg(long, value_name = "KIND=URL")]
    registry: Vec<Registry>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct BasePolicyArgs {
    /// Read this policy file in place of retrial.toml as the base has it
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Override one setting, such as budget.max_cost_usd=0.5
    #[arg(long, value_name = "KEY=VALUE", value_parser = policy_file::parse_setting)]
    set: Vec<Settings>,
}

impl ModelArgs {
    pub fn setup(&self) -> Result<ReviewerSetup> {
        self.setup_with_cache(".private/packages".into())
    }

    /// Downloaded dependencies are kept in `packages`.
    pub fn setup_with_cache(&self, packages: PathBuf) -> Result<ReviewerSetup> {
        let endpoint = Endpoint::new(&self.base_url, |name| env::var(name).ok())?;
        let options = ModelOptions {
            model: self.model.clone(),
            dialect: self.dialect,
            effort: self.effort,
            json_object: self.json_object,
            routing: Routing {
                only: self.provider.clone(),
                allow_data_collection: self.allow_data_collection,
                zero_data_retention: self.zdr,
            },
        };
        let provider = options.at(&endpoint)?;
        let dependencies = (!self.registry.is_empty())
            .then(|| Arc::new(Dependencies::new(self.registry.clone(), packages)));
        Ok(ReviewerSetup { endpoint, provider, dependencies })
    }
}

impl BasePolicyArgs {
    pub fn overrides(&self) -> Settings {
        Settings(self.set.iter().flatten().cloned().collect())
    }
}

fn dialect(text: &str) -> std::result::Result<Dialect, &'static str> {
    text.parse().map_err(|_| "expected chat-completions, responses or messages")
}

fn effort(text: &str) -> std::result::Result<Effort, &'static str> {
    text.parse().map_err(|_| "expected none, minimal, low, medium, high, xhigh or max")
}
