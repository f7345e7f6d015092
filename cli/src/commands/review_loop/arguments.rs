//! The flags of `retrial loop`, which are those of `boatstack-reviewer`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use retrial_harness::review_loop::{ATTESTATION_FOLDER, Instance};
use retrial_live::review_loop::{Agent, DEFAULT_BASE, LoopLocation};

use crate::output::TextOrJson;

#[derive(clap::Args)]
#[command(
    after_help = "The policy comes from the base revision, so --policy and --set do not apply."
)]
pub struct Args {
    #[command(subcommand)]
    pub(super) command: Command,
    /// Any folder in the repository
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    pub(super) repo: PathBuf,
    /// How to print the result [default: text on a terminal, otherwise json]
    #[arg(long, global = true, value_enum)]
    pub(super) format: Option<TextOrJson>,
}

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Write a review prompt, an output schema and agent skills
    Init {
        /// Also install the skills for these agents
        #[arg(long, value_name = "AGENT", value_delimiter = ',', ignore_case = true)]
        #[arg(value_parser = PossibleValuesParser::new(Agent::NAMES).try_map(|a| a.parse::<Agent>()))]
        agent: Vec<Agent>,
    },
    /// Say what to review and how
    Resolve(LoopArgs),
    /// Record a review as the next round
    #[command(mut_arg("actor", |actor| actor.required(true)))]
    Submit {
        /// The review, as the schema's JSON or as the reviewer printed it; - for standard input
        #[arg(long, value_name = "FILE")]
        findings: PathBuf,
        /// The tree that was reviewed [default: the one that the review names or `resolve` gave]
        #[arg(long, value_name = "ID")]
        tree: Option<String>,
        /// The commit that it was compared with [default: likewise]
        #[arg(long, value_name = "ID")]
        merge_base: Option<String>,
        #[command(flatten)]
        which: LoopArgs,
    },
    /// Print a round's findings
    Show {
        /// A round of this generation [default: the last]
        #[arg(long, value_name = "N")]
        round: Option<u32>,
        #[command(flatten)]
        which: LoopArgs,
    },
    /// Say where the loop stands and what to do next
    Status(LoopArgs),
    /// Write the attestation of a loop that has converged
    Seal {
        /// Write it here, from the top of the repository, in place of .github/reviews
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        which: LoopArgs,
    },
    /// Fail unless a commit is attested under its base's policy
    Verify {
        /// The revision whose policy applies
        #[arg(long, value_name = "REV", default_value = DEFAULT_BASE)]
        base: String,
        /// The revision to verify
        #[arg(long, value_name = "REV", default_value = "HEAD")]
        head: String,
        /// The folder of attestations, from the top of the repository
        #[arg(long, value_name = "DIR", default_value = ATTESTATION_FOLDER)]
        dir: PathBuf,
        /// Try only this attestation
        #[arg(long, value_name = "FILE")]
        receipt: Option<PathBuf>,
    },
    /// Start a new generation of a loop that has converged or escalated
    #[command(mut_arg("actor", |actor| actor.required(true)))]
    Reopen(LoopArgs),
    /// Clear a command that was interrupted
    #[command(mut_arg("actor", |actor| actor.required(true)))]
    Recover(LoopArgs),
    /// Archive the loop's store and start afresh
    Reset {
        /// Confirm it
        #[arg(long, required = true)]
        confirm: bool,
        #[command(flatten)]
        which: LoopArgs,
    },
}

/// Which loop, and who is asking.
#[derive(clap::Args)]
pub(super) struct LoopArgs {
    /// The loop's name [default: the branch's]
    #[arg(long, value_name = "NAME")]
    delivery: Option<Instance>,
    /// The revision that the change will be merged into, whose policy applies
    #[arg(long, value_name = "REV", default_value = DEFAULT_BASE)]
    base: String,
    /// The person or agent who is acting
    #[arg(long, value_name = "NAME", value_parser = not_blank)]
    actor: Option<String>,
}

impl LoopArgs {
    pub(super) fn location(&self, repo: PathBuf) -> LoopLocation {
        LoopLocation { repo, delivery: self.delivery.clone(), base: self.base.clone() }
    }

    /// A command that records the actor requires one, so the stand-in is only ever printed.
    pub(super) fn actor(&self) -> &str {
        self.actor.as_deref().unwrap_or("NAME")
    }
}

fn not_blank(name: &str) -> Result<String, &'static str> {
    if name.trim().is_empty() { Err("expected a name") } else { Ok(name.into()) }
}
