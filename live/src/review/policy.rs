//! Which settings a live review runs under. A change cannot choose its own.

use std::path::{Path, PathBuf};

use retrial_corpus::{
    InputError,
    stored::policy_file::{DEFAULT_NAME, PolicyFile},
};
use retrial_harness::policy::{Policy, Settings};

use super::{CommitRange, ReviewError, ReviewEvent};

pub struct PolicyOptions {
    pub source: PolicySource,
    /// These win over the file's settings.
    pub overrides: Settings,
}

pub enum PolicySource {
    /// This file, as it is on disk.
    File(PathBuf),
    /// The policy file of this folder, as the base has it if the change could have edited it.
    Folder(PathBuf),
}

/// The policy for reviewing one `change`, or without one a corpus.
pub fn load_policy(
    options: &PolicyOptions,
    change: Option<&CommitRange>,
    on_event: &dyn Fn(ReviewEvent),
) -> Result<Policy, ReviewError> {
    let mut settings = match &options.source {
        PolicySource::File(path) => PolicyFile::read(path)?.settings,
        PolicySource::Folder(folder) => folder_settings(folder, change, on_event)?,
    };
    settings.0.extend(options.overrides.0.iter().cloned());
    let policy = default_policy().with(&settings);

    let has_input_price = policy.budget.usd_per_million_input_tokens.is_some();
    let has_output_price = policy.budget.usd_per_million_output_tokens.is_some();
    if has_input_price != has_output_price {
        return Err(ReviewError::OnlyOnePrice);
    }
    Ok(policy)
}

/// The built-in settings of a live run, which explores for one turn more than a transcript.
fn default_policy() -> Policy {
    let mut policy = Policy::default();
    policy.agent.max_exploration_turns = 2;
    policy
}

fn folder_settings(
    folder: &Path,
    change: Option<&CommitRange>,
    on_event: &dyn Fn(ReviewEvent),
) -> Result<Settings, ReviewError> {
    let on_disk = settings_on_disk(folder);
    let in_base = match change {
        Some(change) => change.base_policy(folder)?,
        None => None,
    };
    let Some(PolicyFile { settings, .. }) = in_base else { return Ok(on_disk?) };
    if on_disk.ok().as_ref() != Some(&settings) {
        on_event(ReviewEvent::PolicyDiffersFromBase);
    }
    Ok(settings)
}

fn settings_on_disk(folder: &Path) -> Result<Settings, InputError> {
    let path = folder.join(DEFAULT_NAME);
    // An error names the file as the user would.
    let path = path.strip_prefix(".").unwrap_or(&path);
    if path.exists() { Ok(PolicyFile::read(path)?.settings) } else { Ok(Settings::default()) }
}
