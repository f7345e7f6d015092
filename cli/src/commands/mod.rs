//! One module for each command: its arguments, and a `run` that wires the libraries together.

mod corpus;
mod privacy;
mod review;
mod review_loop;
mod synth;

use std::num::NonZeroUsize;

use crate::exit::Result;

/// Replay recorded AI code reviews under another policy, and find the policy that the evidence
/// supports. Only `review` calls a model.
#[derive(clap::Parser)]
#[command(name = "retrial", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", help_heading = "Global")]
    jobs: Option<NonZeroUsize>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check, pack, unpack or simulate a corpus
    Corpus(corpus::Args),
    /// Fail if git holds a private path or a credential
    Privacy(privacy::Args),
    /// Review a change with a model, and record it
    Review(Box<review::Args>),
    /// Run a review loop until it converges or escalates
    Loop(review_loop::Args),
}

impl Cli {
    pub fn run(self) -> Result {
        if let Some(jobs) = self.jobs {
            rayon::ThreadPoolBuilder::new().num_threads(jobs.get().min(256)).build_global()?;
        }
        match self.command {
            Command::Corpus(args) => corpus::run(args),
            Command::Privacy(args) => privacy::run(args),
            Command::Review(args) => review::run(*args),
            Command::Loop(args) => review_loop::run(args),
        }
    }
}
