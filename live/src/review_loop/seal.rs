//! `seal`: the attestation of a loop that has converged.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use retrial_corpus::{InputError, atomic, readers::boatstack::Staged};
use retrial_harness::review_loop::{
    ATTESTATION_FOLDER, Binding, Refusal, ReviewedBase, answers::Sealed, canonical,
};

use super::{DEFAULT_BASE, Result, Session, reviewed_base, write::keep_copies};

impl Session {
    /// Writes the full receipt and the attestation, which goes to `output`, from the top of the
    /// repository, if not to the usual place.
    pub fn seal(self, output: Option<&Path>) -> Result<Sealed> {
        let Self { git, base, history, .. } = &self;
        let last = history.round_to_seal(&self.seen, &base.terms).map_err(|r| self.refuse(r))?;
        let mut objects = git.objects()?;
        let reviewed = reviewed_base::of_round(&mut objects, last)?;
        if !reviewed_base::covers(git, &mut objects, &reviewed, &base.commit, &self.range.1)? {
            return Err(self.refuse(Refusal::BaseMoved(base.name.clone())));
        }

        let binding = Binding {
            reviewed_tree: last.reviewed_tree.clone(),
            merge_base: Some(last.merge_base.clone()),
        };
        let staged = Staged { review: self.store.review(last)?, binding };
        let again = self.evaluate(&staged, &objects.commit(&last.merge_base)?)?;
        let at = Timestamp::now().to_string();
        let receipt = history.seal((last, &staged.review, &again), &base.terms, &base.name, at);
        let receipt = receipt.map_err(|refusal| self.refuse(refusal))?;

        let path = self.attestation_path(output)?;
        let full_receipt = self.store.keep_receipt(&receipt)?;
        // What comes before a commit of the default base is merged already, and needs no review.
        let is_usual = reviewed_base::is_in_history(git, &mut objects, &reviewed, DEFAULT_BASE)?;
        let base_file = base_file_of(&path);
        if is_usual {
            remove(&base_file)?;
        } else {
            write(&base_file, &canonical::stored(&reviewed))?;
        }
        write(&path, &canonical::stored(&receipt.attestation()))?;
        keep_copies(git)?;

        let files = if is_usual { "the attestation" } else { "the attestation and its base file" };
        Ok(Sealed {
            sealed: path.display().to_string(),
            fingerprint: receipt.program.fingerprint,
            reviewed_tree: receipt.reviewed_tree,
            full_receipt: full_receipt.display().to_string(),
            base_file: (!is_usual).then(|| base_file.display().to_string()),
            guidance: format!("commit {files}; any other change needs another review"),
            warnings: history.doubts(),
        })
    }

    fn attestation_path(&self, output: Option<&Path>) -> Result<PathBuf> {
        let root = self.git.root();
        if let Some(output) = output {
            return Ok(root.join(output));
        }
        let usual = root.join(format!("{ATTESTATION_FOLDER}/{}.receipt.json", self.seen.instance));
        let base_file = base_file_of(&usual);
        // The branch controls these paths, and a link among them could lead anywhere.
        let steps = usual.ancestors().take_while(|path| *path != root);
        if let Some(link) = steps.chain([base_file.as_path()]).find(|path| path.is_symlink()) {
            return Err(InputError::new(link, "is a symbolic link; remove it to seal").into());
        }
        Ok(usual)
    }
}

fn base_file_of(attestation: &Path) -> PathBuf {
    let mut name = attestation.as_os_str().to_owned();
    name.push(ReviewedBase::SUFFIX);
    name.into()
}

fn write(path: &Path, text: &str) -> Result<()> {
    Ok(atomic::write(path, |out| out.write_all(text.as_bytes()))?)
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(InputError::new(path, format!("cannot remove: {error}")).into())
        }
        _ => Ok(()),
    }
}
