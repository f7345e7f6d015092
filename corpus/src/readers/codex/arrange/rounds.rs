//! Picks the files of one folder that are rounds: the reviews, and what is named like them.

use std::collections::HashSet;

use super::{NamedFile, RoundShapes};
use crate::readers::codex::names::FileRole;

/// The rounds, and the other files.
pub(super) fn pick(
    files: Vec<NamedFile>,
    round_shapes: &RoundShapes,
) -> (Vec<NamedFile>, Vec<NamedFile>) {
    let folder = Folder::of(&files, round_shapes);
    files.into_iter().partition(|file| folder.is_round(file))
}

/// What the reviews of a folder are named like.
struct Folder<'a> {
    round_shapes: &'a RoundShapes,
    review_shapes: HashSet<String>,
    /// The shapes of files that share a round with a review. Where `r1-plan.md` lies beside
    /// `r1-review.md`, `r2-plan.md` is no round either.
    companion_shapes: HashSet<String>,
    has_review_that_is_no_aside: bool,
}

impl<'a> Folder<'a> {
    fn of(files: &[NamedFile], round_shapes: &'a RoundShapes) -> Self {
        let reviews = || files.iter().filter(|file| file.is_review());
        let shape = |file: &NamedFile| file.name.shape.clone();
        let round = |file: &NamedFile| (file.name.series.clone(), file.name.number);
        let reviewed_rounds: HashSet<_> = reviews().map(round).collect();
        let companions = files.iter().filter(|file| reviewed_rounds.contains(&round(file)));
        Self {
            round_shapes,
            review_shapes: reviews().map(shape).collect(),
            companion_shapes: companions.map(shape).collect(),
            has_review_that_is_no_aside: reviews()
                .any(|file| file.name.role != Some(FileRole::Aside)),
        }
    }

    fn is_round(&self, file: &NamedFile) -> bool {
        let is_aside = file.name.role == Some(FileRole::Aside)
            && self.has_review_that_is_no_aside
            && !file.loose.was_named;
        !is_aside && (file.is_review() || file.may_be_round() && self.is_named_as_round(file))
    }

    /// A file that holds no review and is named so is a round that failed.
    fn is_named_as_round(&self, NamedFile { name, .. }: &NamedFile) -> bool {
        if self.review_shapes.contains(&name.shape) {
            return true;
        }
        let is_in_a_loop =
            !self.review_shapes.is_empty() || self.round_shapes.contains(&name.shape);
        // A part that failed lies beside those that did not, and keeps their round from being clean.
        let is_companion = self.companion_shapes.contains(&name.shape) && !name.is_part;
        name.is_marked && is_in_a_loop && !is_companion
    }
}
