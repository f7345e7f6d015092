//! Reads the sources in order: a large one a batch at a time, small ones side by side.

use rayon::prelude::*;

use super::{
    Batch, Inventory, Note, ReadOptions, SourceSummary,
    discover::Found,
    duplicates::{Duplicates, Fingerprint, Repeats},
    entry::Entry,
};
use crate::{Case, Format};

const SMALL_BYTES: u64 = 256 << 10;
const SMALL_AT_ONCE: usize = 128;

pub(super) fn stream(
    found: &Found,
    options: &ReadOptions,
    progress: &dyn Fn(u64),
    take: &mut dyn FnMut(Vec<Case>),
) -> Inventory {
    let with_cases: Vec<_> =
        found.entries.iter().map(Entry::format).filter(|f| f.holds_cases()).collect();
    let mut tally = Tally {
        inventory: found.inventory.clone(),
        duplicates: Duplicates::among(&with_cases),
        repeats: Repeats::default(),
        progress,
    };
    let is_small = |entry: &Entry| entry.size() < SMALL_BYTES;
    let runs = found.entries.chunk_by(|a, b| is_small(a) && is_small(b));
    for entries in runs.flat_map(|run| run.chunks(SMALL_AT_ONCE)) {
        if let [entry] = entries {
            let mut summary = entry.summary(options);
            entry.read(options, &mut |batch| {
                let prints = tally.duplicates.fingerprints(entry.format(), &batch.cases);
                pass_on(tally.add(&mut summary, batch, prints), take);
            });
            tally.close(summary);
            continue;
        }
        let duplicates = &tally.duplicates;
        let read = entries.par_iter().map(|entry| {
            let mut batches = Vec::new();
            entry.read(options, &mut |batch| {
                batches.push((duplicates.fingerprints(entry.format(), &batch.cases), batch))
            });
            (entry.summary(options), batches)
        });
        let mut cases = Vec::new();
        for (mut summary, batches) in read.collect::<Vec<_>>() {
            for (prints, batch) in batches {
                cases.extend(tally.add(&mut summary, batch, prints));
            }
            tally.close(summary);
        }
        pass_on(cases, take);
    }
    tally.inventory
}

fn pass_on(cases: Vec<Case>, take: &mut dyn FnMut(Vec<Case>)) {
    if !cases.is_empty() {
        take(cases);
    }
}

struct Tally<'a> {
    inventory: Inventory,
    duplicates: Duplicates,
    /// Of the source that is being read.
    repeats: Repeats,
    progress: &'a dyn Fn(u64),
}

impl Tally<'_> {
    /// Accounts for `batch`, and returns those of its cases that are new.
    fn add(
        &mut self,
        summary: &mut SourceSummary,
        batch: Batch,
        prints: Vec<Fingerprint>,
    ) -> Vec<Case> {
        let Batch { mut cases, errors, notes, bytes } = batch;
        if let Some(first) = cases.first().filter(|_| summary.cases == 0) {
            summary.run = first.origin.run.clone();
        }
        summary.cases += cases.len();
        summary.synthetic |= cases.iter().any(|case| case.origin.synthetic);
        self.note(summary, notes);
        self.inventory.errors.extend(errors);
        // A table has grouped its rows by name, so on its own it has no name twice.
        if !prints.is_empty() || summary.format != Format::FindingsTable {
            self.duplicates.sift(
                self.inventory.sources.len(),
                &mut cases,
                prints,
                &mut self.repeats,
            );
        }
        (self.progress)(bytes as u64);
        cases
    }

    fn close(&mut self, summary: SourceSummary) {
        let repeats = std::mem::take(&mut self.repeats);
        self.note(&summary, repeats.notes());
        self.inventory.duplicates += repeats.count();
        self.inventory.sources.push(summary);
    }

    fn note(&mut self, source: &SourceSummary, messages: impl IntoIterator<Item = String>) {
        let note = |message| Note { file: source.path.clone(), message };
        self.inventory.notes.extend(messages.into_iter().map(note));
    }
}
