//! The bugs of one case that either side or the labels know of. Recall is a share of them.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use retrial_corpus::labels::{FindingLabel, Labeller, Labels};
use retrial_harness::scoring::BugLabel;

use super::{CaseRuns, MatchedFinding, Trust};
use crate::outcome::{CaseOutcome, ShownFinding};

/// What the labels of both sides say of one case.
#[derive(Default)]
pub(crate) struct CaseLabels<'a> {
    /// The bugs that a label corpus lists, with who listed them.
    listed: BTreeMap<&'a str, (&'a BugLabel, Labeller)>,
    /// Whether it covers the case, which an empty list makes a clean control.
    pub(super) has_list_of_bugs: bool,
    /// The filled-in rows of label sheets, with the place and title that they give.
    sheet: BTreeMap<&'a str, (FindingLabel, Option<&'a str>)>,
}

impl<'a> CaseLabels<'a> {
    pub(crate) fn new(names: &[&str], of_sides: &[&'a Labels]) -> Self {
        let mut own = Self::default();
        for (labels, name) in of_sides.iter().cartesian_product(names) {
            if let Some(known) = labels.bugs(name) {
                own.has_list_of_bugs = true;
                own.listed.extend(known.bugs.iter().map(|bug| (bug.id.as_str(), (bug, known.by))));
            }
            let rows = labels.findings(name).into_iter().flatten();
            for (id, label) in rows.filter(|(_, label)| label.real.is_some()) {
                own.sheet.insert(id, (*label, labels.description(name, id)));
            }
        }
        own
    }

    pub(super) fn is_in_sheet(&self, id: &str) -> bool {
        self.sheet.contains_key(id)
    }

    /// The place and title that a sheet gives for a finding.
    pub(crate) fn description(&self, id: &str) -> Option<&'a str> {
        self.sheet.get(id)?.1
    }

    /// The words of `found`, or else a sheet's words for it, or else its id.
    pub(crate) fn name_of<'b>(&'b self, found: &'b ShownFinding) -> &'b str {
        self.description(&found.id).filter(|_| !found.has_words).unwrap_or(found.name())
    }

    pub(crate) fn listed(&self) -> impl Iterator<Item = &'a BugLabel> {
        self.listed.values().map(|&(bug, _)| bug)
    }

    /// The ids of the findings that a sheet calls real and that no run of `case` has.
    pub(crate) fn only_in_sheet(&self, case: &CaseRuns, trust: Trust) -> Vec<&'a str> {
        if self.sheet.is_empty() {
            return Vec::new();
        }
        let of_run = |run: &'_ CaseOutcome| -> Vec<String> {
            let all = run.shown.iter().chain(&run.withheld).chain(&run.found_by_others);
            all.map(|found| found.id.clone()).collect()
        };
        let in_runs: HashSet<_> = case.outcomes().flat_map(of_run).collect();
        let real = self.sheet.iter().filter(|(_, (label, _))| {
            label.real == Some(true) && trust.accepts(label.by == Labeller::Model)
        });
        real.map(|(&id, _)| id).filter(|&id| !in_runs.contains(id)).collect()
    }

    /// Whether a model alone says that some bug is one.
    pub(super) fn has_bug_by_model(&self) -> bool {
        let real = self.sheet.values().filter(|(label, _)| label.real == Some(true));
        let labellers = real.map(|(label, _)| label.by).chain(self.listed.values().map(|it| it.1));
        labellers.into_iter().any(|by| by == Labeller::Model)
    }
}

/// How many bugs a case is known to have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BugCount {
    /// If findings that do not match are different bugs.
    pub(crate) all: u32,
    /// If they are, as far as they can be, the same bugs in other words.
    pub(crate) fewest: u32,
}

impl BugCount {
    pub(super) fn new(
        case: &CaseRuns,
        findings: &[MatchedFinding],
        labels: &CaseLabels,
        trust: Trust,
    ) -> Self {
        let is_listed = |finding: &MatchedFinding| finding.first.credited_bug.is_some();
        let unlisted = findings.iter().filter(|it| it.is_real() && !is_listed(it)).collect_vec();
        let trusted = labels.listed.values().filter(|it| trust.accepts(it.1 == Labeller::Model));
        let listed = trusted.count();
        let only_in_sheet = labels.only_in_sheet(case, trust).len();
        let matches_known_bugs = case.outcomes().any(|run| run.matches_known_bugs);
        // Where findings are matched to known bugs, an unnamed one is taken to be one of those.
        let unnamed = |side, run| match matches_known_bugs || trust == Trust::NotModels {
            true => 0,
            false => unnamed_bugs(case, findings, side, run) as usize,
        };
        let runs = (0..2)
            .flat_map(|side| (0..case.sides[side].outcomes.len()).map(move |run| (side, run)));
        let most_unnamed = runs.clone().map(|(side, run)| unnamed(side, run)).max().unwrap_or(0);
        let with_listed = |others: usize| match matches_known_bugs {
            true => listed + others,
            // A row is not matched to a listed bug, so each real one is taken to be another of them.
            false => listed.max(others),
        };
        let distinct = unlisted.len() + most_unnamed + only_in_sheet;

        let (shared, one_sided): (Vec<&MatchedFinding>, Vec<_>) =
            unlisted.iter().partition(|it| it.is_known_to(0) && it.is_known_to(1));
        let appearances = one_sided.iter().flat_map(|it| &it.appearances);
        let in_run = appearances.counts_by(|it| (it.side, it.run));
        let of_run = |(side, run)| in_run.get(&(side, run)).unwrap_or(&0) + unnamed(side, run);
        let most_in_one_run = runs.map(of_run).max().unwrap_or(0);
        let not_in_sheet = unlisted.iter().filter(|it| !labels.is_in_sheet(&it.first.id)).count();
        let least = shared.len() + most_in_one_run + only_in_sheet.saturating_sub(not_in_sheet);

        // A baseline or a benchmark counts bugs that it cannot name.
        let counted = case.outcomes().filter(|_| trust == Trust::AllLabels);
        let counted = counted.map(CaseOutcome::bugs).max().unwrap_or(0) as usize;
        let all = with_listed(distinct).max(counted);
        let maybe_the_same = with_listed(distinct) - with_listed(least);
        Self { all: all as u32, fewest: (all - maybe_the_same) as u32 }
    }
}

/// The bugs that a run's score says it found, and that none of its findings is known to be.
pub(crate) fn unnamed_bugs(
    case: &CaseRuns,
    findings: &[MatchedFinding],
    side: usize,
    run: usize,
) -> u32 {
    let found = case.sides[side].outcomes[run].entry.score.map_or(0, |score| score.found);
    let is_in_run = |finding: &&MatchedFinding| {
        finding.appearances.iter().any(|it| (it.side, it.run) == (side, run))
    };
    let real = findings.iter().filter(|finding| finding.is_real());
    found.saturating_sub(real.filter(is_in_run).count() as u32)
}
