//! The kinds of input, and the reader for each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{
    InputError, ReadOptions, boatstack, gaston,
    inputs::{Emit, Source},
    json::Outline,
    labels::Labels,
    recording, review_rounds, table,
};

/// What a file or folder was read as.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the display names are the documentation")]
pub enum Format {
    #[strum(to_string = "Gaston run artifact")]
    GastonArtifact,
    #[strum(to_string = "Gaston transcripts")]
    GastonTranscripts,
    #[strum(to_string = "Gaston label corpus")]
    GastonLabels,
    #[strum(to_string = "review rounds")]
    ReviewRounds,
    #[strum(to_string = "Boatstack store")]
    BoatstackStore,
    #[strum(to_string = "Boatstack receipt")]
    BoatstackReceipt,
    #[strum(to_string = "Boatstack attestation")]
    BoatstackAttestation,
    #[strum(to_string = "retrial recording")]
    Recording,
    #[strum(to_string = "table of findings")]
    FindingsTable,
    #[strum(to_string = "table of loops")]
    LoopTable,
    #[strum(to_string = "label sheet")]
    LabelSheet,
}

impl Format {
    /// The format of a file with this content.
    pub(crate) fn detect(content: &[u8]) -> Option<Self> {
        let outline = Outline::of(content);
        [gaston::detect, review_rounds::detect, boatstack::detect, recording::detect]
            .iter()
            .find_map(|detect| detect(&outline))
            .or_else(|| table::detect(content))
    }

    /// The labels in `source`, which are needed before any case is read.
    pub(crate) fn labels(self, source: &Source) -> Result<Option<Labels>, InputError> {
        match self {
            Self::GastonLabels => gaston::labels::read(source).map(Some),
            Self::LabelSheet => table::read_labels(source).map(Some),
            _ => Ok(None),
        }
    }

    /// Streams the cases in `source`.
    pub(crate) fn read(
        self,
        source: &Source,
        options: &ReadOptions,
        emit: Emit,
    ) -> Result<(), InputError> {
        match self {
            Self::GastonArtifact => gaston::artifact::read(source, options.detail, emit),
            Self::GastonTranscripts => gaston::transcripts::read(source, emit),
            Self::GastonLabels | Self::LabelSheet => Ok(()),
            Self::FindingsTable => table::read_findings(source, options, emit),
            Self::LoopTable => table::read_loops(source, emit),
            Self::ReviewRounds => review_rounds::read(source, emit),
            Self::BoatstackStore | Self::BoatstackReceipt | Self::BoatstackAttestation => {
                boatstack::read(source, emit)
            }
            Self::Recording => recording::read(source, emit),
        }
    }
}
