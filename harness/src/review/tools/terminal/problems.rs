//! What went wrong or went unread, so that a short output is not taken for the whole truth.

use std::{collections::BTreeMap, fmt::Display};

use itertools::Itertools;

use super::output::{MOST_BYTES, MOST_LINES};
use crate::{agent::middle_cut, review::tools::LARGEST_FILE};

// With these, stderr fits in the end that a cut in the middle keeps.
const MOST_EXAMPLES: usize = 4;
const LONGEST_PATH: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub(super) enum Unread {
    #[error("over {LARGEST_FILE} bytes")]
    TooLarge,
    #[error("binary")]
    Binary,
    #[error("symbolic link")]
    Link,
    #[error("submodule")]
    Submodule,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum EarlyStop {
    #[error("there is already more output than can be shown")]
    LongOutput,
    #[error("a program wrote over {MOST_BYTES} bytes or {MOST_LINES} lines")]
    FullPipe,
    #[error("this command may read only {0} bytes")]
    MuchRead(u64),
}

#[derive(Default)]
pub(super) struct Problems {
    errors: Vec<String>,
    unread: BTreeMap<Unread, Vec<String>>,
    pub(super) early_stop: Option<EarlyStop>,
    /// As with `grep -s`. What went unread is still reported.
    pub(super) hides_errors: bool,
}

impl Problems {
    pub(super) fn error(&mut self, path: &str, why: impl Display) {
        self.errors.push(format!("{}: {why}", middle_cut(path, LONGEST_PATH)));
    }

    pub(super) fn unread(&mut self, path: &str, why: Unread) {
        self.unread.entry(why).or_default().push(middle_cut(path, LONGEST_PATH).into());
    }

    /// Whether text went unread, so that the exit code must not say that there is no match.
    pub(super) fn is_failure(&self) -> bool {
        let met_limit = matches!(self.early_stop, Some(EarlyStop::MuchRead(_)));
        met_limit || !self.errors.is_empty() || self.unread.contains_key(&Unread::TooLarge)
    }

    pub(super) fn describe(&self) -> String {
        let mut lines = Vec::new();
        if !self.errors.is_empty() && !self.hides_errors {
            lines.push(examples(&self.errors, "\n"));
        }
        for (why, paths) in &self.unread {
            lines.push(format!("Not read or searched ({why}): {}", examples(paths, ", ")));
        }
        if let Some(why) = self.early_stop {
            lines.push(format!(
                "Stopped early, because {why}. The output is partial: narrow the command."
            ));
        }
        lines.join("\n")
    }
}

fn examples(all: &[String], separator: &str) -> String {
    let shown = all.iter().take(MOST_EXAMPLES).join(separator);
    match all.len().saturating_sub(MOST_EXAMPLES) {
        0 => shown,
        more => format!("{shown}{separator}and {more} more"),
    }
}
