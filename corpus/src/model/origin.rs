//! Where cases come from.

use std::borrow::Cow;

use retrial_harness::policy::{Key, Policy, Setting, Settings};
use schemars::JsonSchema;
use serde::Serialize;

use super::transcript::TranscriptGates;

/// What the cases of one file have in common.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// The file or folder, as the user named it.
    pub path: String,
    /// The key of the format that it was read as, such as `gaston_artifact`.
    pub format: Cow<'static, str>,
    /// Whether a simulator made it.
    pub synthetic: bool,
    /// The settings it was recorded under, where they differ from the defaults.
    pub settings: Settings,
    pub run: RunIdentity,
    /// Limits on the file's transcripts as a whole.
    pub gates: Option<TranscriptGates>,
}

/// What must be equal for two runs to be comparable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct RunIdentity {
    /// The reviewing model.
    pub model: Option<String>,
    /// The hash of the corpus that was reviewed.
    pub corpus_sha256: Option<String>,
    /// The hash of the reviewer's prompts and code.
    pub harness_fingerprint: Option<String>,
}

impl Origin {
    /// The origin of findings that were posted, so that no threshold withheld any of them.
    pub(crate) fn of_posted_findings(self, synthetic: bool) -> Self {
        let no_threshold = Setting::new(Key::MinConfidence, 0).expect("0 is a confidence");
        Self { synthetic, settings: Settings(vec![no_threshold]), ..self }
    }

    /// The policy that its cases were recorded under.
    pub fn policy(&self) -> Policy {
        Policy::default().with(&self.settings)
    }

    /// An origin with no settings or identity.
    pub fn new(path: impl Into<String>, format: &'static str) -> Self {
        Self {
            path: path.into(),
            format: format.into(),
            synthetic: false,
            settings: Settings::default(),
            run: RunIdentity::default(),
            gates: None,
        }
    }
}
