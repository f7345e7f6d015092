//! `retrial corpus check`.

use std::path::PathBuf;

use retrial_reports::views;

use crate::{
    arguments::InputArgs,
    exit::{Exit, Result},
    output, progress,
};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    details: output::DetailsArgs,
    /// Write which review file is which round of which loop, as a CSV table to correct
    #[arg(long, value_name = "FILE")]
    write_grouping: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum OutputFormat {
    /// For people
    #[default]
    Text,
    /// For programs
    Json,
    /// What Gaston's eval:historical prints, for one manifest
    Gaston,
}

pub fn run(args: Args) -> Result {
    let inputs = args.input.open(&args.paths)?;
    let check = retrial_replay::check::check(
        &inputs,
        &args.input.options(),
        &progress::bar("Checking", inputs.size()),
    );
    if check.inputs.sources.is_empty() {
        crate::reporting::tell(&check.inputs);
        return Err("no file of a known kind was found".into());
    }
    if let Some(path) = &args.write_grouping {
        check.grouping.write(path)?;
        output::note(format!(
            "wrote {}. Check its rows: whenever it is among the inputs, they replace every guess",
            path.display()
        ));
    }
    match (args.format, check.manifests.as_slice()) {
        (OutputFormat::Text, _) => args.details.print(&views::corpus_check::document(&check))?,
        (OutputFormat::Json, _) => output::print_json(&check)?,
        (OutputFormat::Gaston, [manifest]) => {
            crate::reporting::tell(&check.inputs);
            output::print_json(&manifest.result)?;
        }
        (OutputFormat::Gaston, _) => {
            crate::reporting::tell(&check.inputs);
            return Err("--format gaston takes one manifest of historical pull requests".into());
        }
    }
    Ok(if check.inputs.errors.is_empty() { Exit::of_check(check.passed) } else { Exit::BadInput })
}
