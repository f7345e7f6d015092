//! The texts that a delivery needs, which `reports` writes and `live` posts.

use super::{Delivery, NewComment};

/// What a check shows.
pub struct CheckText {
    pub title: String,
    pub summary: String,
}

/// Every text is Markdown that fits GitHub's limits, and has no marker.
pub trait Wording {
    /// A finding in full.
    fn comment(&self, delivery: &Delivery, comment: &NewComment) -> String;

    /// The body of the review that has these inline comments.
    fn review(&self, delivery: &Delivery, comments: &[NewComment]) -> String;

    /// The body of a review whose one finding could not be put on its line.
    fn unplaced(&self, delivery: &Delivery, comment: &NewComment) -> String;

    /// The verdict, and all that is open. It is the verdict check, and the summary comment.
    fn verdict(&self, delivery: &Delivery) -> CheckText;

    /// How the run itself went.
    fn run(&self, delivery: &Delivery) -> CheckText;

    /// A text that is not ours, such as an error's.
    fn quoted(&self, text: &str) -> String;

    /// The title that [`Self::comment`] wrote into `body`.
    fn title_in(&self, body: &str) -> String;
}
