//! Collects the rows of each case as they are read.

use std::collections::HashMap;

/// Rows by the name in one column, in order of first appearance.
///
/// Letter case does not count, because spreadsheets capitalise some of what is typed.
pub(super) struct Groups<T> {
    pub(super) in_order: Vec<(String, Vec<T>)>,
    positions: HashMap<String, usize>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { in_order: Vec::new(), positions: HashMap::new() }
    }
}

impl<T> Groups<T> {
    pub(super) fn of(&mut self, name: String) -> &mut Vec<T> {
        let position = *self.positions.entry(name.to_lowercase()).or_insert_with(|| {
            self.in_order.push((name, Vec::new()));
            self.in_order.len() - 1
        });
        &mut self.in_order[position].1
    }
}
