//! Whether a head is attested under its base's program.

use super::{Attestation, FullReceipt, answers::Verified};

impl Attestation {
    /// Reads a file strictly: one object with exactly the two keys, neither empty.
    pub fn read(file: &[u8]) -> Option<Self> {
        let read: Self = serde_json::from_slice(file).ok()?;
        let is_object = file.trim_ascii_start().starts_with(b"{");
        let is_filled = !read.reviewed_tree.is_empty() && !read.program_fingerprint.is_empty();
        (is_object && is_filled).then_some(read)
    }

    /// Looks for this attestation among `files`, given by path, which came from `place`.
    /// `partial` are the paths of those whose review leaves out part of the change.
    pub fn find_among(
        self,
        files: &[(String, Vec<u8>)],
        partial: &[&str],
        place: &str,
    ) -> Verified {
        let mut answer = Verified::default();
        let mut of_this_tree = Vec::new();
        let mut too_narrow = None;
        for (path, file) in files {
            match Self::read(file) {
                Some(found) if found.reviewed_tree != self.reviewed_tree => {}
                Some(_) if partial.contains(&path.as_str()) => too_narrow = Some(path),
                Some(found) => of_this_tree.push((path, found.program_fingerprint)),
                None if serde_json::from_slice::<FullReceipt>(file).is_ok() => {}
                None => answer.warnings.push(format!("{path} is not a well-formed attestation")),
            }
        }
        let Self { reviewed_tree, program_fingerprint } = self;
        let matching = of_this_tree.iter().find(|(_, program)| *program == program_fingerprint);
        match (matching.or(of_this_tree.first()), too_narrow) {
            (None, Some(path)) => answer.failures.push(format!(
                "other_base: {path} attests a review against another base, which leaves out part \
                 of this change; reopen the loop and review again with this --base"
            )),
            (None, None) => answer.failures.push(format!(
                "no_attestation: nothing in {place} attests the tree {reviewed_tree}; run the \
                 loop to convergence, seal it and commit the attestation"
            )),
            (Some((path, program)), _) => {
                answer.receipt_path = Some((*path).clone());
                answer.checks.push(format!("{path} attests the head's tree, {reviewed_tree}"));
                match matching {
                    Some(_) => answer.checks.push(format!("its program is the base's, {program}")),
                    None => answer.failures.push(format!(
                        "program_mismatch: {path} was sealed under program {program}, but the \
                         base's is {program_fingerprint}; reset the loop and review again"
                    )),
                }
            }
        }
        Verified { verified: matching.is_some(), reviewed_tree, program_fingerprint, ..answer }
    }
}
