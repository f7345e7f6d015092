//! Finds and recognises the sources under the paths that a user names.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{
    Format, Inventory,
    detection::{Detection, detect, label_format},
    format::recognise,
    named_paths, review_files,
    source_files::SourceFiles,
    walk::{Item, walk},
};
use crate::{
    InputError,
    files::{Content, Extent, File, Opened, absolute, natural_order},
    model::{Note, SourceNote},
    readers::{
        boatstack,
        codex::{self, Likeness, LooseFile, grouping::Grouping},
    },
    reading::ReadCases,
    stored::recording::{self, RecordingName},
};

/// The sources, and what is already known to be left out.
#[derive(Default)]
pub(super) struct FoundSources {
    pub(super) entries: Vec<SourceFiles>,
    pub(super) inventory: Inventory,
    pub(super) grouping: Grouping,
    /// The files that the user named. A fault in one of them ends the command.
    pub(super) named: HashSet<PathBuf>,
    /// How many of the last entries were given as labels.
    label_files: usize,
    recording_names: HashMap<PathBuf, RecordingName>,
}

impl FoundSources {
    /// What each recording is of. `None` if some source could hold one that is not yet known.
    pub(super) fn recording_names(&self) -> Option<Vec<&RecordingName>> {
        let recordings = Format::of(&recording::READER);
        let holders = self
            .entries
            .iter()
            .filter(|entry| entry.format().holds_cases() && entry.format().may_overlap(recordings));
        let files = holders.flat_map(SourceFiles::files);
        files.map(|file| self.recording_names.get(&file.path)).collect()
    }

    pub(super) fn sort_label_files(&mut self) {
        let first = self.entries.len() - self.label_files;
        self.entries[first..].sort_by(|a, b| natural_order(&a.files()[0].path, &b.files()[0].path));
    }
}

#[derive(Default)]
pub(super) struct Search {
    found: FoundSources,
    label_entries: Vec<SourceFiles>,
    /// Files that may be rounds of a loop, which their neighbours decide.
    loose_files: Vec<LooseFile>,
    /// The files of each format whose files are read together.
    together: BTreeMap<Format, Vec<File>>,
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
            File::on_disk(path.to_owned(), metadata.len(), recognise)
        }
        _ => File::holding(path.to_owned(), Content::open(path, Extent::Whole, recognise)?),
    };
    Ok((file, real.unwrap_or_else(|| path.to_owned())))
}

fn is_folder(path: &Path) -> bool {
    path != "-" && path.is_dir()
}

/// Whether a file without labels is something else, and not a label file that went wrong.
fn is_recognised(path: &Path) -> bool {
    let detection = named_file(path).and_then(|(file, _)| detect(&file));
    detection.is_ok_and(|seen| matches!(seen, Detection::Known(..)) || seen.is_harmless(path))
}

impl Search {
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
                        files.push((File::on_disk(path, size, recognise), real))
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
                    self.label_entries.push(SourceFiles::File(file, format));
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
            let detection = detect(&file)?;
            self.place(file, detection, true);
        }
        Ok(())
    }

    /// Takes a file as if it were in a folder.
    pub(super) fn add_bytes(&mut self, name: String, bytes: Vec<u8>) -> Result<(), InputError> {
        let content = Opened::Read(bytes).read(Extent::Whole, recognise);
        let content = content.map_err(|error| InputError::unreadable(&name, &error))?;
        let file = File::holding(name.into(), content);
        detect(&file).map(|detection| self.place(file, detection, false))
    }

    /// `root` may also be one file of `in/*`, which counts as named unless it is harmless.
    fn add_folder(&mut self, root: &Path) {
        let mut files = Vec::new();
        for item in walk(root) {
            match item {
                Item::File { real, .. } if self.output.as_ref() == Some(&real) => {}
                Item::File { path, real, size } => {
                    if self.is_new(&path, real) {
                        files.push((File::on_disk(path, size, recognise), None));
                    }
                }
                Item::Store { path, real } => {
                    if self.is_new(&path, real) {
                        let store = File::holding(path, Content::new(Vec::new()));
                        files.push((
                            store,
                            Some(Ok(Detection::Known(Format::of(&boatstack::STORE), None))),
                        ));
                    }
                }
                Item::Skipped(path) => {
                    self.found.inventory.ignored.push(path.display().to_string())
                }
                Item::Unreadable(path, error) => {
                    files.push((File::on_disk(path, 0, recognise), Some(Err(error))));
                }
            }
        }
        let detected = files
            .into_par_iter()
            .map(|(file, known)| (known.unwrap_or_else(|| detect(&file)), file));
        for (detection, file) in detected.collect::<Vec<_>>() {
            let detection = detection.unwrap_or_else(|error| {
                self.found.inventory.errors.push(error);
                Detection::Unknown(Likeness::Text, None)
            });
            let was_named = file.path == root && !detection.is_harmless(root);
            self.place(file, detection, was_named);
        }
    }

    fn is_new(&mut self, path: &Path, real: PathBuf) -> bool {
        if self.labels_seen.contains(&real) {
            return false;
        }
        let is_new = self.cases_seen.insert(real);
        if !is_new {
            let message = SourceNote::NamedTwice;
            self.found.inventory.notes.push(Note { file: path.display().to_string(), message });
        }
        is_new
    }

    /// `was_named` is whether the user picked the file out, and did not just name its folder.
    fn place(&mut self, file: File, detection: Detection, was_named: bool) {
        let loose = |file: File, likeness| LooseFile {
            absolute_path: absolute(&file.path),
            file,
            likeness,
            was_named,
        };
        match detection {
            Detection::Known(format, _)
                if matches!(format.read_cases, ReadCases::AllFilesTogether(_)) =>
            {
                self.together.entry(format).or_default().push(file);
            }
            Detection::Known(format, _) if format.is(&codex::READER) => {
                self.loose_files.push(loose(file, Likeness::Review));
            }
            Detection::Known(format, name) => {
                self.found.recording_names.extend(name.map(|name| (file.path.clone(), name)));
                self.found.entries.push(SourceFiles::File(file, format));
            }
            Detection::Unknown(likeness, near_miss) => {
                self.found.inventory.notes.extend(near_miss.map(Note::from));
                self.loose_files.push(loose(file, likeness));
            }
        }
    }

    pub(super) fn finish(self) -> Result<FoundSources, InputError> {
        let mut found = self.found;
        review_files::add_loops(&mut found, self.loose_files)?;
        let together = self.together.into_iter();
        found.entries.extend(together.map(|(format, files)| SourceFiles::Together(files, format)));
        found.label_files = self.label_entries.len();
        found.entries.extend(self.label_entries);

        // A folder that is given for both cases and labels has been looked through twice.
        let files = found.entries.iter().flat_map(SourceFiles::files).map(File::name);
        let unreadable = found.inventory.errors.iter().map(|error| error.file.clone());
        let mut listed: HashSet<_> = files.chain(unreadable).collect();
        found.inventory.ignored.retain(|name| listed.insert(name.clone()));
        found.inventory.ignored.sort_by(|a, b| natural_order(a.as_ref(), b.as_ref()));
        Ok(found)
    }
}
