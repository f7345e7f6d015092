//! A corpus that is needed under one set of settings only.

use std::sync::Arc;

use retrial_corpus::{Inputs, baseline::CaseKind};
use retrial_harness::policy::Settings;

use super::{
    Cases, Corpus, Evaluation, LoadOptions, Named, RecordingCase, order::put_in_order,
    recorded::ReviewOrSkipped,
};

/// Its recordings were replayed as they were read. Their events, which are most of their size,
/// are gone, so they cannot run again.
pub struct ReplayedCorpus<'a> {
    corpus: Corpus,
    overrides: &'a Settings,
    of_recordings: Arc<Cases>,
}

impl<'a> ReplayedCorpus<'a> {
    /// Reads all of `inputs`, and replays each recording under `overrides`.
    pub fn load(
        inputs: &Inputs,
        options: &LoadOptions,
        overrides: &'a Settings,
        progress: &dyn Fn(u64),
    ) -> Self {
        let replay = |mut cases: Cases| {
            let recordings = std::mem::take(&mut cases.recordings).into_iter();
            (cases, recordings.map(|recording| use_up(recording, overrides)).collect())
        };
        let keep = |(cases, replayed): &mut (Cases, Vec<_>), (more, more_replayed): (_, Vec<_>)| {
            cases.append(more);
            replayed.extend(more_replayed);
        };
        let ((cases, mut replayed), without_cases) = options.read(inputs, progress, replay, keep);
        let mut corpus = without_cases.with_cases(cases);
        put_in_order(&mut replayed, CaseKind::Review, &corpus.inventory.naming);
        let (recordings, results): (Vec<_>, _) = replayed.into_iter().map(split).unzip();
        let of_recordings = Cases::of_results(&recordings, results, overrides, &corpus.cases.loops);
        corpus.cases.recordings = recordings;
        Self { corpus, overrides, of_recordings: Arc::new(of_recordings) }
    }

    pub fn evaluation(&self) -> Evaluation<'_> {
        let of_recordings = Arc::clone(&self.of_recordings);
        Evaluation { corpus: &self.corpus, overrides: self.overrides, of_recordings }
    }
}

/// A recording without its events, and what they gave.
type Replayed = Named<(RecordingCase, ReviewOrSkipped)>;

fn use_up(mut named: Named<RecordingCase>, overrides: &Settings) -> Replayed {
    let result = named.to_case(named.replay(overrides));
    let recording = &mut named.case.recording;
    recording.attempts = Vec::new();
    recording.abandoned = Vec::new();
    recording.tools = Vec::new();
    recording.end = None;
    Named { id: named.id, origin: named.origin, case: (named.case, result) }
}

/// The recording's id may have been settled since it was replayed, so its result gets it again.
fn split(replayed: Replayed) -> (Named<RecordingCase>, ReviewOrSkipped) {
    let Named { id, origin, case: (recording, mut result) } = replayed;
    match &mut result {
        Ok(review) => review.id.clone_from(&id),
        Err(skipped) => skipped.id.clone_from(&id),
    }
    (Named { id, origin, case: recording }, result)
}
