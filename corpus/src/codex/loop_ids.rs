//! Names loops for where their files lie, however the user wrote the paths.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{LoopFiles, names};

/// Gives each loop its path below the deepest folder that holds all of the loops and `others`,
/// which are the absolute paths of the other inputs.
pub(crate) fn name_loops(loops: &mut [LoopFiles], others: &[PathBuf]) {
    let folders = loops.iter().map(|found| found.folder.as_path());
    let folders = folders.chain(others.iter().filter_map(|path| path.parent()));
    let Some(top) = folders.reduce(common_folder).map(Path::to_owned) else { return };
    for found in loops {
        found.id = found.id_below(&top);
    }
}

fn common_folder<'a>(a: &'a Path, b: &'a Path) -> &'a Path {
    a.ancestors().find(|folder| b.starts_with(folder)).unwrap_or(Path::new(""))
}

impl LoopFiles {
    fn id_below(&self, top: &Path) -> String {
        if self.folder != top {
            return self.id_in(self.folder.strip_prefix(top).unwrap_or(&self.folder));
        }
        // A review that is no round of anything is better known by its own name than its folder's.
        let is_lone_review = self.series.is_none() && self.rounds[0].number.is_none();
        let own_name = self.name_of_only_file().filter(|_| is_lone_review);
        own_name.unwrap_or_else(|| self.id_in(top.file_name().unwrap_or_default().as_ref()))
    }

    /// Its id, and every other that it would have among other inputs.
    pub(crate) fn aliases(&self) -> (String, Vec<String>) {
        let parts = self.folder.iter().collect_vec();
        let endings = (1..parts.len()).map(|start| PathBuf::from_iter(&parts[start..]));
        let aliases = endings.map(|folder| self.id_in(&folder)).chain(self.name_of_only_file());
        (self.id.clone(), aliases.collect())
    }

    fn id_in(&self, folder: &Path) -> String {
        let series = self.series.as_deref().unwrap_or_default();
        format!("{}/{series}", slashed(folder)).trim_end_matches('/').to_owned()
    }

    fn name_of_only_file(&self) -> Option<String> {
        self.files().exactly_one().ok().map(|file| names::stem(&file.path).0)
    }
}

pub(super) fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).join("/")
}
