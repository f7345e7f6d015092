//! Finds and recognises the sources under the paths that a user names.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{
    File, Inventory, Note,
    content::{Content, Extent, Opened},
    entry::Entry,
    named_paths::{self, absolute},
    sighting::{Sighting, label_format, sight},
    unknown,
    walk::{Item, natural, walk},
};
use crate::{
    Format, InputError,
    codex::{self, Candidate, Likeness},
};

/// The sources, and what is already known to be left out.
#[derive(Default)]
pub(super) struct Found {
    pub(super) entries: Vec<Entry>,
    pub(super) inventory: Inventory,
    /// The files that the user named. A fault in one of them ends the command.
    pub(super) named: HashSet<PathBuf>,
    /// How many of the last entries were given as labels.
    label_files: usize,
}

impl Found {
    pub(super) fn sort_label_files(&mut self) {
        let first = self.entries.len() - self.label_files;
        self.entries[first..].sort_by(|a, b| natural(&a.files()[0].path, &b.files()[0].path));
    }
}

#[derive(Default)]
pub(super) struct Discovery {
    found: Found,
    label_entries: Vec<Entry>,
    /// Files that may be rounds of a loop, which their neighbours decide.
    candidates: Vec<Candidate>,
    exports: Vec<File>,
    /// The real paths of what has been taken.
    cases_seen: HashSet<PathBuf>,
    labels_seen: HashSet<PathBuf>,
    output: Option<PathBuf>,
}

/// A file that the user named, and its real path if it has one.
fn named_file(path: &Path) -> Result<(File, PathBuf), InputError> {
    let real = fs::canonicalize(path).ok().filter(|_| path != "-");
    let file = match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() && real.is_some() => {
            File { path: path.to_owned(), size: metadata.len(), held: None }
        }
        _ => File::holding(path.to_owned(), Content::open(path, Extent::Whole)?),
    };
    Ok((file, real.unwrap_or_else(|| path.to_owned())))
}

fn is_folder(path: &Path) -> bool {
    path != "-" && path.is_dir()
}

/// Whether a file without labels is something else, and not a label file that went wrong.
fn is_recognised(path: &Path) -> bool {
    let sighting = named_file(path).and_then(|(file, _)| sight(&file));
    sighting.is_ok_and(|seen| matches!(seen, Sighting::Known(_)) || seen.is_harmless(path))
}

impl Discovery {
    pub(super) fn except(output: &Path) -> Self {
        Self { output: fs::canonicalize(output).ok(), ..Self::default() }
    }

    /// Takes `paths` as labels only. Call this first, so that [`Self::add_all`] passes over them.
    pub(super) fn add_all_labels(&mut self, paths: &[PathBuf]) -> Result<(), InputError> {
        let mut without_labels = Vec::new();
        for path in paths {
            if !self.add_labels(path)? {
                without_labels.push(path);
            }
        }
        let swept_up = named_paths::swept_up(paths);
        let has_any = !self.label_entries.is_empty();
        let is_excused = |path: &&PathBuf| swept_up.contains(path) && is_recognised(path);
        let mistake = without_labels.into_iter().find(|path| !has_any || !is_excused(path));
        let remedy = "no labels here; --labels takes a Gaston label corpus, \
                      or a table with the columns `case,finding,label`";
        mistake.map_or(Ok(()), |path| Err(InputError::new(path, remedy)))
    }

    /// Returns whether `path` has any.
    fn add_labels(&mut self, path: &Path) -> Result<bool, InputError> {
        let mut files = Vec::new();
        if is_folder(path) {
            for item in walk(path) {
                match item {
                    Item::File { path, real, size } => {
                        files.push((File { path, size, held: None }, real))
                    }
                    Item::Unreadable(_, error) => return Err(error),
                    Item::Store { .. } | Item::Skipped(_) => {}
                }
            }
        } else {
            files.push(named_file(path)?);
        }
        let mut has_labels = false;
        for (file, real) in files {
            let format = label_format(&file)?;
            has_labels |= format.is_some();
            match format {
                Some(format) if self.labels_seen.insert(real) => {
                    self.found.named.insert(file.path.clone());
                    self.label_entries.push(Entry::File(file, format));
                }
                Some(_) => {}
                None => self.found.inventory.ignored.push(file.name()),
            }
        }
        Ok(has_labels)
    }

    pub(super) fn add_all(&mut self, paths: &[PathBuf]) -> Result<(), InputError> {
        let swept_up = named_paths::swept_up(paths);
        for path in named_paths::in_order(paths) {
            if is_folder(path) || swept_up.contains(path) {
                self.add_folder(path);
            } else {
                self.add_named_file(path)?;
            }
        }
        Ok(())
    }

    fn add_named_file(&mut self, path: &Path) -> Result<(), InputError> {
        let (file, real) = named_file(path)?;
        if self.is_new(path, real) {
            self.found.named.insert(path.to_owned());
            let sighting = sight(&file)?;
            self.place(file, sighting, true);
        }
        Ok(())
    }

    /// Takes a file as if it were in a folder.
    pub(super) fn add_bytes(&mut self, name: String, bytes: Vec<u8>) -> Result<(), InputError> {
        let content = Opened::Read(bytes).read(Extent::Whole);
        let content = content.map_err(|error| InputError::unreadable(&name, &error))?;
        let file = File::holding(name.into(), content);
        sight(&file).map(|sighting| self.place(file, sighting, false))
    }

    /// `root` may also be one file of `in/*`, which counts as named unless it is harmless.
    fn add_folder(&mut self, root: &Path) {
        let mut files = Vec::new();
        for item in walk(root) {
            match item {
                Item::File { real, .. } if self.output.as_ref() == Some(&real) => {}
                Item::File { path, real, size } => {
                    if self.is_new(&path, real) {
                        files.push((File { path, size, held: None }, None));
                    }
                }
                Item::Store { path, real } => {
                    if self.is_new(&path, real) {
                        let store = File::holding(path, Content::new(Vec::new()));
                        files.push((store, Some(Ok(Sighting::Known(Format::BoatstackStore)))));
                    }
                }
                Item::Skipped(path) => {
                    self.found.inventory.ignored.push(path.display().to_string())
                }
                Item::Unreadable(path, error) => {
                    files.push((File { path, size: 0, held: None }, Some(Err(error))));
                }
            }
        }
        let sighted = files
            .into_par_iter()
            .map(|(file, known)| (known.unwrap_or_else(|| sight(&file)), file));
        for (sighting, file) in sighted.collect::<Vec<_>>() {
            let sighting = sighting.unwrap_or_else(|error| {
                self.found.inventory.errors.push(error);
                Sighting::Unknown(Likeness::Text, None)
            });
            let was_named = file.path == root && !sighting.is_harmless(root);
            self.place(file, sighting, was_named);
        }
    }

    fn is_new(&mut self, path: &Path, real: PathBuf) -> bool {
        if self.labels_seen.contains(&real) {
            return false;
        }
        let is_new = self.cases_seen.insert(real);
        if !is_new {
            let message = "it is among the inputs twice, and is read once".into();
            self.found.inventory.notes.push(Note { file: path.display().to_string(), message });
        }
        is_new
    }

    /// `was_named` is whether the user picked the file out, and did not just name its folder.
    fn place(&mut self, file: File, sighting: Sighting, was_named: bool) {
        let candidate = |file: File, likeness| Candidate {
            absolute_path: absolute(&file.path),
            file,
            likeness,
            was_named,
        };
        match sighting {
            Sighting::Known(Format::GithubExport) => self.exports.push(file),
            Sighting::Known(Format::CodexReviews) => {
                self.candidates.push(candidate(file, Likeness::Review));
            }
            Sighting::Known(format) => self.found.entries.push(Entry::File(file, format)),
            Sighting::Unknown(likeness, near_miss) => {
                self.found.inventory.notes.extend(near_miss.map(Note::from));
                self.candidates.push(candidate(file, likeness));
            }
        }
    }

    pub(super) fn finish(mut self) -> Result<Found, InputError> {
        let mut found = self.found;
        self.candidates.sort_by(|a, b| natural(&a.absolute_path, &b.absolute_path));
        let (mut loops, rest) = codex::arrange(self.candidates);
        for Candidate { file, was_named, .. } in rest {
            if was_named {
                return Err(unknown::explain(&file)?);
            }
            found.inventory.ignored.push(file.name());
        }
        if !loops.is_empty() {
            found.inventory.naming.loop_aliases = codex::name_loops(&mut loops);
        }
        found.entries.extend(loops.into_iter().map(Entry::CodexLoop));
        if !self.exports.is_empty() {
            found.entries.push(Entry::GithubExport(self.exports));
        }
        found.label_files = self.label_entries.len();
        found.entries.extend(self.label_entries);

        // A folder that is given for both cases and labels has been looked through twice.
        let files = found.entries.iter().flat_map(Entry::files).map(File::name);
        let unreadable = found.inventory.errors.iter().map(|error| error.file.clone());
        let mut listed: HashSet<_> = files.chain(unreadable).collect();
        found.inventory.ignored.retain(|name| listed.insert(name.clone()));
        found.inventory.ignored.sort_by(|a, b| natural(a.as_ref(), b.as_ref()));
        Ok(found)
    }
}
