//! `retrial record` and `retrial rerun`.

mod arguments;

use std::{io, path::Path, process::ExitStatus};

use retrial_corpus::ReviewStatus;
use retrial_live::{
    proxy::Recorded,
    record::{self, RecordedCase, RunResult},
};
use retrial_reports::{render, views, words::count};

pub use self::arguments::{RecordArgs, RerunArgs};
use crate::{
    exit::{Exit, Result},
    output, progress,
};

pub fn record(args: &RecordArgs, jobs: Option<usize>) -> Result {
    let command = args.reviewer.command();
    let destination = args.reviewer.destination(&args.upstream, &args.output)?;
    let Some(options) = args.batch_options(jobs) else {
        let result = record::record(&command, &destination, &args.reviewer.names())?;
        report(&result, Some(&args.output));
        return Ok(exit_as(result.status));
    };
    let batch = record::record_cases(&command, &destination, &options, |runs| {
        let progress = progress::bar("recording", runs as u64);
        move |RecordedCase { path, result }: RecordedCase| {
            if result.review.as_ref().is_none_or(|review| review.status != ReviewStatus::Complete) {
                report(result, Some(path));
            }
            progress(1);
        }
    })?;
    let folder = args.output.display();
    output::note(format!(
        "{} of {} have a whole review, in {folder}",
        batch.reviewed,
        count(batch.runs, "run")
    ));
    match batch.halt {
        Some(halt) => output::note(format!("the batch stopped: {halt}")),
        None if batch.reviewed < batch.runs => {
            output::note("mend what the notes above name, and add --resume to try the others again")
        }
        None => {}
    }
    Ok(Exit::of_check(batch.reviewed == batch.runs))
}

pub fn rerun(args: &RerunArgs) -> Result {
    let recorded = Recorded::open(&args.file)?;
    if recorded.is_cut_off() {
        let file = args.file.display();
        output::note(format!(
            "{file} was cut off before its reviewer ended, so its last replies may be missing"
        ));
    }
    let destination = args.upstream.as_ref().zip(args.output.as_ref());
    let destination =
        destination.map(|(url, file)| args.reviewer.destination(url, file)).transpose()?;
    let command = args.reviewer.command();
    let names = args.reviewer.names();
    let result =
        record::rerun(&command, recorded, destination.as_ref(), &names, args.ignore.clone())?;

    let traffic = &result.traffic;
    let paid = match traffic.forwarded {
        0 => String::new(),
        paid => format!(", and paid for {paid}"),
    };
    output::note(format!("served {} from the recording{paid}", count(traffic.served, "request")));
    if traffic.unused > 0 {
        output::note(format!("{} went unused", count(traffic.unused, "recorded exchange")));
    }
    report(&result, args.output.as_deref());
    if let Some(miss) = &traffic.first_miss {
        let document = views::record::miss(traffic.misses, &miss.request, miss.nearest.as_deref());
        // Standard output is the reviewer's.
        _ = render::text::write(&mut io::stderr(), &document, render::text::Colour::Off);
    }
    Ok(if traffic.has_refusal() { Exit::CheckFailed } else { exit_as(result.status) })
}

fn report(result: &RunResult, recording: Option<&Path>) {
    for (incident, times) in &result.traffic.incidents {
        let times = if *times > 1 { format!(" ({times} times)") } else { String::new() };
        output::note(format!("{incident}{times}"));
    }
    if let Some((review, path)) = result.review.as_ref().zip(recording) {
        output::note(format!("recorded {}: {}", path.display(), views::record::review(review)));
    }
    if let Some(last) = result.errors.lines().rfind(|line| !line.trim().is_empty()) {
        output::note(format!("its last message was: {last}"));
    }
}

/// A shell reports a signal as 128 and its number.
fn exit_as(status: ExitStatus) -> Exit {
    #[cfg(unix)]
    let code =
        status.code().or(std::os::unix::process::ExitStatusExt::signal(&status).map(|it| 128 + it));
    #[cfg(not(unix))]
    let code = status.code();
    Exit::AsReviewer(code.and_then(|code| code.try_into().ok()).unwrap_or(1))
}
