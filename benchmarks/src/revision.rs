//! Builds retrial as it was at some commit.

use std::{fs, path::Path, process::Command};

use crate::{
    Result,
    programs::{in_repository, kept, output},
};

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder);
    git
}

pub fn commit(revision: &str) -> Result<String> {
    output(git(&in_repository("")).args([
        "rev-parse",
        "--verify",
        &format!("{revision}^{{commit}}"),
    ]))
}

/// Revisions take turns in one checkout, so cargo rebuilds only what differs between them.
pub fn build(commit: &str, binary: &Path) -> Result {
    let checkout = kept("gate/checkout");
    fs::create_dir_all(&checkout)?;
    output(git(&checkout).args(["init", "--quiet"]))?;
    output(
        git(&checkout).args(["fetch", "--quiet", "--depth=1"]).arg(in_repository("")).arg(commit),
    )?;
    output(git(&checkout).args(["checkout", "--quiet", "--force", "--detach", commit]))?;
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--profile", "dist", "--locked", "--target-dir"]).arg(kept("gate/target"));
    // A revision that has no `dist` profile shipped its release build.
    cargo.args(["--config", r#"profile.dist.inherits="release""#]);
    output(cargo.current_dir(checkout))?;
    fs::copy(kept("gate/target/dist/retrial"), binary)?;
    Ok(())
}
