//! `retrial serve dead-letters` and `retrial serve retry`.

use std::path::Path;

use retrial_reports::{Document, document::Section, words::count};

use crate::{
    exit::{Exit, Result},
    output,
};

#[derive(clap::Args)]
pub struct RetryArgs {
    /// The jobs, as `dead-letters` numbers them
    #[arg(required_unless_present = "all", value_name = "JOB")]
    ids: Vec<i64>,
    /// Every one of them
    #[arg(long, conflicts_with = "ids")]
    all: bool,
}

pub(super) fn list(data: &Path) -> Result {
    let letters = retrial_server::dead_letters(data)?;
    let mut section = Section::new("");
    section.list(
        letters.iter().map(|it| format!("Job {}, for {}: {}", it.id, it.pull_request, it.error)),
    );
    section.say(match letters.is_empty() {
        true => "There is none.",
        false => "Mend the cause, and run `retrial serve retry` with their numbers or --all.",
    });
    output::print_text(&Document::new("Jobs that were given up on", [section]))?;
    Ok(Exit::Success)
}

pub(super) fn retry(data: &Path, args: RetryArgs) -> Result {
    let jobs = match args.all {
        true => retrial_server::dead_letters(data)?.iter().map(|letter| letter.id).collect(),
        false => args.ids,
    };
    retrial_server::retry(data, &jobs)?;
    output::note(format!("queued {} again", count(jobs.len(), "job")));
    Ok(Exit::Success)
}
