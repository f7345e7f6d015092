//! Reads cases and joins them with their labels.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use rayon::prelude::*;
use retrial_corpus::{
    Body, Case, Detail, InputError, Inputs, Inventory, Note, Origin, ReadOptions, labels::Labels,
};
use retrial_harness::{diff::ChangedLines, policy::Settings};

use super::{CaseLabels, LoopCase, Named, ReviewCase, SkippedCase, Subject, TableCase};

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
    /// Reads `inputs`, reduces each case with `summarise` in parallel, and passes the results to
    /// `keep` in input order.
    pub fn read<T: Send>(
        &self,
        inputs: &Inputs,
        progress: &dyn Fn(u64),
        summarise: impl Fn(Subject) -> T + Sync,
        mut keep: impl FnMut(T),
    ) -> Loaded {
        let labels = inputs.labels();
        let detail = if labels.needs_prose() { Detail::Prose } else { self.read.detail };
        let options = ReadOptions { detail, ..self.read.clone() };
        let (mut errors, mut origins) = (Vec::new(), Vec::new());
        let mut absent: BTreeSet<_> = labels.cases().collect();
        let mut unused: BTreeSet<_> = self.diffs.keys().map(String::as_str).collect();
        let mut inventory = inputs.stream(&options, progress, &mut |batch| {
            for case in &batch {
                absent.remove(case.name());
                unused.remove(case.name());
                if !origins.last().is_some_and(|last| Arc::ptr_eq(last, &case.origin)) {
                    origins.push(Arc::clone(&case.origin));
                }
            }
            let reduce = |case| self.prepare(case, labels).map(&summarise);
            for reduced in batch.into_par_iter().map(reduce).collect::<Vec<_>>() {
                reduced.map_or_else(|error| errors.push(*error), &mut keep);
            }
        });

        inventory.errors.extend(errors);
        inventory.errors.extend(
            unused.iter().map(|case| InputError::new("--diff", format!("no case is named {case}"))),
        );
        if let Some(first) = absent.first() {
            let message = format!(
                "{} of the labelled cases have no recording, such as {first}",
                absent.len()
            );
            inventory.notes.push(Note { file: "labels".into(), message });
        }
        Loaded { recorded: recorded_settings(&origins, &mut inventory), inventory }
    }

    fn prepare(&self, case: Case, labels: &Labels) -> Result<Subject, Box<InputError>> {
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
                Subject::Skipped(Named { id, origin, case: SkippedCase { skipped, labels } })
            }
            Body::Loop(recorded) => Subject::Loop(Named { id, origin, case: LoopCase(recorded) }),
            Body::Transcript(case) => Subject::Transcript(Named { id, origin, case }),
            Body::Recording(case) => Subject::Recording(Named { id, origin, case }),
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

/// The settings that recordings were made under. Where they disagree, the first one's stand.
fn recorded_settings(origins: &[Arc<Origin>], inventory: &mut Inventory) -> Settings {
    let mut first = BTreeMap::new();
    for origin in origins {
        for setting in &origin.settings {
            let (standing, path) = *first.entry(setting.key()).or_insert((setting, &origin.path));
            if standing != setting {
                let message = format!(
                    "recorded under {setting}, where {path} has {standing}; set the key to judge both alike"
                );
                inventory.notes.push(Note { file: origin.path.clone(), message });
            }
        }
    }
    Settings(first.into_values().map(|(setting, _)| setting.clone()).collect())
}

/// What is known of some inputs once their cases have been read.
pub struct Loaded {
    /// The settings that they were recorded under.
    pub recorded: Settings,
    /// What was read.
    pub inventory: Inventory,
}
