//! Reads the sources in order: a large one a batch at a time, small ones side by side.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{
    Inventory, SourceSummary,
    duplicates::{Duplicates, Take},
    search::FoundSources,
    source_files::SourceFiles,
};
use crate::{
    ids,
    model::{Body, Case, Findings, Note, SourceNote},
    readers::tables,
    reading::{Batch, ReadOptions},
    stored::{capture, cases::ContentHash},
};

const SMALL_BYTES: u64 = 256 << 10;
const SMALL_AT_ONCE: usize = 128;

pub(super) fn stream(
    found: &FoundSources,
    options: &ReadOptions,
    progress: &dyn Fn(u64),
    take: &mut dyn FnMut(Vec<Case>),
) -> Inventory {
    let formats: Vec<_> =
        found.entries.iter().map(SourceFiles::format).filter(|f| f.holds_cases()).collect();
    let duplicates = Duplicates::among(&formats, &found.recording_names().unwrap_or_default());
    let StreamState { mut inventory, duplicates, .. } =
        read_all(found, options, duplicates, progress, take);
    // Hashing is slow, so a source that has no rival is hashed only once it proves to repeat a name.
    let takes = duplicates.numbered_by_content().or_else(|| {
        let again = read_all(found, options, Duplicates::hashing(formats), &|_| {}, &mut drop);
        again.duplicates.numbered_by_content()
    });
    settle(takes.unwrap_or_default(), &mut inventory);
    inventory
}

/// Records the id that each take ends up with, and notes where those with a new one are.
fn settle(takes: Vec<(Take, String)>, inventory: &mut Inventory) {
    let mut renamed = BTreeMap::<usize, Vec<String>>::new();
    for (take, id) in takes {
        if id != Case::name_of(&id) {
            renamed.entry(take.source).or_default().push(id.clone());
        }
        inventory.naming.takes.insert((take.kind, take.id_as_read), id);
    }
    for (source, ids) in renamed {
        let file = inventory.sources[source].path.clone();
        inventory.duplicates += ids.len();
        // Recording a reviewer several times is no mishap.
        if !inventory.sources[source].format.is(&capture::READER) {
            inventory.notes.push(Note { file, message: SourceNote::CasesRenamed { ids } });
        }
    }
}

fn read_all<'a>(
    found: &FoundSources,
    options: &ReadOptions,
    duplicates: Duplicates,
    progress: &'a dyn Fn(u64),
    take: &mut dyn FnMut(Vec<Case>),
) -> StreamState<'a> {
    let sources_of_cases = found.entries.iter().filter(|entry| entry.format().holds_cases());
    let mut state = StreamState {
        inventory: found.inventory.clone(),
        duplicates,
        has_one_source: sources_of_cases.count() == 1,
        keep_equal_runs: options.keep_equal_runs,
        dropped: Vec::new(),
        progress,
    };
    let is_small = |entry: &SourceFiles| entry.size() < SMALL_BYTES;
    let runs = found.entries.chunk_by(|a, b| is_small(a) && is_small(b));
    for entries in runs.flat_map(|run| run.chunks(SMALL_AT_ONCE)) {
        if let [entry] = entries {
            let mut summary = entry.summary(options);
            entry.read(options, &mut |mut batch| {
                sort_rows(&mut batch.cases);
                let hashes = state.duplicates.hashes(entry.format(), &batch.cases);
                pass_on(state.add(&mut summary, batch, hashes), take);
            });
            state.close(summary);
            continue;
        }
        let duplicates = &state.duplicates;
        let read = entries.par_iter().map(|entry| {
            let mut batches = Vec::new();
            entry.read(options, &mut |mut batch| {
                sort_rows(&mut batch.cases);
                batches.push((duplicates.hashes(entry.format(), &batch.cases), batch))
            });
            (entry.summary(options), batches)
        });
        let mut cases = Vec::new();
        for (mut summary, batches) in read.collect::<Vec<_>>() {
            for (hashes, batch) in batches {
                cases.extend(state.add(&mut summary, batch, hashes));
            }
            state.close(summary);
        }
        pass_on(cases, take);
    }
    state
}

/// The order of a table's rows means nothing, so no result may depend on it.
fn sort_rows(cases: &mut [Case]) {
    cases.par_iter_mut().with_min_len(1024).for_each(|case| {
        if let Body::Review(review) = &mut case.body
            && let Findings::Listed(rows) = &mut review.findings
        {
            rows.sort_by(|a, b| ids::natural(&a.id, &b.id));
        }
    });
}

fn pass_on(cases: Vec<Case>, take: &mut dyn FnMut(Vec<Case>)) {
    if !cases.is_empty() {
        take(cases);
    }
}

struct StreamState<'a> {
    inventory: Inventory,
    duplicates: Duplicates,
    has_one_source: bool,
    keep_equal_runs: bool,
    /// The cases of the source being read that an earlier one held.
    dropped: Vec<String>,
    progress: &'a dyn Fn(u64),
}

impl StreamState<'_> {
    /// Accounts for `batch`, and returns those of its cases that are new.
    fn add(
        &mut self,
        summary: &mut SourceSummary,
        batch: Batch,
        hashes: Vec<Option<ContentHash>>,
    ) -> Vec<Case> {
        let Batch { mut cases, errors, notes, first_spellings, bytes } = batch;
        if let Some(first) = cases.first().filter(|_| summary.cases == 0) {
            summary.run = first.origin.run.clone();
        }
        summary.cases += cases.len();
        summary.synthetic |= cases.iter().any(|case| case.origin.synthetic);
        self.note(summary, notes);
        self.inventory.errors.extend(errors);
        self.inventory.naming.first_spellings.extend(first_spellings);
        // A table has grouped its rows by name, so on its own it repeats only the name of a loop.
        let is_lone_table = self.has_one_source && summary.format.is(&tables::findings::READER);
        if !is_lone_table || cases.iter().any(|case| matches!(case.body, Body::Loop(_))) {
            let source = self.inventory.sources.len();
            let runs = self.keep_equal_runs.then_some(summary.format);
            self.dropped.extend(self.duplicates.sift(source, runs, &mut cases, hashes));
        }
        (self.progress)(bytes as u64);
        cases
    }

    fn close(&mut self, summary: SourceSummary) {
        let names = std::mem::take(&mut self.dropped);
        self.inventory.duplicates += names.len();
        self.note(&summary, (!names.is_empty()).then_some(SourceNote::CasesHeldEarlier { names }));
        self.inventory.sources.push(summary);
    }

    fn note(&mut self, source: &SourceSummary, messages: impl IntoIterator<Item = SourceNote>) {
        let note = |message| Note { file: source.path.clone(), message };
        self.inventory.notes.extend(messages.into_iter().map(note));
    }
}
