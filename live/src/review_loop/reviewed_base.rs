//! Whether a review that started from one commit covers a change to some base.

use retrial_harness::review_loop::{JournalRound, ReviewedBase};

use super::tree;
use crate::git::{Git, GitError, ObjectId, Objects};

/// Where the review of `round` started.
pub(super) fn of_round(
    objects: &mut Objects,
    round: &JournalRound,
) -> Result<ReviewedBase, GitError> {
    let merge_base = objects.commit(&round.merge_base)?;
    Ok(ReviewedBase {
        reviewed_tree: round.reviewed_tree.clone(),
        merge_base: round.merge_base.clone(),
        merge_base_tree: tree::reviewed_tree(objects, &merge_base)?,
    })
}

/// Whether merging `head` into `base` brings in nothing from before the review's start.
pub(super) fn covers(
    git: &Git,
    objects: &mut Objects,
    reviewed: &ReviewedBase,
    base: &ObjectId,
    head: &ObjectId,
) -> Result<bool, GitError> {
    if is_in_history(git, objects, reviewed, base.as_str())? {
        return Ok(true);
    }
    // After a squash merge and a rebase, another commit holds the same files.
    let merge_base = git.merge_base(base, head)?;
    Ok(tree::reviewed_tree(objects, &merge_base)? == reviewed.merge_base_tree)
}

/// Whether the review started from a commit of `revision`. It did not if either is unknown here.
pub(super) fn is_in_history(
    git: &Git,
    objects: &mut Objects,
    reviewed: &ReviewedBase,
    revision: &str,
) -> Result<bool, GitError> {
    let Some(start) = ObjectId::parse(&reviewed.merge_base) else { return Ok(false) };
    let commits = objects.commit(start.as_str()).and_then(|_| objects.commit(revision));
    match commits {
        Ok(tip) => Ok(start == tip || git.is_ancestor(&start, &tip)?),
        Err(GitError::UnknownRevision(_)) => Ok(false),
        Err(error) => Err(error),
    }
}
