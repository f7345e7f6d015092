//! The recordings that the explanation of one case rests on. No other has to be kept or replayed.

use std::collections::HashSet;

use retrial_corpus::{Case, Inputs, stored::recording::RecordingName};

use crate::cases::{Cases, Corpus, LoadOptions};

impl Corpus {
    /// Reads and checks all of `inputs`, but may leave out the recordings that have no bearing on
    /// the case called `name`.
    pub fn load_to_explain(
        name: &str,
        inputs: &Inputs,
        options: &LoadOptions,
        progress: &dyn Fn(u64),
    ) -> Self {
        let needed = inputs.recording_names().map(|recordings| needed_for(name, &recordings));
        let only_needed = |mut cases: Cases| {
            if let Some(needed) = &needed {
                cases.recordings.retain(|recording| needed.contains(Case::name_of(&recording.id)));
            }
            cases
        };
        let (cases, without_cases) = options.read(inputs, progress, only_needed, Cases::append);
        without_cases.with_cases(cases)
    }
}

/// The cases that `name` may mean, and the other reviews of their pull requests, which decide
/// what was still open.
fn needed_for<'a>(name: &str, recordings: &[&'a RecordingName]) -> HashSet<&'a str> {
    // The number of a take, or a phase, may follow.
    let may_mean = |id: &str| name.starts_with(Case::name_of(id));
    let is_meant = |recording: &RecordingName| {
        may_mean(&recording.case) || recording.pull_request.as_deref().is_some_and(may_mean)
    };
    let meant = recordings.iter().filter(|recording| is_meant(recording));
    let pull_requests: HashSet<_> = meant.flat_map(|recording| &recording.pull_request).collect();
    let needed = recordings.iter().filter(|recording| {
        is_meant(recording) || recording.pull_request.iter().any(|it| pull_requests.contains(it))
    });
    needed.map(|recording| Case::name_of(&recording.case)).collect()
}
