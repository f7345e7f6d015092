//! Reads cases and joins them with their labels.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::{
    Body, Case, Detail, InputError, Inputs, Inventory, Note, Origin, ReadOptions, baseline::Status,
    labels::Labels,
};
use retrial_harness::{
    diff::ChangedLines,
    policy::{Policy, Setting, Settings},
    sha256_hex,
};

use super::{
    CaseLabels, LoopCase, Named, RecordingCase, ReviewCase, SkippedCase, Subject, TableCase,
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
        // Recordings are joined with their labels later, once for each policy.
        let shared = OnceLock::new();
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
            let reduce = |case| self.prepare(case, labels, &shared).map(&summarise);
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
        let unrecorded =
            absent.iter().filter_map(|case| CaseLabels::without_findings(case, labels));
        let unrecorded_bugs = unrecorded.map(|labels| labels.bugs_apart_from_findings()).sum();
        Loaded { recorded: recorded_settings(&origins, &mut inventory), unrecorded_bugs, inventory }
    }

    /// A hash of all that decides how `inputs` are scored, or `None` if they have no labels.
    pub fn labels_fingerprint(&self, inputs: &Inputs) -> Option<String> {
        let labels = inputs.labels();
        let bugs = labels.cases().filter_map(|case| Some((case, &labels.bugs(case)?.bugs)));
        let judged = labels.cases().flat_map(|case| {
            labels
                .findings(case)
                .into_iter()
                .flatten()
                .filter_map(move |(key, label)| Some((case, key, label.real?)))
        });
        let content = (
            bugs.collect::<BTreeMap<_, _>>(),
            judged.collect::<BTreeSet<_>>(),
            self.labels_complete,
        );
        let json = serde_json::to_vec(&content).expect("labels are plain data");
        (!content.0.is_empty() || !content.1.is_empty()).then(|| sha256_hex(json)[..16].to_owned())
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

/// The settings that recordings were made under. Where they disagree, the first one's stand.
fn recorded_settings(origins: &[Arc<Origin>], inventory: &mut Inventory) -> Settings {
    let mut standing = BTreeMap::new();
    let distinct = origins
        .iter()
        .unique_by(|origin| (origin.format.to_string(), origin.settings.0.iter().join(" ")));
    let distinct =
        distinct.map(|origin| (origin, Policy::default().with(&origin.settings))).collect_vec();
    for (index, (origin, policy)) in distinct.iter().enumerate() {
        let (first, expected) = distinct[..=index]
            .iter()
            .find(|(other, _)| other.format == origin.format)
            .unwrap_or(&distinct[index]);
        let differences = Settings::between(expected, policy).0;
        if differences.is_empty() {
            standing = origin
                .settings
                .0
                .iter()
                .map(|setting| (setting.key(), setting))
                .chain(standing)
                .collect();
        } else {
            let message = format!(
                "recorded under {}, unlike {}. Each case keeps its own settings, except that calibrate takes the first file's as current",
                differences.iter().format(" "),
                first.path
            );
            inventory.notes.push(Note { file: origin.path.clone(), message });
        }
    }
    Settings(standing.into_values().map(Setting::clone).collect())
}

/// What is known of some inputs once their cases have been read.
pub struct Loaded {
    /// The settings that they were recorded under.
    pub recorded: Settings,
    /// The labelled bugs of cases that have no recording.
    pub unrecorded_bugs: u64,
    /// What was read.
    pub inventory: Inventory,
}
