//! What is known of the names of cases once all of them have been read.

use std::collections::HashMap;

use crate::model::{LoopAliases, baseline::CaseKind};

/// What is known of the names of cases once all of them have been read.
#[derive(Clone, Debug, Default)]
pub struct Naming {
    /// The ids of cases that share a name, by the ids that they were passed on with.
    pub(super) takes: HashMap<(CaseKind, String), String>,
    pub(super) loop_aliases: HashMap<String, LoopAliases>,
    pub(super) first_spellings: HashMap<String, String>,
}

impl Naming {
    /// Replaces the `ids` that cases were passed on with by those that their content gives them.
    pub fn number_takes<'a>(&self, kind: CaseKind, ids: impl Iterator<Item = &'a mut String>) {
        if self.takes.is_empty() {
            return;
        }
        for id in ids {
            if let Some(settled) = self.takes.get(&(kind, id.clone())) {
                id.clone_from(settled);
            }
        }
    }

    /// The other names of this loop, if it is named for its files.
    pub fn aliases_of_loop(&self, name: &str) -> Option<&LoopAliases> {
        self.loop_aliases.get(name)
    }

    /// How the first row of a table spells this case, where its rows differ in letter case.
    pub fn first_spelling<'a>(&'a self, name: &'a str) -> &'a str {
        self.first_spellings.get(name).map_or(name, String::as_str)
    }
}
