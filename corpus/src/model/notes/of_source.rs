//! Notes on a file, a folder or the labels.

use std::fmt;

use itertools::Itertools;
use retrial_harness::policy::Settings;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::{InputError, ids};

use crate::model::labels::FindingLabel;

/// A remark about one source.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Note {
    /// The source.
    pub file: String,
    /// The remark.
    #[schemars(with = "String")]
    pub message: SourceNote,
}

/// What there is to say about a source.
#[derive(Clone, Debug, PartialEq)]
pub enum SourceNote {
    NamedTwice,
    /// Why a file that was probably meant to be read could not be.
    NearMiss {
        place: Option<String>,
        fault: String,
    },
    CasesHeldEarlier {
        names: Vec<String>,
    },
    CasesRenamed {
        ids: Vec<String>,
    },
    /// The settings in which it differs from the source that has the most cases.
    OtherSettings {
        differences: Settings,
        leader: String,
    },

    RepeatedRows {
        count: usize,
    },
    NoLabelColumn,
    LabelledByModel {
        count: usize,
    },
    IgnoredColumns {
        names: Vec<String>,
    },
    UnknownSeverities {
        words: Vec<String>,
    },
    ConfidenceScaleInDoubt,

    CommentsExportedTwice {
        count: usize,
    },
    UnreviewedPullRequests {
        count: usize,
    },
    NoticesOfNoReview {
        count: usize,
    },
    CommentsByPeople {
        count: usize,
        logins: Vec<String>,
    },

    SkippedEvaluations {
        count: usize,
    },
    EvaluationsWithErrors {
        count: usize,
    },

    SessionsWithoutReview {
        count: usize,
    },
    ReviewsWithoutParent {
        count: usize,
    },

    EmptyStore,
    InterruptedCommand,
    FlawedReceipt {
        flaw: String,
    },
    OnlyAnAttestation,

    LabelsWithoutCase {
        cases: Vec<String>,
    },
    /// Each case, with the findings that it lacks.
    LabelsWithoutFinding {
        findings: Vec<(String, Vec<String>)>,
    },
    /// Each id as it was written, and as the inputs spell it.
    LabelsRespelled {
        cases: Vec<[String; 2]>,
        findings: Vec<[String; 2]>,
    },
    CasesOvershadowed {
        cases: Vec<String>,
    },

    /// A note on one of the sources of a pack or of JSON Lines, which keep only its words.
    Stored {
        file: String,
        message: String,
    },
}

impl fmt::Display for SourceNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NamedTwice => write!(f, "it is among the inputs twice, and is read once"),
            Self::NearMiss { place: Some(place), fault } => write!(f, "{place}: {fault}"),
            Self::NearMiss { place: None, fault } => write!(f, "{fault}"),
            Self::CasesHeldEarlier { names } => {
                let names = first_ids(names);
                write!(f, "an earlier input holds the same case, so it counts once: {names}")
            }
            Self::CasesRenamed { ids } => write!(
                f,
                "another case has the same id, so both are kept and this one is renamed: {}",
                first_ids(ids)
            ),
            Self::OtherSettings { differences, leader } => write!(
                f,
                "recorded under {}, unlike {leader}. Each case keeps its own settings, except that \
                 calibrate takes those of the most cases as current",
                differences.0.iter().format(" ")
            ),
            Self::RepeatedRows { count } => {
                write!(f, "rows that repeat an earlier one count once; there are {count}")
            }
            Self::LabelledByModel { count } => write!(
                f,
                "labels that only a model gave ({count}) are counted in totals, though no person has checked them"
            ),
            Self::NoLabelColumn => {
                write!(f, "there is no `label` column, so its findings are unlabelled")
            }
            Self::UnknownSeverities { words } => {
                let words = words.iter().take(5).format(", ");
                write!(f, "findings with an unknown severity ({words}) are unrated")
            }
            Self::ConfidenceScaleInDoubt => {
                write!(f, "no confidence is above 1 in 100; is --confidence-scale 100 meant?")
            }
            Self::CommentsExportedTwice { count } => {
                write!(f, "comments that are exported twice count once: {count}")
            }
            Self::UnreviewedPullRequests { count } => {
                write!(f, "pull requests or issues that no bot reviewed are left out: {count}")
            }
            Self::NoticesOfNoReview { count } => write!(
                f,
                "comments that say a review was skipped, paused, limited or failed \
                 are not rounds: {count}"
            ),
            Self::CommentsByPeople { count, logins } if logins.is_empty() => write!(
                f,
                "inline comments without an author are left out: {count}. Export the authors too"
            ),
            Self::CommentsByPeople { count, logins } => write!(
                f,
                "inline comments by people are left out: {count}, by {}. \
                 If one of them is a review bot, name it with --reviewer",
                first_ids(logins)
            ),
            Self::SkippedEvaluations { count } => {
                write!(f, "evaluations that the judge skipped are left out: {count}")
            }
            Self::EvaluationsWithErrors { count } => {
                write!(f, "evaluations in which the judge had errors are kept: {count}")
            }
            Self::IgnoredColumns { names } => {
                write!(f, "these columns are ignored: {}", names.join(", "))
            }
            Self::SessionsWithoutReview { count } => {
                write!(f, "sessions in which no review took place are left out: {count}")
            }
            Self::ReviewsWithoutParent { count } => write!(
                f,
                "reviews are left out because the session that started them is not among the \
                 inputs: {count}; name the whole `sessions` folder"
            ),
            Self::EmptyStore => write!(f, "this store has no round yet"),
            Self::InterruptedCommand => {
                write!(f, "a command was interrupted; a round that it did not confirm is left out")
            }
            Self::FlawedReceipt { flaw } => write!(f, "this receipt does not check out: {flaw}"),
            Self::OnlyAnAttestation => write!(
                f,
                "an attestation holds a tree id and a policy fingerprint, but no rounds; \
                 those are in .git/boatstack-review, in the clone where the loop ran"
            ),
            Self::LabelsWithoutCase { cases } => {
                write!(f, "these match no case in the inputs: {}", cases.join(", "))
            }
            Self::LabelsWithoutFinding { findings } => {
                let of_cases =
                    findings.iter().map(|(case, ids)| format!("{} in {case}", ids.join(", ")));
                write!(
                    f,
                    "these match no finding of their case, and the true ones count as missed: {}",
                    of_cases.format("; ")
                )
            }
            Self::LabelsRespelled { cases, findings } => {
                let changes = first_spellings(cases, findings);
                write!(f, "these were matched to another spelling: {changes}")
            }
            Self::CasesOvershadowed { cases } => write!(
                f,
                "these cases have no label, and a case with almost the same id has; \
                 check that a spreadsheet has not merged them: {}",
                cases.join(", ")
            ),
            Self::Stored { file, message } => write!(f, "{file}: {message}"),
        }
    }
}

fn first_ids(ids: &[String]) -> String {
    const SHOWN: usize = 3;
    let shown = ids.iter().sorted_by(|a, b| ids::natural(a, b)).take(SHOWN).join(", ");
    match ids.len() {
        0..=SHOWN => shown,
        all => format!("{shown} and {} more", all - SHOWN),
    }
}

fn first_spellings(cases: &[[String; 2]], findings: &[[String; 2]]) -> String {
    const SHOWN: usize = 10;
    let of_cases = cases.iter().map(|[from, to]| format!("case {from} to {to}"));
    let of_findings = findings.iter().map(|[from, to]| format!("finding {from} to {to}"));
    let shown = of_cases.chain(of_findings).take(SHOWN).join(", ");
    match cases.len() + findings.len() {
        0..=SHOWN => shown,
        all => format!("{shown}, and {} more", all - SHOWN),
    }
}

impl Serialize for SourceNote {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl From<InputError> for Note {
    fn from(InputError { file, place, message }: InputError) -> Self {
        Self { file, message: SourceNote::NearMiss { place, fault: message } }
    }
}

impl SourceNote {
    /// A note if any of `labels` is a model's alone.
    pub fn on_labels(labels: impl Iterator<Item = FindingLabel>) -> Option<Self> {
        let count = labels.filter(|label| label.real != label.checked()).count();
        (count > 0).then_some(Self::LabelledByModel { count })
    }
}
