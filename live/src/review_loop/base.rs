//! The policy, as the base revision has it.

use retrial_corpus::{
    InputError,
    stored::policy_file::{self, PolicyFile},
};
use retrial_harness::{
    policy::{Policy, SeverityMap},
    review_loop::{PROMPT_PATH, SCHEMA_PATH, Terms},
};

use super::{Result, Schema};
use crate::git::{EntryKind, ObjectId, Objects};

/// The files that hold a loop's policy.
pub(super) const POLICY_PATHS: [&str; 3] = [PROMPT_PATH, SCHEMA_PATH, policy_file::DEFAULT_NAME];

/// A base revision and its policy.
pub(super) struct Base {
    /// The revision, as the user named it.
    pub(super) name: String,
    pub(super) commit: ObjectId,
    pub(super) terms: Terms,
    /// Gives priorities to the findings of a reviewer that grades in words.
    pub(super) severity: SeverityMap,
    /// The content at each of [`POLICY_PATHS`], empty where there is none.
    pub(super) files: [Vec<u8>; 3],
}

impl Base {
    pub(super) fn read(objects: &mut Objects, name: &str, commit: ObjectId) -> Result<Self> {
        let refuse = |path: &str, message: &str| InputError::new(format!("{name}:{path}"), message);
        let mut files = <[Vec<u8>; 3]>::default();
        for (path, file) in POLICY_PATHS.iter().zip(&mut files) {
            match objects.entry(&commit, path)? {
                Some(entry) if entry.kind() == EntryKind::File => {
                    *file = objects.blob(&entry.id)?
                }
                Some(_) => return Err(refuse(path, "must be a regular file").into()),
                None => {}
            }
            if file.is_empty() && *path != policy_file::DEFAULT_NAME {
                let message = "missing or empty; a loop's policy comes from its base, so run \
                               `retrial loop init` and commit the files there first";
                return Err(refuse(path, message).into());
            }
        }
        let [prompt, schema, settings] = &files;
        let settings_name = format!("{name}:{}", policy_file::DEFAULT_NAME);
        let settings = PolicyFile::from_bytes(&settings_name, settings)?;
        let Policy { convergence, severity, .. } = Policy::default().with(&settings.settings);
        let terms = Terms::new(prompt, schema, convergence);
        Ok(Self { name: name.into(), commit, terms, severity, files })
    }

    /// The output schema. It is compiled only when there is a review to check.
    pub(super) fn schema(&self) -> Result<Schema> {
        let [_, schema, _] = &self.files;
        let name = format!("{}:{SCHEMA_PATH}", self.name);
        Ok(Schema::compile(schema).map_err(|message| InputError::new(name, message))?)
    }
}
