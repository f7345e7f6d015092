//! `retrial replay`.

use std::path::PathBuf;

use retrial_corpus::readers::gaston;
use retrial_replay::{
    cases::Evaluation,
    details::Details,
    run::{Replay, ReplayOptions, RowOrder, TranscriptRow},
};
use retrial_reports::{CommandResult, render::gaston::GastonReplay};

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
    format: OutputFormat,
    #[command(flatten)]
    out: OutArgs,
    #[command(flatten)]
    corpus: CorpusArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OutputFormat {
    /// For people
    Text,
    /// For programs
    Json,
    /// The output and exit code of Gaston's eval:replay-verification or eval:harness
    Gaston,
}

pub fn run(args: Args) -> Result {
    let overrides = args.corpus.overrides()?;
    let inputs = args.corpus.input.open(&args.paths)?;
    let replay_in = |order, out: Option<&OutArgs>| {
        let keeps_corpus = out.is_some_and(OutArgs::is_set);
        let options = ReplayOptions { load: args.corpus.options(out), order, keeps_corpus };
        let progress = progress::bar("replaying", inputs.size());
        let replay = Replay::new(&inputs, &options, &overrides, &progress);
        reporting::require_cases(&replay.context.inputs).map(|()| replay)
    };
    let replay_and_write_report = || -> Result<Replay> {
        let replay = replay_in(RowOrder::ById, Some(&args.out))?;
        if let Some(corpus) = &replay.corpus {
            args.out.write(CommandResult::Replay(&replay), || {
                Details::new(&Evaluation::new(corpus, &overrides), replay.rows.changed())
            })?;
        }
        Ok(replay)
    };
    let replay = match args.format {
        OutputFormat::Text | OutputFormat::Json => replay_and_write_report()?,
        OutputFormat::Gaston => {
            if args.out.is_set() {
                replay_and_write_report()?;
            }
            replay_in(RowOrder::AsRead, None)?
        }
    };
    let exit = match args.format {
        OutputFormat::Text => {
            args.out.print(CommandResult::Replay(&replay), TextOrJson::Text).map(|()| Exit::Success)
        }
        OutputFormat::Json => {
            args.out.print(CommandResult::Replay(&replay), TextOrJson::Json).map(|()| Exit::Success)
        }
        OutputFormat::Gaston => print_as_gaston(&replay),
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
        ([source], [(_, evaluation)]) if source.format.is(&gaston::transcripts::READER) => {
            output::print_json(evaluation).map(|()| Exit::of_check(evaluation.passed))
        }
        ([source], _) if source.format.is(&gaston::artifact::READER) => {
            output::print_json(&GastonReplay::new(&source.path, &replay.rows.reviews)).map(|()| Exit::Success)
        }
        _ => Err("--format gaston takes one Gaston run artifact or one transcript file; use --format json".into()),
    }
}
