//! The commands that write: `submit`, `reopen`, `recover` and `reset`.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use jiff::Timestamp;
use retrial_corpus::{
    InputError,
    readers::boatstack::{self, Staged},
};
use retrial_harness::review_loop::{
    Authority, Binding, Claim, KernelReceipt, PlannedTransition, Refusal, ReviewScope, StoreWrite,
    SubmittedReview,
    answers::{Archived, Submitted},
    canonical::{self, review_fingerprint},
};

use super::{
    LoopError, LoopLocation, Result, Session,
    lock::{BoatstackLock, Lock},
    session,
};
use crate::git::Git;

/// Far above any review that a model can write.
const LARGEST_REVIEW: u64 = 16 << 20;

impl Session {
    /// Records a review as a round, if it is of the current change. `claim` is what the person who
    /// submits it says of that.
    pub fn submit(self, review: Vec<u8>, claim: &Claim, actor: &str) -> Result<Submitted> {
        let PlannedTransition { writes, receipt, after } =
            self.plan_submission(review, claim, actor)?;
        self.write(writes)?;
        self.handouts().clear()?;
        keep_copies(&self.git)?;
        let terms = &self.base.terms;
        Ok(Submitted {
            instance: self.seen.instance.clone(),
            mode: after.state.mode,
            receipt,
            rounds: after.journal.current().into(),
            guidance: after.guidance(&self.seen.reviewed_tree, terms),
            escalation_reason: after.escalation(&terms.policy),
            warnings: after.doubts(),
        })
    }

    /// The writes that a submission makes. A refused review is staged.
    pub fn plan_submission(
        &self,
        review: Vec<u8>,
        claim: &Claim,
        actor: &str,
    ) -> Result<PlannedTransition> {
        let review = self.in_stored_form(review);
        let possible = self.possible_scopes(&review)?;
        let binding = Binding::new(&review, claim, &possible, &self.seen.scope());
        let staged = Staged { review, binding };
        let seen = self.observe(Some(&staged))?;
        match self.history.submit(&staged.review, &seen, &self.base.terms, &now(actor)) {
            Ok(step) => Ok(step),
            Err(refusal) => {
                self.store.stage(staged)?;
                if matches!(refusal, Refusal::OtherTree | Refusal::OtherBase { .. }) {
                    self.handouts().mark_answered()?;
                }
                Err(self.refuse(refusal))
            }
        }
    }

    /// A review that cannot be converted stays as it is, to be refused and staged.
    fn in_stored_form(&self, review: Vec<u8>) -> Vec<u8> {
        if SubmittedReview::is_meant_by(&review) {
            return review;
        }
        self.convert(&review).map_or(review, |converted| canonical::stored(&converted).into())
    }

    /// The changes that `review` could be of: the one that it was last refused for, and each that
    /// `resolve` has handed out.
    fn possible_scopes(&self, review: &[u8]) -> Result<Vec<ReviewScope>> {
        let fingerprint = review_fingerprint(review);
        let refused = self.staged().filter(|old| review_fingerprint(&old.review) == fingerprint);
        let refused = refused.and_then(|Staged { binding, .. }| {
            Some(ReviewScope {
                reviewed_tree: binding.reviewed_tree,
                merge_base: binding.merge_base?,
            })
        });
        Ok(refused.into_iter().chain(self.handouts().all()?).collect())
    }

    /// Starts the next generation of a loop that has ended.
    pub fn reopen(self, actor: &str) -> Result<KernelReceipt> {
        self.carry_out(self.history.reopen(&self.seen, &self.base.terms, &now(actor)))
    }

    /// Clears an interrupted transition.
    pub fn recover(self, actor: &str) -> Result<KernelReceipt> {
        self.carry_out(self.history.recover(&self.seen, &self.base.terms, &now(actor)))
    }

    fn carry_out(
        &self,
        step: std::result::Result<PlannedTransition, Refusal>,
    ) -> Result<KernelReceipt> {
        let PlannedTransition { writes, receipt, .. } =
            step.map_err(|refusal| self.refuse(refusal))?;
        self.write(writes)?;
        keep_copies(&self.git)?;
        Ok(receipt)
    }

    fn write(&self, writes: Vec<StoreWrite>) -> Result<()> {
        let lock = BoatstackLock::take(&self.store)?;
        let _lock = lock.ok_or_else(|| self.refuse(Refusal::Locked))?;
        // Boatstack may have recorded a round while this session waited for a piped review.
        if self.store.history()?.is_some_and(|stored| stored != self.history) {
            return Err(self.refuse(Refusal::Locked));
        }
        Ok(writes.into_iter().try_for_each(|write| self.store.apply(write))?)
    }
}

/// Copies the stores of linked worktrees to where `git worktree remove` does not reach.
pub(super) fn keep_copies(git: &Git) -> Result<()> {
    let common = git.common_dir();
    let copied = Lock::for_copies(common).and_then(|_lock| boatstack::keep_copies(common));
    copied.map_err(LoopError::NotCopied)
}

/// Archives a loop's store. It reads neither the store nor the base, since either may be broken.
pub fn reset(location: &LoopLocation) -> Result<Archived> {
    let git = Git::open(&location.repo)?;
    let (instance, store) = session::locate(&git, location, &git.status()?)?;
    let _lock = session::lock(&git, &instance, &store)?;
    if !store.folder().is_dir() {
        return Err(session::refused(&instance, None, &Refusal::NoStore));
    }
    let archive = store.archive(&Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string())?;
    keep_copies(&git)?;
    Ok(Archived { archived: archive.display().to_string() })
}

/// The exact bytes of a review, which its fingerprint depends on. `-` is standard input.
pub fn read_review(path: &Path) -> Result<Vec<u8>> {
    let mut review = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(LARGEST_REVIEW + 1).read_to_end(&mut review);
    let size = match path == "-" {
        true => read(&mut io::stdin()),
        false => File::open(path).and_then(|mut file| read(&mut file)),
    };
    match size.map_err(|error| InputError::new(path, format!("cannot read: {error}")))? as u64 {
        ..=LARGEST_REVIEW => Ok(review),
        _ => {
            let message = format!("a review may be at most {} MiB", LARGEST_REVIEW >> 20);
            Err(InputError::new(path, message).into())
        }
    }
}

fn now(actor: &str) -> Authority {
    Authority { actor: actor.into(), at: Timestamp::now().to_string() }
}
