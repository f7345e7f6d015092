//! What was taken out of text before a model or a recording saw it.

use std::fmt;

use itertools::Itertools;
use retrial_corpus::secrets::Leak;

/// The credentials that were redacted in one place. It holds nothing of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Redaction {
    /// A path, or words such as "the commit messages".
    pub place: String,
    /// The kind and line of each.
    pub leaks: Vec<Leak>,
}

impl Redaction {
    /// `None` if nothing was redacted.
    pub(super) fn of(place: &str, leaks: Vec<Leak>) -> Option<Self> {
        (!leaks.is_empty()).then(|| Self { place: place.into(), leaks })
    }
}

impl fmt::Display for Redaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let leaks = self.leaks.iter().map(|leak| format!("{} on line {}", leak.kind, leak.line));
        write!(f, "redacted in {}: {}", self.place, leaks.format(", "))
    }
}
