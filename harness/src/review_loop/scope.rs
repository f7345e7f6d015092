//! Which change a review is of.

use std::fmt;

use super::SubmittedReview;

/// The schema has no keys for a scope, so these start the first lines of a review's explanation.
const TREE_LABEL: &str = "Reviewed tree: ";
const MERGE_BASE_LABEL: &str = "Merge base: ";
/// Git abbreviates an id to no less.
const SHORTEST_ID: usize = 7;

/// A change: from a commit to a tree. It displays as the lines that bind a review to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReviewScope {
    /// The head's tree, less the attestations.
    pub reviewed_tree: String,
    /// The commit that it is compared with.
    pub merge_base: String,
}

/// What a review, or the person who submits it, says of its scope.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    pub reviewed_tree: Option<String>,
    pub merge_base: Option<String>,
}

/// The scope that a review is held to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Binding {
    pub reviewed_tree: String,
    /// Its merge base, unless nothing shows what that was.
    pub merge_base: Option<String>,
}

impl fmt::Display for ReviewScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{TREE_LABEL}{}\n{MERGE_BASE_LABEL}{}", self.reviewed_tree, self.merge_base)
    }
}

impl Claim {
    fn of_review(review: &[u8]) -> Self {
        let Ok(review) = SubmittedReview::read(review, |_| Vec::new()) else {
            return Self::default();
        };
        let id_after = |label: &str| {
            let mut opening = review.overall_explanation.trim_start().lines().take(2);
            first_id(opening.find_map(|line| line.trim_start().strip_prefix(label))?)
        };
        Self { reviewed_tree: id_after(TREE_LABEL), merge_base: id_after(MERGE_BASE_LABEL) }
    }

    /// What a review says in any form, so that a code fence or another encoding does not unbind it.
    pub(super) fn anywhere_in(output: &[u8]) -> Self {
        // The labels and ids are ASCII, which UTF-16 only pads with zeros.
        let text = String::from_utf8_lossy(output).replace('\0', "");
        let id_after = |label: &str| text.split(label).skip(1).find_map(first_id);
        Self { reviewed_tree: id_after(TREE_LABEL), merge_base: id_after(MERGE_BASE_LABEL) }
    }
}

/// The lines that state it, each with its line end.
impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reviewed_tree.iter().try_for_each(|id| writeln!(f, "{TREE_LABEL}{id}"))?;
        self.merge_base.iter().try_for_each(|id| writeln!(f, "{MERGE_BASE_LABEL}{id}"))
    }
}

/// The first word of `text`, if it is the id of an object.
fn first_id(text: &str) -> Option<String> {
    let id = text.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| !word.is_empty())?;
    let is_id = id.len() >= SHORTEST_ID && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| id.to_owned())
}

impl Binding {
    /// Binds `review` to `current` unless something speaks against that.
    ///
    /// What the review and its submitter say counts first. What they leave out could be that of any
    /// scope in `possible`, so it is the current one only if all of those agree.
    pub fn new(
        review: &[u8],
        submitted: &Claim,
        possible: &[ReviewScope],
        current: &ReviewScope,
    ) -> Self {
        let own = Claim::of_review(review);

        let mut trees = stated(&own.reviewed_tree, &submitted.reviewed_tree);
        if trees.is_empty() {
            trees.extend(possible.iter().map(|scope| scope.reviewed_tree.as_str()));
        }
        let reviewed_tree = first_other(&trees, &current.reviewed_tree);

        let mut bases = stated(&own.merge_base, &submitted.merge_base);
        if bases.is_empty() {
            if own.reviewed_tree.is_some() {
                // Its reviewer chose the range itself, and did not say which.
                return Self { reviewed_tree, merge_base: None };
            }
            let of_tree = possible.iter().filter(|scope| scope.reviewed_tree == reviewed_tree);
            bases.extend(of_tree.map(|scope| scope.merge_base.as_str()));
        }
        Self { reviewed_tree, merge_base: Some(first_other(&bases, &current.merge_base)) }
    }
}

fn stated<'a>(own: &'a Option<String>, submitted: &'a Option<String>) -> Vec<&'a str> {
    own.iter().chain(submitted).map(String::as_str).collect()
}

/// The first of `ids` that does not name `current`, or else `current`.
fn first_other(ids: &[&str], current: &str) -> String {
    let names_current =
        |id: &str| id.len() >= SHORTEST_ID && current.starts_with(&id.to_ascii_lowercase());
    ids.iter().copied().find(|id| !names_current(id)).unwrap_or(current).to_owned()
}
