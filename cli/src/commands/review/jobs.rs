//! What to review and where to record it, settled in full before anything is paid for.

use std::path::{Path, PathBuf};

use retrial_corpus::{
    Body, Case, Detail, Inputs, ReadOptions,
    recording::{PullRequest, read_pull_requests},
};
use retrial_harness::{review::Discovery, sha256_hex};
use retrial_live::review::{Comparison, Job};
use retrial_replay::recording::replay;

use super::Args;
use crate::exit::Result;

const DEFAULT_FOLDER: &str = ".private/recordings";
const EXTENSION: &str = ".jsonl.zst";

pub(super) fn plan(args: &Args) -> Result<Vec<(Job, PathBuf)>> {
    let mut jobs = match (&args.cases, &args.base) {
        (Some(corpus), _) => {
            let cases = read_pull_requests(corpus)?.into_iter();
            cases.map(|case| corpus_job(&args.repo, case)).collect::<Result<_>>()?
        }
        (None, base) => vec![single_job(args, base.as_deref().unwrap_or_default())?],
    };
    if let Some(path) = &args.discovery_from {
        reuse_discovery(&mut jobs, path)?;
    }

    let paths: Vec<_> = match &args.cases {
        Some(corpus) => {
            let name = corpus.file_stem().unwrap_or_default().to_string_lossy();
            let folder = destination(args, &name, "");
            jobs.iter().map(|job| folder.join(file_name(&job.case) + EXTENSION)).collect()
        }
        None => vec![destination(args, &jobs[0].case, EXTENSION)],
    };
    match paths.iter().find(|path| path.exists()) {
        Some(taken) if !args.resume => {
            Err(format!("{} exists; add --resume, or name another --record", taken.display())
                .into())
        }
        None if args.resume => Err(format!("there is no {} to resume", paths[0].display()).into()),
        _ => Ok(jobs.into_iter().zip(paths).collect()),
    }
}

fn single_job(args: &Args, base: &str) -> Result<Job> {
    let comparison = Comparison::new(&args.repo, base, &args.head)?;
    let pull_request = args.pr.clone().or_else(|| comparison.branch());
    let head = &comparison.head().as_str()[..12];
    let case = pull_request.as_ref().map_or_else(|| head.to_owned(), |id| format!("{id}@{head}"));
    Ok(Job { case, pull_request, comparison, title: None, discovery: None })
}

/// Looks for the case's clone at `clones/owner/name`, at `clones/name`, and at `clones` itself.
fn corpus_job(clones: &Path, pull: PullRequest) -> Result<Job> {
    let PullRequest { case, repository, id, title, base, head } = pull;
    let name = repository.rsplit('/').next().unwrap_or_default();
    let clone = [&repository, name].map(|path| clones.join(path)).into_iter();
    let mut clone = clone.filter(|folder| folder.join(".git").exists());
    let clone = clone.next().unwrap_or_else(|| clones.into());
    let comparison = Comparison::new(&clone, &base, &head).map_err(|error| {
        format!("case {case} needs a clone of {repository} in {}: {error}", clones.display())
    })?;
    Ok(Job { case, pull_request: id, comparison, title, discovery: None })
}

/// Gives each job the candidates that were recorded for its commits, or else under its name.
fn reuse_discovery(jobs: &mut [Job], path: &Path) -> Result<()> {
    let options = ReadOptions { detail: Detail::Prose, ..ReadOptions::default() };
    let (cases, inventory) =
        Inputs::open(&[path.into()], &[])?.read(&options, &|_| (), |case| case);
    if let Some(error) = inventory.errors.into_iter().next() {
        return Err(error.into());
    }
    for job in jobs {
        job.discovery = cases.iter().find_map(|case| discovery_for(job, case));
        if job.discovery.is_none() {
            return Err(format!(
                "{} has no candidates for {}: expected a recording of the same commits that got \
                 past discovery, or an artifact's case named as the case or --pr is",
                path.display(),
                job.case
            )
            .into());
        }
    }
    Ok(())
}

fn discovery_for(job: &Job, case: &Case) -> Option<Discovery> {
    match &case.body {
        Body::Recording(recording) => {
            let (base, head) = (job.comparison.base().as_str(), job.comparison.head().as_str());
            let is_same = recording.header.base == base && recording.header.head == head;
            // What a lenient run left unchecked shows only when it is replayed strictly.
            let mut policy = recording.header.policy.clone();
            policy.verification.strict = true;
            is_same.then(|| replay(recording, &policy).discovery)?
        }
        Body::Review(review) => {
            let is_same =
                case.name() == job.case || job.pull_request.as_deref() == Some(case.name());
            is_same.then(|| Discovery {
                candidates: review.record.candidates.clone(),
                coverage: review.record.discovery_coverage.clone(),
                unchecked: review.record.unchecked.as_deref().cloned(),
                ..Discovery::default()
            })
        }
        _ => None,
    }
}

/// `--record`, or else the first default name that is free, or the last that is not to resume.
fn destination(args: &Args, name: &str, extension: &str) -> PathBuf {
    if let Some(path) = &args.record {
        return path.clone();
    }
    let numbered = |take: usize| {
        let suffix = if take > 1 { format!("~{take}") } else { String::new() };
        Path::new(DEFAULT_FOLDER).join(format!("{}{suffix}{extension}", file_name(name)))
    };
    let taken = (1..).take_while(|&take| numbered(take).exists()).count();
    numbered(if args.resume { taken } else { taken + 1 })
}

/// `name` as one harmless path segment. Names that had to change get a hash, to stay distinct.
fn file_name(name: &str) -> String {
    let keep = |c: char| if c.is_ascii_alphanumeric() || "@_-".contains(c) { c } else { '-' };
    let safe: String = name.chars().take(100).map(keep).collect();
    if safe == name && !name.is_empty() {
        safe
    } else {
        format!("{safe}-{}", &sha256_hex(name)[..6])
    }
}
