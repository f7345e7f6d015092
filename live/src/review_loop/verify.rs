//! `verify`: whether a head is attested under its base's policy. It needs no store or checkout.

use std::{
    fs,
    path::{Path, PathBuf},
};

use retrial_corpus::InputError;
use retrial_harness::review_loop::{Attestation, ReviewedBase, answers::Verified, repository_path};

use super::{Result, base::Base, read_review, reviewed_base, tree};
use crate::git::{EntryKind, Git, ObjectId, Objects};

const SUFFIX: &str = ".receipt.json";

/// Where to look, from the top of the repository. A path inside it is read from the head commit.
#[derive(Clone, Debug)]
pub enum Attestations {
    /// Every `*.receipt.json` in a folder.
    Folder(PathBuf),
    File(PathBuf),
}

type Files = Vec<(String, Vec<u8>)>;

/// Verifies the revision `head` against the revision `base`.
pub fn verify(repo: &Path, base: &str, head: &str, wanted: &Attestations) -> Result<Verified> {
    let (git, mut objects) = Git::open_with_objects(repo)?;
    let base_commit = objects.commit(base)?;
    let head = objects.commit(head)?;
    let expected = Attestation {
        program_fingerprint: Base::read(&mut objects, base, base_commit.clone())?
            .terms
            .program
            .fingerprint,
        reviewed_tree: tree::reviewed_tree(&mut objects, &head)?,
    };
    let (Attestations::Folder(path) | Attestations::File(path)) = wanted;
    let inside = repository_path(&path.to_string_lossy(), &git.root().to_string_lossy());
    let outside = git.root().join(path);
    let (files, place) = match &inside {
        Some(path) => {
            (committed(&mut objects, &head, wanted, path)?, format!("the head commit's {path}"))
        }
        None => (on_disk(wanted, &outside)?, outside.display().to_string()),
    };

    let mut partial = Vec::new();
    for (path, file) in &files {
        if Attestation::read(file).as_ref() != Some(&expected) {
            continue;
        }
        let base_path = format!("{path}{}", ReviewedBase::SUFFIX);
        let base_file = match inside {
            Some(_) => objects.file(&head, &base_path)?,
            None => {
                Some(Path::new(&base_path)).filter(|p| p.exists()).map(read_review).transpose()?
            }
        };
        let Some(base_file) = base_file else { continue };
        let reviewed: ReviewedBase = serde_json::from_slice(&base_file).map_err(|error| {
            InputError::new(&base_path, format!("{error}; run `retrial loop seal` again"))
        })?;
        // Boatstack seals a later tree without touching the base file.
        let applies = reviewed.reviewed_tree == expected.reviewed_tree;
        if applies && !reviewed_base::covers(&git, &mut objects, &reviewed, &base_commit, &head)? {
            partial.push(path.as_str());
        }
    }

    let mut answer = expected.find_among(&files, &partial, &place);
    if inside.is_none() {
        answer.warnings.push(format!("{place} was read from disk, not from the head"));
    }
    Ok(answer)
}

fn committed(
    objects: &mut Objects,
    head: &ObjectId,
    wanted: &Attestations,
    path: &str,
) -> Result<Files> {
    let found = match (wanted, objects.entry(head, path)?) {
        (Attestations::File(_), Some(file)) => vec![(path.to_owned(), file)],
        (Attestations::Folder(_), Some(folder)) if folder.kind() == EntryKind::Folder => {
            let entries = objects.tree(&folder.id)?.entries.into_iter();
            let entries = entries.filter(|entry| entry.name.ends_with(SUFFIX.as_bytes()));
            entries.map(|e| (format!("{path}/{}", String::from_utf8_lossy(&e.name)), e)).collect()
        }
        _ => Vec::new(),
    };
    let files = found.into_iter().filter(|(_, entry)| entry.kind() == EntryKind::File);
    files.map(|(path, entry)| Ok((path, objects.blob(&entry.id)?))).collect()
}

fn on_disk(wanted: &Attestations, path: &Path) -> Result<Files> {
    let mut paths = vec![path.to_owned()];
    if let Attestations::Folder(_) = wanted {
        let listed = fs::read_dir(path).and_then(|all| all.map(|e| Ok(e?.path())).collect());
        paths = listed.map_err(|error| InputError::new(path, format!("cannot read: {error}")))?;
        paths.retain(|path| path.is_file() && path.to_string_lossy().ends_with(SUFFIX));
        paths.sort();
    }
    paths.iter().map(|path| Ok((path.display().to_string(), read_review(path)?))).collect()
}
