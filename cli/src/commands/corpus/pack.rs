//! `retrial corpus pack`.

use std::path::PathBuf;

use retrial_corpus::Inputs;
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
    /// The pack to write. It replaces an earlier pack, and no other file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> Result {
    let inputs = Inputs::open_except(&args.output, &args.paths, &args.input.labels)?;
    let packed = inputs.write_pack(
        &args.output,
        &args.input.options(),
        &progress::bar("Packing", inputs.size()),
    )?;
    crate::reporting::tell(&packed.inventory);
    if !packed.inventory.errors.is_empty() {
        return Err("no pack was written, because some input could not be read".into());
    } else if packed.cases == 0 {
        return Err("no pack was written, because no case was found".into());
    }
    output::print_text(&views::corpus_check::packed(&packed, &args.output.to_string_lossy()))?;
    Ok(Exit::Success)
}
