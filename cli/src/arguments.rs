//! The flags that several commands share.

use std::path::{Path, PathBuf};

use retrial_corpus::{
    InputError, Inputs, ReadOptions,
    stored::policy_file::{self, PolicyFile},
};
use retrial_harness::policy::Settings;

/// Which policy applies.
#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct PolicyArgs {
    /// Read this policy file in place of ./retrial.toml
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Override one setting, such as convergence.stall_window=4
    #[arg(long, value_name = "KEY=VALUE", value_parser = policy_file::parse_setting)]
    set: Vec<Settings>,
}

impl PolicyArgs {
    /// Takes `file` as the policy file, unless `--policy` names one.
    pub fn default_to(&mut self, file: Option<&Path>) {
        self.policy = self.policy.take().or(file.map(Path::to_owned));
    }

    /// The policy file that applies, if any does.
    pub fn file(&self) -> Option<&Path> {
        let default = Some(Path::new(policy_file::DEFAULT_NAME)).filter(|path| path.exists());
        self.policy.as_deref().or(default)
    }

    /// The policy file with `--set` applied. Its settings override a recording's own.
    pub fn load(&self) -> Result<PolicyFile, InputError> {
        let mut file = self.file().map(PolicyFile::read).transpose()?.unwrap_or_default();
        file.settings.0.extend(self.set.iter().flatten().cloned());
        Ok(file)
    }
}

/// How to read the paths.
#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Read which findings are real from a CSV sheet, a JSON list of known bugs, or a folder of them
    #[arg(long, value_name = "PATH")]
    pub labels: Vec<PathBuf>,
    /// The highest confidence that a CSV file could hold
    #[arg(long, value_name = "TOP", default_value = "1", value_parser = ["1", "100"])]
    confidence_scale: String,
    /// Count only this bot's comments in a GitHub export
    #[arg(long, value_name = "LOGIN")]
    reviewer: Option<String>,
}

impl InputArgs {
    pub fn open(&self, paths: &[PathBuf]) -> Result<Inputs, InputError> {
        Inputs::open(paths, &self.labels)
    }

    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            percent_confidence: self.confidence_scale == "100",
            reviewer: self.reviewer.clone(),
            ..ReadOptions::default()
        }
    }
}

/// An amount of US dollars.
pub fn parse_amount(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse().ok().filter(|&usd: &f64| usd > 0.0);
    amount.ok_or("expected an amount above 0, such as 1.50")
}
