//! `retrial corpus`.

use super::synth;
use crate::exit::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a synthetic corpus from a seeded simulator of a reviewer
    Synth(synth::Args),
}

pub fn run(args: Args) -> Result {
    match args.command {
        Command::Synth(args) => synth::run(args),
    }
}
