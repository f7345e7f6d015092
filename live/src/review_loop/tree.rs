//! What a review covers: a tree, and the lines changed to reach it.

use itertools::Itertools;
use retrial_harness::admission::{ATTESTATION_FOLDER, Anchors};

use crate::git::{EntryKind, Git, GitError, ObjectId, Objects, Tree};

/// The id of a commit's tree without the attestations, so that committing one does not change it.
pub(super) fn reviewed_tree(objects: &mut Objects, commit: &ObjectId) -> Result<String, GitError> {
    Ok(without(objects, commit, ATTESTATION_FOLDER)?.id.to_string())
}

/// The lines that findings about `to`, compared with `from`, may point at.
pub(super) fn anchors(git: &Git, from: &ObjectId, to: &ObjectId) -> Result<Anchors, GitError> {
    let diff = git.diff(from, to, &["--unified=0", "--no-renames"])?;
    let diff = String::from_utf8_lossy(&diff);
    let mut anchors = Anchors::from_diff(&diff);
    if diff.contains("\ndeleted file mode ") && diff.contains("\nnew file mode ") {
        let options = ["--find-renames", "--diff-filter=R", "--name-status", "-z"];
        let renames = git.diff(from, to, &options)?;
        for (_score, old, new) in String::from_utf8_lossy(&renames).split('\0').tuples() {
            anchors.add_rename(old, new);
        }
    }
    Ok(anchors)
}

fn without(objects: &mut Objects, folder: &ObjectId, path: &str) -> Result<Tree, GitError> {
    let tree = objects.tree(folder)?.clone();
    let Some((name, below)) = path.split_once('/') else { return Ok(tree.with(path, None)) };
    let Some(inner) = tree.get(name).filter(|entry| entry.kind() == EntryKind::Folder) else {
        return Ok(tree);
    };
    let inner = without(objects, &inner.id, below)?;
    Ok(tree.with(name, (!inner.entries.is_empty()).then_some(inner.id)))
}
