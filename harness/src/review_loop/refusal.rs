//! Why a loop command does nothing.

use itertools::Itertools;
use strum::IntoStaticStr;

use super::{Flaw, Mode, ReceiptFlaw};

/// A well-formed request that the loop's state does not allow. The variant's name is its code.
#[derive(Clone, Debug, PartialEq, Eq, IntoStaticStr, thiserror::Error)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    #[error(
        "the base's policy has changed since this loop began; archive it with \
         `retrial loop reset --confirm` and review again"
    )]
    StaleProgram,
    #[error("an earlier command was interrupted; run `retrial loop recover`, then try again")]
    RecoveryPending,
    #[error("the loop has converged; `retrial loop reopen` starts another generation")]
    Converged,
    #[error("the loop has escalated; a person can continue it with `retrial loop reopen`")]
    Escalated,
    #[error("tracked files have uncommitted changes ({}); commit or stash them", some(.0))]
    DirtyWorktree(Vec<String>),
    #[error("no review is staged; write one and run `retrial loop submit`")]
    NothingStaged,
    #[error(
        "nothing shows that this review is of the current tree. If it is, submit it with the command \
         that `retrial loop resolve` prints; if not, review the current tree"
    )]
    OtherTree,
    #[error(
        "the review is taken to start from {reviewed:.12}, which is not where the branch leaves \
         {base}; review the range that `retrial loop resolve` gives, and submit with its command"
    )]
    OtherBase { reviewed: String, base: String },
    #[error(
        "the review names its tree but not its merge base, so it may cover only part of the \
         change; review again, or give the commit that it was compared with as --merge-base"
    )]
    UnknownBase,
    #[error("the review cannot count as a round: {}", .0.iter().join("; "))]
    InvalidCandidate(Vec<Flaw>),
    #[error("the loop is {0}; only one that has converged or escalated can be reopened")]
    StillOpen(Mode),
    #[error("nothing was interrupted, so there is nothing to recover")]
    NothingToRecover,
    #[error("the loop is {0}; only one that has converged can be sealed")]
    NotConverged(Mode),
    #[error("the tree has changed since the loop converged; `retrial loop reopen` and review it")]
    TreeMoved,
    #[error(
        "the loop converged on a review that leaves out part of the change since {0}; \
         `retrial loop reopen` and review all of it"
    )]
    BaseMoved(String),
    #[error("the store is inconsistent: {0}; `retrial loop reset --confirm` starts afresh")]
    BrokenReceipt(#[from] ReceiptFlaw),
    #[error("another command is changing this loop; try again when it has finished")]
    Locked,
    #[error("this loop has no store")]
    NoStore,
    #[error("this generation has no round {0}")]
    NoSuchRound(u32),
    #[error("this generation has no round and no staged review")]
    NothingToShow,
}

fn some(paths: &[String]) -> String {
    const SHOWN: usize = 5;
    paths
        .iter()
        .map(String::as_str)
        .take(SHOWN)
        .chain((paths.len() > SHOWN).then_some("..."))
        .join(", ")
}
