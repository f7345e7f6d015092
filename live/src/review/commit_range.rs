//! Two commits, and the change between them.

use std::path::Path;

use itertools::Itertools;
use retrial_corpus::{
    InputError,
    recording::RecordingHeader,
    secrets::Scrubbed,
    stored::policy_file::{self, PolicyFile},
};
use retrial_harness::{
    diff::{HunkCursor, PatchLine},
    review::{ChangeUnderReview, ChangedFile, FileMode, FileStatus},
    review_loop::ReviewScope,
};

use super::{Endpoint, Redaction, ReviewError};
use crate::{
    git::{Git, GitError, ObjectId},
    review_loop,
};

/// A file whose patch is past either limit counts as unread.
const LARGEST_PATCH: usize = 4 << 20;
const MOST_PATCH_BYTES: usize = 64 << 20;
const UNEXPECTED: GitError = GitError::Unexpected("diff-tree");

/// A head, and the commit where it left its base.
pub struct CommitRange {
    pub(super) git: Git,
    /// The base as it is now, whose guidance and policy apply.
    target: ObjectId,
    base: ObjectId,
    head: ObjectId,
    head_name: String,
}

impl CommitRange {
    /// Resolves two revisions in the repository that holds `folder`.
    pub fn new(folder: &Path, base: &str, head: &str) -> Result<Self, ReviewError> {
        Self::within(Git::open(folder)?, base, head)
    }

    pub(crate) fn within(git: Git, base: &str, head: &str) -> Result<Self, ReviewError> {
        let mut objects = git.objects()?;
        let target = objects.commit(base)?;
        let tip = objects.commit(head)?;
        let fork = git.merge_base(&target, &tip)?;
        if objects.tree(&fork)?.id == objects.tree(&tip)?.id {
            return Err(ReviewError::NoChange { base: base.into(), head: head.into() });
        }
        Ok(Self { git, target, base: fork, head: tip, head_name: head.into() })
    }

    /// The commit that the diff starts from.
    pub fn base(&self) -> &ObjectId {
        &self.base
    }

    pub(crate) fn repository(&self) -> &Git {
        &self.git
    }

    /// The commit under review.
    pub fn head(&self) -> &ObjectId {
        &self.head
    }

    pub(super) fn are_those_of(&self, recording: &RecordingHeader) -> bool {
        recording.base == self.base.as_str() && recording.head == self.head.as_str()
    }

    /// The change, as a loop names it.
    pub fn scope(&self) -> Result<ReviewScope, GitError> {
        let reviewed_tree = review_loop::reviewed_tree(&mut self.git.objects()?, &self.head)?;
        Ok(ReviewScope { reviewed_tree, merge_base: self.base.to_string() })
    }

    /// The policy file of `folder` as the base has it, which is empty if the base has none.
    /// `None` if the folder is outside the repository, where the change cannot reach.
    pub(super) fn base_policy(&self, folder: &Path) -> Result<Option<PolicyFile>, ReviewError> {
        let resolve =
            |path: &Path| path.canonicalize().map_err(|error| InputError::new(path, error));
        let folder = resolve(folder)?;
        let root = resolve(self.git.root())?;
        let Ok(inside) = folder.strip_prefix(root) else { return Ok(None) };
        let file = inside.join(policy_file::DEFAULT_NAME);
        let path = file.iter().map(|name| name.to_string_lossy()).join("/");
        let content = self.git.objects()?.file(&self.target, &path)?.unwrap_or_default();
        let name = format!("{}:{path}", self.target);
        Ok(Some(PolicyFile::from_bytes(&name, &content)?))
    }

    /// The branch, local or remote, that the head was named by.
    pub fn branch(&self) -> Option<String> {
        let question = ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options"];
        let name = self.git.run(&[&question[..], &[&self.head_name]].concat()).ok()?;
        let name = String::from_utf8_lossy(name.trim_ascii());
        let remote = || Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
        name.strip_prefix("refs/heads/").or_else(remote).map(Into::into)
    }

    /// The change without its credentials, which are added to `redactions`.
    pub(super) fn change(
        &self,
        endpoint: &Endpoint,
        redactions: &mut Vec<Redaction>,
    ) -> Result<ChangeUnderReview, GitError> {
        let options = ["--raw", "-z", "--patch", "--find-renames"];
        let diff = self.git.diff(&self.base, &self.head, &options)?;
        let mut files = changed_files(&String::from_utf8_lossy(&diff))?;
        let mut room = MOST_PATCH_BYTES;
        for file in &mut files {
            file.patch.take_if(|patch| patch.len() > room);
            room -= file.patch.as_ref().map_or(0, String::len);
            scrub_file(file, endpoint, redactions);
        }

        let range = format!("{}..{}", self.base, self.head);
        let log =
            ["rev-list", "--reverse", "--no-commit-header", "--encoding=UTF-8", "--format=%B"];
        let log = self.git.run(&[&log[..], &["--max-count=100", &range]].concat())?;
        let log = endpoint.scrub_from("the commit messages", &log, redactions);
        let (title, description) = log.split_once('\n').unwrap_or((&log, ""));

        let mut change = ChangeUnderReview {
            title: title.into(),
            description: description.trim().into(),
            files,
            ..ChangeUnderReview::default()
        };
        let mut objects = self.git.objects()?;
        change.read_guidance(|path| {
            let file = objects.file(&self.target, path)?;
            Ok::<_, GitError>(file.map(|bytes| endpoint.scrub_from(path, &bytes, redactions)))
        })?;
        Ok(change)
    }
}

fn scrub_file(file: &mut ChangedFile, endpoint: &Endpoint, redactions: &mut Vec<Redaction>) {
    for path in file.previous_path.iter_mut().chain([&mut file.path]) {
        *path = endpoint.scrub_from("the name of a changed file", path.as_bytes(), redactions);
    }
    let Some(patch) = &mut file.patch else { return };
    let Scrubbed { text, mut redacted } = endpoint.scrub(patch);
    if redacted.is_empty() {
        return;
    }
    // People look for a line of the file, not of its patch.
    let mut cursor = HunkCursor::default();
    let lines = patch.split('\n').map(|line| cursor.read(line)).collect_vec();
    for leak in &mut redacted {
        use PatchLine::{Added, Context, Removed};
        let line = lines.get(leak.line as usize - 1);
        if let Some(&(Added(number) | Removed(number) | Context { new: number, .. })) = line {
            leak.line = number;
        }
    }
    *patch = text.into_owned();
    redactions.extend(Redaction::of(&file.path, redacted));
}

/// Reads NUL-separated raw records, and after an empty one their patches in the same order.
fn changed_files(diff: &str) -> Result<Vec<ChangedFile>, GitError> {
    let (records, patches) = diff.split_once("\0\0").ok_or(UNEXPECTED)?;
    let mut fields = records.split('\0');
    let mut patches = patches.split("\ndiff --git ");
    let mut files = Vec::new();
    while let Some(record) = fields.next() {
        let letter = record.rsplit(' ').next().and_then(|status| status.chars().next());
        let status = match letter {
            Some('A') => FileStatus::Added,
            Some('D') => FileStatus::Removed,
            Some('R') => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let previous_path = (status == FileStatus::Renamed).then(|| fields.next()).flatten();
        // A file that becomes a link, or the reverse, is shown as a removal and an addition.
        let sections = patches.by_ref().take(if letter == Some('T') { 2 } else { 1 });
        let sections: Option<Vec<_>> = sections.map(hunks).collect();
        files.push(ChangedFile {
            previous_path: previous_path.map(Into::into),
            path: fields.next().ok_or(UNEXPECTED)?.into(),
            status,
            new_mode: new_mode(record),
            patch: sections.map(|all| all.iter().filter(|hunks| !hunks.is_empty()).join("\n")),
        });
    }
    Ok(files)
}

/// The mode that a raw record, `:OLD_MODE NEW_MODE ...`, changes to, unless it just adds a plain file.
fn new_mode(record: &str) -> Option<FileMode> {
    match record.trim_start_matches(':').split(' ').next_tuple()? {
        (old, new) if old == new => None,
        ("000000", "100644") => None,
        (_, "100644") => Some(FileMode::Plain),
        (_, "100755") => Some(FileMode::Executable),
        (_, "120000") => Some(FileMode::Link),
        _ => None,
    }
}

/// One file's section without its header: empty for a pure rename, `None` if it cannot be shown.
fn hunks(section: &str) -> Option<&str> {
    match section.find("\n@@ ") {
        Some(start) => Some(section[start + 1..].trim_end_matches('\n')),
        None => (!section.contains("\nBinary files ")).then_some(""),
    }
    .filter(|hunks| hunks.len() <= LARGEST_PATCH)
}
