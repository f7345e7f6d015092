//! What a report says of the labels that its figures rest on.

use std::collections::BTreeMap;

use retrial_corpus::labels::Labeller;
use schemars::JsonSchema;
use serde::Serialize;

use super::Agreement;
use crate::{cases::Basis, stats::Stopping};

/// What figures about precision rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LabelBasis {
    /// All findings. Those without a person's label make precision a range.
    All,
    /// A random sample that a person labelled.
    Sample,
    /// A model's labels, which too few of a person's check. They show nothing.
    Judge,
}

/// The labels that some findings have.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LabelSummary {
    pub basis: LabelBasis,
    /// The sample, if that is the basis.
    pub sample: Option<SampleSummary>,
    /// Whether the labels hold a sample that was not drawn from these findings with this seed.
    pub sample_is_foreign: bool,
    /// Labels, by who made them. A finding that a person and a model labelled counts for both.
    pub labelled_by: BTreeMap<Labeller, u64>,
    /// How often a model's label agrees with a person's.
    pub judge_agreement: Option<Agreement>,
    /// How often being acted on goes with a person's "real", and being left alone with "false".
    pub acted_on_agreement: Option<Agreement>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct SampleSummary {
    /// One that is in several runs or rounds counts once.
    pub findings: u64,
    /// Those that were skipped or are new. They count as false for the lower bound.
    pub unlabelled: u64,
    /// Findings beyond it that were drawn with it, and have no label yet.
    pub still_to_label: u64,
    pub stopping: Stopping,
    /// A person's labels on findings outside it, which do not count.
    pub labels_outside: u64,
    /// Whether a model's labels are left out, since they cover the sample unlike the rest.
    pub ignores_judge: bool,
}

impl LabelBasis {
    /// Whose labels the counts of findings go by.
    pub fn counted(self) -> Basis {
        if self == Self::Judge { Basis::All } else { Basis::Checked }
    }
}
