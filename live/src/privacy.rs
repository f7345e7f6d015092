//! Searches what git holds for private paths and credentials.

use std::{fs::File, io, path::Path};

use itertools::Itertools;
use retrial_corpus::{
    InputError,
    secrets::{self, Audit, Leak, LeakCause, PrivatePaths, Problem},
};

use crate::git::{EntryKind, Git, GitError};

#[derive(Debug, thiserror::Error)]
pub enum PrivacyError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    List(#[from] InputError),
}

/// Searches the index of the repository that holds `folder`, and edits to tracked files.
pub fn audit(folder: &Path) -> Result<Audit, PrivacyError> {
    let git = Git::open(folder)?;
    let list = PrivatePaths::of_repository(git.root())?;
    let index = git.index()?;
    let mut problems = Vec::new();
    for entry in &index {
        let pattern = list.pattern_for(&entry.path, entry.kind == EntryKind::Submodule);
        let cause = pattern.map(|pattern| LeakCause::PrivatePath { pattern: pattern.into() });
        problems.extend(cause.map(|cause| problem(&entry.path, cause)));
    }

    let files = index.iter().filter(|entry| entry.kind != EntryKind::Submodule).collect_vec();
    let ids = files.iter().map(|entry| &entry.id).collect_vec();
    git.objects()?.stream(&ids, |position, content| {
        let found = secrets::find_in_file(content);
        problems.extend(in_content(&files[position].path, found, LeakCause::Credential));
    })?;

    // `git commit --all` would take these too.
    for change in git.status()?.changes.iter().filter(|change| !change.letters.ends_with(' ')) {
        let file = git.root().join(&change.path);
        if file.symlink_metadata().is_ok_and(|about| about.is_file()) {
            let found = File::open(file).and_then(secrets::find_in_file);
            problems.extend(in_content(&change.path, found, LeakCause::UnstagedCredential));
        }
    }

    let problems = problems.into_iter().sorted().unique_by(same_fault).collect_vec();
    let tracked_files = index.iter().map(|entry| &entry.path).dedup().count();
    Ok(Audit {
        passed: problems.is_empty(),
        tracked_files,
        built_in_list: list.is_built_in,
        problems,
    })
}

fn in_content(
    path: &str,
    found: io::Result<Vec<Leak>>,
    cause: fn(Leak) -> LeakCause,
) -> Vec<Problem> {
    match found {
        Ok(leaks) => leaks.into_iter().map(|leak| problem(path, cause(leak))).collect(),
        Err(error) => vec![problem(path, LeakCause::Unreadable { reason: error.to_string() })],
    }
}

fn problem(path: &str, cause: LeakCause) -> Problem {
    Problem { path: secrets::scrub(path, None).text.into(), cause }
}

/// A staged credential that is still in the edited file is reported once.
fn same_fault(problem: &Problem) -> Problem {
    match problem.cause {
        LeakCause::UnstagedCredential(leak) => {
            Problem { cause: LeakCause::Credential(leak), ..problem.clone() }
        }
        _ => problem.clone(),
    }
}
