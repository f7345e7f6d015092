//! One thing to replay.

use std::sync::Arc;

use super::{
    Loop, Origin, Review, ToolScore, Usage, baseline::CaseKind, recording::Recording,
    transcript::Transcript,
};

/// One thing to replay.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// What reports call it. No two cases of one kind have the same.
    pub id: String,
    /// The file it came from.
    pub origin: Arc<Origin>,
    pub body: Body,
}

/// What a source holds of a case.
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// One review of one pull request.
    Review(Box<Review>),
    /// What several reviewers, or several runs of one, posted on one pull request.
    Reviews(Vec<Review>),
    /// The reviews of a pull request's successive heads.
    Loop(Loop),
    /// All that a review asked and was told, from which it can run again.
    Recording(Box<Recording>),
    /// Provider responses and tool results of one agent phase.
    Transcript(Box<Transcript>),
    /// What another tool's run spent, whose transcript holds no review.
    Trace(Usage),
    /// How each tool did on one pull request of a benchmark.
    Scores(Vec<ToolScore>),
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
    /// The reviews that it holds as such. A recording gives one only when it is replayed.
    pub fn reviews(&self) -> &[Review] {
        match self {
            Self::Review(review) => std::slice::from_ref(review),
            Self::Reviews(reviews) | Self::Loop(Loop { reviews, .. }) => reviews,
            Self::Recording(_) | Self::Transcript(_) | Self::Trace(_) | Self::Scores(_) => &[],
        }
    }

    pub(super) fn reviews_mut(&mut self) -> &mut [Review] {
        match self {
            Self::Review(review) => std::slice::from_mut(review),
            Self::Reviews(reviews) | Self::Loop(Loop { reviews, .. }) => reviews,
            Self::Recording(_) | Self::Transcript(_) | Self::Trace(_) | Self::Scores(_) => &mut [],
        }
    }

    /// The kind within which its id is unique.
    pub fn kind(&self) -> CaseKind {
        match self {
            Self::Transcript(_) | Self::Trace(_) => CaseKind::Transcript,
            Self::Loop(_) => CaseKind::Loop,
            Self::Review(_) | Self::Reviews(_) | Self::Recording(_) | Self::Scores(_) => {
                CaseKind::Review
            }
        }
    }
}

impl From<Review> for Body {
    fn from(review: Review) -> Self {
        Self::Review(Box::new(review))
    }
}

impl From<Vec<Review>> for Body {
    fn from(reviews: Vec<Review>) -> Self {
        match <[Review; 1]>::try_from(reviews) {
            Ok([only]) => only.into(),
            Err(several) => Self::Reviews(several),
        }
    }
}
