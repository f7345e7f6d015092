//! `retrial review`.

mod arguments;
mod jobs;
mod policy;
mod watch;

use std::path::PathBuf;

use retrial_corpus::{Inputs, recording::Recording};
use retrial_harness::{policy::Settings, review::submission};
use retrial_replay::{
    cases::LoadOptions,
    recording::{NoReview, RecordingResult, replay},
    run::Replay,
};
use retrial_reports::{Subject, views::live_review, words};

pub use self::arguments::Args;
use self::arguments::Format;
use crate::{
    exit::{Exit, Result},
    output::{self, TextOrJson},
    reporting,
};

pub fn run(args: Args) -> Result {
    let mut reviewer = args.reviewer()?;
    let jobs = jobs::plan(&args)?;
    let change = &jobs[0].0.comparison;
    let settings = args.policy.load(args.cases.is_none().then_some(change))?;
    reviewer.policy = reviewer.policy.with(&settings);
    let mut finished: Vec<(PathBuf, Recording, RecordingResult)> = Vec::new();
    for (job, path) in &jobs {
        let resumes = args.resume && path.exists();
        if reviewer.cost_left_usd <= 0.0 && !resumes {
            continue;
        }
        let verb = if resumes { "resuming" } else { "recording to" };
        output::note(format!("{}: {verb} {}", job.case, path.display()));
        let recording = match resumes {
            true => reviewer.resume(job, path, &watch::progress())?,
            false => reviewer.review(job, path, &watch::progress())?,
        };
        // What is shown is a replay, so the output cannot say more than the recording does.
        let result = replay(&recording, &recording.header.policy);
        if args.format == Format::Text {
            output::print_text(&live_review::document(&recording.header, &result))?;
        } else {
            let failure = result.review.as_ref().err().map(ToString::to_string);
            let remarks = result.losses.iter().map(ToString::to_string).chain(failure);
            remarks.for_each(|remark| output::note(format!("{}: {remark}", job.case)));
        }
        finished.push((path.clone(), recording, result));
    }
    note_spending(jobs.len(), finished.iter().map(|(.., result)| result));

    let reviewed = finished.iter().filter(|(.., result)| result.review.is_ok()).count();
    match (args.format, finished.as_slice()) {
        (Format::Json, [_, ..]) => {
            print_replay(finished.iter().map(|(path, ..)| path.clone()).collect())?
        }
        (Format::Codex, [(_, recording, RecordingResult { review: Ok(review), losses, .. })]) => {
            let (scope, policy) = (change.scope()?, &recording.header.policy);
            let Some(candidate) = submission(&review.record, losses, &scope, policy) else {
                output::error(
                    "the review is incomplete and found nothing blocking, so it is no round",
                );
                return Ok(Exit::CheckFailed);
            };
            output::print_json(&candidate)?;
        }
        _ => {}
    }
    Ok(Exit::of_check(reviewed == jobs.len()))
}

fn print_replay(paths: Vec<PathBuf>) -> Result<()> {
    // Each recording carries the settings that it ran under.
    let (inputs, overrides) = (Inputs::open(&paths, &[])?, Settings::default());
    let replay = Replay::stream(&inputs, &LoadOptions::default(), &overrides, &|_| {});
    reporting::print(Subject::Replay(&replay), TextOrJson::Json)
}

fn note_spending<'a>(planned: usize, results: impl Iterator<Item = &'a RecordingResult> + Clone) {
    let has_ended = |r: &&RecordingResult| !matches!(r.review, Err(NoReview::Interrupted { .. }));
    let ended = results.clone().filter(has_ended);
    let cost = words::dollars(results.map(|result| result.reported_cost_usd).sum());
    if ended.clone().any(|r| r.usage.cost_usd.is_none() && r.usage.output_tokens.is_some()) {
        output::note(
            "the provider left costs unreported, so cost limits cannot be enforced; \
             the request and token limits hold",
        );
    }
    let left = planned - ended.count();
    if left > 0 {
        let left = words::count(left, "case");
        output::note(format!(
            "--max-total-cost-usd stopped the run at {cost} with {left} to go; raise it and add \
             --resume"
        ));
    }
}
