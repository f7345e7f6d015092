//! Reads cases and joins them with their labels.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use rayon::prelude::*;
use retrial_corpus::{
    Body, Case, Detail, InputError, Inputs, Inventory, ReadOptions,
    baseline::{Kind, Status},
    labels::{Labels, Respelled, Targets},
};
use retrial_harness::{diff::ChangedLines, policy::Settings};

use super::{
    CaseLabels, LabelFit, LoopCase, Named, RecordingCase, ReviewCase, SkippedCase, Subject,
    TableCase, labelling::TargetFinder, settings::RecordedSettings,
};

/// How to load cases.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// How to read the files.
    pub read: ReadOptions,
    /// Whether a finding that no label covers is false, in a case that has labels.
    pub labels_complete: bool,
    /// The changed lines of reviews, by case, where the recording has none.
    pub diffs: BTreeMap<String, ChangedLines>,
}

impl LoadOptions {
    /// Reads `inputs`, reduces each case with `summarise` in parallel, and has `keep` add the
    /// results to a collection in input order.
    pub fn read<T: Send, C: Default>(
        &self,
        inputs: &Inputs,
        progress: &dyn Fn(u64),
        summarise: impl Fn(Subject) -> T + Sync,
        keep: impl Fn(&mut C, T),
    ) -> (C, Loaded) {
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
        (kept, Loaded { recorded, respelled, label_fit, inventory })
    }

    fn read_once<T: Send, C: Default>(
        &self,
        inputs: &Inputs,
        labels: &Labels,
        progress: &dyn Fn(u64),
        summarise: &(impl Fn(Subject) -> T + Sync),
        keep: &impl Fn(&mut C, T),
    ) -> Pass<C> {
        let detail = if labels.needs_prose() { Detail::Prose } else { self.read.detail };
        let options = ReadOptions { detail, ..self.read.clone() };
        let finder = TargetFinder::new(labels);
        // Recordings are joined with their labels later, once for each policy.
        let shared = OnceLock::new();
        let reduce = |case: Case| {
            let is_target = case.body.kind() == Kind::Review && finder.may_be_labelled(case.name());
            let name = is_target.then(|| case.name().to_owned());
            let subject = self.prepare(case, labels, &shared);
            let findings = || subject.iter().flat_map(|subject| finder.findings_of(subject));
            let target = name.map(|name| Box::new((name, findings().collect())));
            (subject.map(summarise), target)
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
            for (summary, target) in batch.into_par_iter().map(reduce).collect::<Vec<_>>() {
                targets.extend(target.map(|target| *target));
                match summary {
                    Ok(summary) => keep(&mut kept, summary),
                    Err(error) => errors.push(*error),
                }
            }
        });
        inventory.errors.extend(errors);
        inventory.errors.extend(
            unused_diffs
                .iter()
                .map(|case| InputError::new("--diff", format!("no case is named {case}"))),
        );
        Pass { kept, inventory, targets: Targets::new(targets), settings }
    }

    fn prepare(
        &self,
        case: Case,
        labels: &Labels,
        shared: &OnceLock<Arc<Labels>>,
    ) -> Result<Subject, Box<InputError>> {
        let name = case.name().to_owned();
        let Case { id, origin, body, .. } = case;
        let conflict =
            |message| Box::new(InputError::new(&origin.path, message).at(format!("case {name}")));
        Ok(match body {
            Body::Review(review) => {
                let case = self.review(&name, *review, labels).map_err(conflict)?;
                Subject::Review(Named { id, origin, case })
            }
            Body::Findings(findings) => {
                let case = TableCase::new(name.clone(), findings, labels, self.labels_complete)
                    .map_err(conflict)?;
                Subject::Table(Named { id, origin, case })
            }
            Body::Skipped(skipped) => {
                let labels = CaseLabels::without_findings(&name, labels);
                let status = if skipped.failed { Status::Failed } else { Status::Skipped };
                Subject::Skipped(Named {
                    id,
                    origin,
                    case: SkippedCase { skipped, status, labels },
                })
            }
            Body::Loop(recorded) => Subject::Loop(Named { id, origin, case: LoopCase(recorded) }),
            Body::Transcript(case) => Subject::Transcript(Named { id, origin, case }),
            Body::Recording(recording) => {
                let labels = Arc::clone(shared.get_or_init(|| Arc::new(labels.clone())));
                let case =
                    RecordingCase { recording, labels, labels_complete: self.labels_complete };
                Subject::Recording(Named { id, origin, case })
            }
            Body::Scores(case) => Subject::Scores(Named { id, origin, case }),
        })
    }

    fn review(
        &self,
        name: &str,
        mut review: retrial_corpus::Review,
        labels: &Labels,
    ) -> Result<ReviewCase, String> {
        if let Some(changed) = self.diffs.get(name) {
            review.record.changed_lines = Some(changed.clone());
        }
        ReviewCase::new(name, review, labels, self.labels_complete)
    }
}

/// What one reading of the inputs gives.
struct Pass<C> {
    kept: C,
    inventory: Inventory,
    targets: Targets,
    settings: RecordedSettings,
}

/// What is known of some inputs once their cases have been read.
pub struct Loaded {
    /// The settings that they were recorded under.
    pub recorded: Settings,
    /// The labels that they were scored with, if some had to take the inputs' spelling of an id.
    pub respelled: Option<Respelled>,
    /// How the labels fit them.
    pub label_fit: LabelFit,
    /// What was read.
    pub inventory: Inventory,
}
