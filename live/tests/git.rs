//! The git runner, on real repositories.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

use std::{fs, path::Path, process::Command};

use retrial_live::git::{Git, GitError};
use tempfile::TempDir;

fn git(folder: &Path, arguments: &[&str]) {
    let mut git = Command::new("git");
    git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    git.current_dir(folder).args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    assert!(git.args(arguments).output().unwrap().status.success(), "{arguments:?}");
}

fn two_commits(object_format: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    git(folder.path(), &["init", "--initial-branch=main", "--object-format", object_format]);
    fs::create_dir(folder.path().join("src")).unwrap();
    for text in ["one\ntwo\n", "one\nthree\n"] {
        fs::write(folder.path().join("src/é.txt"), text).unwrap();
        git(folder.path(), &["add", "."]);
        git(folder.path(), &["commit", "--message", "Change"]);
    }
    folder
}

#[test]
fn revisions_files_and_diffs_are_read_in_both_object_formats() {
    for object_format in ["sha1", "sha256"] {
        let folder = two_commits(object_format);
        let git = Git::open(&folder.path().join("src")).unwrap();
        let mut objects = git.objects().unwrap();
        let old = objects.commit("main~1").unwrap();
        let new = objects.commit("HEAD").unwrap();
        assert_eq!(git.merge_base(&old, &new).unwrap(), old);
        assert_eq!(objects.file(&old, "src/é.txt").unwrap().unwrap(), b"one\ntwo\n");
        for path in ["src", "src/none", "src/é.txt/below", "../src/é.txt", ""] {
            assert_eq!(objects.file(&old, path).unwrap(), None, "{path}");
        }
        for revision in ["none", "--all", "HEAD\nHEAD", "main..main", ""] {
            assert!(matches!(objects.commit(revision), Err(GitError::UnknownRevision(_))));
        }
        let diff = String::from_utf8(git.diff(&old, &new, &["--unified=0"]).unwrap()).unwrap();
        assert!(diff.ends_with("+++ b/src/é.txt\n@@ -2 +2 @@ one\n-two\n+three\n"), "{diff}");
    }
}

#[test]
fn settings_and_attributes_change_nothing() {
    let folder = two_commits("sha1");
    fs::write(folder.path().join("src/é.txt"), "edited\n").unwrap();
    let answers = || {
        let git = Git::open(folder.path()).unwrap();
        let mut objects = git.objects().unwrap();
        let old = objects.commit("HEAD~1").unwrap();
        let new = objects.commit("HEAD").unwrap();
        (git.diff(&old, &new, &["--patch"]).unwrap(), git.status().unwrap())
    };
    let before = answers();
    assert_eq!(before.1.changes[0].path, "src/é.txt");
    for (key, value) in [
        ("color.ui", "always"),
        ("diff.noprefix", "true"),
        ("diff.external", "false"),
        ("core.bigFileThreshold", "1"),
        ("core.fsmonitor", "touch monitor-ran"),
        ("status.showUntrackedFiles", "all"),
    ] {
        git(folder.path(), &["config", key, value]);
    }
    fs::create_dir_all(folder.path().join(".git/info")).unwrap();
    fs::write(folder.path().join(".git/info/attributes"), "* -diff\n").unwrap();
    fs::write(folder.path().join(".gitattributes"), "* -diff\n").unwrap();
    assert_eq!(answers(), before);
    assert!(!folder.path().join("monitor-ran").exists());
}
