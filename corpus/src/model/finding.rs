//! One thing that a reviewer said is wrong.

use retrial_harness::{
    finding::{Confidence, Grade, Severity, Side, content_key, finding_key},
    verification::Candidate,
};
use unicode_normalization::UnicodeNormalization;

use super::{
    Gist,
    labels::{FindingLabel, Labeller},
};

/// One thing that a reviewer said is wrong, as far as the source has it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    /// The name that labels know it by, within its case.
    pub id: String,
    pub grade: Option<Grade>,
    /// How sure the reviewer was.
    pub confidence: Option<Confidence>,
    /// Whether it is real, if anyone has said.
    pub label: Option<bool>,
    pub labelled_by: Labeller,
    /// What a model said, where `label` is the word of someone else.
    pub model_label: Option<bool>,
    /// It is apart from the rest because a table may have a million findings without one.
    pub comment: Option<Box<Comment>>,
}

/// What a finding says, and where.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comment {
    pub title: String,
    pub body: String,
    /// The file, relative to the repository.
    pub path: Option<String>,
    pub line: Option<u64>,
    /// The end of the diff hunk that it was written on.
    pub hunk: Option<String>,
    pub signals: Signals,
}

impl Comment {
    /// `None` if nothing is known beside the finding's `id`, or that is made from the same words.
    pub(crate) fn gist(&self, id: &str) -> Option<Gist> {
        if Finding::is_content_id(id) {
            return None;
        }
        let title = Some(self.title.as_str()).filter(|title| !title.is_empty() && *title != id);
        Gist::new(title, self.path.as_deref().zip(self.line))
    }

    /// `path:line:title`, or as much of that as is known.
    pub fn place_and_title(&self) -> Option<String> {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => Some(finding_key(path, line, &self.title)),
            _ => Some(self.title.clone()).filter(|title| !title.is_empty()),
        }
    }
}

/// What people did about a comment. `None` means that the source does not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signals {
    pub resolved: Option<bool>,
    /// Whether a later commit changed its lines.
    pub outdated: Option<bool>,
    pub thumbs_up: Option<u32>,
    pub thumbs_down: Option<u32>,
    pub replies: Vec<String>,
}

impl Finding {
    /// A comment that its source gives no lasting id. It gets one from its place and its title, or
    /// its body if it has no title, so that a label carries over to another export or run.
    pub fn posted(comment: Comment, grade: Option<Grade>, confidence: Option<Confidence>) -> Self {
        let words = if comment.title.is_empty() { &comment.body } else { &comment.title };
        // Copying a text may change how its accents and spaces are encoded.
        let words = if words.is_ascii() { words } else { &words.nfkc().collect::<String>() };
        let path = comment.path.as_deref().unwrap_or_default();
        Self {
            id: content_key(path, Side::Right, comment.line.unwrap_or(0), words),
            grade: grade.filter(|&grade| grade != Grade::UNRATED),
            confidence,
            comment: Some(Box::new(comment)),
            ..Self::default()
        }
    }

    /// Whether `id` has the form of those that are made from a place and words.
    pub fn is_content_id(id: &str) -> bool {
        id.strip_prefix("f-").is_some_and(|hex| hex.len() == 12)
    }

    pub fn gist(&self) -> Option<Gist> {
        self.comment.as_deref()?.gist(&self.id)
    }

    pub fn labels(&self) -> FindingLabel {
        FindingLabel {
            real: self.label,
            by: self.labelled_by,
            model_label: self.model_label,
            ..FindingLabel::default()
        }
    }

    pub fn set_labels(&mut self, labels: FindingLabel) {
        self.label = labels.real;
        self.labelled_by = labels.by;
        self.model_label = labels.model_label;
    }

    /// Takes the labels of another row of a table about this finding. False if the rows differ in
    /// anything else, or their labels conflict.
    pub(crate) fn absorb(&mut self, other: &Self) -> bool {
        let is_same = self.id == other.id
            && self.grade == other.grade
            && self.confidence == other.confidence
            && self.comment == other.comment;
        let joined = self.labels().joined(other.labels()).filter(|_| is_same);
        joined.map(|labels| self.set_labels(labels)).is_some()
    }

    pub fn grade_or_unrated(&self) -> Grade {
        self.grade.unwrap_or(Grade::UNRATED)
    }

    /// The severity whose threshold applies to it.
    pub fn severity(&self) -> Option<Severity> {
        self.grade?.severity()
    }

    /// `path:line:title`, or as much of that as is known, or else its id.
    pub fn key(&self) -> String {
        let in_words = self.comment.as_deref().and_then(Comment::place_and_title);
        in_words.unwrap_or_else(|| self.id.clone())
    }
}

/// A candidate that has been through verification, which keeps no prose.
impl From<&Candidate> for Finding {
    fn from(candidate: &Candidate) -> Self {
        let comment = Comment {
            title: candidate.title.clone(),
            path: Some(candidate.path.clone()),
            line: Some(candidate.line),
            ..Comment::default()
        };
        Self {
            id: candidate.content_key(),
            grade: Some(candidate.severity.into()),
            confidence: Some(candidate.confidence),
            comment: Some(Box::new(comment)),
            ..Self::default()
        }
    }
}
