//! The kinds of input, and the reader for each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{
    InputError, ReadOptions, boatstack, codex, gaston, github,
    inputs::{Emit, File, Source},
    json::Outline,
    labels::Labels,
    martian, pack, recording, review_rounds, table,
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

    /// The labels in `file`, which are needed before any case is read.
    pub(crate) fn labels(self, file: &File) -> Result<Labels, InputError> {
        let read = match self {
            Self::GastonLabels => gaston::labels::read,
            Self::LabelSheet => table::read_labels,
            Self::Pack => pack::verified_labels,
            Self::CaseLines => pack::lines::labels,
            _ => return Ok(Labels::default()),
        };
        read(&file.open(self)?)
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
            Self::GastonLabels | Self::LabelSheet | Self::GastonManifest => Ok(()),
            Self::MartianEvaluations => martian::read(source, emit),
            Self::Pack => pack::read(source, options.detail, emit),
            Self::CaseLines => pack::lines::read(source, options.detail, emit),
            Self::CodexReviews | Self::GithubExport => {
                unreachable!("their files are read in groups")
            }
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
