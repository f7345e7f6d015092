//! Measures the `retrial` binary as a whole process.

mod compare;
mod gate;
mod programs;
mod revision;
mod rows;

use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Measure the retrial binary. Inputs and tools are kept in target/benchmarks.
#[derive(Parser)]
enum Command {
    /// Time retrial beside its baselines, and print a table
    Compare(compare::Args),
    /// Fail if one revision runs more instructions than another
    Gate(gate::Args),
}

fn main() -> ExitCode {
    let passed = match Command::parse() {
        Command::Compare(args) => compare::run(&args).map(|()| true),
        Command::Gate(args) => gate::run(&args),
    };
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
