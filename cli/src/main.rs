//! The `retrial` command.

mod arguments;
mod commands;
mod delivery_arguments;
mod exit;
mod model_arguments;
mod output;
mod progress;
mod reporting;
#[cfg(unix)]
mod signals;
mod watch;

use std::process::ExitCode;

use clap::Parser;

use crate::exit::Exit;

// Cases are built on one thread and freed on another, which the system allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    #[cfg(unix)]
    signals::watch();
    let exit = commands::Cli::parse().run().unwrap_or_else(|error| {
        output::error(&error);
        Exit::of_error(&*error)
    });
    exit.into()
}
