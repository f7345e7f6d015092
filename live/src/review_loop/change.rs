//! The commands that write: `submit`, `reopen`, `recover`, `seal` and `reset`.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use jiff::Timestamp;
use retrial_corpus::{InputError, atomic, boatstack::Staged};
use retrial_harness::admission::{
    ATTESTATION_FOLDER, Authority, Candidate, KernelReceipt, Refusal, Step,
    answers::{Archived, Sealed, Submitted},
    canonical,
};

use super::{Result, Session, Target, session};
use crate::git::Git;

/// Far above any review that a model can write.
const LARGEST_REVIEW: u64 = 16 << 20;

impl Session {
    /// Records a review as a round. `tree`, and any tree that the review names, must be the head's.
    pub fn submit(self, review: Vec<u8>, tree: Option<&str>, actor: &str) -> Result<Submitted> {
        let Step { writes, receipt, after } = self.plan_submission(review, tree, actor)?;
        writes.into_iter().try_for_each(|write| self.store.apply(write))?;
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

    /// The writes that [`Self::submit`] makes. A refused review is staged.
    pub fn plan_submission(
        &self,
        review: Vec<u8>,
        tree: Option<&str>,
        actor: &str,
    ) -> Result<Step> {
        let (declared, head) = (Candidate::declared_tree(&review), &self.seen.reviewed_tree);
        let other = tree.into_iter().chain(declared.as_deref()).find(|tree| tree != head);
        let staged = Staged { review, reviewed_tree: other.unwrap_or(head).into() };
        let seen = self.observe(Some(&staged))?;
        match self.history.submit(&staged.review, &seen, &self.base.terms, &now(actor)) {
            Ok(step) => Ok(step),
            Err(refusal) => {
                self.store.stage(staged)?;
                Err(self.refuse(refusal))
            }
        }
    }

    /// Starts the next generation of a loop that has ended.
    pub fn reopen(self, actor: &str) -> Result<KernelReceipt> {
        self.carry_out(self.history.reopen(&self.seen, &self.base.terms, &now(actor)))
    }

    /// Clears an interrupted transition.
    pub fn recover(self, actor: &str) -> Result<KernelReceipt> {
        self.carry_out(self.history.recover(&self.seen, &self.base.terms, &now(actor)))
    }

    /// Writes the full receipt and the attestation. `output` is relative to the repository's top.
    pub fn seal(self, output: Option<&Path>) -> Result<Sealed> {
        let (history, terms, root) = (&self.history, &self.base.terms, self.git.root());
        let last = history.round_to_seal(&self.seen, terms).map_err(|r| self.refuse(r))?;
        let review = self.store.review(last)?;
        let staged = Staged { review, reviewed_tree: last.reviewed_tree.clone() };
        let again = self.evaluate(&staged, &self.git.objects()?.commit(&last.merge_base)?)?;
        let at = Timestamp::now().to_string();
        let receipt = history.seal((last, &staged.review, &again), terms, &self.base.name, at);
        let receipt = receipt.map_err(|refusal| self.refuse(refusal))?;

        let usual = root.join(format!("{ATTESTATION_FOLDER}/{}.receipt.json", self.seen.instance));
        // The branch controls these paths, and a link among them could lead anywhere.
        let mut steps = usual.ancestors().take_while(|path| *path != root);
        if let Some(link) = steps.find(|path| output.is_none() && path.is_symlink()) {
            return Err(InputError::new(link, "is a symbolic link; remove it to seal").into());
        }
        let path = output.map_or(usual, |output| root.join(output));
        let full_receipt = self.store.keep_receipt(&receipt)?;
        let attestation = canonical::stored(&receipt.attestation());
        atomic::write(&path, |out| out.write_all(attestation.as_bytes()))?;
        Ok(Sealed {
            sealed: path.display().to_string(),
            fingerprint: receipt.program.fingerprint,
            reviewed_tree: receipt.reviewed_tree,
            full_receipt: full_receipt.display().to_string(),
            guidance: "commit the attestation; any other change needs another review".into(),
            warnings: history.doubts(),
        })
    }

    fn carry_out(&self, step: std::result::Result<Step, Refusal>) -> Result<KernelReceipt> {
        let Step { writes, receipt, .. } = step.map_err(|refusal| self.refuse(refusal))?;
        writes.into_iter().try_for_each(|write| self.store.apply(write))?;
        Ok(receipt)
    }
}

/// Archives a loop's store. It reads neither the store nor the base, since either may be broken.
pub fn reset(target: &Target) -> Result<Archived> {
    let git = Git::open(&target.repo)?;
    let (instance, store) = session::locate(&git, target, &git.status()?)?;
    let _lock = session::lock(&git, &instance, &store)?;
    if !store.folder().is_dir() {
        return Err(session::refused(&instance, None, &Refusal::NoStore));
    }
    let archive = store.archive(&Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string())?;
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
