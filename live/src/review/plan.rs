//! What to review and where to record it, settled in full before anything is paid for.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use retrial_corpus::readers::gaston::pull_requests::{CaseToReview, read_pull_requests};

use super::{
    CommitRange, Job, ReviewError, Reviewer, earlier_discovery::reuse_discovery, recording_path,
};
use crate::shard::Shard;

pub struct PlanOptions {
    pub changes: Changes,
    /// Recordings or a Gaston artifact, whose candidates are verified in place of discovery.
    pub discovery_from: Option<PathBuf>,
    /// The file for one change, or the folder for a corpus.
    pub record_to: Option<PathBuf>,
    /// Whether to go on with an earlier run's recordings.
    pub resume: bool,
}

pub enum Changes {
    One {
        /// Any folder in the repository.
        repo: PathBuf,
        base: String,
        head: String,
        /// By default, the head's branch.
        pull_request: Option<String>,
    },
    /// Every case of a label corpus.
    Corpus {
        file: PathBuf,
        /// The folder that holds the cases' repositories.
        clones: PathBuf,
        max_total_cost_usd: f64,
        /// The part of the corpus to review, if not all of it.
        shard: Option<Shard>,
    },
}

pub struct PlannedJob {
    pub job: Job,
    pub recording_path: PathBuf,
    /// Whether the recording exists, and is to be continued.
    pub resumes: bool,
}

/// At least one job, unless a shard holds no case. It contacts nothing and writes nothing.
pub fn plan(options: &PlanOptions) -> Result<Vec<PlannedJob>, ReviewError> {
    let mut jobs = match &options.changes {
        Changes::One { repo, base, head, pull_request } => {
            vec![single_job(CommitRange::new(repo, base, head)?, pull_request.clone())]
        }
        Changes::Corpus { file, clones, shard, .. } => {
            let mut cases = read_pull_requests(file)?;
            cases.retain(|pull| shard.is_none_or(|shard| shard.holds(&pull.case)));
            cases.into_iter().map(|case| corpus_job(clones, case)).try_collect()?
        }
    };
    if let Some(path) = &options.discovery_from {
        reuse_discovery(&mut jobs, path)?;
    }

    let paths = recording_paths(&jobs, options);
    let planned = jobs.into_iter().zip(paths).map(|(job, recording_path)| PlannedJob {
        job,
        resumes: recording_path.exists(),
        recording_path,
    });
    let planned = planned.collect_vec();
    match planned.iter().find(|each| each.resumes) {
        Some(taken) if !options.resume => {
            Err(ReviewError::RecordingExists(taken.recording_path.clone()))
        }
        None if options.resume && !planned.is_empty() => {
            Err(ReviewError::NothingToResume(planned[0].recording_path.clone()))
        }
        _ => Ok(planned),
    }
}

impl Reviewer {
    /// Goes on with the latest recording of `job` if that was never delivered, and else begins one.
    pub(crate) fn plan_delivery(
        &self,
        job: Job,
        record_to: Option<PathBuf>,
    ) -> Result<PlannedJob, ReviewError> {
        let latest =
            record_to.clone().unwrap_or_else(|| recording_path::default_file(&job.case, true));
        let resumes = latest.exists()
            && self.reopen(&job, &latest).is_ok_and(|(_, it)| it.delivery.is_none());
        let recording_path = match record_to {
            _ if resumes => latest,
            Some(path) if path.exists() => return Err(ReviewError::RecordingTaken(path)),
            Some(path) => path,
            None => recording_path::default_file(&job.case, false),
        };
        Ok(PlannedJob { job, recording_path, resumes })
    }
}

fn single_job(commits: CommitRange, pull_request: Option<String>) -> Job {
    let pull_request = pull_request.or_else(|| commits.branch());
    let head = &commits.head().as_str()[..12];
    let case = pull_request.as_ref().map_or_else(|| head.to_owned(), |id| format!("{id}@{head}"));
    Job::new(case, pull_request, commits)
}

pub(crate) fn corpus_job(clones: &Path, pull: CaseToReview) -> Result<Job, ReviewError> {
    let CaseToReview { case, repository, id, title, base, head } = pull;
    match CommitRange::new(&find_clone(clones, &repository), &base, &head) {
        Ok(commits) => Ok(Job { title, ..Job::new(case, id, commits) }),
        Err(cause) => Err(ReviewError::NoClone {
            case,
            repository,
            clones: clones.into(),
            cause: cause.into(),
        }),
    }
}

/// Looks at `clones/owner/name`, at `clones/name`, and at `clones` itself.
fn find_clone(clones: &Path, repository: &str) -> PathBuf {
    let name = repository.rsplit('/').next().unwrap_or_default();
    let folders = [clones.join(repository), clones.join(name)];
    folders.into_iter().find(|folder| folder.join(".git").exists()).unwrap_or_else(|| clones.into())
}

fn recording_paths(jobs: &[Job], options: &PlanOptions) -> Vec<PathBuf> {
    let named = options.record_to.clone();
    match &options.changes {
        Changes::One { .. } => {
            vec![
                named
                    .unwrap_or_else(|| recording_path::default_file(&jobs[0].case, options.resume)),
            ]
        }
        Changes::Corpus { file, .. } => {
            let folder =
                named.unwrap_or_else(|| recording_path::default_folder(file, options.resume));
            jobs.iter().map(|job| recording_path::in_folder(&folder, &job.case)).collect()
        }
    }
}
