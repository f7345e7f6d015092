//! `retrial corpus unpack`.

use std::path::PathBuf;

use crate::{
    arguments::InputArgs,
    exit::{Exit, Result},
    output, progress,
};

#[derive(clap::Args)]
pub struct Args {
    /// Packs or any other input, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> Result {
    let inputs = args.input.open(&args.paths)?;
    let mut inventory = None;
    output::print(|out| {
        let progress = progress::bar("Unpacking", inputs.size());
        inputs.write_lines(out, &args.input.options(), &progress).map(|read| inventory = Some(read))
    })?;
    // There is no inventory if the reader has closed the pipe.
    let Some(inventory) = inventory else { return Ok(Exit::Success) };
    crate::reporting::tell(&inventory);
    if !inventory.errors.is_empty() {
        return Ok(Exit::BadInput);
    }
    if inventory.has_cases() { Ok(Exit::Success) } else { Err("no case was found".into()) }
}
