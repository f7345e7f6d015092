//! What one review says.

use crate::model::{Finding, Findings, Review, RoundNote, Usage};

pub(super) const FAILED: &str =
    "it says that the review failed, is unfinished or had nothing to read";
pub(super) const PARTIAL: &str = "it says that the review failed or is unfinished";

pub(super) const CODEX: &str = "codex";

/// What one review says.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reading {
    /// All of its findings. If there are none, it says so in a fixed form.
    Findings(Report),
    /// The findings that could be read, and why there may be more.
    Unsettled(Report, &'static str),
    /// A verdict against the patch, without findings.
    Rejected(Report),
    /// Prose that approves, or says that nothing was found.
    InferredClean(Report),
    /// Why nothing is known.
    Unreadable(&'static str),
}

/// What could be read of a review.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Report {
    pub(super) findings: Vec<Finding>,
    reviewer: Option<&'static str>,
    usage: Usage,
}

impl From<Vec<Finding>> for Report {
    fn from(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }
}

impl Reading {
    pub(super) fn review(&self) -> Review {
        let listed = |report: &Report| Findings::Listed(report.findings.clone());
        let (review, report) = match self {
            Self::Findings(report) | Self::InferredClean(report) => {
                (Review::complete(listed(report)), report)
            }
            Self::Unsettled(report, _) => (Review::partial(listed(report)), report),
            Self::Rejected(report) => (Review::complete(Findings::Rejected), report),
            Self::Unreadable(_) => return Review::unreadable(),
        };
        Review { reviewer: report.reviewer.map(str::to_owned), usage: report.usage, ..review }
    }

    pub(super) fn note(&self) -> Option<RoundNote> {
        match *self {
            Self::Findings(_) => None,
            Self::Unsettled(_, reason) => Some(RoundNote::MayHaveMoreFindings { reason }),
            Self::Rejected(_) => Some(RoundNote::RejectedWithoutFindings),
            Self::InferredClean(_) => Some(RoundNote::InferredToBeClean),
            Self::Unreadable(reason) => Some(RoundNote::Unreadable { reason }),
        }
    }

    pub(super) fn certainty(&self) -> u8 {
        match self {
            Self::Findings(_) => 3,
            Self::Unsettled(..) | Self::Rejected(_) => 2,
            Self::InferredClean(_) => 1,
            Self::Unreadable(_) => 0,
        }
    }

    /// Whether it has findings, and no sign of more.
    pub(super) fn lists_all_findings(&self) -> bool {
        matches!(self, Self::Findings(report) if !report.findings.is_empty())
    }

    pub(super) fn by(self, reviewer: &'static str) -> Self {
        self.changed(|report| report.reviewer = Some(reviewer))
    }

    pub(super) fn with_usage(self, usage: Usage) -> Self {
        self.changed(|report| report.usage = usage)
    }

    /// Makes the paths below `root` relative to it. An id depends on the path, so it changes too.
    pub(super) fn relative_to(self, root: &str) -> Self {
        self.changed(|report| {
            for finding in &mut report.findings {
                if let Some(moved) = finding_below(root, finding) {
                    *finding = moved;
                }
            }
        })
    }

    fn changed(mut self, change: impl FnOnce(&mut Report)) -> Self {
        match &mut self {
            Self::Findings(report)
            | Self::Unsettled(report, _)
            | Self::Rejected(report)
            | Self::InferredClean(report) => change(report),
            Self::Unreadable(_) => {}
        }
        self
    }
}

fn finding_below(root: &str, finding: &Finding) -> Option<Finding> {
    let mut comment = finding.comment.as_deref()?.clone();
    comment.path = Some(path_below(root, comment.path.as_deref()?)?);
    Some(Finding::posted(comment, finding.grade, finding.confidence))
}

fn path_below(root: &str, path: &str) -> Option<String> {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    if root.is_empty() {
        return None;
    }
    let rest = path.strip_prefix(root.trim_end_matches(SEPARATORS))?;
    let relative = rest.strip_prefix(SEPARATORS)?;
    // Git names a file with forward slashes on Windows too.
    Some(if rest.starts_with('\\') { relative.replace('\\', "/") } else { relative.to_owned() })
}
