//! One program of a pipeline, ready to run.

use super::{
    output::Output,
    problems::{Problems, Unread},
    refusal::Refusal,
    workspace::{Kind, PathError, Visit, Workspace},
};

/// What a program does with text. Each input is opened, read in one or more parts, and closed.
pub(super) trait Filter {
    fn open(&mut self, _name: &str, _is_file: bool, _output: &mut Output) {}

    /// `text` is whole lines, except that the last of an input may lack its newline.
    fn read(&mut self, text: &[u8], output: &mut Output);

    fn close(&mut self, _output: &mut Output) {}

    /// Called once, after the last input.
    fn finish(&mut self, _output: &mut Output) {}

    /// Whether no further input could change the output.
    fn is_done(&self) -> bool {
        false
    }

    /// How many wildcards its patterns have. The more, the less it may read.
    fn wildcards(&self) -> usize {
        0
    }

    fn exit_code(&self, failed_to_read: bool) -> u8 {
        failed_to_read.into()
    }
}

pub(super) struct Stage {
    /// What it reads, if it is the first. Later stages read the pipe.
    pub(super) files: Vec<InputFile>,
    pub(super) filter: Box<dyn Filter>,
    pub(super) output: Output,
}

impl Stage {
    pub(super) fn new(files: Vec<InputFile>, filter: impl Filter + 'static) -> Self {
        Self { files, filter: Box::new(filter), output: Output::default() }
    }

    /// A program that reads no file, and so has finished as soon as it is planned.
    pub(super) fn listing(output: Output, exit_code: u8) -> Self {
        Self { output, ..Self::new(Vec::new(), Listing { exit_code }) }
    }
}

struct Listing {
    exit_code: u8,
}

impl Filter for Listing {
    fn read(&mut self, _: &[u8], _: &mut Output) {}

    fn exit_code(&self, _: bool) -> u8 {
        self.exit_code
    }
}

pub(super) struct InputFile {
    pub(super) path: String,
    pub(super) shown: String,
    pub(super) size: usize,
    /// A folder reads as empty.
    pub(super) is_file: bool,
    /// Whether the real program would also pass over it in silence, should it be binary.
    pub(super) may_be_binary: bool,
}

impl From<&Visit<'_>> for InputFile {
    fn from(visit: &Visit) -> Self {
        Self {
            path: visit.node.path.to_owned(),
            shown: visit.shown.clone(),
            size: visit.node.size,
            is_file: visit.node.kind == Kind::File,
            may_be_binary: false,
        }
    }
}

/// What a program is planned against.
pub(super) struct Shell<'a> {
    pub(super) workspace: &'a Workspace<'a>,
    pub(super) problems: Problems,
    /// Whether another program comes before this one.
    pub(super) is_piped: bool,
}

impl<'a> Shell<'a> {
    /// Those of `paths` that exist, or the root under the name `root` if none is given.
    pub(super) fn find_all(
        &mut self,
        paths: &[String],
        root: &str,
    ) -> Result<Vec<Visit<'a>>, Refusal> {
        if self.is_piped {
            return Err(Refusal::FilesAfterPipe);
        }
        let mut found = Vec::new();
        let default = paths.is_empty().then_some((".", root));
        for (path, shown) in paths.iter().map(|path| (&**path, &**path)).chain(default) {
            match self.workspace.find(path) {
                Ok(node) => found.push(Visit { node, shown: shown.to_owned(), depth: 0 }),
                Err(why) => self.problems.error(path, why),
            }
        }
        Ok(found)
    }

    /// Whether a program with these operands reads the pipe.
    pub(super) fn reads_pipe(&self, paths: &[String]) -> bool {
        self.is_piped && (paths.is_empty() || paths == ["-"])
    }

    /// The inputs of a program that does not go into folders.
    pub(super) fn files(&mut self, paths: &[String]) -> Result<Vec<InputFile>, Refusal> {
        if self.reads_pipe(paths) {
            return Ok(Vec::new());
        }
        if paths.is_empty() {
            return Err(Refusal::NoInput);
        }
        let mut files = Vec::new();
        for visit in self.find_all(paths, "")? {
            if visit.node.is_folder() {
                self.problems.error(&visit.shown, "Is a directory");
            }
            match visit.node.kind {
                Kind::Link => self.problems.error(&visit.shown, PathError::ThroughLink),
                _ => files.push(InputFile::from(&visit)),
            }
        }
        Ok(files)
    }

    /// Walks from `start` as [`Workspace::walk`] does, and reports the submodules that it enters.
    pub(super) fn walk(
        &mut self,
        start: Visit<'a>,
        mut enter: impl FnMut(&Visit<'a>, &mut Problems) -> bool,
    ) -> Result<(), Refusal> {
        self.workspace.walk(start, |visit| {
            let is_entered = enter(visit, &mut self.problems);
            if is_entered && visit.node.kind == Kind::Submodule {
                self.problems.unread(&visit.shown, Unread::Submodule);
            }
            is_entered
        })
    }
}
