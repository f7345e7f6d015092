//! Totals for many policies over cases that share their recorded settings.
//!
//! Policies that agree on the keys that a kind of case reads share that kind's work.

use std::hash::Hash;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::transcript::Transcript;
use retrial_harness::policy::{Policy, Settings, VerificationPolicy};
use serde_json::Value;

use super::loops;
use crate::{
    cases::{
        Basis, Cases, LoopCase, Named, ReviewCase, ReviewTotals, TableCase, Tally, TranscriptTotals,
    },
    run::Totals,
    transcript,
};

/// The cases that were recorded under the same settings.
#[derive(Default)]
pub(super) struct CaseGroup<'a> {
    reviews: Vec<&'a ReviewCase>,
    tables: Vec<&'a TableCase>,
    transcripts: Vec<&'a Transcript>,
    loops: Vec<&'a LoopCase>,
    /// Whether the user sets `max_findings`, which only then applies to tables.
    pub(super) caps_tables: bool,
}

impl<'a> CaseGroup<'a> {
    pub(super) fn split(cases: &'a Cases) -> Vec<(&'a Settings, Self)> {
        fn group_of<'p, 'a, T>(
            groups: &'p mut Vec<(&'a Settings, CaseGroup<'a>)>,
            case: &'a Named<T>,
        ) -> &'p mut CaseGroup<'a> {
            let own = &case.origin.settings;
            let index =
                groups.iter().position(|(settings, _)| *settings == own).unwrap_or(groups.len());
            if index == groups.len() {
                groups.push((own, CaseGroup::default()));
            }
            &mut groups[index].1
        }
        let mut groups = Vec::new();
        let Cases { reviews, tables, transcripts, loops, .. } = cases;
        reviews.iter().for_each(|case| group_of(&mut groups, case).reviews.push(&case.case));
        tables.iter().for_each(|case| group_of(&mut groups, case).tables.push(&case.case));
        transcripts
            .iter()
            .for_each(|case| group_of(&mut groups, case).transcripts.push(&case.case));
        loops.iter().for_each(|case| group_of(&mut groups, case).loops.push(&case.case));
        groups
    }

    pub(super) fn add_totals(
        &self,
        recorded: &Policy,
        policies: &[Policy],
        totals: &mut [Totals],
        progress: &(dyn Fn(u64) + Sync),
    ) {
        if !self.reviews.is_empty() || !self.tables.is_empty() {
            let own = shared(
                policies,
                |policy| &policy.verification,
                |distinct| self.review_totals(distinct, progress),
            );
            totals.iter_mut().zip(own).for_each(|(total, own)| total.reviews += own);
        }
        if !self.transcripts.is_empty() {
            let key = |policy: &Policy| Value::from(policy.conversation()).to_string();
            let own = shared(policies, key, |distinct| {
                self.transcript_totals(recorded, distinct, progress)
            });
            totals.iter_mut().zip(own).for_each(|(total, own)| total.transcripts += own);
        }
        if !self.loops.is_empty() {
            totals
                .iter_mut()
                .zip(loops::totals(&self.loops, policies))
                .for_each(|(total, own)| total.loops += own);
            progress(self.loops.len() as u64);
        }
    }

    fn review_totals(
        &self,
        policies: &[&Policy],
        progress: &(dyn Fn(u64) + Sync),
    ) -> Vec<ReviewTotals> {
        let policies: Vec<&VerificationPolicy> =
            policies.iter().map(|policy| &policy.verification).collect();
        let of_reviews = sum_by_policy(&self.reviews, policies.len(), |case, totals| {
            // Neighbouring policies mostly publish the same, and then labels need no matching.
            let mut last = None;
            for (policy, total) in policies.iter().zip(totals) {
                let publication = case.verified.publish(policy);
                let known = last.take().filter(|(previous, _)| *previous == publication);
                let own =
                    known.map_or_else(|| case.totals(&publication, Basis::All), |(_, own)| own);
                *total += own;
                last = Some((publication, own));
            }
            progress(1);
        });
        let for_tables =
            policies.iter().map(|policy| TableCase::policy(policy, self.caps_tables)).collect_vec();
        let of_tables = sum_by_policy(&self.tables, policies.len(), |case, totals| {
            for_tables
                .iter()
                .zip(totals)
                .for_each(|(policy, total)| *total += case.tally(policy, Basis::All));
        });
        of_reviews
            .into_iter()
            .zip(of_tables)
            .map(|(reviews, tables): (ReviewTotals, Tally)| reviews + tables.into())
            .collect()
    }

    fn transcript_totals(
        &self,
        recorded: &Policy,
        policies: &[&Policy],
        progress: &(dyn Fn(u64) + Sync),
    ) -> Vec<TranscriptTotals> {
        sum_by_policy(&self.transcripts, policies.len(), |case, totals| {
            let before = transcript::replay(case, recorded, recorded);
            for (policy, total) in policies.iter().zip(totals) {
                let result = transcript::replay(case, recorded, policy);
                *total += TranscriptTotals::of(&result, || {
                    (before.model_requests, before.known_cost_usd)
                });
            }
            progress(1);
        })
    }
}

/// Computes once for each distinct `key`, and gives every policy its result.
fn shared<'a, K: Hash + Eq, T: Copy>(
    policies: &'a [Policy],
    key: impl Fn(&'a Policy) -> K,
    compute: impl FnOnce(&[&'a Policy]) -> Vec<T>,
) -> Vec<T> {
    let mut distinct = IndexMap::new();
    let indexes =
        policies.iter().map(|policy| distinct.insert_full(key(policy), policy).0).collect_vec();
    let results = compute(&distinct.into_values().collect_vec());
    indexes.into_iter().map(|index| results[index]).collect()
}

/// Adds up what each case contributes to each policy. The chunks do not depend on the number of
/// threads, so neither does the rounding of a sum of costs.
fn sum_by_policy<C: Sync, T>(
    cases: &[C],
    policies: usize,
    add: impl Fn(&C, &mut [T]) + Sync,
) -> Vec<T>
where
    T: Copy + Default + Send + std::ops::AddAssign,
{
    const CHUNKS: usize = 16;
    let chunks = cases.par_chunks(cases.len().div_ceil(CHUNKS).max(1)).map(|chunk| {
        let mut totals = vec![T::default(); policies];
        chunk.iter().for_each(|case| add(case, &mut totals));
        totals
    });
    let mut totals = vec![T::default(); policies];
    for chunk in chunks.collect::<Vec<_>>() {
        totals.iter_mut().zip(chunk).for_each(|(total, part)| *total += part);
    }
    totals
}
