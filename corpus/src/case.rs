//! The typed cases that every reader produces.

use std::sync::Arc;

use retrial_harness::{
    convergence::Round,
    finding::{Confidence, Severity},
    policy::Settings,
    verification::{PublicationReason, ReviewRecord, VerificationReason},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Format,
    baseline::Kind,
    gaston::transcripts::{Transcript, TranscriptGates},
    labels::Labeller,
    recording::Recording,
};

/// One thing to replay.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// What reports call it. No two cases of one kind have the same.
    pub id: String,
    /// The file it came from.
    pub origin: Arc<Origin>,
    /// What was recorded.
    pub body: Body,
}

/// What the cases of one file have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    /// The file or folder, as the user named it.
    pub path: String,
    /// What it was read as.
    #[serde(default = "case_lines")]
    pub format: Format,
    /// Whether a simulator made it.
    #[serde(default)]
    pub synthetic: bool,
    /// The settings it was recorded under, where they differ from the defaults.
    #[serde(default)]
    pub settings: Settings,
    /// What was run.
    #[serde(default)]
    pub run: RunIdentity,
    /// Limits on the file's transcripts as a whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gates: Option<TranscriptGates>,
}

/// What must be equal for two runs to be comparable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunIdentity {
    /// The reviewing model.
    pub model: Option<String>,
    /// The hash of the corpus that was reviewed.
    pub corpus_sha256: Option<String>,
    /// The hash of the reviewer's prompts and code.
    pub harness_fingerprint: Option<String>,
}

/// What was recorded of a case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// Candidates, verdicts and evidence.
    Review(Box<Review>),
    /// Provider responses and tool results of one agent phase.
    Transcript(Box<Transcript>),
    /// Rounds of findings.
    Loop(Loop),
    /// A whole review, from its first request.
    Recording(Box<Recording>),
    /// One pull request's findings, with only their confidences and labels.
    Findings(Vec<RatedFinding>),
    /// How each tool did on one pull request of a benchmark.
    Scores(Vec<ToolScore>),
    /// A case that cannot be replayed.
    Skipped(Skipped),
}

/// A recorded review.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// The pull request, as `repository#number`. Reviews of the same one are not independent.
    pub pull_request: Option<String>,
    /// What the models produced.
    pub record: ReviewRecord,
    /// What the reviewer made of that at the time.
    pub recorded: Recorded,
    /// What it spent.
    pub usage: Usage,
}

/// A review's outcome at the time it ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recorded {
    /// The published findings, as `path:line:title`.
    pub published: Option<Vec<String>>,
    /// Each candidate's reasons, in id order.
    pub fates: Option<Vec<RecordedFate>>,
}

/// The rules that decided one candidate at the time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RecordedFate {
    /// The evidence rule.
    pub verification: VerificationReason,
    /// The publication rule.
    pub publication: PublicationReason,
}

/// What a case spent. `None` means not recorded, never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    /// Provider attempts.
    pub model_requests: Option<u64>,
    /// Tool calls that were executed.
    pub tool_calls: Option<u64>,
    /// Input tokens, as the provider reported them.
    pub input_tokens: Option<u64>,
    /// Output tokens.
    pub output_tokens: Option<u64>,
    /// Cost in US dollars.
    pub cost_usd: Option<f64>,
}

/// The reviews of one change, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Loop {
    /// The rounds.
    pub rounds: Vec<Round>,
    /// Why the recording stops.
    #[serde(default)]
    pub end: LoopEnd,
    /// The project or reviewer it came from, where one file mixes several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// What a reader should know, such as a gap or a round that was inferred to be clean.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// Why the recording of a loop stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LoopEnd {
    /// The file does not say.
    #[default]
    Unknown,
    /// The change was merged.
    Merged,
    /// The loop was still going.
    Running,
    /// The recording policy closed it.
    Converged,
    /// The recording policy's own window or bound stopped it.
    Escalated,
}

/// One row of a findings table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RatedFinding {
    /// Its name within its case.
    pub id: String,
    /// How sure the reviewer was.
    pub confidence: Confidence,
    /// Whether it is real, if anyone has said.
    #[serde(default)]
    pub label: Option<bool>,
    /// How bad it is.
    #[serde(default)]
    pub severity: Option<Severity>,
    /// Who gave the label.
    #[serde(default)]
    pub by: Labeller,
}

/// How one tool did on one pull request, as a benchmark's judge scored it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolScore {
    /// The tool.
    pub tool: String,
    /// Known bugs that it reported.
    pub tp: u32,
    /// Its comments that match no known bug.
    pub fp: u32,
    /// Known bugs that it missed.
    #[serde(rename = "fn")]
    pub missed: u32,
}

/// Why a case cannot be replayed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Skipped {
    /// The reason, for a person.
    pub reason: String,
    /// Whether the review itself failed, so that it is known to have published nothing.
    pub failed: bool,
    /// The pull request, as `repository#number`.
    pub pull_request: Option<String>,
    /// What it spent.
    pub usage: Usage,
}

fn case_lines() -> Format {
    Format::CaseLines
}

impl Case {
    /// Comes between a name and a number in the id of a further case with the same name.
    const TAKE: &str = "~take";

    /// The id of one of the cases that have this name, counting from 1.
    pub fn id_of_take(name: &str, take: u32) -> String {
        if take == 1 { name.to_owned() } else { format!("{name}{}{take}", Self::TAKE) }
    }

    /// The name that its file gives it, which labels use. Several runs of a case share it.
    pub fn name(&self) -> &str {
        Self::name_of(&self.id)
    }

    /// The [name](Self::name) of the case with this id.
    pub fn name_of(id: &str) -> &str {
        let unnumbered = id.trim_end_matches(|c: char| c.is_ascii_digit());
        unnumbered.strip_suffix(Self::TAKE).filter(|_| unnumbered != id).unwrap_or(id)
    }
}

impl Body {
    /// The kind within which its id is unique. A review that failed is still a review.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Transcript(_) => Kind::Transcript,
            Self::Loop(_) => Kind::Loop,
            Self::Review(_)
            | Self::Recording(_)
            | Self::Findings(_)
            | Self::Scores(_)
            | Self::Skipped(_) => Kind::Review,
        }
    }
}

impl Origin {
    /// An origin with no settings or identity.
    pub fn new(path: impl Into<String>, format: Format) -> Self {
        Self {
            path: path.into(),
            format,
            synthetic: false,
            settings: Settings::default(),
            run: RunIdentity::default(),
            gates: None,
        }
    }
}
