//! `retrial corpus synth`.

use crate::exit::Result;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result {
    Err("this command is not built yet".into())
}
