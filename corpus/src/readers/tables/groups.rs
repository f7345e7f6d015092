//! Collects the rows of each case as they are read.

use std::collections::HashMap;

/// Rows by the name in one column, in order of first appearance.
///
/// Letter case does not count, because spreadsheets capitalise some of what is typed. Of several
/// spellings, the one that is last in the order of bytes names the group, which favours small letters.
pub(super) struct Groups<T> {
    pub(super) in_order: Vec<(String, Vec<T>)>,
    positions: HashMap<String, usize>,
    /// By position, where a later spelling has replaced it.
    first_spellings: HashMap<usize, String>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { in_order: Vec::new(), positions: HashMap::new(), first_spellings: HashMap::new() }
    }
}

impl<T> Groups<T> {
    pub(super) fn of(&mut self, name: String) -> &mut Vec<T> {
        let position = *self.positions.entry(name.to_lowercase()).or_insert(self.in_order.len());
        if position == self.in_order.len() {
            self.in_order.push((name, Vec::new()));
        } else if name > self.in_order[position].0 {
            let replaced = std::mem::replace(&mut self.in_order[position].0, name);
            self.first_spellings.entry(position).or_insert(replaced);
        }
        &mut self.in_order[position].1
    }

    /// The name of each group whose first row spells it otherwise, and that spelling.
    pub(super) fn first_spellings(&self) -> Vec<(String, String)> {
        let replaced = self.first_spellings.iter();
        replaced.map(|(&at, first)| (self.in_order[at].0.clone(), first.clone())).collect()
    }
}
