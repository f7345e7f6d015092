//! `retrial review`.

mod arguments;

use std::path::PathBuf;

use retrial_corpus::Inputs;
use retrial_harness::policy::Settings;
use retrial_live::review::{BatchResult, FinishedReview, review};
use retrial_replay::run::{Replay, ReplayOptions};
use retrial_reports::{
    CommandResult, Report,
    render::{comments, sarif},
    views::live_review,
    words,
};

pub use self::arguments::Args;
use self::arguments::OutputFormat;
use crate::{
    exit::{Exit, Result},
    output,
    watch::Watcher,
};

pub fn run(args: Args) -> Result {
    if args.format == OutputFormat::Codex && args.cases.is_some() {
        return Err("--format codex describes one review, so it cannot go with --cases".into());
    }
    let setup = args.model.setup()?;
    let mut sarif = Vec::new();
    let watcher = Watcher::new(args.cases.is_some());
    let BatchResult { recordings, unreviewed, halt } = review(
        setup,
        &args.plan_options(),
        &args.policy_options(),
        args.parallel,
        &|job, event| watcher.show(job, event),
        |finished| {
            sarif.push(sarif::run_of_review(&finished.header, finished.conclusion.as_ref().ok()));
            watcher.while_hidden(|| print_review(finished, args.format))
        },
    )?;

    if args.shard.is_some() && recordings.is_empty() && unreviewed == 0 {
        output::note("this shard holds no case, so there is nothing to review");
    }
    if let Some(halt) = halt {
        let cases = words::count(unreviewed, "case");
        output::error(format!("the batch stopped with {cases} to go: {halt}"));
    }
    if args.format == OutputFormat::Json && !recordings.is_empty() {
        print_replay(&recordings)?;
    }
    if args.format == OutputFormat::Sarif {
        output::print_json(&sarif::log_of(sarif))?;
    }
    Ok(Exit::of_check(unreviewed == 0))
}

fn print_review(finished: &FinishedReview, format: OutputFormat) -> Result<()> {
    let FinishedReview { job, header, result, conclusion } = finished;
    if format == OutputFormat::Text {
        return output::print_text(&live_review::document(header, result, conclusion.as_ref()));
    }
    let remarks = live_review::remarks(result);
    if format == OutputFormat::Markdown {
        let text = comments::whole_review(&job.case, conclusion.as_ref(), &remarks);
        return output::print(|out| out.write_all(text.as_bytes()));
    }
    let failure = conclusion.as_ref().err().map(ToString::to_string);
    for remark in remarks.iter().chain(&failure) {
        output::note(format!("{}: {remark}", job.case));
    }
    if format == OutputFormat::Codex
        && let Some(submission) = finished.submission(&remarks)?
    {
        output::print_json(&submission)?;
    }
    Ok(())
}

fn print_replay(recordings: &[PathBuf]) -> Result<()> {
    let inputs = Inputs::open(recordings, &[])?;
    // Each recording carries the settings that it ran under.
    let overrides = Settings::default();
    let replay = Replay::new(&inputs, &ReplayOptions::default(), &overrides, &|_| {});
    output::print_json(&Report { subject: CommandResult::Replay(&replay), details: None })
}
