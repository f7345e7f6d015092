//! `retrial github pull`.

use std::{num::NonZeroUsize, path::PathBuf};

use jiff::Timestamp;
use retrial_live::github::{self, GitHub, PullEvent, PullOptions, Pulled, Repository};
use retrial_reports::words::count;

use crate::{
    exit::{Exit, Result},
    output, progress,
};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "OWNER/REPO")]
    repository: Repository,
    /// How many of the newest pull requests to save
    #[arg(long, value_name = "N", default_value = "200")]
    limit: NonZeroUsize,
    /// Leave out those that were opened before this day, such as 2026-09-01
    #[arg(long, value_name = "DATE", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// The folder to save them in [default: .private/github/OWNER/REPO]
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Also list them as a corpus for `review --cases` and `record --cases`
    #[arg(long, value_name = "FILE")]
    corpus: Option<PathBuf>,
    /// Also list them as Gaston's historical manifest
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
}

pub fn run(github: &GitHub, args: Args) -> Result {
    let Args { repository, limit, since, output: folder, corpus, manifest } = args;
    let options = PullOptions { repository, limit: limit.get(), since, folder, manifest, corpus };
    let mut bar = None;
    let Pulled { folder, fetched, unchanged } =
        github::pull(github, &options, |event| match event {
            PullEvent::Listed(due) => bar = Some(progress::bar("pulling", due as u64)),
            PullEvent::Saved(more) => bar.iter().for_each(|advance| advance(more as u64)),
        })?;
    drop(bar);
    let folder = folder.display();
    output::print(|out| {
        if fetched + unchanged == 0 {
            return writeln!(out, "{} has no such pull request.", options.repository);
        }
        writeln!(
            out,
            "Saved {} in {folder}, and {unchanged} had not changed.",
            count(fetched, "pull request")
        )?;
        writeln!(out, "Next: retrial calibrate {folder}")
    })?;
    Ok(Exit::Success)
}

fn parse_time(text: &str) -> std::result::Result<Timestamp, &'static str> {
    let start_of_day = |_| format!("{text}T00:00:00Z").parse();
    text.parse().or_else(start_of_day).map_err(|_: jiff::Error| "expected a day such as 2026-09-01")
}
