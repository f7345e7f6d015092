//! Which settings a live review runs under. A change cannot choose its own.

use std::path::{Path, PathBuf};

use retrial_corpus::policy_file::{self, DEFAULT_NAME, PolicyFile};
use retrial_harness::policy::Settings;
use retrial_live::review::Comparison;

use crate::{exit::Result, output};

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub(super) struct PolicyArgs {
    /// Read this policy file in place of ./retrial.toml as --base has it
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Override one setting, such as budget.max_cost_usd=0.5
    #[arg(long, value_name = "KEY=VALUE", value_parser = policy_file::parse_setting)]
    set: Vec<Settings>,
}

impl PolicyArgs {
    /// The settings for reviewing one change, or without one a corpus.
    pub(super) fn load(&self, change: Option<&Comparison>) -> Result<Settings> {
        let mut settings = match &self.policy {
            Some(path) => PolicyFile::read(path)?.settings,
            None => default_settings(change)?,
        };
        settings.0.extend(self.set.iter().flatten().cloned());
        Ok(settings)
    }
}

fn default_settings(change: Option<&Comparison>) -> Result<Settings> {
    let path = Some(Path::new(DEFAULT_NAME)).filter(|path| path.exists());
    let on_disk = path.map(PolicyFile::read).transpose().map(|f| f.unwrap_or_default().settings);
    let in_base = change.map(|change| change.base_policy(Path::new("."))).transpose()?;
    let Some(PolicyFile { settings, .. }) = in_base.flatten() else { return Ok(on_disk?) };
    if on_disk.ok().as_ref() != Some(&settings) {
        output::note(format!(
            "{DEFAULT_NAME} differs from the base, whose settings apply; to use another file, \
             name it with --policy"
        ));
    }
    Ok(settings)
}
