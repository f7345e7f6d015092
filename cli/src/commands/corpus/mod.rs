//! `retrial corpus`.

mod check;
mod pack;
mod unpack;

use super::synth;
use crate::exit::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say what each file is read as, what it can calibrate and what it lacks
    Check(check::Args),
    /// Write the cases and labels to one file that replays faster
    Pack(pack::Args),
    /// Print the cases and labels as JSON Lines
    Unpack(unpack::Args),
    /// Write a synthetic corpus from a seeded simulator of a reviewer
    Synth(synth::Args),
}

pub fn run(args: Args) -> Result {
    match args.command {
        Command::Check(args) => check::run(args),
        Command::Pack(args) => pack::run(args),
        Command::Unpack(args) => unpack::run(args),
        Command::Synth(args) => synth::run(args),
    }
}
