//! Reads any number of revisions and objects through one `git cat-file`.

use std::{
    collections::HashMap,
    fmt,
    io::{self, BufRead, BufReader, Read, Write},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use itertools::Itertools;
use sha2::Digest;

use super::GitError;

/// The full name of an object, in lowercase hex.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(String);

impl ObjectId {
    /// Checks a SHA-1 or SHA-256 name.
    pub fn parse(hex: impl AsRef<[u8]>) -> Option<Self> {
        let bytes = hex::decode(hex).ok()?;
        matches!(bytes.len(), 20 | 32).then(|| Self(hex::encode(bytes)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub id: ObjectId,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
    Submodule,
}

impl EntryKind {
    pub(super) fn of_mode(mode: &[u8]) -> Self {
        match mode {
            b"40000" | b"040000" => Self::Folder,
            b"120000" => Self::Link,
            b"160000" => Self::Submodule,
            _ => Self::File,
        }
    }
}

/// One name in a folder.
#[derive(Clone, Debug)]
pub struct GitTreeEntry {
    /// The name, which git does not require to be UTF-8.
    pub name: Vec<u8>,
    pub id: ObjectId,
    mode: Vec<u8>,
}

impl GitTreeEntry {
    pub fn kind(&self) -> EntryKind {
        EntryKind::of_mode(&self.mode)
    }
}

/// A folder in a commit.
#[derive(Clone, Debug)]
pub struct Tree {
    pub id: ObjectId,
    /// What it holds, in git's order.
    pub entries: Vec<GitTreeEntry>,
}

impl Tree {
    pub fn get(&self, name: &str) -> Option<&GitTreeEntry> {
        self.entries.iter().find(|entry| entry.name == name.as_bytes())
    }

    /// This folder with the entry `name` pointing at `id`, or without it. Nothing is written.
    #[must_use]
    pub fn with(mut self, name: &str, id: Option<ObjectId>) -> Self {
        self.entries.retain_mut(|entry| match &id {
            _ if entry.name != name.as_bytes() => true,
            Some(id) => {
                entry.id = id.clone();
                true
            }
            None => false,
        });
        let mut content = Vec::new();
        for GitTreeEntry { name, id, mode } in &self.entries {
            let raw_id = hex::decode(&id.0).expect("an id is hex");
            content.extend([mode, &b" "[..], name, b"\0", &raw_id].concat());
        }
        let object = [format!("tree {}\0", content.len()).as_bytes(), &content].concat();
        self.id.0 = match self.id.0.len() {
            40 => hex::encode(sha1::Sha1::digest(object)),
            _ => hex::encode(sha2::Sha256::digest(object)),
        };
        self
    }

    fn parse(Object { id, bytes }: Object) -> Option<Self> {
        let mut rest = bytes.as_slice();
        let mut entries = Vec::new();
        while !rest.is_empty() {
            let (head, tail) = rest.split_at(memchr::memchr(0, rest)?);
            let (mode, name) = head.splitn(2, |&byte| byte == b' ').collect_tuple()?;
            let (raw_id, tail) = tail[1..].split_at_checked(id.0.len() / 2)?;
            let id = ObjectId(hex::encode(raw_id));
            entries.push(GitTreeEntry { name: name.into(), id, mode: mode.into() });
            rest = tail;
        }
        Some(Self { id, entries })
    }
}

/// A running `git cat-file --batch`.
pub struct Objects {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// Paths share their first folders, and each question costs two context switches.
    trees: HashMap<ObjectId, Tree>,
}

const UNEXPECTED: GitError = GitError::Unexpected("cat-file");

impl Objects {
    pub(super) fn start(mut git: Command) -> Result<Self, GitError> {
        git.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = git.stderr(Stdio::null()).spawn()?;
        let (questions, answers) = child.stdin.take().zip(child.stdout.take()).ok_or(UNEXPECTED)?;
        let answers = BufReader::with_capacity(1 << 16, answers);
        Ok(Self { child, questions, answers, trees: HashMap::new() })
    }

    /// The commit that a revision, as a user types it, names.
    pub fn commit(&mut self, revision: &str) -> Result<ObjectId, GitError> {
        // Some spellings, such as `@{upstream}` where there is none, end git instead.
        let found = self.read(&format!("{revision}^{{commit}}")).ok().flatten();
        found.map(|commit| commit.id).ok_or_else(|| GitError::UnknownRevision(revision.into()))
    }

    /// A tree, or a commit's top folder.
    pub fn tree(&mut self, id: &ObjectId) -> Result<Tree, GitError> {
        if !self.trees.contains_key(id) {
            let tree = self.read(&format!("{id}^{{tree}}"))?;
            let tree = Tree::parse(tree.ok_or_else(|| GitError::MissingObject(id.clone()))?);
            self.trees.insert(id.clone(), tree.ok_or(UNEXPECTED)?);
        }
        Ok(self.trees[id].clone())
    }

    /// What `path`, with `/` between its parts, is in a commit. Links are not followed.
    pub fn entry(
        &mut self,
        commit: &ObjectId,
        path: &str,
    ) -> Result<Option<GitTreeEntry>, GitError> {
        let mut found: Option<GitTreeEntry> = None;
        for name in path.split('/') {
            let folder = match &found {
                None => commit,
                Some(entry) if entry.kind() == EntryKind::Folder => &entry.id,
                Some(_) => return Ok(None),
            };
            let Some(entry) = self.tree(folder)?.get(name).cloned() else { return Ok(None) };
            found = Some(entry);
        }
        Ok(found)
    }

    /// The content of the regular file at `path` in a commit, if there is one.
    pub fn file(&mut self, commit: &ObjectId, path: &str) -> Result<Option<Vec<u8>>, GitError> {
        let file = self.entry(commit, path)?.filter(|entry| entry.kind() == EntryKind::File);
        file.map(|file| self.blob(&file.id)).transpose()
    }

    pub fn blob(&mut self, id: &ObjectId) -> Result<Vec<u8>, GitError> {
        let blob = self.read(id.as_str())?;
        blob.map(|blob| blob.bytes).ok_or_else(|| GitError::MissingObject(id.clone()))
    }

    /// Streams many blobs to `take` with their positions in `ids`, none held whole in memory.
    pub fn stream(
        mut self,
        ids: &[&ObjectId],
        mut take: impl FnMut(usize, &mut dyn Read),
    ) -> Result<(), GitError> {
        let Self { child, questions, answers, .. } = &mut self;
        std::thread::scope(|scope| {
            // Asking from another thread keeps both pipes moving.
            scope.spawn(|| {
                questions.write_all(ids.iter().map(|id| format!("{id}\n")).join("").as_bytes())
            });
            let read = ids.iter().enumerate().try_for_each(|(position, &id)| {
                let found = answer(answers, |_, content| {
                    take(position, content);
                    Ok(())
                });
                found?.ok_or_else(|| GitError::MissingObject(id.clone()))
            });
            // After a failure the asking thread may be waiting on a full pipe.
            let _ = child.kill();
            read
        })
    }

    fn read(&mut self, name: &str) -> Result<Option<Object>, GitError> {
        if name.contains(['\n', '\0']) {
            return Ok(None);
        }
        self.questions.write_all(format!("{name}\n").as_bytes()).map_err(|_| UNEXPECTED)?;
        answer(&mut self.answers, |id, content| {
            let mut bytes = Vec::new();
            content.read_to_end(&mut bytes).map(|_| Object { id, bytes })
        })
    }
}

/// Reads one answer: `<id> <type> <size>`, the content and a newline, or a line that says no.
fn answer<T>(
    answers: &mut impl BufRead,
    take: impl FnOnce(ObjectId, &mut dyn Read) -> io::Result<T>,
) -> Result<Option<T>, GitError> {
    let mut header = String::new();
    answers.read_line(&mut header)?;
    if header.ends_with(" missing\n") || header.ends_with(" ambiguous\n") {
        return Ok(None);
    }
    let (id, _, size) = header.split_whitespace().collect_tuple().ok_or(UNEXPECTED)?;
    let (id, size) = ObjectId::parse(id).zip(size.parse().ok()).ok_or(UNEXPECTED)?;
    let mut content = answers.take(size);
    let taken = take(id, &mut content)?;
    io::copy(&mut content, &mut io::sink())?;
    answers.read_exact(&mut [0]).map_err(|_| UNEXPECTED)?;
    Ok(Some(taken))
}

impl Drop for Objects {
    fn drop(&mut self) {
        // It only reads, so there is nothing for it to finish.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
