//! `retrial corpus`.

mod check;
mod pack;
mod unpack;

use retrial_corpus::Inventory;
use retrial_reports::words;

use super::synth;
use crate::{exit::Result, output};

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

/// Prints what a result on standard output leaves unsaid about its input.
fn tell(inventory: &Inventory) {
    if !inventory.ignored.is_empty() {
        output::note(format!("ignored {}", words::some_of(&inventory.ignored)));
    }
    inventory
        .notes
        .iter()
        .for_each(|note| output::note(format!("{}: {}", note.file, note.message)));
    inventory.errors.iter().for_each(output::error);
}
