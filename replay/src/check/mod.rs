//! What a corpus holds, what it can calibrate and what it lacks.

mod counts;
mod manifest;

use retrial_corpus::{Body, Case, Findings, Grouping, Inputs, Inventory, ReadOptions};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::{
    counts::CorpusCounts,
    manifest::{Historical, ManifestCheck},
};
use crate::cases::{Corpus, LoadOptions};

/// The result of `retrial corpus check`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusCheck {
    /// Whether there is no error, no duplicate id and no failure in a manifest.
    pub passed: bool,
    /// What each file was read as.
    pub inputs: Inventory,
    /// Which review file is which round of which loop.
    pub grouping: Grouping,
    /// What the cases hold.
    pub counts: CorpusCounts,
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
pub enum CalibrationTopic {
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
pub enum NeededData {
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
    pub subject: CalibrationTopic,
    /// The first thing that it lacks, if any.
    pub lacks: Option<NeededData>,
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
pub fn check(inputs: &Inputs, options: &ReadOptions, progress: &dyn Fn(u64)) -> CorpusCheck {
    // Labels are matched to cases as every other command matches them.
    let load = LoadOptions { read: options.clone(), ..LoadOptions::default() };
    let matched =
        (!inputs.labels().is_empty()).then(|| load.read(inputs, &|_| {}, drop, |(), ()| ()).1);
    let Corpus { respelled, label_fit: fit, .. } = matched.unwrap_or_default();
    let labels = respelled.as_ref().map_or(inputs.labels(), |respelled| &respelled.labels);
    let mut counts = CorpusCounts::default();
    let mut remarks = Vec::new();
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
    CorpusCheck {
        passed: inventory.errors.is_empty()
            && inventory.duplicates == 0
            && manifests.iter().all(|manifest| manifest.result.passed),
        inputs: inventory,
        grouping: inputs.grouping().clone(),
        subjects: subjects(&counts),
        counts,
        remarks: remarks.into_iter().map(|(_, remark)| remark).collect(),
        labels_without_case: fit.absent_cases.into_keys().collect(),
        manifests,
    }
}

fn remarks_on(Case { id, body, .. }: Case) -> impl Iterator<Item = Remark> {
    let messages = match body {
        Body::Loop(found) => found.notes.iter().map(ToString::to_string).collect(),
        Body::Review(review) => match review.findings {
            Findings::Missing { reason } => vec![format!("skipped: {reason}")],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    messages.into_iter().map(move |message| Remark { id: id.clone(), message })
}

fn subjects(counts: &CorpusCounts) -> Vec<Readiness> {
    let amount = |need| match need {
        NeededData::Confidences => counts.findings + counts.recordings,
        NeededData::Labels => counts.labelled_cases,
        NeededData::Reviews => counts.reviews + counts.recordings,
        NeededData::KnownBugs => counts.known_bugs,
        NeededData::CountedRounds => counts.comparable_loops,
        NeededData::SeveralPriorities => {
            counts.priorities.iter().filter(|&&n| n > 0).skip(1).count()
        }
        NeededData::Usage => counts.transcripts + counts.recordings + counts.reviews_with_usage,
        NeededData::Scores => counts.benchmark_pull_requests,
    };
    let needs: [(_, &[_]); _] = [
        (CalibrationTopic::Threshold, &[NeededData::Confidences, NeededData::Labels]),
        (CalibrationTopic::LossFunnel, &[NeededData::Reviews, NeededData::KnownBugs]),
        (CalibrationTopic::Convergence, &[NeededData::CountedRounds]),
        (CalibrationTopic::Weights, &[NeededData::CountedRounds, NeededData::SeveralPriorities]),
        (CalibrationTopic::Budgets, &[NeededData::Usage]),
        (CalibrationTopic::Tools, &[NeededData::Scores]),
    ];
    let first_lack = |needs: &[NeededData]| needs.iter().copied().find(|&need| amount(need) == 0);
    needs.map(|(subject, needs)| Readiness { subject, lacks: first_lack(needs) }).into()
}
