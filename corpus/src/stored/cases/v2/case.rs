//! What is stored of a case.

use retrial_harness::finding::{Confidence, Grade};
use serde::{Deserialize, Serialize};

use super::{
    grade::Severity,
    labels::Labeller,
    loops::Loop,
    posted::PostedReview,
    recording::Recording,
    review::{Recorded, ReviewRecord, Usage},
    transcript::Transcript,
};
use crate::{
    model::{self, Candidates, Findings, ReviewStatus},
    stored::{
        cases::v1,
        conversion::{Stored, stored},
    },
};

/// What was recorded of a case.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Body {
    /// Candidates, verdicts and evidence.
    Review(Box<Review>),
    /// What several reviewers, or several runs of one, posted on one pull request.
    Reviews(Vec<PostedReview>),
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
    /// What another tool's run spent, whose transcript holds no review.
    Trace(Usage),
    /// A case that cannot be replayed.
    Skipped(Skipped),
}

/// A recorded review.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Review {
    /// The pull request, as `repository#number`. Reviews of the same one are not independent.
    pull_request: Option<String>,
    /// What the models produced.
    record: ReviewRecord,
    /// What the reviewer made of that at the time.
    recorded: Recorded,
    usage: Usage,
}

/// One row of a findings table.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct RatedFinding {
    /// Its name within its case.
    id: String,
    /// How sure the reviewer was.
    confidence: Confidence,
    /// Whether it is real, if anyone has said.
    #[serde(default)]
    label: Option<bool>,
    #[serde(default)]
    severity: Option<Severity>,
    /// Who gave the label.
    #[serde(default)]
    by: Labeller,
    /// What a model said, where `label` is the word of someone else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    model_label: Option<bool>,
}

/// Why a case cannot be replayed.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Skipped {
    /// The reason, for a person.
    reason: String,
    /// Whether the review itself failed, so that it is known to have published nothing.
    failed: bool,
    /// The pull request, as `repository#number`.
    pull_request: Option<String>,
    usage: Usage,
}

impl Body {
    /// Finds what the types admit and no source could hold.
    pub(crate) fn check(&self) -> Result<(), String> {
        match self {
            Self::Loop(reviews) => reviews.check(),
            Self::Scores(scores) => {
                scores.iter().try_for_each(|score| score.clone().restore().check_size())
            }
            _ => Ok(()),
        }
    }
}

impl Stored for Body {
    type Model = model::Body;

    fn store(model: model::Body) -> Self {
        match model {
            model::Body::Review(review) => store_review(*review),
            model::Body::Reviews(reviews) => Self::Reviews(Stored::store(reviews)),
            model::Body::Loop(reviews) => Self::Loop(Stored::store(reviews)),
            model::Body::Recording(recording) => Self::Recording(Stored::store(recording)),
            model::Body::Transcript(transcript) => Self::Transcript(Stored::store(transcript)),
            model::Body::Trace(usage) => Self::Trace(Stored::store(usage)),
            model::Body::Scores(scores) => Self::Scores(Stored::store(scores)),
        }
    }

    fn restore(self) -> model::Body {
        match self {
            Self::Review(review) => review.restore().into(),
            Self::Findings(rows) => {
                let findings = rows.into_iter().map(RatedFinding::restore).collect();
                model::Review::complete(Findings::Listed(findings)).into()
            }
            Self::Skipped(skipped) => skipped.restore().into(),
            Self::Reviews(reviews) => reviews.restore().into(),
            Self::Loop(reviews) => model::Body::Loop(reviews.restore()),
            Self::Recording(recording) => {
                let mut recording = recording.restore();
                v1::upgrade_header(&mut recording.header);
                model::Body::Recording(recording)
            }
            Self::Transcript(transcript) => model::Body::Transcript(transcript.restore()),
            Self::Trace(usage) => model::Body::Trace(usage.restore()),
            Self::Scores(scores) => model::Body::Scores(scores.restore()),
        }
    }
}

/// A review goes into the shortest form that holds all of it.
fn store_review(review: model::Review) -> Body {
    let usage = Usage::store(review.usage);
    match review.findings {
        Findings::Candidates(candidates) => Body::Review(Box::new(Review {
            pull_request: review.pull_request,
            record: Stored::store(candidates.record),
            recorded: Stored::store(candidates.recorded),
            usage,
        })),
        Findings::Listed(findings) if fits_in_rows(&review) => {
            Body::Findings(findings.into_iter().filter_map(RatedFinding::store).collect())
        }
        Findings::Missing { reason } => Body::Skipped(Skipped {
            reason,
            failed: review.status == ReviewStatus::Failed,
            pull_request: review.pull_request,
            usage,
        }),
        _ => Body::Reviews(vec![Stored::store(review)]),
    }
}

fn fits_in_rows(review: &model::Review) -> bool {
    let Findings::Listed(findings) = &review.findings else { return false };
    let fits =
        |it: &model::Finding| it.comment.is_none() && it.grade == it.severity().map(Grade::from);
    let about = [&review.pull_request, &review.head, &review.run];
    review.is_rated_table()
        && review.usage == model::Usage::default()
        && about.iter().all(|fact| fact.is_none())
        && findings.iter().all(fits)
}

impl Review {
    fn restore(self) -> model::Review {
        let candidates =
            Candidates { record: self.record.restore(), recorded: self.recorded.restore() };
        model::Review {
            pull_request: self.pull_request,
            usage: self.usage.restore(),
            ..model::Review::complete(candidates.into())
        }
    }
}

impl RatedFinding {
    fn store(finding: model::Finding) -> Option<Self> {
        Some(Self {
            confidence: finding.confidence?,
            label: finding.label,
            severity: Stored::store(finding.severity()),
            by: Stored::store(finding.labelled_by),
            model_label: finding.model_label,
            id: finding.id,
        })
    }

    fn restore(self) -> model::Finding {
        model::Finding {
            id: self.id,
            grade: self.severity.restore().map(Grade::from),
            confidence: Some(self.confidence),
            label: self.label,
            labelled_by: self.by.restore(),
            model_label: self.model_label,
            comment: None,
        }
    }
}

impl Skipped {
    fn restore(self) -> model::Review {
        model::Review {
            pull_request: self.pull_request,
            status: if self.failed { ReviewStatus::Failed } else { ReviewStatus::Unknown },
            findings: Findings::Missing { reason: self.reason },
            usage: self.usage.restore(),
            ..model::Review::default()
        }
    }
}

stored! {
    /// How one tool did on one pull request, as a benchmark's judge scored it.
    struct ToolScore for model::ToolScore {
        "tool" => tool: String,
        /// Known bugs that it reported.
        "tp" => tp: u32,
        /// Its comments that match no known bug.
        "fp" => fp: u32,
        /// Known bugs that it missed.
        "fn" => missed: u32,
    }
}
