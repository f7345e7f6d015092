//! Tells which findings in the runs of one case are the same.
//!
//! An id alone does not say so where there are words, since two tables may merely number their
//! rows alike.

use std::collections::{HashMap, HashSet};

use retrial_harness::finding::Confidence;

use super::{CaseRuns, known_bugs::CaseLabels};
use crate::outcome::ShownFinding;

/// Which labels to believe.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trust {
    AllLabels,
    /// A label by a model is as good as none.
    NotModels,
}

impl Trust {
    pub(super) fn accepts(self, is_by_model: bool) -> bool {
        self == Self::AllLabels || !is_by_model
    }

    fn label(self, found: &ShownFinding) -> Option<bool> {
        found.real.filter(|_| self.accepts(found.is_labelled_by_model))
    }
}

/// A finding, and every run that has it.
pub(crate) struct MatchedFinding<'a> {
    /// The first run's wording of it.
    pub(crate) first: &'a ShownFinding,
    pub(crate) real: Option<bool>,
    pub(crate) appearances: Vec<Appearance>,
}

/// A finding in one run.
#[derive(Clone, Copy)]
pub(crate) struct Appearance {
    pub(crate) side: usize,
    /// The run's position among the side's outcomes.
    pub(crate) run: usize,
    pub(crate) is_published: bool,
    /// The label that the run's score counted it under.
    pub(crate) scored_as: Option<bool>,
}

impl MatchedFinding<'_> {
    /// How many runs of each side publish it.
    pub(crate) fn published_in(&self) -> [u32; 2] {
        let published = || self.appearances.iter().filter(|it| it.is_published);
        [0, 1].map(|side| published().filter(|it| it.side == side).count() as u32)
    }

    pub(crate) fn is_real(&self) -> bool {
        self.real == Some(true)
    }

    pub(crate) fn is_known_to(&self, side: usize) -> bool {
        self.appearances.iter().any(|it| it.side == side)
    }
}

/// Something that two findings have in common only if they are the same.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Mark<'a> {
    KnownBug(&'a str),
    KeyAndWords(&'a str, &'a str),
    Words(String),
    KeyAndPlace(&'a str, &'a (String, u64)),
    IdInSheet(&'a str),
    Key(&'a str),
    KeyAndConfidence(&'a str, Option<u64>),
}

/// The distinct findings of `case`.
pub(crate) fn matched_findings<'a>(
    case: &CaseRuns<'a>,
    labels: &CaseLabels,
    trust: Trust,
) -> Vec<MatchedFinding<'a>> {
    let mut all = in_runs(case);
    let disputed = disputed(case);
    let label_of = |found: &ShownFinding| {
        trust.label(found).filter(|_| !disputed.contains(found.text.as_str()))
    };
    // The labelled ones come first, so that an unlabelled one can take the label of its like.
    all.sort_by_key(|(found, _)| label_of(found).is_none());
    let without_words = all.iter().filter(|(found, _)| !found.has_words);
    let bare_keys: HashSet<_> = without_words.map(|(found, _)| found.key.as_str()).collect();

    let mut matched = Vec::<MatchedFinding>::new();
    let mut marked = HashMap::<(Mark, Option<bool>), usize>::new();
    for (found, appearance) in all {
        let real = label_of(found);
        let marks = marks(found, real, labels, &bare_keys);
        let like = |label: Option<bool>| {
            marks.iter().find_map(|mark| {
                let position = *marked.get(&(mark.clone(), label))?;
                let is_free = appearance.is_none_or(|own| !is_in_run(&matched[position], own));
                (is_free || matches!(mark, Mark::KnownBug(_))).then_some(position)
            })
        };
        // A second finding of a known bug is no further bug, whichever run credits it.
        let may_take_label = real.is_none() && found.bugs.is_empty();
        let labelled = may_take_label.then(|| like(Some(true)).xor(like(Some(false)))).flatten();
        let position = labelled.or_else(|| like(real)).unwrap_or(matched.len());
        if position == matched.len() {
            matched.push(MatchedFinding { first: found, real, appearances: Vec::new() });
        }
        matched[position].appearances.extend(appearance);
        for mark in marks {
            marked.entry((mark, matched[position].real)).or_insert(position);
        }
    }
    matched
}

/// The place and title of each finding that one side calls real, and the other only false.
/// They are the same finding, so it must not count as a gain or a loss.
pub(super) fn disputed<'a>(case: &CaseRuns<'a>) -> HashSet<&'a str> {
    let labelled = |side: usize, real: bool| -> HashSet<&str> {
        let shown = case.sides[side].outcomes.iter().flat_map(|run| &run.shown);
        let own = shown.filter(|found| found.has_words && found.real == Some(real));
        own.map(|found| found.text.as_str()).collect()
    };
    let real = [0, 1].map(|side| labelled(side, true));
    let on_one_side = |side: usize| {
        let only_here = &real[side] - &real[1 - side];
        if only_here.is_empty() { only_here } else { &only_here & &labelled(1 - side, false) }
    };
    &on_one_side(0) | &on_one_side(1)
}

fn is_in_run(finding: &MatchedFinding, own: Appearance) -> bool {
    finding.appearances.iter().any(|it| (it.side, it.run) == (own.side, own.run))
}

/// Each finding of each run, and last those of reviewers that are not compared.
fn in_runs<'a>(case: &CaseRuns<'a>) -> Vec<(&'a ShownFinding, Option<Appearance>)> {
    let mut all = Vec::new();
    for (side, runs) in case.sides.iter().enumerate() {
        for (run, outcome) in runs.outcomes.iter().enumerate() {
            let is_known = !outcome.entry.status.is_unknown();
            let shown = outcome.shown.iter().map(|found| (found, is_known));
            let withheld = outcome.withheld.iter().map(|found| (found, false));
            all.extend(ShownFinding::without_repeats(shown.chain(withheld)).map(
                |(found, is_published)| {
                    (found, Some(Appearance { side, run, is_published, scored_as: found.real }))
                },
            ));
        }
    }
    let of_others = case.sides.iter().filter_map(|runs| runs.outcomes.first());
    all.extend(of_others.flat_map(|run| &run.found_by_others).map(|found| (found, None)));
    all.retain(|(found, _)| !found.is_label_lost);
    all
}

/// The surest first. `bare_keys` are those of the findings that have nothing but an id.
fn marks<'a>(
    found: &'a ShownFinding,
    real: Option<bool>,
    labels: &CaseLabels,
    bare_keys: &HashSet<&str>,
) -> Vec<Mark<'a>> {
    let key = found.key.as_str();
    if let Some(bug) = found.credited_bug.as_deref().filter(|_| real == Some(true)) {
        return vec![Mark::KnownBug(bug)];
    }
    let mut marks = Vec::new();
    if found.has_words {
        marks.push(Mark::KeyAndWords(key, &found.text));
        marks.push(Mark::Words(found.text.to_lowercase()));
        marks.extend(found.place.as_ref().map(|place| Mark::KeyAndPlace(key, place)));
    }
    if labels.is_in_sheet(&found.id) {
        marks.push(Mark::IdInSheet(&found.id));
    }
    if bare_keys.contains(key) {
        let confidence = found.confidence.map(|it| Confidence::get(it).to_bits());
        marks.push(Mark::KeyAndConfidence(key, confidence));
        // A row's number alone must not lend it a label, or cancel it out.
        if real.is_some() || !is_row_number(found) {
            marks.push(Mark::Key(key));
        }
    }
    marks
}

fn is_row_number(found: &ShownFinding) -> bool {
    let written = found.id.rsplit('/').next().unwrap_or_default();
    written.bytes().all(|byte| byte.is_ascii_digit())
}
