//! Reviews one job after another, until all are done or the batch must halt.

use std::path::PathBuf;

use retrial_corpus::recording::{Recording, RecordingHeader};
use retrial_harness::{review::submission, review_loop::SubmittedReview};
use retrial_replay::recording::{Conclusion, NoReview, RecordingResult, replay};

use super::{Halt, Job, PlannedJob, ReviewError, ReviewEvent, Reviewer};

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

impl Reviewer {
    /// `on_finished` gets each review as it ends. An error from it stops the batch.
    pub fn review_all<E: From<ReviewError>>(
        mut self,
        jobs: &[PlannedJob],
        on_event: &dyn Fn(ReviewEvent),
        mut on_finished: impl FnMut(&FinishedReview) -> Result<(), E>,
    ) -> Result<BatchResult, E> {
        self.count_earlier_spending(jobs)?;
        let mut recordings = Vec::new();
        let mut unreviewed = jobs.len();
        for planned in jobs {
            // A recording is still replayed after a halt, since that costs nothing.
            if !planned.resumes && self.halt().is_some() {
                continue;
            }
            let recording = self.record_or_resume(planned, on_event)?;
            let finished = FinishedReview::new(&planned.job, recording);
            on_finished(&finished)?;
            recordings.push(planned.recording_path.clone());
            unreviewed -= usize::from(finished.conclusion.is_ok());
        }
        Ok(BatchResult { recordings, unreviewed, halt: self.halt().filter(|_| unreviewed > 0) })
    }

    /// The limit is on all runs of a batch together, so this comes before any request.
    ///
    /// Each recording is closed again, because a batch may have more than a process can hold open.
    fn count_earlier_spending(&mut self, jobs: &[PlannedJob]) -> Result<(), ReviewError> {
        let Some(mut batch) = self.batch.take() else { return Ok(()) };
        for planned in jobs.iter().filter(|planned| planned.resumes) {
            let (_, recording) = self.reopen(&planned.job, &planned.recording_path)?;
            batch.count_recorded(&recording, &self.policy);
        }
        self.batch = Some(batch);
        Ok(())
    }

    fn record_or_resume(
        &mut self,
        planned: &PlannedJob,
        on_event: &dyn Fn(ReviewEvent),
    ) -> Result<Recording, ReviewError> {
        let PlannedJob { job, recording_path, resumes } = planned;
        let reopened = resumes.then(|| self.reopen(job, recording_path)).transpose()?;
        on_event(ReviewEvent::JobStarted(planned));
        let recording = match reopened {
            Some((writer, recording)) => self.resume(job, writer, recording, on_event),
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
