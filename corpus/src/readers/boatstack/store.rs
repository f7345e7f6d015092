//! The folder that holds one loop.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use retrial_harness::review_loop::{
    Binding, Contract, FullReceipt, Journal, JournalRound, KernelReceipt, LoopHistory, StoreWrite,
    StoredState,
    canonical::{self, review_fingerprint},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{VERSION, versioned};
use crate::{
    InputError,
    files::{atomic, read_text},
};

pub(super) const STATE: &str = "store.json";
pub(super) const JOURNAL: &str = "journal.json";
pub(super) const STAGED_META: &str = "candidate-meta.json";
const STAGED: &str = "candidate.json";
/// Ours alone. Boatstack binds a review to its tree only.
const STAGED_BASE: &str = "candidate-base.json";
const REVIEWS: &str = "rounds";
const RECEIPT: &str = "sealed-receipt.json";
/// Ours alone. Boatstack's settings are fixed, so it has no need to record them.
const CONTRACT: &str = "contract.json";

/// One loop's folder, which need not exist yet.
#[derive(Clone, Debug)]
pub struct Store(PathBuf);

/// A review that was submitted and has not become a round.
#[derive(Clone, Debug)]
pub struct Staged {
    /// The submitted bytes.
    pub review: Vec<u8>,
    /// The change that they were submitted for.
    pub binding: Binding,
}

// Go writes an empty list as `null`, so the lists are optional.
#[derive(Serialize, Deserialize)]
struct StateFile {
    schema_version: u32,
    state: StoredState,
    receipts: Option<Vec<KernelReceipt>>,
}

#[derive(Serialize, Deserialize)]
struct JournalFile {
    schema_version: u32,
    generation: u32,
    #[serde(deserialize_with = "Option::deserialize")]
    rounds: Option<Vec<JournalRound>>,
}

#[derive(Serialize, Deserialize)]
struct ContractFile {
    schema_version: u32,
    contract: Contract,
}

#[derive(Serialize, Deserialize)]
struct StagedMeta {
    fingerprint: String,
    reviewed_tree: String,
}

#[derive(Serialize, Deserialize)]
struct StagedBase {
    schema_version: u32,
    fingerprint: String,
    reviewed_tree: String,
    merge_base: Option<String>,
}

impl Store {
    /// The store in `folder`.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// What it holds, less any round that was never confirmed. `None` before the first transition.
    pub fn history(&self) -> Result<Option<LoopHistory>, InputError> {
        // Without the lock, a transition may fall between the two reads. It shows in the state.
        let mut stored: Option<StateFile> = self.read(STATE)?;
        let journal = loop {
            let journal: Option<JournalFile> = self.read(JOURNAL)?;
            let earlier = std::mem::replace(&mut stored, self.read(STATE)?);
            if earlier.map(|file| file.state).as_ref() == stored.as_ref().map(|file| &file.state) {
                break journal;
            }
        };
        let missing = |name| {
            InputError::new(
                self.0.join(name),
                "missing from its store; restore it, or reset the loop",
            )
        };
        let Some(StateFile { state, receipts, .. }) = stored else {
            return if journal.is_some() { Err(missing(STATE)) } else { Ok(None) };
        };
        let receipts = receipts.unwrap_or_default();
        let journal = match journal {
            Some(JournalFile { generation, rounds, .. }) => {
                Journal { generation, rounds: rounds.unwrap_or_default() }
            }
            None if receipts.iter().any(|r| r.transition_id.makes_a_round()) => {
                return Err(missing(JOURNAL));
            }
            None => Journal::default(),
        };
        let mut history = LoopHistory { state, receipts, journal };
        history.drop_unconfirmed_round();
        Ok(Some(history))
    }

    /// The text of the review that made `round`.
    pub fn review(&self, round: &JournalRound) -> Result<Vec<u8>, InputError> {
        let path = self.review_path(&round.candidate_fingerprint);
        let review = fs::read(&path).map_err(|error| cannot("read", &path, &error))?;
        match review_fingerprint(&review) == round.candidate_fingerprint {
            true => Ok(review),
            false => Err(InputError::new(path, "changed since it was submitted")),
        }
    }

    /// The staged review. Staging takes several writes, and part of it counts as none.
    pub fn staged(&self) -> Option<Staged> {
        let meta: StagedMeta =
            serde_json::from_slice(&fs::read(self.0.join(STAGED_META)).ok()?).ok()?;
        let review = fs::read(self.0.join(STAGED)).ok()?;
        if review_fingerprint(&review) != meta.fingerprint {
            return None;
        }
        // Boatstack may have staged another review since, and left this file as it was.
        let base = self.read::<StagedBase>(STAGED_BASE).ok().flatten().filter(|base| {
            base.fingerprint == meta.fingerprint && base.reviewed_tree == meta.reviewed_tree
        });
        let merge_base = base.and_then(|base| base.merge_base);
        Some(Staged { review, binding: Binding { reviewed_tree: meta.reviewed_tree, merge_base } })
    }

    /// Keeps a refused review, for `resolve` and `show` to explain.
    pub fn stage(&self, Staged { review, binding }: Staged) -> Result<(), InputError> {
        let base = StagedBase {
            schema_version: VERSION,
            fingerprint: review_fingerprint(&review),
            reviewed_tree: binding.reviewed_tree,
            merge_base: binding.merge_base,
        };
        self.write(STAGED_BASE, &base)?;
        let meta = StagedMeta { fingerprint: base.fingerprint, reviewed_tree: base.reviewed_tree };
        self.write(STAGED_META, &meta)?;
        atomic::write(&self.0.join(STAGED), |out| out.write_all(&review))
    }

    /// Makes one write of a transition.
    pub fn apply(&self, write: StoreWrite) -> Result<(), InputError> {
        let schema_version = VERSION;
        match write {
            StoreWrite::Review(review) => {
                let path = self.review_path(&review_fingerprint(&review));
                atomic::write(&path, |out| out.write_all(&review))
            }
            StoreWrite::Contract(contract) => {
                self.write(CONTRACT, &ContractFile { schema_version, contract })
            }
            StoreWrite::State(state, receipts) => {
                self.write(STATE, &StateFile { schema_version, state, receipts: Some(receipts) })
            }
            StoreWrite::Journal(Journal { generation, rounds }) => self
                .write(JOURNAL, &JournalFile { schema_version, generation, rounds: Some(rounds) }),
            StoreWrite::Unstage => [STAGED, STAGED_META, STAGED_BASE].iter().try_for_each(|name| {
                let path = self.0.join(name);
                match fs::remove_file(&path) {
                    Err(e) if e.kind() != io::ErrorKind::NotFound => {
                        Err(cannot("remove", &path, &e))
                    }
                    _ => Ok(()),
                }
            }),
        }
    }

    /// Writes the full receipt, and says where.
    pub fn keep_receipt(&self, receipt: &FullReceipt) -> Result<PathBuf, InputError> {
        self.write(RECEIPT, receipt).map(|()| self.0.join(RECEIPT))
    }

    /// Moves the store aside under a name that ends in `stamp`, and says where.
    pub fn archive(&self, stamp: &str) -> Result<PathBuf, InputError> {
        let name = format!("{}-archived-{stamp}", self.0.file_name().unwrap_or_default().display());
        let mut archive = self.0.with_file_name(&name);
        for repeat in 2.. {
            if !archive.exists() {
                break;
            }
            archive.set_file_name(format!("{name}-{repeat}"));
        }
        fs::rename(&self.0, &archive).map_err(|error| cannot("archive", &self.0, &error))?;
        Ok(archive)
    }

    /// The contract that its rounds were decided under, if that was recorded.
    pub(super) fn contract(&self) -> Result<Option<Contract>, InputError> {
        Ok(self.read::<ContractFile>(CONTRACT)?.map(|file| file.contract))
    }

    /// Gives `copy` the reviews, the contract and the full receipt, where its own differ.
    pub(super) fn copy_documents_to(&self, copy: &Self) -> Result<(), InputError> {
        let reviews = fs::read_dir(self.0.join(REVIEWS)).into_iter().flatten().flatten();
        let reviews = reviews.map(|review| Path::new(REVIEWS).join(review.file_name()));
        // A review's name is its fingerprint, so one that has been copied has not changed.
        let reviews = reviews.filter(|name| {
            name.extension().is_some_and(|end| end == "json") && !copy.0.join(name).exists()
        });
        for name in reviews.chain([CONTRACT.into(), RECEIPT.into()]) {
            let path = self.0.join(&name);
            let content = match fs::read(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                content => content.map_err(|error| cannot("read", &path, &error))?,
            };
            let target = copy.0.join(name);
            if fs::read(&target).ok().as_ref() != Some(&content) {
                atomic::write(&target, |out| out.write_all(&content))?;
            }
        }
        Ok(())
    }

    pub(super) fn replace_history(&self, history: LoopHistory) -> Result<(), InputError> {
        self.apply(StoreWrite::Journal(history.journal))?;
        self.apply(StoreWrite::State(history.state, history.receipts))
    }

    fn review_path(&self, fingerprint: &str) -> PathBuf {
        self.0.join(REVIEWS).join(format!("{fingerprint}.json"))
    }

    pub(super) fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, InputError> {
        let path = self.0.join(name);
        text(&path)?.map(|text| versioned(&path.to_string_lossy(), text.as_bytes())).transpose()
    }

    pub(super) fn write(&self, name: &str, record: &impl Serialize) -> Result<(), InputError> {
        atomic::write(&self.0.join(name), |out| out.write_all(canonical::stored(record).as_bytes()))
    }
}

/// The text of the file at `path`, if there is one.
pub(super) fn text(path: &Path) -> Result<Option<String>, InputError> {
    path.is_file().then(|| read_text(path)).transpose()
}

fn cannot(verb: &str, path: &Path, error: &io::Error) -> InputError {
    InputError::new(path, format!("cannot {verb}: {error}"))
}
