//! Records a reviewer on every case of a label corpus.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use retrial_corpus::{
    InputError, Review, ReviewStatus,
    capture::{CaptureHeader, CaptureLine},
    readers::gaston::pull_requests::read_pull_requests,
    stored::capture::{CaptureFile, CaptureWriter},
};

use super::{
    Destination, RecordError, ReviewerCommand, RunResult, Spending, command, run::Run,
    worktree::Worktree,
};
use crate::{
    proxy::{Purse, Recorded, Tape},
    review::{Halt, Job, plan::corpus_job, recording_path::file_name},
    shard::Shard,
};

pub struct BatchOptions {
    pub corpus: PathBuf,
    /// The folder that holds the cases' repositories.
    pub clones: PathBuf,
    pub reviewer: Option<String>,
    /// How often to run each case.
    pub repeat: u32,
    /// How many runs at a time.
    pub jobs: usize,
    pub shard: Option<Shard>,
    pub max_total_cost_usd: f64,
    pub resume: bool,
}

/// One run of one case, which has just ended.
pub struct RecordedCase<'a> {
    pub path: &'a Path,
    pub result: &'a RunResult,
}

pub struct RecordedBatch {
    pub runs: usize,
    /// Those that have a whole review, now or from before.
    pub reviewed: usize,
    /// Why the batch stopped, if it did so with runs left.
    pub halt: Option<Halt>,
}

struct PlannedRun<'a> {
    job: &'a Job,
    number: Option<u32>,
    path: PathBuf,
}

struct Batch<'a> {
    command: &'a ReviewerCommand,
    destination: &'a Destination,
    reviewer: String,
    spending: Arc<Spending>,
}

/// `on_planned` gets the number of runs to make, and returns what is told of each as it ends.
pub fn record_cases<F: Fn(RecordedCase) + Sync>(
    command: &ReviewerCommand,
    destination: &Destination,
    options: &BatchOptions,
    on_planned: impl FnOnce(usize) -> F,
) -> Result<RecordedBatch, RecordError> {
    let leaves_worktree =
        |file: &PathBuf| file.is_absolute() || file.iter().any(|part| part == "..");
    if options.jobs > 1 && command.findings_file.as_ref().is_some_and(leaves_worktree) {
        return Err(RecordError::SharedFindingsFile);
    }
    let cases = read_pull_requests(&options.corpus)?.into_iter();
    let cases = cases.filter(|it| options.shard.is_none_or(|shard| shard.holds(&it.case)));
    let jobs: Vec<_> =
        cases.map(|case| corpus_job(&options.clones, case).map_err(Box::new)).try_collect()?;
    // Every case gets its first run before any gets its second, in case the money runs out.
    let planned = iproduct!(1..=options.repeat, &jobs).map(|(number, job)| {
        let suffix = if number > 1 { format!(".run{number}") } else { String::new() };
        let path = destination.output.join(format!("{}{suffix}.jsonl.zst", file_name(&job.case)));
        PlannedRun { job, number: (options.repeat > 1).then_some(number), path }
    });
    let planned = planned.collect_vec();
    let batch = Batch {
        command: &command.started_from_here()?,
        destination,
        reviewer: options.reviewer.clone().unwrap_or_else(|| command.name()),
        spending: Arc::new(Spending::new(destination.policy.clone(), options.max_total_cost_usd)),
    };
    let mut due = Vec::new();
    for run in &planned {
        due.extend((!batch.is_done(run, options.resume)?).then_some(run));
    }

    let on_ended = on_planned(due.len());
    // A reviewer may pass over some changes, or fail before it asks. It cannot pass over them all.
    let bypasses_proxy = AtomicBool::new(!due.is_empty() && due.len() == planned.len());
    let record_one = |run: &PlannedRun| -> Result<usize, RecordError> {
        if batch.spending.halt().is_some() {
            return Ok(0);
        }
        let result = batch.record(run)?;
        bypasses_proxy
            .fetch_and(result.traffic.requests == 0 && result.status.success(), Ordering::Relaxed);
        on_ended(RecordedCase { path: &run.path, result: &result });
        Ok(usize::from(result.review.as_ref().is_some_and(is_whole)))
    };
    let threads = rayon::ThreadPoolBuilder::new().num_threads(options.jobs).build();
    let threads = threads.map_err(|error| RecordError::Listen(std::io::Error::other(error)))?;
    let each = due.iter().par_bridge().map(|run| record_one(run));
    let newly = threads.install(|| each.try_reduce(|| 0, |some, more| Ok(some + more)))?;
    if bypasses_proxy.into_inner() {
        return Err(RecordError::NoRequest);
    }
    let reviewed = planned.len() - due.len() + newly;
    let halt = batch.spending.halt().filter(|_| reviewed < planned.len());
    Ok(RecordedBatch { runs: planned.len(), reviewed, halt })
}

fn is_whole(review: &Review) -> bool {
    review.status == ReviewStatus::Complete
}

impl Batch<'_> {
    /// Whether an earlier batch finished `run`. What that spent on it counts towards the limit.
    fn is_done(&self, run: &PlannedRun, resume: bool) -> Result<bool, RecordError> {
        if !run.path.exists() {
            return Ok(false);
        }
        let refusal = |why: &str| InputError::new(&run.path, why);
        let file = CaptureFile::open(&run.path)?.filter(|_| resume);
        let file =
            file.ok_or_else(|| refusal("it already exists; name another folder, or add --resume"))?;
        let header = &file.summary.header;
        if header.head.as_deref() != Some(run.job.commits.head().as_str())
            || header.reviewer != self.reviewer
        {
            return Err(refusal("it is of another commit or reviewer; name another folder").into());
        }
        let is_done = is_whole(&file.summary.review());
        for exchange in Recorded::Capture(Box::new(file)).exchanges() {
            // The key may have been mended since, and only a request can tell.
            if let Some(paid) = Some(exchange?).filter(|it| it.succeeded()) {
                self.spending.pay_for(&paid);
            }
        }
        Ok(is_done)
    }

    fn record(&self, run: &PlannedRun) -> Result<RunResult, RecordError> {
        let commits = &run.job.commits;
        let worktree = Worktree::add(commits.repository(), commits.head())?;
        let header = CaptureHeader {
            case: run.job.case.clone(),
            reviewer: self.reviewer.clone(),
            run: run.number.map(|number| number.to_string()),
            pull_request: run.job.pull_request.clone(),
            base: Some(commits.base().to_string()),
            head: Some(commits.head().to_string()),
            started_at: jiff::Timestamp::now().as_second(),
            folders: command::folders(worktree.path()),
        };
        let resumes = run.path.exists();
        let (tape, writer) = if resumes {
            let mut writer = CaptureWriter::resume(&run.path)?;
            let tape = Tape::new(Recorded::open(&run.path)?, &header.folders, Vec::new(), false)?;
            writer.append(CaptureLine::Resumed(header.folders.clone()))?;
            (Some(tape), writer)
        } else {
            (None, CaptureWriter::create(&run.path, &header)?)
        };
        let result = Run {
            command: self.command,
            folder: worktree.path(),
            header: &header,
            upstream: Some(&self.destination.upstream),
            tape,
            writer: Some(writer),
            resumes,
            is_attended: false,
            spending: Arc::clone(&self.spending),
        };
        let result = result.run();
        if !resumes && matches!(result, Err(RecordError::Start { .. })) {
            // It holds nothing, and would stand in the way of the next try.
            _ = fs::remove_file(&run.path);
        }
        result
    }
}
