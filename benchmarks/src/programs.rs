//! The folder that holds the inputs, and the programs that run in it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use crate::Result;

/// What a command line calls the first release, and the name that its binary is kept under.
pub const FIRST_RELEASE: &str = "retrial-0.1.0";
const BUN_VERSION: &str = "1.3.14";

/// A path from the top of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// A path under `target/benchmarks`.
pub fn kept(name: &str) -> PathBuf {
    in_repository("target/benchmarks").join(name)
}

/// Runs a command to its end, and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let ended = command.stderr(Stdio::inherit()).output();
    let ended = ended.map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !ended.status.success() {
        return Err(format!("{command:?} failed: {}", ended.status).into());
    }
    Ok(String::from_utf8_lossy(&ended.stdout).trim().into())
}

/// Runs command lines in one folder of inputs.
pub struct InputFolder {
    pub folder: PathBuf,
    retrial: PathBuf,
}

impl InputFolder {
    pub fn new(folder: PathBuf, retrial: &Path) -> Result<Self> {
        fs::create_dir_all(&folder)?;
        let missing = |error| format!("{}: {error}", retrial.display());
        Ok(Self { folder, retrial: retrial.canonicalize().map_err(missing)? })
    }

    /// Makes a command from a line, with everything that it needs.
    ///
    /// `@NAME` is an input that `inputs.sh` writes, and `scripts/` holds the baselines.
    pub fn command(&self, line: &str) -> Result<Command> {
        let words = shlex::split(line).ok_or("a quote is not closed")?;
        let mut command = Command::new(match words[0].as_str() {
            "retrial" => self.retrial.clone(),
            FIRST_RELEASE => kept(FIRST_RELEASE),
            "bun" => bun()?,
            "python" => python()?,
            program => program.into(),
        });
        for word in &words[1..] {
            if let Some(input) = word.strip_prefix('@') {
                let mut write = Command::new(in_repository("benchmarks/scripts/inputs.sh"));
                output(write.arg(&self.retrial).arg(input).current_dir(&self.folder))?;
                command.arg(input);
            } else if word.starts_with("scripts/") {
                command.arg(in_repository("benchmarks").join(word));
            } else {
                command.arg(word);
            }
        }
        command.current_dir(&self.folder).stdin(Stdio::null());
        Ok(command)
    }
}

fn bun() -> Result<PathBuf> {
    let installed = kept("bun/node_modules/.bin/bun");
    let check = format!("process.exit(Bun.version === '{BUN_VERSION}' ? 0 : 1)");
    find_or_install("bun", &["-e", &check], installed, || {
        let package = format!("bun@{BUN_VERSION}");
        output(Command::new("npm").args(["install", &package, "--prefix"]).arg(kept("bun")))
    })
}

fn python() -> Result<PathBuf> {
    let installed = kept("python/bin/python3");
    find_or_install("python3", &["-c", "import numpy, pandas, sklearn"], installed.clone(), || {
        output(Command::new("python3").args(["-m", "venv"]).arg(kept("python")))?;
        let requirements = in_repository("benchmarks/scripts/requirements.txt");
        output(Command::new(installed).args(["-m", "pip", "install", "-r"]).arg(requirements))
    })
}

/// The program on `PATH` if it passes `check`, and otherwise a copy of our own.
fn find_or_install(
    name: &str,
    check: &[&str],
    installed: PathBuf,
    install: impl FnOnce() -> Result<String>,
) -> Result<PathBuf> {
    let works =
        |path: &Path| Command::new(path).args(check).output().is_ok_and(|run| run.status.success());
    if works(Path::new(name)) {
        return Ok(name.into());
    }
    if !works(&installed) {
        eprintln!("installing {}", installed.display());
        install()?;
    }
    Ok(installed)
}
