//! The kinds of input, and the reader for each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{
    InputError, ReadOptions, boatstack, codex, gaston, github,
    inputs::{Blocks, Emit, File, Source},
    json::Outline,
    labels::Labels,
    limits::{self, Limit},
    martian, pack, recording, review_rounds, table,
};

/// What a file or folder was read as.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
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
    #[strum(to_string = "Gaston manifest")]
    GastonManifest,
    #[strum(to_string = "Codex reviews")]
    CodexReviews,
    #[strum(to_string = "GitHub export")]
    GithubExport,
    #[strum(to_string = "Martian evaluations")]
    MartianEvaluations,
    #[strum(to_string = "retrial pack")]
    Pack,
    #[strum(to_string = "retrial cases")]
    CaseLines,
}

impl Format {
    /// The format of a file with this content.
    pub(crate) fn detect(content: &[u8]) -> Option<Self> {
        const BY_KEYS: &[fn(&Outline) -> Option<Format>] = &[
            gaston::detect,
            review_rounds::detect,
            boatstack::detect,
            recording::detect,
            pack::lines::detect,
            github::detect,
            martian::detect,
        ];
        if pack::is_pack(content) {
            return Some(Self::Pack);
        }
        let outline = Outline::of(content);
        (BY_KEYS.iter().find_map(|detect| detect(&outline)))
            .or_else(|| table::detect(content))
            .or_else(|| codex::detect(&outline, content))
    }

    /// Whether a file of this format can hold cases, and not only labels or a list.
    pub fn holds_cases(self) -> bool {
        !matches!(
            self,
            Self::GastonLabels
                | Self::LabelSheet
                | Self::GastonManifest
                | Self::BoatstackAttestation
        )
    }

    /// The size up to which a file of this format is read at once.
    pub(crate) fn limit_in_memory(self) -> Limit {
        if self == Self::CodexReviews { limits::TEXT } else { limits::IN_MEMORY }
    }

    /// The labels in `file`, which are needed before any case is read.
    pub(crate) fn labels(self, file: &File) -> Result<Labels, InputError> {
        match self {
            Self::GastonLabels => gaston::labels::read(&file.open(self)?),
            Self::LabelSheet => table::read_labels(&file.open(self)?),
            Self::Pack => pack::verified_labels(&file.blocks()?),
            Self::CaseLines => pack::lines::labels(&file.blocks()?),
            _ => Ok(Labels::default()),
        }
    }

    /// Streams the cases in `blocks`.
    pub(crate) fn read(
        self,
        blocks: &Blocks,
        options: &ReadOptions,
        emit: Emit,
    ) -> Result<(), InputError> {
        let whole = || Source::load(blocks, self);
        match self {
            Self::GastonArtifact => gaston::artifact::read(blocks, options.detail, emit),
            Self::GastonTranscripts => gaston::transcripts::read(blocks, emit),
            Self::GastonLabels | Self::LabelSheet | Self::GastonManifest => Ok(()),
            Self::MartianEvaluations => martian::read(&whole()?, emit),
            Self::Pack => pack::read(blocks, options.detail, emit),
            Self::CaseLines => pack::lines::read(blocks, options.detail, emit),
            Self::CodexReviews | Self::GithubExport => {
                unreachable!("their files are read in groups")
            }
            Self::FindingsTable => table::read_findings(&whole()?, options, emit),
            Self::LoopTable => table::read_loops(&whole()?, emit),
            Self::ReviewRounds => review_rounds::read(blocks, emit),
            Self::BoatstackStore | Self::BoatstackReceipt | Self::BoatstackAttestation => {
                boatstack::read(&whole()?, emit)
            }
            Self::Recording => recording::read(&whole()?, emit),
        }
    }
}
