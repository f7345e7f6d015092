//! `retrial review`.

mod arguments;
mod jobs;
mod policy;
mod watch;

use std::path::PathBuf;

use retrial_corpus::Inputs;
use retrial_harness::{
    policy::{Key, Settings},
    review::submission,
};
use retrial_live::review::{Job, Reviewer};
use retrial_replay::{
    cases::LoadOptions,
    recording::{RecordingResult, replay},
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
    let prices = &reviewer.policy.budget;
    if prices.usd_per_million_input_tokens.is_some()
        != prices.usd_per_million_output_tokens.is_some()
    {
        return Err(
            format!("set both {} and {}, or neither", Key::InputPrice, Key::OutputPrice).into()
        );
    }

    let finished = review_all(&mut reviewer, &jobs, &args)?;
    let reviewed = finished.iter().filter(|each| each.result.review.is_ok()).count();
    let left = jobs.len() - reviewed;
    if let Some(halt) = reviewer.halt().filter(|_| left > 0) {
        output::error(format!(
            "the batch stopped with {} to go: {halt}",
            words::count(left, "case")
        ));
    }
    match (args.format, finished.as_slice()) {
        (Format::Json, [_, ..]) => {
            print_replay(finished.iter().map(|each| each.path.clone()).collect())?
        }
        (Format::Codex, [Finished { result, .. }]) if let Ok(review) = &result.review => {
            let remarks = live_review::remarks(result);
            match submission(&review.record, &remarks, &change.scope()?, &reviewer.policy) {
                Ok(candidate) => output::print_json(&candidate)?,
                Err(no_round) => {
                    output::error(no_round);
                    return Ok(Exit::CheckFailed);
                }
            }
        }
        _ => {}
    }
    Ok(Exit::of_check(left == 0))
}

/// A case that has a recording, and what that gives.
struct Finished {
    path: PathBuf,
    result: RecordingResult,
}

/// Reviews one job after another, and tells of each as it ends.
fn review_all(
    reviewer: &mut Reviewer,
    jobs: &[(Job, PathBuf)],
    args: &Args,
) -> Result<Vec<Finished>> {
    let resumes = |path: &PathBuf| args.resume && path.exists();
    for (job, path) in jobs.iter().filter(|(_, path)| resumes(path)) {
        reviewer.count_recorded(job, path)?;
    }
    let mut finished = Vec::new();
    for (job, path) in jobs {
        let recording = if resumes(path) {
            output::note(format!("{}: resuming {}", job.case, path.display()));
            reviewer.resume(job, path, &watch::progress())?
        } else if reviewer.halt().is_none() {
            output::note(format!("{}: recording to {}", job.case, path.display()));
            reviewer.review(job, path, &watch::progress())?
        } else {
            continue;
        };
        // What is shown is a replay, so the output cannot say more than the recording does.
        let result = replay(&recording, &recording.header.policy);
        if args.format == Format::Text {
            output::print_text(&live_review::document(&recording.header, &result))?;
        } else {
            let failure = result.review.as_ref().err().map(ToString::to_string);
            for remark in live_review::remarks(&result).into_iter().chain(failure) {
                output::note(format!("{}: {remark}", job.case));
            }
        }
        finished.push(Finished { path: path.clone(), result });
    }
    Ok(finished)
}

fn print_replay(paths: Vec<PathBuf>) -> Result<()> {
    // Each recording carries the settings that it ran under.
    let (inputs, overrides) = (Inputs::open(&paths, &[])?, Settings::default());
    let replay = Replay::stream(&inputs, &LoadOptions::default(), &overrides, &|_| {});
    reporting::print(Subject::Replay(&replay), TextOrJson::Json)
}
