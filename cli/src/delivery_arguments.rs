//! The flags of the commands that post reviews on GitHub.

use std::num::NonZeroUsize;

use retrial_live::github::DeliveryOptions;

use crate::{arguments::parse_amount, model_arguments::BasePolicyArgs};

#[derive(clap::Args)]
pub struct ApiArgs {
    /// GitHub's API [default: GITHUB_API_URL, or https://api.github.com]
    #[arg(long, global = true, value_name = "URL", help_heading = "Global")]
    api_url: Option<String>,
}

#[derive(clap::Args)]
pub struct DeliveryArgs {
    /// Conclude a review that is in doubt as neutral, on which a required check passes
    #[arg(long)]
    doubt_passes: bool,
    /// Let the pull request's author resolve a finding that blocks
    #[arg(long)]
    author_may_resolve: bool,
    /// Start no review once this pull request's reviews have cost this much
    #[arg(long, value_name = "USD", default_value = "5", value_parser = parse_amount)]
    max_total_cost_usd: f64,
    /// With 1, a review sends only one request to the model at a time
    #[arg(long, value_name = "N", default_value = "8")]
    parallel: NonZeroUsize,
}

impl ApiArgs {
    pub fn url(&self) -> String {
        let named = self.api_url.clone().or(std::env::var("GITHUB_API_URL").ok());
        named.filter(|url| !url.is_empty()).unwrap_or_else(|| "https://api.github.com".into())
    }
}

impl DeliveryArgs {
    pub fn options(&self, policy: &BasePolicyArgs) -> DeliveryOptions {
        DeliveryOptions {
            overrides: policy.overrides(),
            policy_file: policy.policy.clone(),
            parallel: self.parallel,
            doubt_passes: self.doubt_passes,
            author_may_resolve: self.author_may_resolve,
            max_total_cost_usd: self.max_total_cost_usd,
        }
    }
}
