//! The facts about one loop, gathered once.

use std::{path::PathBuf, thread};

use itertools::Itertools;
use retrial_corpus::readers::boatstack::{STORES, Staged, Store};
use retrial_harness::{
    review_loop::{
        ATTESTATION_FOLDER, Binding, CandidateEvaluation, Claim, Instance, LoopHistory,
        LoopSnapshot, Refusal, StoredState, SubmittedReview, answers::Refused,
    },
    sha256_hex,
};

use super::{LoopError, Result, base::Base, handouts::Handouts, lock::Lock, tree};
use crate::git::{DirtyFile, Git, ObjectId, Objects, WorktreeStatus};

/// Which loop a command is about.
#[derive(Clone, Debug)]
pub struct LoopLocation {
    /// Any folder in the repository.
    pub repo: PathBuf,
    /// The loop's name, where it is not the branch's.
    pub delivery: Option<Instance>,
    /// The revision that the change will be merged into.
    pub base: String,
}

/// What a command will do to the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Nothing. No lock is taken.
    Read,
    /// Change it. The lock is held from before the store is read until the session ends.
    Write,
}

/// One loop, with its repository as it was when the session opened.
pub struct Session {
    pub(super) git: Git,
    pub(super) base: Base,
    pub(super) store: Store,
    pub(super) history: LoopHistory,
    /// Without the staged review, which costs a diff to evaluate.
    pub(super) seen: LoopSnapshot,
    pub(super) range: (ObjectId, ObjectId),
    _lock: Option<Lock>,
}

impl Session {
    /// Reads the repository and the store.
    pub fn open(location: &LoopLocation, access: Access) -> Result<Self> {
        let (git, objects) = Git::open_with_objects(&location.repo)?;
        let (commits, status) =
            both(|| CommitFacts::read(&git, objects, &location.base), || git.status());
        let status = status?;
        let CommitFacts { base, merge_base, head, reviewed_tree } = commits?;
        if status.head.as_ref() != Some(&head) {
            return Err(LoopError::HeadMoved);
        }
        let (instance, store) = locate(&git, location, &status)?;
        let lock = (access == Access::Write).then(|| lock(&git, &instance, &store)).transpose()?;
        let history = store.history()?;
        let history =
            history.unwrap_or_else(|| LoopHistory::new(&instance, base.terms.program.clone()));
        let is_attestation = |change: &&DirtyFile| {
            change.path.strip_prefix(ATTESTATION_FOLDER).is_some_and(|rest| rest.starts_with('/'))
        };
        let dirt = status.changes.iter().filter(|change| !is_attestation(change)).collect_vec();
        let listing = dirt.iter().map(|c| format!("{} {}", c.letters, c.path)).join("\n");
        let seen = LoopSnapshot {
            instance,
            base_ref: location.base.clone(),
            merge_base: merge_base.to_string(),
            head_commit: head.to_string(),
            reviewed_tree,
            worktree_dirty: !dirt.is_empty(),
            dirty_fingerprint: (!dirt.is_empty()).then(|| sha256_hex(listing)),
            dirty_paths: dirt.iter().map(|change| change.path.clone()).collect(),
            generation: history.journal.generation,
            candidate: None,
            rounds: history.journal.current().into(),
        };
        Ok(Self { git, base, store, history, seen, range: (merge_base, head), _lock: lock })
    }

    pub(super) fn handouts(&self) -> Handouts {
        Handouts::of(self.git.git_dir(), &self.seen.instance)
    }

    /// The review that was last refused.
    pub(super) fn staged(&self) -> Option<Staged> {
        let Staged { review, binding } = self.store.staged()?;
        // Boatstack stages a review without its merge base, which the review itself may name.
        let claim =
            Claim { reviewed_tree: Some(binding.reviewed_tree), merge_base: binding.merge_base };
        Some(Staged { binding: Binding::new(&review, &claim, &[], &self.seen.scope()), review })
    }

    /// The observation with `staged` as its review.
    pub(super) fn observe(&self, staged: Option<&Staged>) -> Result<LoopSnapshot> {
        let evaluate = |staged: &Staged| self.evaluate(staged, &self.range.0);
        Ok(LoopSnapshot { candidate: staged.map(evaluate).transpose()?, ..self.seen.clone() })
    }

    /// Evaluates a review of the changes from `from` to the head.
    pub(super) fn evaluate(&self, staged: &Staged, from: &ObjectId) -> Result<CandidateEvaluation> {
        let Staged { review, binding } = staged;
        let schema = self.base.schema()?;
        let read = if SubmittedReview::is_meant_by(review) {
            schema.read(review)
        } else {
            self.convert(review)
        };
        let findings = read.as_ref().map_or(&[][..], |read| &read.findings);
        let anchors = tree::anchors(&self.git, (from, &self.range.1), findings)?;
        let root = self.git.root().to_string_lossy();
        let policy = &self.base.terms.policy;
        Ok(CandidateEvaluation::new(review, read, binding.clone(), (&anchors, &root), policy))
    }

    pub(super) fn refuse(&self, refusal: impl Into<Refusal>) -> LoopError {
        refused(&self.seen.instance, Some(self.history.state.clone()), &refusal.into())
    }
}

/// The facts that come from commits alone.
struct CommitFacts {
    base: Base,
    merge_base: ObjectId,
    head: ObjectId,
    reviewed_tree: String,
}

impl CommitFacts {
    fn read(git: &Git, mut objects: Objects, base_name: &str) -> Result<Self> {
        let base = objects.commit(base_name)?;
        let head = objects.commit("HEAD")?;
        let (read, merge_base) = both(
            || -> Result<_> {
                let base = Base::read(&mut objects, base_name, base.clone())?;
                Ok((base, tree::reviewed_tree(&mut objects, &head)?))
            },
            || git.merge_base(&base, &head),
        );
        let (base, reviewed_tree) = read?;
        Ok(Self { base, merge_base: merge_base?, head, reviewed_tree })
    }
}

/// Runs two functions at once. Most of a command's time goes on waiting for git to start.
fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let beside = scope.spawn(beside);
        (here(), beside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

pub(super) fn locate(
    git: &Git,
    location: &LoopLocation,
    status: &WorktreeStatus,
) -> Result<(Instance, Store)> {
    let instance = match (&location.delivery, &status.branch) {
        (Some(instance), _) => instance.clone(),
        (None, Some(branch)) => Instance::of_branch(branch)?,
        (None, None) => return Err(LoopError::Detached),
    };
    let store = Store::at(git.git_dir().join(STORES).join(instance.as_str()));
    Ok((instance, store))
}

pub(super) fn lock(git: &Git, instance: &Instance, store: &Store) -> Result<Lock> {
    let lock = Lock::take(git.git_dir(), instance, store)?;
    lock.ok_or_else(|| refused(instance, None, &Refusal::Locked))
}

pub(super) fn refused(
    instance: &Instance,
    state: Option<StoredState>,
    refusal: &Refusal,
) -> LoopError {
    LoopError::Refused(
        Refused { instance: instance.clone(), state, decision: refusal.into() }.into(),
    )
}
