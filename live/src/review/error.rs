//! Why a review could not be run. What a provider does wrong is an outcome, not an error.

use std::path::PathBuf;

use retrial_corpus::InputError;
use retrial_harness::{policy::Key, review::NoRound};

use crate::git::GitError;

#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    #[error(transparent)]
    Git(#[from] GitError),
    /// A corpus, policy or recording cannot be read or written.
    #[error(transparent)]
    File(#[from] InputError),
    #[error("`{head}` changes nothing since `{base}`; commit the change, or name another --base")]
    NoChange { base: String, head: String },
    #[error("case {case} needs a clone of {repository} in {}: {cause}", clones.display())]
    NoClone { case: String, repository: String, clones: PathBuf, cause: Box<Self> },
    #[error(
        "{} has no candidates for {case}: expected a recording of the same commits that got past \
         discovery, or an artifact's case named as the case or --pr is",
        path.display()
    )]
    NoEarlierDiscovery { path: PathBuf, case: String },
    #[error("set both {} and {}, or neither", Key::InputPrice, Key::OutputPrice)]
    OnlyOnePrice,
    #[error("{} exists; add --resume, or name another --record", .0.display())]
    RecordingExists(PathBuf),
    #[error("{} is of another review, or was delivered already; name another --record", .0.display())]
    RecordingTaken(PathBuf),
    #[error("there is no {} to resume", .0.display())]
    NothingToResume(PathBuf),
    #[error("cannot resume {file}: it was recorded with {what}; repeat the first run's options")]
    OtherRun { file: String, what: String },
    #[error(
        "cannot resume: this version of retrial words its requests differently (stale prompts)"
    )]
    Stale,
    /// The review ran, but a loop must not take it.
    #[error(transparent)]
    NoRound(#[from] NoRound),
}
