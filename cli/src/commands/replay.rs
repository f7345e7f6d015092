//! `retrial replay`.

use std::path::PathBuf;

use retrial_corpus::Format;
use retrial_replay::{
    details::Details,
    run::{Replay, RowOrder, TranscriptRow},
};
use retrial_reports::{Subject, render::gaston::Verification};

use crate::{
    exit::{Exit, Result},
    output::{self, TextOrJson},
    progress,
    reporting::{self, CorpusArgs, OutArgs},
};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: Output,
    #[command(flatten)]
    out: OutArgs,
    #[command(flatten)]
    corpus: CorpusArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// For people
    Text,
    /// For programs
    Json,
    /// The output and exit code of Gaston's eval:replay-verification or eval:harness
    Gaston,
}

pub fn run(args: Args) -> Result {
    let (overrides, inputs) = (args.corpus.overrides()?, args.corpus.input.open(&args.paths)?);
    let stream = |order| {
        let progress = progress::bar("replaying", inputs.size());
        Replay::stream_in_order(&inputs, &args.corpus.options(None), &overrides, order, &progress)
    };
    let reported = if args.out.is_set() {
        let corpus = args.corpus.load_from(&inputs, &overrides, Some(&args.out))?;
        let replay = Replay::new(&corpus, &overrides);
        args.out.write(Subject::Replay(&replay), || {
            Details::new(&corpus, &overrides, replay.rows.changed())
        })?;
        Some(replay)
    } else {
        None
    };
    let replay = match args.format {
        Output::Gaston => stream(RowOrder::AsRead),
        Output::Text | Output::Json => reported.unwrap_or_else(|| stream(RowOrder::ById)),
    };
    reporting::require_cases(&replay.context.inputs)?;
    let exit = match args.format {
        Output::Text => {
            reporting::print(Subject::Replay(&replay), TextOrJson::Text).map(|()| Exit::Success)
        }
        Output::Json => {
            reporting::print(Subject::Replay(&replay), TextOrJson::Json).map(|()| Exit::Success)
        }
        Output::Gaston => print_as_gaston(&replay),
    }?;
    Ok(reporting::finish(&replay.context.inputs, exit))
}

fn print_as_gaston(replay: &Replay) -> Result {
    let sources: Vec<_> =
        replay.context.inputs.sources.iter().filter(|source| source.cases > 0).collect();
    reporting::remark(&replay.context.inputs);
    replay
        .rows
        .skipped
        .iter()
        .for_each(|row| output::note(format!("skipped {}: {}", row.id, row.reason)));
    match (&sources[..], &TranscriptRow::evaluate(&replay.rows.transcripts)[..]) {
        ([source], [(_, evaluation)]) if source.format == Format::GastonTranscripts => {
            output::print_json(evaluation).map(|()| Exit::of_check(evaluation.passed))
        }
        ([source], _) if source.format == Format::GastonArtifact => {
            output::print_json(&Verification::new(&source.path, &replay.rows.reviews)).map(|()| Exit::Success)
        }
        _ => Err("--format gaston takes one Gaston run artifact or one transcript file; use --format json".into()),
    }
}
