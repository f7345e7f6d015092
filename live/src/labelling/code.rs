//! Finds the code that a finding is about in a checkout.

use std::{
    fs,
    path::{Path, PathBuf},
};

use retrial_corpus::{InputError, read_text};
use retrial_replay::label::{Code, FindingCard};

use crate::git::{Git, ObjectId, Objects};

/// A folder with the reviewed code, which need not be a git repository.
pub struct Checkout {
    folder: PathBuf,
    objects: Option<Objects>,
}

impl Checkout {
    pub fn open(folder: &Path) -> Result<Self, InputError> {
        let found = fs::canonicalize(folder).ok().filter(|found| found.is_dir());
        let why = "this is no folder; give --repo a checkout of the reviewed code";
        let folder = found.ok_or_else(|| InputError::new(folder, why))?;
        let objects = Git::open_with_objects(&folder).ok().map(|(_, objects)| objects);
        Ok(Self { folder, objects })
    }

    /// The lines around `card`'s, as they were reviewed.
    fn as_reviewed(&mut self, card: &FindingCard) -> Option<Code> {
        let objects = self.objects.as_mut()?;
        // A head comes from an input file, so only a plain hash is passed on to git.
        let head = ObjectId::parse(card.head.as_deref()?)?;
        let commit = objects.commit(head.as_str()).ok()?;
        let content = objects.file(&commit, card.comment.path.as_deref()?).ok()??;
        Code::around(&String::from_utf8_lossy(&content), card.comment.line?, true)
    }

    /// The lines that are there now.
    fn as_it_is(&self, card: &FindingCard) -> Option<Code> {
        let file = fs::canonicalize(self.folder.join(card.comment.path.as_deref()?)).ok()?;
        // A finding's path is a stranger's text, and may lead out of the folder.
        let file = Some(file).filter(|file| file.starts_with(&self.folder) && file.is_file())?;
        Code::around(&read_text(&file).ok()?, card.comment.line?, false)
    }

    /// The best that there is: the reviewed commit, then the finding's own hunk, then the folder.
    pub fn code_of(checkout: Option<&mut Self>, card: &FindingCard) -> Option<Code> {
        let hunk = || card.comment.hunk.clone().map(Code::Hunk);
        match checkout {
            Some(checkout) => {
                checkout.as_reviewed(card).or_else(hunk).or_else(|| checkout.as_it_is(card))
            }
            None => hunk(),
        }
    }
}
