//! `retrial findings`.

use std::path::PathBuf;

use retrial_replay::{cases::Evaluation, findings::FindingList};
use retrial_reports::{render, views};

use crate::{
    exit::{Exit, Result},
    output,
    reporting::{self, CorpusArgs},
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
    corpus: CorpusArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum OutputFormat {
    /// For people
    Text,
    /// For programs
    Json,
    /// For spreadsheets
    Csv,
    /// For code hosts and editors
    Sarif,
}

pub fn run(args: Args) -> Result {
    let overrides = args.corpus.overrides()?;
    let corpus = args.corpus.load(&args.paths, None)?;
    let list = FindingList::new(&Evaluation::new(&corpus, &overrides));
    match args.format {
        OutputFormat::Text => output::print_text(&views::findings::document(&list)),
        OutputFormat::Json => output::print_json(&list),
        OutputFormat::Csv => output::print(|out| render::csv::write_findings(out, &list)),
        OutputFormat::Sarif => output::print_json(&render::sarif::log(&list)),
    }?;
    if args.format != OutputFormat::Json {
        reporting::remark(&corpus.inventory);
    }
    if matches!(args.format, OutputFormat::Csv | OutputFormat::Sarif) {
        views::findings::not_listed(&list).into_iter().for_each(output::note);
    }
    Ok(reporting::finish(&corpus.inventory, Exit::Success))
}
