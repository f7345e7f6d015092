//! Names loops for where their files lie, however the user wrote the paths.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::{
    LoopFiles,
    loop_files::{common_folder, slashed},
    names,
};
use crate::{files::absolute, model::LoopAliases};

/// Gives each loop its path below the deepest folder that holds all of the loops, or below the
/// current folder if that is deeper: a checkout may lie anywhere, under any name.
/// Returns the aliases of each id.
pub(crate) fn name_loops(loops: &mut [LoopFiles]) -> HashMap<String, LoopAliases> {
    let folders = loops.iter().map(|found| found.folder.as_path());
    let top = folders.reduce(common_folder).unwrap_or(Path::new("")).to_owned();
    let current = absolute(Path::new("."));
    for found in loops.iter_mut() {
        let is_in_current = current.starts_with(&top) && found.folder.starts_with(&current);
        found.id = match found.named_series() {
            Some(series) if found.folder == current => series.to_owned(),
            _ => found.id_below(if is_in_current { &current } else { &top }),
        };
    }
    loops.iter().map(|found| (found.id.clone(), found.aliases(&top))).collect()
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
        let ids = ids.chain(self.named_series().map(str::to_owned));
        LoopAliases {
            among_other_inputs: ids.collect(),
            without_top_folder: (self.folder == top).then(|| self.id_in(Path::new("."))),
        }
    }

    fn named_series(&self) -> Option<&str> {
        self.series.as_deref().filter(|series| !series.is_empty())
    }

    fn id_in(&self, folder: &Path) -> String {
        let series = self.series.as_deref().unwrap_or_default();
        format!("{}/{series}", slashed(folder)).trim_end_matches('/').to_owned()
    }

    fn name_of_only_file(&self) -> Option<String> {
        self.files().exactly_one().ok().map(|file| names::stem(&file.path).0)
    }
}
