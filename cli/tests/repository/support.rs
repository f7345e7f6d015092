//! A scratch repository, and the binary run inside it.

use std::{
    cell::Cell,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;

/// How a run of the binary ended.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().unwrap();
        Self { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// The JSON of a run that exited with `code`.
    #[track_caller]
    pub fn json(&self, code: i32) -> Value {
        assert_eq!(self.code, code, "{self:#?}");
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.json(0)
    }

    #[track_caller]
    pub fn assert_refused(&self, code: &str) {
        let answer = self.json(1);
        assert_eq!(answer.get("decision").unwrap_or(&answer)["code"], code, "{self:#?}");
        assert!(self.stderr.starts_with(&format!("error: {code}: ")), "{self:#?}");
    }

    #[track_caller]
    pub fn assert_bad_input(&self, message: &str) {
        assert!(self.code == 2 && self.stderr.contains(message), "{self:#?}");
    }
}

/// A repository in `<scratch>/repo`. The scratch folder is also the home folder.
pub struct Repo {
    pub scratch: TempDir,
    pub root: PathBuf,
    edits: Cell<u32>,
}

impl Repo {
    pub fn empty() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("repo");
        fs::create_dir(&root).unwrap();
        let repo = Self { scratch, root, edits: Cell::new(0) };
        repo.git(&["init", "--template=", "--initial-branch=main"]);
        repo
    }

    /// Has `settings` as the `[convergence]` of `origin/main`, and an edit on `fix/queue`.
    pub fn with_policy(settings: &str) -> Self {
        let repo = Self::empty();
        repo.run("loop init").ok();
        repo.write("retrial.toml", format!("[convergence]\n{settings}\n"));
        repo.write("src/queue.txt", "one\ntwo\n");
        repo.commit();
        repo.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
        repo.git(&["checkout", "-b", "fix/queue"]);
        repo.edit();
        repo
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", self.scratch.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.com");
            command.env(format!("GIT_{role}_DATE"), "2026-01-01T00:00:00Z");
        }
        command.current_dir(&self.root).stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let run = Run::of(self.command("git").args(arguments));
        assert_eq!(run.code, 0, "{run:#?}");
        run.stdout.trim().into()
    }

    pub fn retrial(&self, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_retrial"));
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.retrial(arguments))
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message", "Change"]);
    }

    /// Commits a new version of the line that [`review`] points at.
    pub fn edit(&self) {
        self.edits.set(self.edits.get() + 1);
        self.write("src/queue.txt", format!("take {}\ntwo\n", self.edits.get()));
        self.git(&["commit", "--all", "--message", "Edit"]);
    }

    /// Runs `resolve`, and returns the command that it gives for `../review.json`.
    pub fn resolve(&self, flags: &str) -> String {
        let resolved = self.run(&format!("loop resolve --actor 'A Name' {flags}")).ok();
        let command = resolved["instructions"]["submit_command"].as_str().unwrap();
        command.trim_start_matches("retrial ").replace("FILE", "../review.json")
    }

    pub fn submit_text(&self, review: impl AsRef<[u8]>) -> Run {
        self.write("../review.json", review);
        self.run("loop submit --actor test --findings ../review.json")
    }

    /// Submits a review with a finding of each of these priorities.
    pub fn submit(&self, priorities: &[u8]) -> Run {
        self.submit_text(review(priorities))
    }

    /// Converges, seals and commits the attestation.
    pub fn attest(&self) {
        self.submit(&[]).ok();
        self.run("loop seal").ok();
        self.commit();
    }

    pub fn rounds(&self) -> usize {
        self.run("loop status").ok()["observation"]["rounds"].as_array().unwrap().len()
    }

    /// The loops that a replay finds under `path`, away from any `retrial.toml`.
    pub fn replayed(&self, path: &str) -> Vec<Value> {
        let mut replay = self.retrial(&format!("replay repo/{path} --format json"));
        Run::of(replay.current_dir(self.scratch.path())).ok()["loops"].as_array().unwrap().clone()
    }
}

pub fn finding(priority: u8, path: &str, side: &str, line: u32) -> Value {
    json!({
        "title": "An entry is lost", "body": "It happens when a < b && retry.",
        "confidence_score": 0.8, "priority": priority,
        "code_location": {
            "absolute_file_path": path, "side": side, "line_range": {"start": line, "end": line},
        },
    })
}

pub fn review_of(findings: Vec<Value>) -> String {
    let verdict = if findings.is_empty() { "patch is correct" } else { "patch is incorrect" };
    let review = json!({
        "findings": findings, "overall_correctness": verdict,
        "overall_explanation": "Read every changed line.", "overall_confidence_score": 0.9,
    });
    format!("{review:#}\n")
}

pub fn review(priorities: &[u8]) -> String {
    review_of(priorities.iter().map(|&p| finding(p, "src/queue.txt", "RIGHT", 1)).collect())
}
