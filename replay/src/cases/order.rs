//! Gives cases ids and an order that depend on their content alone.
//!
//! Folds are dealt, sums are added and lists are cut short in this order, so every result rests on it.

use std::collections::HashSet;

use rayon::prelude::*;
use retrial_corpus::{Case, Naming, baseline::CaseKind, ids};

use super::{LoopCase, Named};

/// A case, or a row about one.
pub(crate) trait HasId: Send + Sync {
    fn id(&self) -> &str;
    fn id_mut(&mut self) -> &mut String;
}

impl<T: Send + Sync> HasId for Named<T> {
    fn id(&self) -> &str {
        &self.id
    }

    fn id_mut(&mut self) -> &mut String {
        &mut self.id
    }
}

/// Settles the ids of `cases`, which are as they were read, and sorts by them.
pub(crate) fn put_in_order<T: HasId>(cases: &mut [T], kind: CaseKind, naming: &Naming) {
    naming.number_takes(kind, cases.iter_mut().map(T::id_mut));
    let order = |a: &T, b: &T| ids::natural(a.id(), b.id());
    // Most files are in order already, and sorting would first copy them.
    if cases.par_windows(2).any(|pair| order(&pair[0], &pair[1]).is_gt()) {
        cases.par_sort_by(order);
    }
}

/// Renames the loops of recordings whose pull request is also the id of a loop that was read.
pub(crate) fn tell_apart<T: HasId>(of_recordings: &mut [Named<LoopCase>], read: &[T]) {
    if of_recordings.is_empty() {
        return;
    }
    let taken: HashSet<_> = read.iter().map(T::id).collect();
    for case in of_recordings {
        let mut takes = (1..).map(|take| Case::id_of_take(&case.id, take));
        case.id = takes.find(|id| !taken.contains(id.as_str())).expect("the takes never run out");
    }
}
