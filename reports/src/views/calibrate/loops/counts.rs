//! Counts of loops, as cells that link to those loops.

use retrial_corpus::baseline::CaseKind;
use retrial_replay::calibrate::{
    ConvergenceReport, LoopCount, LoopEffect, LoopNames, LoopsByPolicy, SourceEffect,
};

use crate::document::{CaseGroup, Cell};

/// The counts of one row of a table.
pub(super) struct Counts<'a> {
    pub(super) effect: LoopEffect,
    /// Only a page has them.
    names: Option<&'a LoopNames>,
    /// What tells its groups from those of the policy in force, in their names and in their keys.
    name_suffix: String,
    key_suffix: String,
}

impl<'a> Counts<'a> {
    pub(super) fn current(report: &ConvergenceReport, loops: Option<&'a LoopsByPolicy>) -> Self {
        Self {
            effect: report.current,
            names: loops.map(|loops| &loops.current),
            name_suffix: String::new(),
            key_suffix: String::new(),
        }
    }

    /// The counts of the policy in force with other `settings`.
    pub(super) fn with(settings: String, effect: LoopEffect, names: Option<&'a LoopNames>) -> Self {
        let name_suffix = format!(" with {settings}");
        Self { effect, names, key_suffix: key(&name_suffix), name_suffix }
    }

    /// A source's name may be any text, so its key has its `index`.
    pub(super) fn of_source(
        index: usize,
        source: &SourceEffect,
        names: Option<&'a LoopNames>,
    ) -> Self {
        Self {
            effect: source.effect,
            names,
            name_suffix: format!(" in {}", source.source),
            key_suffix: format!("-in-source-{}", index + 1),
        }
    }

    pub(super) fn is_current(&self) -> bool {
        self.name_suffix.is_empty()
    }

    /// `None` if it would be empty.
    pub(super) fn group(&self, count: LoopCount) -> Option<CaseGroup> {
        let ids = self.names?.of(count);
        let name = match count {
            LoopCount::Converged => "Loops converged",
            LoopCount::Escalated => "Loops escalated",
            LoopCount::Open => "Loops left open",
            LoopCount::CutShort => "Loops given up too soon",
            LoopCount::CutShortAtWorst => "Loops perhaps given up too soon",
            LoopCount::ClosedTooSoon => "Loops closed too soon",
            LoopCount::ClosedTooSoonAtWorst => "Loops perhaps closed too soon",
        };
        (!ids.is_empty()).then(|| CaseGroup {
            key: key(name) + &self.key_suffix,
            name: format!("{name}{}", self.name_suffix),
            count: count.of(&self.effect),
            cases: ids.iter().map(|id| (CaseKind::Loop.to_string(), id.clone())).collect(),
        })
    }

    pub(super) fn cell(&self, count: LoopCount) -> Cell {
        Cell { text: count.of(&self.effect).to_string(), cases: self.group(count) }
    }

    pub(super) fn given_up_too_soon(&self) -> Cell {
        self.range(LoopCount::CutShort, LoopCount::CutShortAtWorst)
    }

    pub(super) fn closed_too_soon(&self) -> Cell {
        let cell = self.range(LoopCount::ClosedTooSoon, LoopCount::ClosedTooSoonAtWorst);
        Cell { text: format!("{} of {}", cell.text, self.effect.closed_early), ..cell }
    }

    fn range(&self, surely: LoopCount, at_worst: LoopCount) -> Cell {
        match [surely, at_worst].map(|count| count.of(&self.effect)) {
            [least, most] if least == most => self.cell(surely),
            [least, most] => Cell { text: format!("{least}-{most}"), cases: self.group(at_worst) },
        }
    }
}

fn key(words: &str) -> String {
    words.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
