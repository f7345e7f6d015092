//! What a review covers: a tree, and the lines changed to reach it.

use std::collections::BTreeSet;

use itertools::Itertools;
use retrial_harness::{
    finding::Side,
    review_loop::{ATTESTATION_FOLDER, Anchors, CandidateFinding, repository_path},
};

use crate::git::{EntryKind, Git, GitError, ObjectId, Objects, Tree};

/// What fits on a command line on every system.
const ARGUMENT_BYTES: usize = 16 << 10;

/// The id of a commit's tree without the attestations, so that committing one does not change it.
pub(crate) fn reviewed_tree(objects: &mut Objects, commit: &ObjectId) -> Result<String, GitError> {
    Ok(without(objects, commit, ATTESTATION_FOLDER)?.id.to_string())
}

/// The lines changed between two commits, in at least the files that `findings` point at.
pub(super) fn anchors(
    git: &Git,
    (from, to): (&ObjectId, &ObjectId),
    findings: &[CandidateFinding],
) -> Result<Anchors, GitError> {
    let places = || findings.iter().map(|finding| &finding.code_location);
    let root = git.root().to_string_lossy();
    let mut paths: BTreeSet<_> =
        places().filter_map(|place| repository_path(&place.absolute_file_path, &root)).collect();
    if paths.is_empty() {
        return Ok(Anchors::default());
    }
    let mut renames = Vec::new();
    if places().any(|place| place.side == Side::Left) {
        let listing = git.diff(from, to, &["-M", "--diff-filter=R", "--name-status", "-z"])?;
        let listing = String::from_utf8_lossy(&listing);
        let cited = listing.split('\0').tuples().filter(|(_, _, new)| paths.contains(*new));
        renames.extend(cited.map(|(_score, old, new)| (old.to_owned(), new.to_owned())));
    }
    paths.extend(renames.iter().map(|(old, _)| old.clone()));
    // With no paths git diffs everything: slower, but right for those that cannot be arguments.
    let is_ambiguous = places().any(|place| place.absolute_file_path.contains(['\\', '\0']));
    if is_ambiguous || paths.iter().map(|path| path.len() + 1).sum::<usize>() > ARGUMENT_BYTES {
        paths.clear();
    }
    let options = ["--unified=0", "--no-renames", "--"].into_iter();
    let diff =
        git.diff(from, to, &options.chain(paths.iter().map(String::as_str)).collect_vec())?;
    let mut anchors = Anchors::from_diff(&String::from_utf8_lossy(&diff));
    renames.iter().for_each(|(old, new)| anchors.add_rename(old, new));
    Ok(anchors)
}

fn without(objects: &mut Objects, folder: &ObjectId, path: &str) -> Result<Tree, GitError> {
    let tree = objects.tree(folder)?;
    let Some((name, below)) = path.split_once('/') else { return Ok(tree.with(path, None)) };
    let Some(inner) = tree.get(name).filter(|entry| entry.kind() == EntryKind::Folder) else {
        return Ok(tree);
    };
    let inner = without(objects, &inner.id, below)?;
    Ok(tree.with(name, (!inner.entries.is_empty()).then_some(inner.id)))
}
