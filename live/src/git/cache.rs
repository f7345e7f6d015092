//! A bare repository that commits are fetched into. It has no worktree, so nothing is checked out.

use std::{
    fs::{self, File},
    path::Path,
    time::SystemTime,
};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{FETCH, Git, GitError, checked, command, pass_transport_settings};

/// The file in a cache whose time says when the cache was last used.
pub const LAST_USE: &str = "last-use";

/// It has no `Debug`, which would show the token.
pub(crate) struct Remote<'a> {
    pub(crate) url: &'a str,
    pub(crate) token: &'a str,
}

impl Git {
    /// Opens or begins the cache in `folder`, and fetches those of `commits` that it lacks.
    pub(crate) fn cache(folder: &Path, remote: Remote, commits: &[&str]) -> Result<Self, GitError> {
        fs::create_dir_all(folder)?;
        let folder = folder.canonicalize()?;
        // Reviews of one repository take turns, so that its history is downloaded once.
        let turn = File::create(folder.join(LAST_USE))?;
        turn.lock()?;
        turn.set_modified(SystemTime::now())?;
        let git = Self {
            root: folder.clone(),
            git_dir: folder.clone(),
            object_dir: folder.join("objects"),
            common_dir: folder,
            object_format: "sha1".into(),
        };
        git.begin_bare()?;

        // A ref is written only after all of its objects, so a fetch that was killed is repeated.
        let ref_of = |commit: &str| format!("refs/commits/{commit}");
        let is_missing =
            |commit: &&&str| git.run(&["show-ref", "--verify", &ref_of(commit)]).is_err();
        let missing: Vec<_> = commits.iter().filter(is_missing).collect();
        for commit in &missing {
            // It is our turn, so a lock can only be left over from a git that was killed.
            _ = fs::remove_file(git.root.join(ref_of(commit) + ".lock"));
        }
        let refspecs: Vec<_> =
            missing.iter().map(|commit| format!("{commit}:{}", ref_of(commit))).collect();
        if !refspecs.is_empty() {
            git.fetch_from(&remote, &refspecs)?;
        }
        Ok(git)
    }

    /// `git init` takes locks, which a kill could leave behind. These are all that git needs.
    fn begin_bare(&self) -> Result<(), GitError> {
        let head = self.root.join("HEAD");
        if fs::metadata(&head).is_ok_and(|file| file.len() > 0) {
            return Ok(());
        }
        fs::create_dir_all(&self.object_dir)?;
        fs::create_dir_all(self.root.join("refs"))?;
        fs::write(self.root.join("config"), "[core]\nrepositoryFormatVersion = 0\nbare = true\n")?;
        Ok(fs::write(head, "ref: refs/heads/none\n")?)
    }

    fn fetch_from(&self, remote: &Remote, refspecs: &[String]) -> Result<(), GitError> {
        let credentials = BASE64_STANDARD.encode(format!("x-access-token:{}", remote.token));
        let mut git = command(&self.root);
        pass_transport_settings(&mut git);
        // Other users of the machine can read a program's arguments, but not its environment.
        git.env("RETRIAL_GIT_HEADER", format!("Authorization: Basic {credentials}"));
        git.arg("--config-env=http.extraHeader=RETRIAL_GIT_HEADER");
        for setting in [
            "http.followRedirects=false",
            "http.lowSpeedLimit=100",
            "http.lowSpeedTime=300",
            "credential.helper=",
        ] {
            git.args(["-c", setting]);
        }
        git.args(FETCH).args(["--", remote.url]).args(refspecs);
        checked("fetch", git.output()?).map(drop)
    }
}
