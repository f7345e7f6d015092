//! Recording any reviewer, and running it again on the recorded replies.

mod batch;
mod command;
mod findings;
mod purse;
mod run;
mod worktree;

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use regex::Regex;
use retrial_corpus::{InputError, capture::CaptureHeader, stored::capture::CaptureWriter};
use retrial_harness::policy::Policy;

use self::run::Run;
pub use self::{
    batch::{BatchOptions, RecordedBatch, RecordedCase, record_cases},
    command::ReviewerCommand,
    purse::Spending,
    run::RunResult,
};
use crate::{
    git::{Git, GitError},
    http::BaseUrl,
    proxy::{Recorded, Tape},
    review::ReviewError,
};

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("cannot start {program}: {cause}")]
    Start { program: String, cause: io::Error },
    #[error("the command has {{base}}, so name the base with --base")]
    NoBase,
    #[error(
        "with --cases, --findings must be a path within the worktree, or the runs would share one file"
    )]
    SharedFindingsFile,
    #[error("cannot listen on loopback: {0}")]
    Listen(io::Error),
    #[error("cannot use a working folder: {0}")]
    Folder(io::Error),
    #[error(
        "no request came through the proxy. Point the reviewer at it: put {{base_url}} in the argument \
         that names its provider, or have it read OPENAI_BASE_URL or ANTHROPIC_BASE_URL. Codex needs \
         -c model_provider=local -c 'model_providers.local={{name=\"local\",base_url=\"{{base_url}}\",\
         wire_api=\"responses\",env_key=\"OPENAI_API_KEY\"}}'"
    )]
    NoRequest,
    #[error(transparent)]
    File(#[from] InputError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Case(#[from] Box<ReviewError>),
}

/// Where the replies that are paid for come from, and where they are kept.
pub struct Destination {
    pub upstream: BaseUrl,
    /// A file, or for a batch a folder.
    pub output: PathBuf,
    /// Its prices are for a provider that reports no cost.
    pub policy: Policy,
}

/// What the user says of a run. The rest comes from git, the command, or an earlier recording.
#[derive(Clone, Debug, Default)]
pub struct RunNames {
    pub case: Option<String>,
    pub reviewer: Option<String>,
    /// The revision that the change is to be merged into.
    pub base: Option<String>,
}

/// Runs `command` here, and records it.
pub fn record(
    command: &ReviewerCommand,
    destination: &Destination,
    names: &RunNames,
) -> Result<RunResult, RecordError> {
    attend(command, None, Some(destination), names, Vec::new())
}

/// Runs `command` here on the replies of `recorded`. With a `destination`, the rest are paid for.
pub fn rerun(
    command: &ReviewerCommand,
    recorded: Recorded,
    destination: Option<&Destination>,
    names: &RunNames,
    ignored: Vec<Regex>,
) -> Result<RunResult, RecordError> {
    attend(command, Some(recorded), destination, names, ignored)
}

fn attend(
    command: &ReviewerCommand,
    recorded: Option<Recorded>,
    destination: Option<&Destination>,
    names: &RunNames,
    ignored: Vec<Regex>,
) -> Result<RunResult, RecordError> {
    let folder = env::current_dir().map_err(RecordError::Folder)?;
    let output = destination.map(|destination| destination.output.as_path());
    let header =
        header(command, &folder, names, recorded.as_ref().and_then(Recorded::header), output)?;
    if header.base.is_none()
        && command.arguments.iter().any(|it| it.to_string_lossy().contains("{base}"))
    {
        return Err(RecordError::NoBase);
    }
    let tape = recorded.map(|it| Tape::new(it, &header.folders, ignored, destination.is_none()));
    let policy = destination.map(|destination| destination.policy.clone()).unwrap_or_default();
    let run = Run {
        command,
        folder: &folder,
        header: &header,
        upstream: destination.map(|destination| &destination.upstream),
        tape: tape.transpose()?,
        writer: output.map(|output| CaptureWriter::create(output, &header)).transpose()?,
        resumes: false,
        is_attended: true,
        spending: Arc::new(Spending::new(policy, f64::INFINITY)),
    };
    let result = run.run().and_then(with_a_request);
    if let (Err(RecordError::NoRequest | RecordError::Start { .. }), Some(output)) =
        (&result, output)
    {
        // It holds nothing, and would stand in the way of the next try.
        _ = fs::remove_file(output);
    }
    result
}

fn with_a_request(result: RunResult) -> Result<RunResult, RecordError> {
    if result.traffic.requests == 0 { Err(RecordError::NoRequest) } else { Ok(result) }
}

fn header(
    command: &ReviewerCommand,
    folder: &Path,
    names: &RunNames,
    earlier: Option<&CaptureHeader>,
    output: Option<&Path>,
) -> Result<CaptureHeader, RecordError> {
    let git = Git::open(folder);
    let ask = |question: &[&str]| {
        let answer = git.as_ref().ok()?.run(question).ok()?;
        Some(String::from_utf8_lossy(answer.trim_ascii()).into_owned())
    };
    let head = ask(&["rev-parse", "--verify", "HEAD"]);
    let branch = ask(&["symbolic-ref", "--short", "HEAD"]);
    let base = match &names.base {
        Some(base) => Some(Git::open(folder)?.objects()?.commit(base)?.to_string()),
        None => earlier.and_then(|earlier| earlier.base.clone()),
    };
    let of_commit = head.as_ref().map(|head| match &branch {
        Some(branch) => format!("{branch}@{}", &head[..12]),
        None => head[..12].to_owned(),
    });
    let of_file =
        || output.and_then(Path::file_prefix).unwrap_or_default().to_string_lossy().into();
    let case = names.case.clone().or(earlier.map(|earlier| earlier.case.clone()));
    let reviewer = names.reviewer.clone().or(earlier.map(|earlier| earlier.reviewer.clone()));
    Ok(CaptureHeader {
        case: case.or(of_commit).unwrap_or_else(of_file),
        reviewer: reviewer.unwrap_or_else(|| command.name()),
        run: earlier.and_then(|earlier| earlier.run.clone()),
        pull_request: earlier.and_then(|earlier| earlier.pull_request.clone()),
        base,
        head,
        started_at: jiff::Timestamp::now().as_second(),
        folders: command::folders(git.as_ref().map_or(folder, Git::root)),
    })
}
