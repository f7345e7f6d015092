//! A job as a row of the table `jobs`.

use std::{error::Error, str::FromStr};

use retrial_live::github::Comparison;
use rusqlite::{Connection, Params, Result, Row, named_params, params, types::Type};

use crate::{
    job::{Job, Target, now},
    webhook::Request,
};

/// The jobs that `rest`, the part of a query after `WHERE`, picks.
pub(super) fn select(connection: &Connection, rest: &str, params: impl Params) -> Result<Vec<Job>> {
    let mut query = connection.prepare(&format!("SELECT * FROM jobs WHERE {rest}"))?;
    query.query_map(params, job_in)?.collect()
}

/// The time, or just after the latest write if the clock has not got past that.
fn next_update(connection: &Connection) -> Result<i64> {
    let latest: Option<i64> =
        connection.query_row("SELECT max(updated_at) FROM jobs", [], |row| row.get(0))?;
    Ok(now().max(latest.unwrap_or(0) + 1))
}

pub(super) fn insert(connection: &Connection, request: &Request) -> Result<()> {
    connection.execute(
        "INSERT INTO jobs (delivery, repository, number, request, received_at, updated_at)
         VALUES (?, ?, ?, ?, ?, ?)",
        params![
            request.delivery_id,
            format!("{}/{}", request.owner, request.repo),
            request.pull_number,
            serde_json::json!(request).to_string(),
            now(),
            next_update(connection)?,
        ],
    )?;
    Ok(())
}

pub(super) fn save(connection: &Connection, job: &Job) -> Result<()> {
    let target = job.target.as_ref();
    connection.execute(
        "UPDATE jobs SET updated_at = :updated_at, due_at = :due_at, state = :state, task = :task,
           repository_id = :repository_id, title = :title, base = :base, head = :head,
           starts = :starts, failures = :failures, error = :error, phase = :phase,
           outcome = :outcome, open_findings = :open_findings, spent_usd = :spent_usd
         WHERE id = :id",
        named_params! {
            ":id": job.id,
            ":updated_at": next_update(connection)?,
            ":due_at": job.due_at,
            ":state": <&str>::from(job.state),
            ":task": target.map(|it| <&str>::from(it.task)),
            ":repository_id": target.map(|it| it.repository_id),
            ":title": target.map(|it| &it.title),
            ":base": target.map(|it| &it.comparison.base),
            ":head": target.map(|it| &it.comparison.head),
            ":starts": job.starts,
            ":failures": job.failures,
            ":error": job.error,
            ":phase": job.phase,
            ":outcome": job.outcome.map(<&str>::from),
            ":open_findings": job.open_findings,
            ":spent_usd": job.spent_usd,
        },
    )?;
    Ok(())
}

fn job_in(row: &Row) -> Result<Job> {
    let target = |task| -> Result<Target> {
        Ok(Target {
            task: word(task)?,
            repository_id: row.get("repository_id")?,
            title: row.get("title")?,
            comparison: Comparison { base: row.get("base")?, head: row.get("head")? },
        })
    };
    Ok(Job {
        id: row.get("id")?,
        request: serde_json::from_str(&row.get::<_, String>("request")?).map_err(unreadable)?,
        received_at: row.get("received_at")?,
        updated_at: row.get("updated_at")?,
        due_at: row.get("due_at")?,
        state: word(row.get("state")?)?,
        target: row.get::<_, Option<String>>("task")?.map(target).transpose()?,
        starts: row.get("starts")?,
        failures: row.get("failures")?,
        error: row.get("error")?,
        phase: row.get("phase")?,
        outcome: row.get::<_, Option<String>>("outcome")?.map(word).transpose()?,
        open_findings: row.get("open_findings")?,
        spent_usd: row.get("spent_usd")?,
    })
}

fn word<T: FromStr<Err = strum::ParseError>>(text: String) -> Result<T> {
    text.parse().map_err(unreadable)
}

fn unreadable(error: impl Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, Box::new(error))
}
