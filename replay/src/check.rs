//! What a corpus holds, what it can calibrate and what it lacks.

mod census;
mod manifest;

use retrial_corpus::{Body, Case, Inputs, Inventory, ReadOptions};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::{
    census::Census,
    manifest::{Historical, ManifestCheck},
};
use crate::cases::LoadOptions;

/// The result of `retrial corpus check`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Check {
    /// Whether there is no error, no duplicate id and no failure in a manifest.
    pub passed: bool,
    /// What each file was read as.
    pub inputs: Inventory,
    /// What the cases hold.
    pub counts: Census,
    /// What there is data for.
    pub subjects: Vec<Readiness>,
    /// What is said about single cases, such as why one is skipped.
    pub remarks: Vec<Remark>,
    /// The cases that have labels and are not in the corpus.
    pub labels_without_case: Vec<String>,
    /// The checks on Gaston's manifests.
    pub manifests: Vec<ManifestCheck>,
}

/// Something that `retrial` can estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The confidence threshold.
    Threshold,
    /// The stage at which known bugs are lost.
    LossFunnel,
    /// When a loop stops.
    Convergence,
    /// The weights of the priorities.
    Weights,
    /// Limits on requests, tokens and cost.
    Budgets,
    /// Which tool of a benchmark does better.
    Tools,
}

/// Data that a subject needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// Findings with the reviewer's confidence.
    Confidences,
    /// Labels for those findings.
    Labels,
    /// Reviews with their candidates and verdicts.
    Reviews,
    /// Lists of the bugs that those reviews should have found.
    KnownBugs,
    /// A loop of at least two rounds with counted findings.
    CountedRounds,
    /// Findings of at least two priorities.
    SeveralPriorities,
    /// Transcripts, or reviews with what they spent.
    Usage,
    /// A benchmark's scores.
    Scores,
}

/// Whether there is data for a subject. Whether there is enough is for calibration to say.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Readiness {
    /// The subject.
    pub subject: Subject,
    /// The first thing that it lacks, if any.
    pub lacks: Option<Need>,
}

/// A remark about one case.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Remark {
    /// The case.
    pub id: String,
    /// The remark.
    pub message: String,
}

/// Reads all of `inputs`.
pub fn check(inputs: &Inputs, options: &ReadOptions, progress: &dyn Fn(u64)) -> Check {
    // Labels are matched to cases as every other command matches them.
    let load = LoadOptions { read: options.clone(), ..LoadOptions::default() };
    let matched =
        (!inputs.labels().is_empty()).then(|| load.read(inputs, &|_| {}, drop, |(), ()| ()).1);
    let (respelled, fit) = matched
        .map(|loaded| (loaded.respelled.map(|it| it.labels), loaded.label_fit))
        .unwrap_or_default();
    let labels = respelled.as_ref().unwrap_or(inputs.labels());
    let (mut counts, mut remarks) = (Census::default(), Vec::new());
    let mut inventory = inputs.stream(options, progress, &mut |cases| {
        for case in cases {
            counts.add(&case, labels);
            let kind = case.body.kind();
            remarks.extend(remarks_on(case).map(|remark| (kind, remark)));
        }
    });
    inventory.notes.extend(fit.other_notes);
    for (kind, remark) in &mut remarks {
        inventory.naming.number_takes(*kind, std::iter::once(&mut remark.id));
    }
    let mut manifests = Vec::new();
    for manifest in inputs.manifests() {
        match manifest {
            Ok(manifest) => manifests.push(ManifestCheck::of(&manifest)),
            Err(error) => inventory.errors.push(error),
        }
    }
    Check {
        passed: inventory.errors.is_empty()
            && inventory.duplicates == 0
            && manifests.iter().all(|manifest| manifest.result.passed),
        inputs: inventory,
        subjects: subjects(&counts),
        counts,
        remarks: remarks.into_iter().map(|(_, remark)| remark).collect(),
        labels_without_case: fit.absent_cases.into_keys().collect(),
        manifests,
    }
}

fn remarks_on(Case { id, body, .. }: Case) -> impl Iterator<Item = Remark> {
    let messages = match body {
        Body::Loop(found) => found.notes,
        Body::Skipped(skipped) => vec![format!("skipped: {}", skipped.reason)],
        _ => Vec::new(),
    };
    messages.into_iter().map(move |message| Remark { id: id.clone(), message })
}

fn subjects(counts: &Census) -> Vec<Readiness> {
    let amount = |need| match need {
        Need::Confidences => counts.findings + counts.recordings,
        Need::Labels => counts.labelled_cases,
        Need::Reviews => counts.reviews + counts.recordings,
        Need::KnownBugs => counts.known_bugs,
        Need::CountedRounds => counts.comparable_loops,
        Need::SeveralPriorities => counts.priorities.iter().filter(|&&n| n > 0).skip(1).count(),
        Need::Usage => counts.transcripts + counts.recordings + counts.reviews_with_usage,
        Need::Scores => counts.benchmark_pull_requests,
    };
    let needs: [(_, &[_]); _] = [
        (Subject::Threshold, &[Need::Confidences, Need::Labels]),
        (Subject::LossFunnel, &[Need::Reviews, Need::KnownBugs]),
        (Subject::Convergence, &[Need::CountedRounds]),
        (Subject::Weights, &[Need::CountedRounds, Need::SeveralPriorities]),
        (Subject::Budgets, &[Need::Usage]),
        (Subject::Tools, &[Need::Scores]),
    ];
    let first_lack = |needs: &[Need]| needs.iter().copied().find(|&need| amount(need) == 0);
    needs.map(|(subject, needs)| Readiness { subject, lacks: first_lack(needs) }).into()
}
