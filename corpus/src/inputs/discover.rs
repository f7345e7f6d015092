//! Finds the sources under the paths that a user names.

use std::path::Path;

use super::{Content, Source};
use crate::{Format, InputError, boatstack, table};

/// What one path holds.
#[derive(Default)]
pub(super) struct Found {
    pub(super) sources: Vec<Source>,
    /// Files in a folder that are of no known kind.
    pub(super) ignored: Vec<String>,
}

impl Found {
    pub(super) fn add(&mut self, path: &Path) -> Result<(), InputError> {
        if path.is_dir() {
            return self.add_folder(path);
        }
        let content = Content::open(path)?;
        let hint = table::near_miss(&content);
        let unknown = || {
            InputError::new(
                path,
                hint.as_deref().unwrap_or("not a kind of file that retrial reads"),
            )
        };
        self.sources.push(recognise(path, content).ok_or_else(unknown)?);
        Ok(())
    }

    pub(super) fn add_labels(&mut self, path: &Path) -> Result<(), InputError> {
        let mut found = Self::default();
        found.add(path)?;
        for mut source in found.sources {
            if table::detect_labels(source.bytes()) {
                source.format = Format::LabelSheet;
            } else if source.format != Format::GastonLabels {
                return Err(InputError::new(&source.name, "this file holds no labels"));
            }
            self.sources.push(source);
        }
        self.ignored.extend(found.ignored);
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), InputError> {
        if boatstack::is_store(folder) {
            self.sources.push(source(folder, Format::BoatstackStore, Content::Owned(Vec::new())));
            return Ok(());
        }
        let entries = folder.read_dir().and_then(|all| all.map(|e| Ok(e?.path())).collect());
        let mut entries: Vec<std::path::PathBuf> =
            entries.map_err(|error| InputError::new(folder, format!("cannot read: {error}")))?;
        entries.sort();
        for path in entries {
            if path.is_dir() {
                self.add_folder(&path)?;
            } else if let Some(source) = recognise(&path, Content::open(&path)?) {
                self.sources.push(source);
            } else {
                self.ignored.push(path.display().to_string());
            }
        }
        Ok(())
    }
}

pub(super) fn recognise(path: &Path, content: Content) -> Option<Source> {
    Format::detect(&content).map(|format| source(path, format, content))
}

fn source(path: &Path, format: Format, content: Content) -> Source {
    Source { name: path.display().to_string(), path: path.to_owned(), format, content }
}
