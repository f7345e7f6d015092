//! The `retrial` command.

mod arguments;
mod commands;
mod exit;
mod output;
mod progress;
mod reporting;
#[cfg(unix)]
mod signals;

use std::process::ExitCode;

use clap::Parser;

// Cases are built on one thread and freed on another, which the system allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    #[cfg(unix)]
    signals::watch();
    exit::code(commands::Cli::parse().run())
}
