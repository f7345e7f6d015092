//! Boatstack's stores, receipts and attestations.

mod loops;
mod store;
mod worktrees;

use std::path::Path;

use serde::{Deserialize, de::DeserializeOwned};
pub use store::{Staged, Store};
pub use worktrees::keep_copies;
pub(crate) use worktrees::paths_meant_by;

use crate::{
    Format, InputError,
    inputs::{Batch, Emit, Source},
    json::{self, Outline},
};

/// The folder of stores, inside a git folder.
pub const STORES: &str = "boatstack-review";

/// The one version of stores and full receipts.
const VERSION: u32 = 1;

/// Whether `folder` is one loop store, to be read as a whole.
pub(crate) fn is_store(folder: &Path) -> bool {
    let shows = |name, is_kind: fn(&Outline) -> bool| {
        let text = store::text(&folder.join(name)).ok().flatten();
        text.is_some_and(|text| is_kind(&Outline::of(text.as_bytes())))
    };
    shows(store::STATE, is_state)
        || shows(store::JOURNAL, is_journal)
        || shows(store::STAGED_META, |meta| meta.has("reviewed_tree"))
}

pub(crate) fn detect(outline: &Outline) -> Option<Format> {
    if outline.has("schema_version") && outline.member("policy").has("prompt_sha256") {
        Some(Format::BoatstackReceipt)
    } else if outline.has("reviewed_tree") && outline.has("program_fingerprint") {
        Some(Format::BoatstackAttestation)
    } else {
        (is_state(outline) || is_journal(outline)).then_some(Format::BoatstackStore)
    }
}

pub(crate) fn read(source: &Source, emit: Emit) -> Result<(), InputError> {
    let batch = match source.format {
        Format::BoatstackReceipt => loops::of_receipt(source)?,
        Format::BoatstackStore if source.path.is_dir() => loops::of_store(source)?,
        Format::BoatstackStore => {
            return Err(InputError::new(&source.name, "this is part of a store; name its folder"));
        }
        _ => {
            let note = "an attestation holds a tree id and a policy fingerprint, but no rounds; \
                        those are in .git/boatstack-review, in the clone where the loop ran";
            Batch { notes: vec![note.into()], ..Batch::default() }
        }
    };
    emit(Batch { bytes: source.bytes().len(), ..batch });
    Ok(())
}

fn is_state(outline: &Outline) -> bool {
    outline.has("schema_version") && outline.member("state").has("instance_id")
}

fn is_journal(outline: &Outline) -> bool {
    outline.member("rounds").first().has("candidate_fingerprint")
        && outline.has("schema_version")
        && !outline.has("instance")
}

/// Reads a file whose shape depends on its `schema_version`.
fn versioned<T: DeserializeOwned>(file: &str, bytes: &[u8]) -> Result<T, InputError> {
    #[derive(Deserialize)]
    struct Header {
        schema_version: u32,
    }
    match json::document::<Header>(file, bytes)?.schema_version {
        VERSION => json::document(file, bytes),
        other => {
            let message = format!("version {other} is not {VERSION}; a newer retrial may read it");
            Err(InputError::new(file, message).at("schema_version"))
        }
    }
}
