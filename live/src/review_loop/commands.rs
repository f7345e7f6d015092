//! The commands that need a [`Session`], each with the access that it needs.

use std::path::Path;

use retrial_harness::review_loop::{
    Claim, KernelReceipt,
    answers::{LoopStatus, Resolved, Sealed, Shown, Submitted},
};

use super::{Access, LoopLocation, Result, Session};

pub fn resolve(location: &LoopLocation, actor: &str) -> Result<Resolved> {
    Session::open(location, Access::Read)?.resolve(actor)
}

pub fn status(location: &LoopLocation) -> Result<LoopStatus> {
    Session::open(location, Access::Read)?.status()
}

pub fn show(location: &LoopLocation, round: Option<u32>) -> Result<Shown> {
    Session::open(location, Access::Read)?.show(round)
}

/// The review is read once the session is open, so that one which is still being written into a
/// pipe is bound to the tree that it began on.
pub fn submit(
    location: &LoopLocation,
    read_review: impl FnOnce() -> Result<Vec<u8>>,
    claim: &Claim,
    actor: &str,
) -> Result<Submitted> {
    let session = Session::open(location, Access::Write)?;
    session.submit(read_review()?, claim, actor)
}

pub fn seal(location: &LoopLocation, output: Option<&Path>) -> Result<Sealed> {
    Session::open(location, Access::Write)?.seal(output)
}

pub fn reopen(location: &LoopLocation, actor: &str) -> Result<KernelReceipt> {
    Session::open(location, Access::Write)?.reopen(actor)
}

pub fn recover(location: &LoopLocation, actor: &str) -> Result<KernelReceipt> {
    Session::open(location, Access::Write)?.recover(actor)
}
