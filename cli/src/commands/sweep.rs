//! `retrial sweep`.

use std::path::PathBuf;

use retrial_replay::{
    details::Details,
    sweep::{Axis, Grid, Sweep},
};
use retrial_reports::{Subject, render, views::sweep::LATER_HEADS};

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
    grid: Vec<Axis>,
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
    /// A row for each policy
    Csv,
}

pub fn run(args: Args) -> Result {
    let (grid, overrides) = (Grid::new(args.grid)?, args.corpus.overrides()?);
    let corpus = args.corpus.load(&args.paths, &overrides, Some(&args.out))?;
    let sweep =
        Sweep::new(&corpus, &overrides, &grid, &progress::bar("sweeping", Sweep::work(&corpus)));
    match args.format {
        Output::Text => reporting::print(Subject::Sweep(&sweep), TextOrJson::Text),
        Output::Json => reporting::print(Subject::Sweep(&sweep), TextOrJson::Json),
        Output::Csv => {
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
    args.out.write(Subject::Sweep(&sweep), || Details::new(&corpus, &overrides, []))?;
    Ok(reporting::finish(&corpus.inventory, Exit::Success))
}
