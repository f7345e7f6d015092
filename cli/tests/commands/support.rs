//! A scratch folder to run the binary in, and small inputs.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};

pub struct Folder(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(folder_without_digits())
    }

    /// A folder whose `corpus` has this many synthetic cases of each kind.
    pub fn with_corpus(cases: u32) -> Self {
        let folder = Self::new();
        folder.ok(&format!("corpus synth --output corpus --cases {cases}"));
        folder
    }

    /// A copy of one folder of `tests/fixtures`.
    pub fn with_fixtures(name: &str) -> Self {
        let folder = Self::new();
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
        copy_folder(&fixtures.join(name), folder.0.path());
        folder
    }

    /// A folder that holds a copy of what 0.1.0 stored.
    pub fn with_files_of_0_1_0() -> Self {
        Self::with_fixtures("0.1.0")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl ToString) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content.to_string()).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.run_in(".", arguments)
    }

    pub fn run_in(&self, subfolder: &str, arguments: &str) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retrial"));
        let output = command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.path(subfolder))
            .output()
            .unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// The output of a command that must exit with `code`.
    #[track_caller]
    pub fn exits(&self, code: i32, arguments: &str) -> Ran {
        let ran = self.run(arguments);
        assert_eq!(ran.code, code, "retrial {arguments}\n{}{}", ran.stdout, ran.stderr);
        ran
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        self.exits(0, arguments).stdout
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.ok(&format!("{arguments} --format json")).parse().unwrap()
    }

    /// The message of a command that must be refused as bad usage or input.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        self.exits(2, arguments).stderr
    }
}

/// A random name with a digit, such as `.tmp9r7abc`, could be read as the folder of one round.
fn folder_without_digits() -> tempfile::TempDir {
    let has_digit = |name: &str| name.contains(|c: char| c.is_ascii_digit());
    let mut folders = std::iter::repeat_with(|| tempfile::tempdir().unwrap());
    folders
        .find(|folder| !has_digit(&folder.path().file_name().unwrap().to_string_lossy()))
        .unwrap()
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// A Gaston result whose findings are all confirmed, from `(title, verifier confidence)`.
/// Finding n is on line n of `a.ts`.
pub fn review(case: &str, findings: &[(&str, f64)]) -> Value {
    let numbered = || (1..).zip(findings);
    let candidates = numbered().map(|(line, (title, _))| {
        json!({"path": "a.ts", "line": line, "side": "RIGHT", "severity": "high", "title": title, "why": "private prose", "confidence": 0.9})
    });
    let verdicts = numbered().map(|(line, (_, confidence))| {
        json!({
            "candidateId": format!("GASTON-CANDIDATE-{line}"), "verdict": "confirmed", "path": "a.ts", "line": line,
            "side": "RIGHT", "confidence": confidence, "evidence": "seen", "evidenceComplete": true,
            "evidenceScopes": ["patch"], "valid": true,
        })
    });
    let patch = json!({"scope": "patch", "path": "a.ts", "kind": "complete_patch"});
    json!({
        "case": case,
        "discovery": {"findings": candidates.collect::<Vec<_>>()},
        "discoveryCoverage": {"sufficient": true},
        "verification": {
            "raw": {"verdicts": verdicts.collect::<Vec<_>>()},
            "coverage": {"completedEvidenceScopes": ["patch"], "completedChangedPatchScopes": [patch]},
        },
        "toolTrace": [{}, {}],
        "budget": {"modelRequests": 3},
        "costUsd": 0.05,
    })
}

/// A label corpus in which each case has one bug, on line 1.
pub fn bugs(cases: impl IntoIterator<Item = String>) -> Value {
    let bug = json!({"id": "the-bug", "path": "a.ts", "side": "RIGHT", "lineStart": 1, "lineEnd": 1, "requiredTermGroups": []});
    json!({"cases": cases.into_iter().map(|id| json!({"id": id, "labels": [bug]})).collect::<Vec<_>>()})
}

/// `review_rounds.json` from each loop's P1 counts. The loops are numbered from 1.
pub fn loops(counts: &[&[u32]]) -> Value {
    let rounds =
        |own: &[u32]| own.iter().map(|p1| json!({"priorities": [0, p1, 0, 0]})).collect::<Vec<_>>();
    json!({"pull_requests": (1..).zip(counts).map(|(pr, own)| json!({"pr": pr, "rounds": rounds(own)})).collect::<Vec<_>>()})
}
