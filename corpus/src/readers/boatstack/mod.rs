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
    InputError,
    files::{Blocks, Source},
    json::{self, Outline},
    model::SourceNote,
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
};

pub(crate) const STORE: Reader = Reader {
    holds: Holds::Loops,
    read_cases: ReadCases::EachFile(read_store),
    ..Reader::new("boatstack_store", "Boatstack store", Detector::JsonKeys(is_part_of_store))
};

pub(crate) const RECEIPT: Reader = Reader {
    holds: Holds::Loops,
    read_cases: ReadCases::EachFile(read_receipt),
    ..Reader::new("boatstack_receipt", "Boatstack receipt", Detector::JsonKeys(is_receipt))
};

pub(crate) const ATTESTATION: Reader = Reader {
    read_cases: ReadCases::EachFile(read_attestation),
    ..Reader::new(
        "boatstack_attestation",
        "Boatstack attestation",
        Detector::JsonKeys(is_attestation),
    )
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

fn is_receipt(outline: &Outline) -> bool {
    outline.has("schema_version") && outline.member("policy").has("prompt_sha256")
}

fn is_attestation(outline: &Outline) -> bool {
    outline.has("reviewed_tree") && outline.has("program_fingerprint")
}

fn is_part_of_store(outline: &Outline) -> bool {
    (is_state(outline) || is_journal(outline)) && !is_receipt(outline) && !is_attestation(outline)
}

fn read_store(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    if !blocks.path.is_dir() {
        return Err(InputError::new(&blocks.name, "this is part of a store; name its folder"));
    }
    loops::of_store(&Source::load(blocks)?).map(emit)
}

fn read_receipt(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    loops::of_receipt(&Source::load(blocks)?).map(emit)
}

fn read_attestation(_: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    emit(Batch { notes: vec![SourceNote::OnlyAnAttestation], ..Batch::default() });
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
    struct Version {
        schema_version: u32,
    }
    match json::document::<Version>(file, bytes)?.schema_version {
        VERSION => json::document(file, bytes),
        other => {
            let message = format!("version {other} is not {VERSION}; a newer retrial may read it");
            Err(InputError::new(file, message).at("schema_version"))
        }
    }
}
