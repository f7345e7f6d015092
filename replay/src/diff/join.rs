//! Finds each case of one side on the other.
//!
//! A case goes by its name, and not by its take: which of several runs is `~take2` says nothing.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    hash::Hash,
};

use itertools::Itertools;
use retrial_corpus::{baseline::CaseKind, ids};

use crate::outcome::CaseOutcome;

/// The cases of two sides, in pairs as far as both have them.
pub(crate) struct Joined<'a> {
    pub(crate) pairs: Vec<[&'a CaseOutcome; 2]>,
    pub(crate) only_before: Vec<&'a CaseOutcome>,
    pub(crate) only_after: Vec<&'a CaseOutcome>,
}

/// The names that a case is looked up by in one round of pairing.
type NamesOfCase = fn(&CaseOutcome) -> Vec<String>;

impl<'a> Joined<'a> {
    /// Where a side has more takes of a case, those that stay unpaired are the unchanged ones.
    pub(crate) fn new(before: &'a [CaseOutcome], after: &'a [CaseOutcome]) -> Self {
        let own: NamesOfCase = |case| vec![case.name().to_owned()];
        let loose: NamesOfCase = |case| vec![ids::loose(case.name())];
        let aliases: NamesOfCase = |case| case.aliases.among_other_inputs.clone();
        let in_top: NamesOfCase = |case| Vec::from_iter(case.aliases.without_top_folder.clone());

        let mut pairing = Pairing::new(before, after);
        let rounds = [[own, own], [loose, loose], [own, aliases], [aliases, own], [in_top, in_top]];
        let mut made_in_round = Vec::new();
        for names in rounds {
            let mut made = pairing
                .pair(names, |case| (case.entry.outcome(), case.entry.score, &case.entry.gists));
            made.extend(pairing.pair(names, |case| (case.entry.outcome(), case.entry.score)));
            made.extend(pairing.pair(names, |case| case.entry.outcome()));
            made.extend(pairing.pair(names, |case| case.entry.ending()));
            pairing.pair(names, |_| ());
            made_in_round.push(made);
        }
        for (names, unchanged) in rounds.into_iter().zip(made_in_round) {
            pairing.prefer_changed_rivals(names, unchanged);
        }

        let partners: HashSet<_> = pairing.partners.iter().flatten().collect();
        let only_before = before.iter().enumerate().filter(|(index, _)| !partners.contains(index));
        let (pairs, only_after) =
            after.iter().zip(&pairing.partners).partition_map(|(case, partner)| match partner {
                Some(index) => itertools::Either::Left([&before[*index], case]),
                None => itertools::Either::Right(case),
            });
        Self { pairs, only_before: only_before.map(|(_, case)| case).collect(), only_after }
    }
}

struct Pairing<'a> {
    sides: [&'a [CaseOutcome]; 2],
    /// For each case of each side, whether it can still be paired.
    is_free: [Vec<bool>; 2],
    /// For each case after, its position before.
    partners: Vec<Option<usize>>,
}

impl<'a> Pairing<'a> {
    fn new(before: &'a [CaseOutcome], after: &'a [CaseOutcome]) -> Self {
        Self {
            sides: [before, after],
            is_free: [vec![true; before.len()], vec![true; after.len()]],
            partners: vec![None; after.len()],
        }
    }

    /// Gives the place of an `unchanged` case to one that is left over, could as well be its
    /// partner's, and differs from every take before. Otherwise a copy of the old files would hide
    /// a regression.
    fn prefer_changed_rivals(&mut self, names: [NamesOfCase; 2], unchanged: Vec<usize>) {
        let [before, after] = self.sides;
        let left_over = (0..after.len()).filter(|&at| self.is_free[1][at]);
        let rivals = left_over.flat_map(|at| {
            names[1](&after[at]).into_iter().map(move |name| ((after[at].entry.kind, name), at))
        });
        let rivals = rivals.into_group_map();
        if rivals.is_empty() {
            return;
        }
        let takes = before.iter().into_group_map_by(|case| (case.entry.kind, case.name()));
        for holder in unchanged {
            let Some(partner) = self.partners[holder] else { continue };
            let earlier = &before[partner];
            let is_known = |at: usize| {
                let takes = &takes[&(earlier.entry.kind, earlier.name())];
                takes.iter().any(|take| take.entry.accepts(&after[at].entry))
            };
            let changed = names[0](earlier)
                .into_iter()
                .filter_map(|name| rivals.get(&(earlier.entry.kind, name)))
                .flatten()
                .find(|&&at| self.is_free[1][at] && !is_known(at));
            if let Some(&rival) = changed {
                self.partners.swap(holder, rival);
                self.is_free[1][rival] = false;
            }
        }
    }

    /// Pairs the free cases that have a name in common and the same `likeness`.
    /// Returns the positions of those after.
    fn pair<L: Eq + Hash>(
        &mut self,
        names: [NamesOfCase; 2],
        likeness: impl Fn(&'a CaseOutcome) -> L,
    ) -> Vec<usize> {
        let mut paired = Vec::new();
        let [before, after] = self.sides;
        let [is_free_before, is_free_after] = &mut self.is_free;
        let mut waiting = HashMap::<(CaseKind, String, L), VecDeque<usize>>::new();
        for (index, case) in before.iter().enumerate().filter(|(index, _)| is_free_before[*index]) {
            for name in names[0](case) {
                waiting
                    .entry((case.entry.kind, name, likeness(case)))
                    .or_default()
                    .push_back(index);
            }
        }
        for (index, case) in after.iter().enumerate() {
            if !is_free_after[index] {
                continue;
            }
            let partner = names[1](case).into_iter().find_map(|name| {
                let queue = waiting.get_mut(&(case.entry.kind, name, likeness(case)))?;
                std::iter::from_fn(|| queue.pop_front()).find(|&earlier| is_free_before[earlier])
            });
            if let Some(earlier) = partner {
                is_free_before[earlier] = false;
                is_free_after[index] = false;
                self.partners[index] = partner;
                paired.push(index);
            }
        }
        paired
    }
}
