//! The queries on jobs.

use rusqlite::params;

use super::{
    Store,
    rows::{insert, save, select},
};
use crate::{
    ServerError,
    job::{Job, Outcome, State, now},
    webhook::Request,
};

type Result<T> = std::result::Result<T, ServerError>;

/// The jobs that the dashboard shows. The others only led to these, or to nothing.
const IS_SHOWN: &str = "task IN ('review', 'await_command')";

impl Store {
    /// A delivery that comes again makes no second job. If its job is dead, that is queued again.
    pub(crate) fn add(&self, request: &Request) -> Result<()> {
        let mut connection = self.connection();
        let change = connection.transaction()?;
        match select(&change, "delivery = ?", [&request.delivery_id])?.pop() {
            Some(mut job) => {
                job.revive();
                save(&change, &job)?;
            }
            None => insert(&change, request)?,
        }
        Ok(change.commit()?)
    }

    /// Ends a job and adds another. Triage must never see both, and a kill must never leave neither.
    pub(crate) fn supersede(&self, id: i64, successor: &Request) -> Result<()> {
        let mut connection = self.connection();
        let change = connection.transaction()?;
        for mut job in select(&change, "id = ?", [id])? {
            job.finish(Outcome::Superseded);
            save(&change, &job)?;
        }
        insert(&change, successor)?;
        Ok(change.commit()?)
    }

    pub(crate) fn update(&self, id: i64, edit: impl FnOnce(&mut Job)) -> Result<()> {
        let mut connection = self.connection();
        let change = connection.transaction()?;
        if let Some(mut job) = select(&change, "id = ?", [id])?.pop() {
            edit(&mut job);
            save(&change, &job)?;
        }
        Ok(change.commit()?)
    }

    pub(crate) fn job(&self, id: i64) -> Result<Option<Job>> {
        Ok(select(&self.connection(), "id = ?", [id])?.pop())
    }

    pub(crate) fn next_for_triage(&self) -> Result<Option<Job>> {
        let oldest =
            "state IN ('received', 'failing') AND task IS NULL AND due_at <= ? ORDER BY id LIMIT 1";
        Ok(select(&self.connection(), oldest, [now()])?.pop())
    }

    /// Marks as running the oldest job that is due and whose pull request has no other running.
    /// Returns it as it was.
    pub(crate) fn claim(&self) -> Result<Option<Job>> {
        let oldest =
            "state IN ('queued', 'failing') AND task IS NOT NULL AND due_at <= ? AND NOT EXISTS (
                        SELECT 1 FROM jobs AS other WHERE other.state = 'running'
                        AND other.repository_id = jobs.repository_id AND other.number = jobs.number
                      ) ORDER BY id LIMIT 1";
        let mut connection = self.connection();
        let change = connection.transaction()?;
        let job = select(&change, oldest, [now()])?.pop();
        if let Some(job) = &job {
            let starts = job.starts + 1;
            save(&change, &Job { state: State::Running, starts, phase: None, ..job.clone() })?;
        }
        change.commit()?;
        Ok(job)
    }

    /// Queues what was running when the service last ended.
    pub(crate) fn requeue_running(&self, due_at: i64) -> Result<usize> {
        let running = select(&self.connection(), "state = 'running'", [])?;
        running.iter().try_for_each(|job| self.update(job.id, |job| job.requeue(due_at)))?;
        Ok(running.len())
    }

    /// Those that triage found work for, the oldest first.
    pub(crate) fn of_pull_request(&self, repository_id: i64, number: u32) -> Result<Vec<Job>> {
        let all = "repository_id = ? AND number = ? ORDER BY id";
        Ok(select(&self.connection(), all, params![repository_id, number])?)
    }

    /// The reviews of a pull request under any name that its repository has had, the oldest first.
    pub(crate) fn reviews_of(&self, repository: &str, number: u32) -> Result<Vec<Job>> {
        let all = format!(
            "{IS_SHOWN} AND number = ?2 AND repository_id = (
               SELECT repository_id FROM jobs WHERE repository = ?1 AND number = ?2 AND {IS_SHOWN}
               ORDER BY id DESC LIMIT 1
             ) ORDER BY id"
        );
        Ok(select(&self.connection(), &all, params![repository, number])?)
    }

    /// The latest review of each of the `most` pull requests that had one last.
    pub(crate) fn latest_reviews(&self, most: u32) -> Result<Vec<Job>> {
        let latest = format!(
            "{IS_SHOWN} AND NOT EXISTS (
               SELECT 1 FROM jobs AS later WHERE later.id > jobs.id AND later.{IS_SHOWN}
               AND later.repository_id = jobs.repository_id AND later.number = jobs.number
             ) ORDER BY id DESC LIMIT ?"
        );
        Ok(select(&self.connection(), &latest, [most])?)
    }

    pub(crate) fn dead(&self) -> Result<Vec<Job>> {
        Ok(select(&self.connection(), "state IN ('failing', 'dead') ORDER BY id", [])?)
    }

    pub(crate) fn count_unfinished(&self) -> Result<u32> {
        let count = "SELECT count(*) FROM jobs WHERE state IN ('received', 'queued', 'running')";
        Ok(self.connection().query_row(count, [], |row| row.get(0))?)
    }

    /// Forgets the deliveries that ended before `time` and began no review.
    pub(crate) fn prune(&self, time: i64) -> Result<()> {
        let old =
            "DELETE FROM jobs WHERE state = 'done' AND updated_at < ? AND task IS NOT 'review'";
        self.connection().execute(old, [time])?;
        Ok(())
    }
}
