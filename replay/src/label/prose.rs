//! What the candidates of reviews say, which the rules do not read.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use retrial_corpus::{Body, Case, Detail, Inputs, ReadOptions, recording::RecordingHeader};
use retrial_harness::{
    diff,
    finding::{ProposedFinding, finding_key},
};

use crate::cases::Evaluation;

#[derive(Clone, Default, PartialEq, PartialOrd)]
pub(super) struct CandidateProse {
    pub(super) why: String,
    pub(super) evidence: String,
    pub(super) suggested_fix: String,
    pub(super) hunk: Option<String>,
    pub(super) head: Option<String>,
}

/// The name of a case, and the `path:line:title` of one of its candidates.
type FindingKey = (String, String);

pub(super) struct ProseByFinding(HashMap<FindingKey, CandidateProse>);

impl ProseByFinding {
    /// That of the `wanted` cases.
    pub(super) fn of(
        wanted: &HashSet<&str>,
        evaluation: &Evaluation,
        inputs: &Inputs,
        options: &ReadOptions,
    ) -> Self {
        let mut found = of_recordings(wanted, evaluation);
        if evaluation.reviews().read.iter().any(|review| wanted.contains(&*review.case.name)) {
            found.extend(read_again(wanted, inputs, options));
        }
        let mut by_finding = HashMap::with_capacity(found.len());
        for (key, prose) in found {
            // Several runs may word one finding. Which is shown must not depend on their order.
            let shown: &mut CandidateProse = by_finding.entry(key).or_default();
            if prose > *shown {
                *shown = prose;
            }
        }
        Self(by_finding)
    }

    pub(super) fn get(&self, case: &str, finding: String) -> Option<&CandidateProse> {
        self.0.get(&(case.to_owned(), finding))
    }
}

fn of_recordings(
    wanted: &HashSet<&str>,
    evaluation: &Evaluation,
) -> Vec<(FindingKey, CandidateProse)> {
    let recordings = evaluation.corpus.cases.recordings.iter();
    let headers: HashMap<_, _> = recordings.map(|it| (&it.id, &it.case.recording.header)).collect();
    let reviews = evaluation.reviews().of_recordings.par_iter();
    let reviews = reviews.filter(|review| wanted.contains(&*review.case.name));
    let found = reviews.flat_map_iter(|review| {
        let header = headers.get(&review.id).copied();
        review.case.as_proposed.iter().map(move |found| keyed(&review.case.name, found, header))
    });
    found.collect()
}

/// A corpus does not keep the prose of the reviews that were read as such.
fn read_again(
    wanted: &HashSet<&str>,
    inputs: &Inputs,
    options: &ReadOptions,
) -> impl Iterator<Item = (FindingKey, CandidateProse)> {
    let options = ReadOptions { detail: Detail::Prose, ..options.clone() };
    let (of_each_case, _) = inputs.read(&options, &|_| {}, |Case { id, body, .. }| {
        let name = Case::name_of(&id);
        let Body::Review(mut review) = body else { return Vec::new() };
        let Some(record) = review.record_mut().filter(|_| wanted.contains(name)) else {
            return Vec::new();
        };
        record.candidates.iter().map(|found| keyed(name, found, None)).collect()
    });
    of_each_case.into_iter().flatten()
}

fn keyed(
    case: &str,
    found: &ProposedFinding,
    recorded: Option<&RecordingHeader>,
) -> (FindingKey, CandidateProse) {
    let patch = recorded.and_then(|header| patch_of(header, &found.path));
    let prose = CandidateProse {
        why: found.why.as_str().to_owned(),
        evidence: found.evidence.as_str().to_owned(),
        suggested_fix: found.suggested_fix.as_str().to_owned(),
        hunk: patch.and_then(|patch| diff::lines_up_to(patch, found.side, found.line)),
        head: recorded.map(|header| header.head.clone()),
    };
    ((case.to_owned(), finding_key(&found.path, found.line, found.untagged_title())), prose)
}

fn patch_of<'a>(header: &'a RecordingHeader, path: &str) -> Option<&'a str> {
    let files = &header.assignment.change.files;
    files.iter().find(|file| file.path == path)?.patch.as_deref()
}
