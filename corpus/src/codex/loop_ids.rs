//! Names loops for where their files lie, however the user wrote the paths.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::{LoopFiles, names};
use crate::LoopAliases;

/// Gives each loop its path below the deepest folder that holds all of the loops and `others`,
/// which are the absolute paths of the other inputs. Returns the aliases of each id.
pub(crate) fn name_loops(
    loops: &mut [LoopFiles],
    others: &[PathBuf],
) -> HashMap<String, LoopAliases> {
    let folders = loops.iter().map(|found| found.folder.as_path());
    let folders = folders.chain(others.iter().filter_map(|path| path.parent()));
    let top = folders.reduce(common_folder).unwrap_or(Path::new("")).to_owned();
    for found in loops.iter_mut() {
        found.id = found.id_below(&top);
    }
    loops.iter().map(|found| (found.id.clone(), found.aliases(&top))).collect()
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

    fn aliases(&self, top: &Path) -> LoopAliases {
        let parts = self.folder.iter().collect_vec();
        let endings = (1..parts.len()).map(|start| PathBuf::from_iter(&parts[start..]));
        let ids = endings.map(|folder| self.id_in(&folder)).chain(self.name_of_only_file());
        LoopAliases {
            among_other_inputs: ids.collect(),
            without_top_folder: (self.folder == top).then(|| self.id_in(Path::new("."))),
        }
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
