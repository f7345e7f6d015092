//! One module for each command: its arguments, and a `run` that wires the libraries together.

mod calibrate;
mod corpus;
mod diff;
mod explain;
mod findings;
mod gate;
mod github;
mod init;
mod label;
mod manual;
mod privacy;
mod record;
mod replay;
mod review;
mod review_loop;
mod serve;
mod sweep;
mod synth;

use std::num::NonZeroUsize;

use clap::CommandFactory;
use retrial_reports::schema;

use crate::{
    exit::{Exit, Result},
    output,
};

const AFTER_HELP: &str = "\
Start with `retrial calibrate --demo`. Only review, record, github review and serve call a model.

A case is one review, or one loop: the rounds of review that a pull request goes through. A policy
is the settings in retrial.toml, which say what is posted and when a loop stops.";

/// Learn which of your AI code reviewer's comments to trust, when to stop reviewing again, and
/// whether a new prompt or model is safe to ship
#[derive(clap::Parser)]
#[command(name = "retrial", version, max_term_width = 100, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", help_heading = "Global")]
    jobs: Option<NonZeroUsize>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what a policy would have done with each recorded review and loop
    Replay(replay::Args),
    /// List what the reviewers said
    Findings(findings::Args),
    /// Show why one case ends as it does, and the smallest change that would alter that
    Explain(explain::Args),
    /// Score each reviewer, and advise on its confidence threshold and on when loops should stop
    Calibrate(calibrate::Args),
    /// Try many values of some settings, and compare the totals
    Sweep(sweep::Args),
    /// Compare two runs, reviewers or policies, and say whether the second is safe to ship
    Diff(diff::Args),
    /// Fail in CI if the reviews have got worse since a baseline
    Gate(gate::Args),
    /// Mark a random sample of the findings as real or false
    Label(label::Args),
    /// Review a change with a model, and record it
    Review(Box<review::Args>),
    /// Run any reviewer, and record what it and its model say to each other
    Record(Box<record::RecordArgs>),
    /// Run a reviewer again on its recorded replies, at no cost
    Rerun(Box<record::RerunArgs>),
    /// Pull review history from GitHub, or review and check a pull request there
    Github(Box<github::Args>),
    /// Review every pull request as a GitHub App, with a dashboard
    Serve(Box<serve::Args>),
    /// Keep count of the rounds of review on a branch, and say when to stop
    Loop(review_loop::Args),
    /// Check, pack or unpack your review files, or make synthetic ones
    Corpus(corpus::Args),
    /// Fail if git holds a private path or a credential
    Privacy(privacy::Args),
    /// Write a commented retrial.toml and a list of private paths
    Init(init::Args),
    /// Print a JSON Schema
    Schema {
        /// What it describes
        of: SchemaOf,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, in roff
    Manual,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SchemaOf {
    /// retrial.toml
    Policy,
    /// report.json
    Report,
}

impl Cli {
    pub fn run(self) -> Result {
        let threads = self.jobs.map_or(0, |jobs| jobs.get().min(256));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        // This thread works too, which saves a handover for every batch. A service's only waits.
        let is_service = matches!(self.command, Command::Serve(_));
        if is_service { pool } else { pool.use_current_thread() }.build_global()?;
        let printed = match self.command {
            Command::Replay(args) => return replay::run(args),
            Command::Findings(args) => return findings::run(args),
            Command::Explain(args) => return explain::run(args),
            Command::Calibrate(args) => return calibrate::run(args),
            Command::Sweep(args) => return sweep::run(args),
            Command::Diff(args) => return diff::run(args),
            Command::Gate(args) => return gate::run(args),
            Command::Label(args) => return label::run(args),
            Command::Review(args) => return review::run(*args),
            Command::Record(args) => return record::record(&args, self.jobs.map(Into::into)),
            Command::Rerun(args) => return record::rerun(&args),
            Command::Github(args) => return github::run(*args),
            Command::Serve(args) => return serve::run(*args),
            Command::Loop(args) => return review_loop::run(args),
            Command::Corpus(args) => return corpus::run(args),
            Command::Privacy(args) => return privacy::run(args),
            Command::Init(args) => return init::run(args),
            Command::Schema { of: SchemaOf::Policy } => output::print_json(&schema::policy()),
            Command::Schema { of: SchemaOf::Report } => output::print_json(&schema::report()),
            Command::Completions { shell } => output::print(|out| {
                // The generator panics if it cannot write, so it writes to memory.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "retrial", &mut script);
                out.write_all(&script)
            }),
            Command::Manual => output::print(|out| manual::write(&Self::command(), out)),
        };
        printed.map(|()| Exit::Success)
    }
}
