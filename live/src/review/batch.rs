//! Reviews several jobs at a time, until all are done or the batch must halt.

use std::{
    collections::BTreeMap,
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
    sync::mpsc::{self, Sender},
    thread,
};

use retrial_corpus::recording::{Recording, RecordingHeader};
use retrial_harness::{review::submission, review_loop::SubmittedReview};
use retrial_replay::recording::{Conclusion, NoReview, RecordingResult, replay};

use super::{Halt, Job, PlannedJob, ReviewError, ReviewEvent, Reviewer, retry::Retry};

/// A job that has a recording, and what that gives.
pub struct FinishedReview<'a> {
    pub job: &'a Job,
    pub header: RecordingHeader,
    pub result: RecordingResult,
    pub conclusion: Result<Conclusion, NoReview>,
}

pub struct BatchResult {
    /// The recording of each job that was started or resumed.
    pub recordings: Vec<PathBuf>,
    /// How many jobs have no review, because it failed or never began.
    pub unreviewed: usize,
    /// Why the batch stopped, if it did so with jobs unreviewed.
    pub halt: Option<Halt>,
}

/// What a job's thread tells the batch.
enum JobNews<'a> {
    /// Something has happened that may have made room for another job.
    Progress,
    /// The job at this position has ended.
    Ended(usize, Box<thread::Result<Result<FinishedReview<'a>, ReviewError>>>),
}

impl Reviewer {
    /// `on_finished` gets the reviews in the order of `jobs`. An error from it stops the batch.
    pub fn review_all<E: From<ReviewError>>(
        self,
        jobs: &[PlannedJob],
        on_event: &(dyn Fn(&PlannedJob, ReviewEvent) + Sync),
        mut on_finished: impl FnMut(&FinishedReview) -> Result<(), E>,
    ) -> Result<BatchResult, E> {
        self.count_earlier_spending(jobs)?;
        let mut recordings = Vec::new();
        let mut unreviewed = jobs.len();
        self.run_jobs(jobs, on_event, |planned, finished| -> Result<(), E> {
            on_finished(finished)?;
            recordings.push(planned.recording_path.clone());
            unreviewed -= usize::from(finished.conclusion.is_ok());
            Ok(())
        })?;
        Ok(BatchResult { recordings, unreviewed, halt: self.halt().filter(|_| unreviewed > 0) })
    }

    pub(crate) fn review_one<'a>(
        &self,
        planned: &'a PlannedJob,
        retry: Retry,
        on_event: &dyn Fn(ReviewEvent),
    ) -> Result<FinishedReview<'a>, ReviewError> {
        Ok(FinishedReview::new(&planned.job, self.record_or_resume(planned, retry, on_event)?))
    }

    fn run_jobs<E: From<ReviewError>>(
        &self,
        jobs: &[PlannedJob],
        on_event: &(dyn Fn(&PlannedJob, ReviewEvent) + Sync),
        mut on_finished: impl FnMut(&PlannedJob, &FinishedReview) -> Result<(), E>,
    ) -> Result<(), E> {
        let (sender, news) = mpsc::channel();
        let mut waiting = jobs.iter().enumerate();
        // The jobs that were started and not yet handed on. One that is running has no review.
        let mut started = BTreeMap::new();
        let mut running = 0;
        thread::scope(|scope| {
            let mut run_all = || loop {
                while self.has_room_beside(running)
                    && let Some((position, planned)) = waiting.next()
                {
                    // A recording is still replayed after a halt, since that costs nothing.
                    if planned.resumes || self.halt().is_none() {
                        started.insert(position, None);
                        running += 1;
                        let sender = sender.clone();
                        scope.spawn(move || self.run_job(position, planned, on_event, &sender));
                    }
                }
                if running == 0 {
                    return Ok(());
                }
                if let Ok(JobNews::Ended(position, ended)) = news.recv() {
                    running -= 1;
                    let finished = ended.unwrap_or_else(|panic| panic::resume_unwind(panic))?;
                    started.insert(position, Some(finished));
                }
                while let Some(first) = started.first_entry()
                    && let Some(finished) = first.get()
                {
                    on_finished(&jobs[*first.key()], finished)?;
                    first.remove();
                }
            };
            run_all().inspect_err(|_| self.give_up())
        })
    }

    fn has_room_beside(&self, running: usize) -> bool {
        let is_affordable =
            || self.batch().is_none_or(|batch| batch.has_room_for(running + 1, &self.policy));
        running == 0 || running < self.parallel.get() && is_affordable()
    }

    fn run_job<'a>(
        &self,
        position: usize,
        planned: &'a PlannedJob,
        on_event: &dyn Fn(&PlannedJob, ReviewEvent),
        sender: &Sender<JobNews<'a>>,
    ) {
        let tell = |news| sender.send(news).expect("the batch outlives its jobs");
        let review = || {
            self.review_one(planned, Retry::WhatFailed, &|event| {
                on_event(planned, event);
                tell(JobNews::Progress);
            })
        };
        // A panic is passed on, or the batch would wait for this job for ever.
        tell(JobNews::Ended(position, Box::new(panic::catch_unwind(AssertUnwindSafe(review)))));
    }

    /// The limit is on all runs of a batch together, so this comes before any request.
    ///
    /// Each recording is closed again, because a batch may have more than a process can hold open.
    fn count_earlier_spending(&self, jobs: &[PlannedJob]) -> Result<(), ReviewError> {
        let Some(mut batch) = self.batch() else { return Ok(()) };
        for planned in jobs.iter().filter(|planned| planned.resumes) {
            let (_, recording) = self.reopen(&planned.job, &planned.recording_path)?;
            batch.count_recorded(&recording, &self.policy);
        }
        Ok(())
    }

    fn record_or_resume(
        &self,
        planned: &PlannedJob,
        retry: Retry,
        on_event: &dyn Fn(ReviewEvent),
    ) -> Result<Recording, ReviewError> {
        let PlannedJob { job, recording_path, resumes } = planned;
        let reopened = resumes.then(|| self.reopen(job, recording_path)).transpose()?;
        on_event(ReviewEvent::JobStarted);
        let recording = match reopened {
            Some((writer, recording)) => self.resume(job, writer, recording, retry, on_event),
            None => self.record(job, recording_path, on_event),
        };
        on_event(ReviewEvent::JobEnded);
        recording
    }
}

impl<'a> FinishedReview<'a> {
    /// It is a replay, so it cannot say more than the recording does.
    fn new(job: &'a Job, recording: Recording) -> Self {
        let policy = &recording.header.policy;
        let result = replay(&recording, policy);
        let conclusion = result.conclude(policy, &job.history);
        Self { job, header: recording.header, result, conclusion }
    }

    /// The review as a round of a loop, if there is a review. Its explanation ends with `remarks`.
    pub fn submission(&self, remarks: &[String]) -> Result<Option<SubmittedReview>, ReviewError> {
        let Ok(Conclusion { record, verified, publication, .. }) = &self.conclusion else {
            return Ok(None);
        };
        let scope = self.job.commits.scope()?;
        let policy = &self.header.policy;
        Ok(Some(submission(record, verified, publication, remarks, &scope, policy)?))
    }
}
