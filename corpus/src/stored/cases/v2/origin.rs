//! Where cases come from, and the notes on that.

use std::borrow::Cow;

use retrial_harness::policy::Settings;
use serde::{Deserialize, Serialize};

use super::transcript::TranscriptGates;
use crate::{
    model::{self, SourceNote},
    stored::conversion::{Stored, stored},
};

stored! {
    /// What the cases of one file have in common.
    #[serde(deny_unknown_fields)]
    struct Origin for model::Origin {
        /// The file or folder, as the user named it.
        "path" => path: String,
        /// What it was read as, such as `gaston_artifact`.
        #[serde(default = "case_lines")]
        "format" => format: Cow<'static, str>,
        /// Whether a simulator made it.
        #[serde(default)]
        "synthetic" => synthetic: bool,
        /// The settings it was recorded under, where they differ from the defaults.
        #[serde(default)]
        "settings" => settings: Settings,
        /// What was run.
        #[serde(default)]
        "run" => run: RunIdentity,
        /// Limits on the file's transcripts as a whole.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        "gates" => gates: Option<TranscriptGates>,
    }

    /// What must be equal for two runs to be comparable.
    #[derive(Default)]
    #[serde(default)]
    struct RunIdentity for model::RunIdentity {
        /// The reviewing model.
        "model" => model: Option<String>,
        /// The hash of the corpus that was reviewed.
        "corpus_sha256" => corpus_sha256: Option<String>,
        /// The hash of the reviewer's prompts and code.
        "harness_fingerprint" => harness_fingerprint: Option<String>,
    }
}

fn case_lines() -> Cow<'static, str> {
    "case_lines".into()
}

/// A remark about one source.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Note {
    file: String,
    message: String,
}

impl From<&model::Note> for Note {
    fn from(note: &model::Note) -> Self {
        Self { file: note.file.clone(), message: note.message.to_string() }
    }
}

impl From<Note> for SourceNote {
    fn from(Note { file, message }: Note) -> Self {
        Self::Stored { file, message }
    }
}
