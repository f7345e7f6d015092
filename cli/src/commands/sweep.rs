//! `retrial sweep`.

use std::path::PathBuf;

use retrial_replay::{
    cases::Evaluation,
    details::Details,
    sweep::{Grid, GridAxis, Sweep},
};
use retrial_reports::{CommandResult, render, views::sweep::LATER_HEADS};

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
    /// A key and its values, as a,b,c or FROM..TO[:STEP]. Put a list value in brackets: [P0],[P0,P1]
    #[arg(long, required = true, value_name = "KEY=VALUES")]
    grid: Vec<GridAxis>,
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
    /// A row for each policy
    Csv,
}

pub fn run(args: Args) -> Result {
    let grid = Grid::new(args.grid)?;
    let overrides = args.corpus.overrides()?;
    let corpus = args.corpus.load(&args.paths, Some(&args.out))?;
    let evaluation = Evaluation::new(&corpus, &overrides);
    grid.check(&evaluation)?;
    let sweep =
        Sweep::new(&evaluation, &grid, &progress::bar("sweeping", Sweep::work(&evaluation)));
    match args.format {
        OutputFormat::Text => args.out.print(CommandResult::Sweep(&sweep), TextOrJson::Text),
        OutputFormat::Json => args.out.print(CommandResult::Sweep(&sweep), TextOrJson::Json),
        OutputFormat::Csv => {
            sweep
                .idle_keys
                .iter()
                .for_each(|key| output::note(format!("no case in these inputs reads {key}")));
            sweep
                .skipped
                .iter()
                .for_each(|row| output::note(format!("skipped {}: {}", row.id, row.reason)));
            reporting::remark(&corpus.inventory);
            if sweep.joins_heads {
                output::note(LATER_HEADS);
            }
            output::print(|out| render::csv::write_sweep(out, &sweep))
        }
    }?;
    args.out.write(CommandResult::Sweep(&sweep), || Details::new(&evaluation, []))?;
    Ok(reporting::finish(&corpus.inventory, Exit::Success))
}
