//! Takes the candidates of an earlier run, so that only verification is paid for again.

use std::path::Path;

use retrial_corpus::{Body, Case, Detail, Findings, Inputs, ReadOptions};
use retrial_harness::review::Discovery;
use retrial_replay::recording::replay;

use super::{Job, ReviewError};

/// Gives each job the candidates that were recorded for its commits, or else under its name.
pub(super) fn reuse_discovery(jobs: &mut [Job], path: &Path) -> Result<(), ReviewError> {
    let options = ReadOptions { detail: Detail::Prose, ..ReadOptions::default() };
    let inputs = Inputs::open(&[path.into()], &[])?;
    let (cases, inventory) = inputs.read(&options, &|_| (), |case| case);
    if let Some(error) = inventory.errors.into_iter().next() {
        return Err(error.into());
    }
    for job in jobs {
        job.discovery = cases.iter().find_map(|case| discovery_for(job, case));
        if job.discovery.is_none() {
            return Err(ReviewError::NoEarlierDiscovery {
                path: path.into(),
                case: job.case.clone(),
            });
        }
    }
    Ok(())
}

fn discovery_for(job: &Job, case: &Case) -> Option<Discovery> {
    match &case.body {
        Body::Recording(recording) => {
            let is_same = job.commits.are_those_of(&recording.header);
            // What a lenient run left unchecked shows only when it is replayed strictly.
            let mut policy = recording.header.policy.clone();
            policy.verification.strict = true;
            is_same.then(|| replay(recording, &policy).discovery)?
        }
        Body::Review(review) if let Findings::Candidates(found) = &review.findings => {
            let is_same =
                case.name() == job.case || job.pull_request.as_deref() == Some(case.name());
            is_same.then(|| Discovery {
                candidates: found.record.candidates.clone(),
                coverage: found.record.discovery_coverage.clone(),
                unchecked: found.record.unchecked.as_deref().cloned(),
                ..Discovery::default()
            })
        }
        _ => None,
    }
}
