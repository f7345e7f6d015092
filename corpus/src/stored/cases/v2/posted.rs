//! What a reviewer posted, as far as its source had it.

use retrial_harness::finding::{self, Confidence};
use serde::{Deserialize, Serialize};

use super::{
    grade::{Priority, SeverityWord},
    labels::Labeller,
    loops::Counts,
    review::Usage,
};
use crate::{
    model,
    stored::conversion::{Stored, stored},
};

stored! {
    /// What one reviewer posted on one head.
    #[serde(deny_unknown_fields)]
    struct PostedReview for model::Review {
        #[serde(skip_serializing_if = "Option::is_none")]
        "pull_request" => pull_request: Option<String>,
        /// The commit that was reviewed.
        #[serde(skip_serializing_if = "Option::is_none")]
        "head" => head: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "reviewer" => reviewer: Option<String>,
        /// Neighbouring reviews of a loop that have the same number are one round.
        #[serde(skip_serializing_if = "Option::is_none")]
        "round" => round_number: Option<u32>,
        /// Tells apart the times that one reviewer was run on the same heads.
        #[serde(skip_serializing_if = "Option::is_none")]
        "run" => run: Option<String>,
        "status" => status: ReviewStatus,
        "findings" => findings: PostedFindings,
        #[serde(default, skip_serializing_if = "is_unknown")]
        "usage" => usage: Usage,
    }

    /// Whether a review ran to its end. Only a complete one can be clean.
    enum ReviewStatus for model::ReviewStatus {
        "complete" => Complete,
        /// It may have more findings than are known.
        "partial" => Partial,
        "failed" => Failed,
        "unknown" => Unknown,
    }

    /// One thing that a reviewer said is wrong.
    #[serde(deny_unknown_fields)]
    struct PostedFinding for model::Finding {
        /// The name that labels know it by, within its case.
        "id" => id: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        "grade" => grade: Option<Grade>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "confidence" => confidence: Option<Confidence>,
        /// Whether it is real, if anyone has said.
        #[serde(skip_serializing_if = "Option::is_none")]
        "label" => label: Option<bool>,
        /// Who gave the label.
        #[serde(default)]
        "by" => labelled_by: Labeller,
        /// What a model said, where `label` is the word of someone else.
        #[serde(skip_serializing_if = "Option::is_none")]
        "model_label" => model_label: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "comment" => comment: Option<Box<Comment>>,
    }

    enum Grade for finding::Grade {
        "priority" => Priority(value: Priority),
        "word" => Word(value: SeverityWord),
    }

    /// What a finding says, and where.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    struct Comment for model::Comment {
        "title" => title: String,
        "body" => body: String,
        /// The file, relative to the repository.
        "path" => path: Option<String>,
        "line" => line: Option<u64>,
        /// The end of the diff hunk that it was written on.
        #[serde(skip_serializing_if = "Option::is_none")]
        "hunk" => hunk: Option<String>,
        "signals" => signals: Signals,
    }

    /// What people did about a comment. What is left out is unknown.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    struct Signals for model::Signals {
        #[serde(skip_serializing_if = "Option::is_none")]
        "resolved" => resolved: Option<bool>,
        /// Whether a later commit changed its lines.
        #[serde(skip_serializing_if = "Option::is_none")]
        "outdated" => outdated: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "thumbs_up" => thumbs_up: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "thumbs_down" => thumbs_down: Option<u32>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        "replies" => replies: Vec<String>,
    }
}

fn is_unknown(usage: &Usage) -> bool {
    usage.clone().restore() == model::Usage::default()
}

/// As much of a review's findings as its source held.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum PostedFindings {
    /// Each finding. A complete review with none is clean.
    Listed(Vec<PostedFinding>),
    /// Only how many there are of each grade.
    Counted(Counts),
    /// Only a verdict for the change.
    Accepted,
    /// Only a verdict against it.
    Rejected,
    /// Nothing, for this reason.
    Missing(String),
}

impl Stored for PostedFindings {
    type Model = model::Findings;

    fn store(model: model::Findings) -> Self {
        match model {
            model::Findings::Listed(findings) => Self::Listed(Stored::store(findings)),
            model::Findings::Counted(counts) => Self::Counted(Stored::store(counts)),
            model::Findings::Accepted => Self::Accepted,
            model::Findings::Rejected => Self::Rejected,
            model::Findings::Missing { reason } => Self::Missing(reason),
            model::Findings::Candidates(_) => {
                unreachable!("a review with candidates is a case of its own")
            }
        }
    }

    fn restore(self) -> model::Findings {
        match self {
            Self::Listed(findings) => model::Findings::Listed(findings.restore()),
            Self::Counted(counts) => model::Findings::Counted(counts.restore()),
            Self::Accepted => model::Findings::Accepted,
            Self::Rejected => model::Findings::Rejected,
            Self::Missing(reason) => model::Findings::Missing { reason },
        }
    }
}
