//! What each side publishes on one case, counted by label over its runs.

use derive_more::AddAssign;
use itertools::Itertools;
use retrial_corpus::labels::Labels;

use super::{
    CaseRuns, MatchedFinding, Trust,
    known_bugs::{BugCount, CaseLabels},
    matched_findings,
};
use crate::outcome::ShownFinding;

/// One review case on both sides.
#[derive(Clone, Debug)]
pub(crate) struct CaseCounts<'a> {
    pub(crate) cluster: &'a str,
    pub(crate) sides: [SideCounts; 2],
    pub(crate) bugs: BugCount,
    /// For each distinct unlabelled finding, how many runs of each side publish it.
    pub(crate) unlabelled: Vec<[u32; 2]>,
    /// Whether a label corpus lists its bugs, whatever any reviewer found.
    pub(crate) has_list_of_bugs: bool,
    /// Whether a model alone gave any of its labels.
    pub(crate) has_model_labels: bool,
}

/// Sums over one side's runs of a case.
#[derive(Clone, Copy, Debug, Default, AddAssign)]
pub(crate) struct SideCounts {
    /// The runs of which it is known what they published.
    pub(crate) answered: u32,
    /// Those of them that have no row in their table.
    pub(crate) without_row: u32,
    /// Further runs that may have been silent here, or may not have taken place.
    pub(crate) maybe_silent: u32,
    /// The other runs. A side that lacks the case has one.
    pub(crate) unknown: u32,
    pub(crate) published: u32,
    /// Published findings that are real.
    pub(crate) real: u32,
    /// The distinct bugs that those report.
    pub(crate) found: u32,
    /// The known bugs that unlabelled findings may report in other words.
    pub(crate) maybe_found: u32,
}

impl<'a> CaseCounts<'a> {
    pub(crate) fn new(case: &CaseRuns<'a>, labels: &[&Labels], trust: Trust) -> Self {
        let labels = CaseLabels::new(&case.names(), labels);
        let findings = matched_findings(case, &labels, trust);
        let without_label = findings.iter().filter(|finding| finding.real.is_none());
        let mut unlabelled = without_label.map(MatchedFinding::published_in).collect_vec();
        unlabelled.retain(|&runs| runs != [0, 0]);
        unlabelled.extend(unlabelled_in_baseline(case));
        let mut shown = case.outcomes().flat_map(|run| run.shown.iter().chain(&run.withheld));
        Self {
            cluster: case.cluster(),
            sides: [0, 1].map(|side| SideCounts::new(case, &findings, side)),
            bugs: BugCount::new(case, &findings, &labels, trust),
            unlabelled,
            has_list_of_bugs: labels.has_list_of_bugs,
            has_model_labels: labels.has_bug_by_model()
                || shown.any(|found| found.is_labelled_by_model),
        }
    }

    /// Whether it is known for some run of each side what it published.
    pub(crate) fn is_answered(&self) -> bool {
        self.sides.iter().all(|side| side.answered > 0)
    }

    /// The unlabelled findings that the sides do not publish equally often.
    pub(crate) fn unlabelled_that_differ(&self) -> usize {
        let [before, after] = self.sides.map(|side| side.answered);
        self.unlabelled.iter().filter(|runs| runs[0] * after != runs[1] * before).count()
    }
}

impl SideCounts {
    /// Takes each run of unknown outcome to have found nothing.
    pub(crate) fn take_unknown_as_silent(&mut self) {
        self.answered += std::mem::take(&mut self.unknown);
    }

    fn new(case: &CaseRuns, findings: &[MatchedFinding], side: usize) -> Self {
        let runs = &case.sides[side];
        let mut counts = Self {
            answered: runs.answered(),
            without_row: runs.without_row,
            maybe_silent: runs.maybe_silent,
            unknown: runs.count().max(1) - runs.answered(),
            ..Self::default()
        };
        for score in runs.known().filter_map(|run| run.entry.score) {
            counts += Self {
                published: score.tp.saturating_add(score.fp).saturating_add(score.unlabelled),
                real: score.tp,
                found: score.found,
                maybe_found: score.maybe_found,
                ..Self::default()
            };
        }
        // Saying a true thing twice must not raise precision.
        let repeats: u32 =
            runs.known().map(|run| ShownFinding::repeats(run.shown.iter()) as u32).sum();
        counts.published = counts.published.saturating_sub(repeats);
        counts.real = counts.real.saturating_sub(repeats);
        // A score knows nothing of a label that only another run has, or that is not believed.
        for finding in findings {
            for own in finding.appearances.iter().filter(|it| it.side == side && it.is_published) {
                let gain = i32::from(finding.is_real()) - i32::from(own.scored_as == Some(true));
                counts.real = counts.real.saturating_add_signed(gain);
                counts.found = counts.found.saturating_add_signed(gain);
            }
        }
        counts
    }
}

/// The unlabelled findings that a baseline counts and cannot name, each as if no other run had it.
fn unlabelled_in_baseline(case: &CaseRuns) -> impl Iterator<Item = [u32; 2]> {
    let unnamed = case.sides[0].known().map(|run| {
        let named = run.shown.iter().filter(|found| found.real.is_none() && !found.is_label_lost);
        let counted = run.entry.score.map_or(0, |score| score.unlabelled) as usize;
        counted.saturating_sub(named.count()).min(run.shown.len())
    });
    std::iter::repeat_n([1, 0], unnamed.sum())
}
