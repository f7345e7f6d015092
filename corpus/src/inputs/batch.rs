//! What a reader hands over.

use rayon::prelude::*;

use crate::{Case, InputError, json::Element};

/// Takes a reader's batches, in order.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(Batch);

/// Some of a source's cases.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) cases: Vec<Case>,
    /// Cases that are malformed. They do not stop the others.
    pub(crate) errors: Vec<InputError>,
    /// What a user should know about the source as a whole.
    pub(crate) notes: Vec<String>,
    /// The name of each case whose first row spells it otherwise, and that spelling.
    pub(crate) first_spellings: Vec<(String, String)>,
    /// How much of the source this took, for progress.
    pub(crate) bytes: usize,
}

impl Batch {
    /// Turns list elements into cases. `case` also gets each one's index in the list.
    pub(crate) fn convert<T: Send>(
        elements: Vec<Element<T>>,
        bytes: usize,
        case: impl Fn(usize, T) -> Case + Sync,
    ) -> Self {
        let (cases, errors) = elements.into_par_iter().partition_map(|element| match element {
            Ok((index, element)) => rayon::iter::Either::Left(case(index, element)),
            Err(error) => rayon::iter::Either::Right(error),
        });
        Self { cases, errors, bytes, ..Self::default() }
    }
}
