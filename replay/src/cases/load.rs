//! Reads cases, and gives each the view that its source allows, joined with its labels.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use rayon::prelude::*;
use retrial_corpus::{
    Body, Case, Detail, Findings, InputError, Inputs, Inventory, Loop, ReadOptions, Review,
    ReviewStatus,
    baseline::CaseStatus,
    labels::{Labels, Respelled, Targets},
};
use retrial_harness::diff::ChangedLines;

use super::{
    CaseLabels, Cases, Corpus, LabelFit, LoopCase, Named, RecordingCase, ReviewCase, SkippedCase,
    TableCase,
    known_bugs::credit,
    labelling::{Target, TargetFinder},
    settings::RecordedSettings,
};

/// How to load cases.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    pub read: ReadOptions,
    /// Whether a finding that no label covers is false, in a case that has labels.
    pub labels_complete: bool,
    /// The changed lines of reviews, by case, where the recording has none.
    pub diffs: BTreeMap<String, ChangedLines>,
}

/// What one reading of the inputs gives.
struct Pass<C> {
    kept: C,
    inventory: Inventory,
    targets: Targets,
    settings: RecordedSettings,
}

impl LoadOptions {
    /// Reads `inputs`, reduces chunks of cases with `summarise` in parallel, and has `keep` add the
    /// results to a collection in input order. The corpus that comes with it has no cases.
    pub(crate) fn read<T: Send, C: Default>(
        &self,
        inputs: &Inputs,
        progress: &dyn Fn(u64),
        summarise: impl Fn(Cases) -> T + Sync,
        keep: impl Fn(&mut C, T),
    ) -> (C, Corpus) {
        let mut pass = self.read_once(inputs, inputs.labels(), progress, &summarise, &keep);
        // Whether a label for `1` means case `01` is known only once every case has been seen.
        let respelled = inputs.labels().respelled(&pass.targets).unwrap_or_else(|conflict| {
            pass.inventory.errors.push(InputError::new("labels", conflict));
            None
        });
        if let Some(Respelled { labels, .. }) = &respelled {
            pass = self.read_once(inputs, labels, &|_| {}, &summarise, &keep);
        }
        let Pass { kept, mut inventory, targets, settings } = pass;
        let label_fit = LabelFit::new(inputs.labels(), respelled.as_ref(), targets);
        inventory.notes.extend(label_fit.note_on_absent_cases.clone());
        inventory.notes.extend(label_fit.other_notes.clone());
        let recorded = settings.prevailing(&mut inventory.notes);
        (kept, Corpus { cases: Cases::default(), recorded, respelled, label_fit, inventory })
    }

    fn read_once<T: Send, C: Default>(
        &self,
        inputs: &Inputs,
        labels: &Labels,
        progress: &dyn Fn(u64),
        summarise: &(impl Fn(Cases) -> T + Sync),
        keep: &impl Fn(&mut C, T),
    ) -> Pass<C> {
        let detail = if labels.needs_prose() { Detail::Prose } else { self.read.detail };
        let options = ReadOptions { detail, ..self.read.clone() };
        let loader = Loader {
            options: self,
            labels,
            shared_labels: OnceLock::new(),
            target_finder: TargetFinder::new(labels),
        };
        let mut kept = C::default();
        let mut errors = Vec::new();
        let mut targets = Vec::new();
        let mut settings = RecordedSettings::default();
        let mut unused_diffs: BTreeSet<_> = self.diffs.keys().map(String::as_str).collect();
        let mut inventory = inputs.stream(&options, progress, &mut |batch| {
            settings.count(&batch);
            for case in &batch {
                unused_diffs.remove(case.name());
            }
            let summaries: Vec<_> = batch
                .into_par_iter()
                .with_max_len(MOST_CASES_IN_A_CHUNK)
                .fold(LoadedChunk::default, |chunk, case| loader.add(chunk, case))
                .map(|chunk| (summarise(chunk.cases), chunk.targets, chunk.errors))
                .collect();
            for (summary, more_targets, more_errors) in summaries {
                keep(&mut kept, summary);
                targets.extend(more_targets);
                errors.extend(more_errors);
            }
        });
        inventory.errors.extend(errors);
        let unused = |case| InputError::new("--diff", format!("no case is named {case}"));
        inventory.errors.extend(unused_diffs.iter().map(unused));
        Pass { kept, inventory, targets: Targets::new(targets), settings }
    }
}

/// Few enough that a chunk is still in the cache when it is summarised.
const MOST_CASES_IN_A_CHUNK: usize = 256;

/// Neighbouring cases that one thread has loaded.
#[derive(Default)]
struct LoadedChunk {
    cases: Cases,
    targets: Vec<Target>,
    errors: Vec<InputError>,
}

struct Loader<'a> {
    options: &'a LoadOptions,
    labels: &'a Labels,
    /// Recordings are joined with their labels later, once for each policy.
    shared_labels: OnceLock<Arc<Labels>>,
    target_finder: TargetFinder,
}

impl Loader<'_> {
    fn add(&self, mut chunk: LoadedChunk, mut case: Case) -> LoadedChunk {
        self.labels.rename_other_findings(&mut case);
        chunk.targets.extend(self.target_finder.target(&case));
        let Case { id, origin, body } = case;
        let named = Named { id, origin, case: () };
        let cases = &mut chunk.cases;
        let added = match body {
            Body::Review(review) => self.add_review(cases, named, *review),
            Body::Reviews(reviews) => {
                self.posted(&named, reviews, false).map(|table| cases.tables.push(table))
            }
            Body::Loop(reviews) => self.add_loop(cases, named, reviews),
            Body::Transcript(transcript) => {
                cases.transcripts.push(named.holding(transcript));
                Ok(())
            }
            Body::Trace(usage) => {
                cases.traces.push(named.holding(usage));
                Ok(())
            }
            Body::Scores(scores) => {
                cases.scores.push(named.holding(scores));
                Ok(())
            }
            Body::Recording(recording) => {
                let labels = self.shared_labels.get_or_init(|| Arc::new(self.labels.clone()));
                cases.recordings.push(named.holding(RecordingCase {
                    recording,
                    labels: Arc::clone(labels),
                    labels_complete: self.options.labels_complete,
                }));
                Ok(())
            }
        };
        chunk.errors.extend(added.err());
        chunk
    }

    fn add_loop(&self, cases: &mut Cases, named: Named<()>, found: Loop) -> Result<(), InputError> {
        let rounds = found.rounds();
        let has_details = found.reviews.iter().any(Review::has_details);
        let by_round = found.reviews.chunk_by(Review::shares_round_with).filter(|_| has_details);
        let rated = by_round.map(|round| round.iter().flat_map(Review::rated).collect()).collect();
        let posted = has_details.then(|| self.posted(&named, found.reviews, true)).transpose()?;
        cases.loops.push(named.holding(LoopCase {
            rounds,
            rated,
            end: found.end,
            source: found.source,
            notes: found.notes,
            posted: posted.map(Box::new),
        }));
        Ok(())
    }

    fn posted(
        &self,
        named: &Named<()>,
        reviews: Vec<Review>,
        is_loop: bool,
    ) -> Result<Named<TableCase>, InputError> {
        let name = Case::name_of(&named.id);
        let complete = self.options.labels_complete;
        let table = TableCase::of_reviews(name, reviews, is_loop, self.labels, complete);
        table.map(|table| named.with(table)).map_err(|message| conflict(named, message))
    }

    /// Fails if the labels contradict the review or each other.
    fn add_review(
        &self,
        cases: &mut Cases,
        named: Named<()>,
        review: Review,
    ) -> Result<(), InputError> {
        let name = Case::name_of(&named.id);
        let complete = self.options.labels_complete;
        let conflict = |message| conflict(&named, message);
        match review.findings {
            Findings::Candidates(mut candidates) => {
                if let Some(changed) = self.options.diffs.get(name) {
                    candidates.record.changed_lines = Some(changed.clone());
                }
                let case = ReviewCase::new(name, *candidates, self.labels, complete);
                let case = ReviewCase {
                    pull_request: review.pull_request,
                    usage: review.usage,
                    ..case.map_err(conflict)?
                };
                cases.reviews.push(named.holding(case));
            }
            Findings::Listed(mut findings) if review.is_rated_table() => {
                let credits = credit(name, &mut findings, self.labels);
                let case = TableCase::new(name, findings, credits, self.labels, complete)
                    .map_err(conflict)?;
                cases.tables.push(named.holding(case));
            }
            Findings::Missing { reason } => {
                let has_failed = review.status == ReviewStatus::Failed;
                let case = SkippedCase {
                    reason,
                    status: if has_failed { CaseStatus::Failed } else { CaseStatus::Skipped },
                    pull_request: review.pull_request,
                    usage: review.usage,
                    labels: CaseLabels::without_findings(name, self.labels),
                };
                cases.skipped.push(named.holding(case));
            }
            _ => cases.tables.push(self.posted(&named, vec![review], false)?),
        }
        Ok(())
    }
}

fn conflict(named: &Named<()>, message: String) -> InputError {
    InputError::new(&named.origin.path, message).at(format!("case {}", Case::name_of(&named.id)))
}
