//! The commands that need a [`Session`], each with the access that it needs.

use std::path::Path;

use retrial_harness::admission::{
    Claim, KernelReceipt,
    answers::{Resolved, Sealed, Shown, Status, Submitted},
};

use super::{Access, Result, Session, Target};

pub fn resolve(target: &Target, actor: &str) -> Result<Resolved> {
    Session::open(target, Access::Read)?.resolve(actor)
}

pub fn status(target: &Target) -> Result<Status> {
    Session::open(target, Access::Read)?.status()
}

pub fn show(target: &Target, round: Option<u32>) -> Result<Shown> {
    Session::open(target, Access::Read)?.show(round)
}

/// The review is read once the session is open, so that one which is still being written into a
/// pipe is bound to the tree that it began on.
pub fn submit(
    target: &Target,
    read_review: impl FnOnce() -> Result<Vec<u8>>,
    claim: &Claim,
    actor: &str,
) -> Result<Submitted> {
    let session = Session::open(target, Access::Write)?;
    session.submit(read_review()?, claim, actor)
}

pub fn seal(target: &Target, output: Option<&Path>) -> Result<Sealed> {
    Session::open(target, Access::Write)?.seal(output)
}

pub fn reopen(target: &Target, actor: &str) -> Result<KernelReceipt> {
    Session::open(target, Access::Write)?.reopen(actor)
}

pub fn recover(target: &Target, actor: &str) -> Result<KernelReceipt> {
    Session::open(target, Access::Write)?.recover(actor)
}
