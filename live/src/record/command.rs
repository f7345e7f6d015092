//! Runs a reviewer with the proxy for its provider.

use std::{
    env,
    ffi::OsString,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{self, ExitStatus, Stdio},
    sync::mpsc::{self, RecvTimeoutError, SyncSender},
    thread,
    time::{Duration, Instant},
};

use retrial_corpus::capture::{CaptureHeader, RunFolders};

use super::RecordError;
use crate::{git::ObjectId, http::BaseUrl};

/// The most of a reviewer's output that is kept.
const LARGEST_OUTPUT: usize = 64 << 20;

/// How long to wait for more output once it has ended. A child of its own may keep the pipe open.
const LAST_WORDS: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(50);

const OPENAI_URLS: [&str; 6] = [
    "OPENAI_BASE_URL",
    "OPENAI_API_BASE",
    "OPENAI__API_BASE",
    "AZURE_OPENAI_ENDPOINT",
    "OPENROUTER_API_BASE",
    "OPENROUTER_BASE_URL",
];
const ANTHROPIC_URLS: [&str; 2] = ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"];
const KEYS: [&str; 8] = [
    "OPENAI_API_KEY",
    "OPENAI__KEY",
    "AZURE_OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "CODEX_API_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC__KEY",
    "RETRIAL_API_KEY",
];
const TOKENS: [&str; 2] = ["ANTHROPIC_AUTH_TOKEN", "AZURE_OPENAI_AD_TOKEN"];
const PLACEHOLDER_KEY: &str = "placeholder";

/// A reviewer, as the user typed it.
#[derive(Clone, Debug)]
pub struct ReviewerCommand {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// The file that it writes its findings to, from its working folder.
    pub findings_file: Option<PathBuf>,
}

/// One start of a reviewer.
pub(super) struct Launch<'a> {
    pub(super) folder: &'a Path,
    pub(super) base_url: &'a str,
    /// Without one, no real key is passed on.
    pub(super) upstream: Option<&'a BaseUrl>,
    pub(super) header: &'a CaptureHeader,
    /// Whether it has our standard input and output, which several at once cannot.
    pub(super) is_attended: bool,
}

pub(super) struct Ended {
    pub(super) status: ExitStatus,
    /// `None` if it is over the limit.
    pub(super) output: Option<String>,
    /// Its standard error, unless it was attended.
    pub(super) errors: String,
}

/// The folders of a reviewer whose repository is at `working`.
pub(super) fn folders(working: &Path) -> RunFolders {
    let named = ["HOME", "USERPROFILE", "CODEX_HOME", "CLAUDE_CONFIG_DIR"];
    let others = named.into_iter().filter_map(|name| env::var(name).ok());
    RunFolders { working: working.to_string_lossy().into(), others: others.collect() }
}

impl ReviewerCommand {
    /// What reports call it, unless the user says.
    pub fn name(&self) -> String {
        Path::new(&self.program).file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// The same for another working folder. `./review.sh` must not become the script of that name in
    /// the change under review.
    pub(super) fn started_from_here(&self) -> Result<Self, RecordError> {
        let is_path = Path::new(&self.program).components().count() > 1;
        let program = match is_path {
            true => std::path::absolute(&self.program).map_err(RecordError::Folder)?.into(),
            false => self.program.clone(),
        };
        Ok(Self { program, ..self.clone() })
    }

    pub(super) fn run(&self, launch: &Launch) -> io::Result<Ended> {
        let mut child = self.prepared(launch).spawn()?;
        let (sender, chunks) = mpsc::sync_channel(16);
        child
            .stderr
            .take()
            .into_iter()
            .for_each(|stderr| pass_on(stderr, Stream::Errors, sender.clone()));
        pass_on(child.stdout.take().expect("it is piped"), Stream::Output, sender);

        let mut kept = [Some(Vec::new()), Some(Vec::new())];
        let mut is_shown = launch.is_attended;
        let mut waited_since_end = Duration::ZERO;
        while waited_since_end < LAST_WORDS {
            let has_ended = child.try_wait()?.is_some();
            let start = Instant::now();
            let chunk = chunks.recv_timeout(POLL);
            waited_since_end += if has_ended { start.elapsed() } else { Duration::ZERO };
            let (stream, bytes) = match chunk {
                Ok(chunk) => chunk,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => break,
            };
            // If our own reader has gone, the review is still worth keeping.
            let mut out = io::stdout();
            is_shown = is_shown && out.write_all(&bytes).and_then(|()| out.flush()).is_ok();
            let whole = &mut kept[stream as usize];
            whole.take_if(|whole| whole.len() + bytes.len() > LARGEST_OUTPUT);
            whole.iter_mut().for_each(|whole| whole.extend(&bytes));
        }
        let [output, errors] =
            kept.map(|bytes| Some(String::from_utf8_lossy(&bytes?).into_owned()));
        Ok(Ended { status: child.wait()?, output, errors: errors.unwrap_or_default() })
    }

    fn prepared(&self, launch: &Launch) -> process::Command {
        // A commit may come from a file, so only a plain hash reaches the command.
        let commit = |id: &Option<String>| id.clone().filter(|id| ObjectId::parse(id).is_some());
        let places = [
            ("{base_url}", "RETRIAL_BASE_URL", Some(launch.base_url.to_owned())),
            ("{base}", "RETRIAL_BASE", commit(&launch.header.base)),
            ("{head}", "RETRIAL_HEAD", commit(&launch.header.head)),
        ];
        let known = || {
            places.iter().filter_map(|(mark, name, value)| Some((*mark, *name, value.as_ref()?)))
        };
        let filled = |argument: &OsString| match argument.to_str() {
            Some(text) => known()
                .fold(text.to_owned(), |text, (mark, _, value)| text.replace(mark, value))
                .into(),
            None => argument.clone(),
        };
        let mut command = process::Command::new(&self.program);
        command.args(self.arguments.iter().map(filled)).stdout(Stdio::piped());
        command.envs(known().map(|(_, name, value)| (name, value)));
        command.envs(url_variables(launch.upstream).map(|name| (name, launch.base_url)));
        for name in ["NO_PROXY", "no_proxy"] {
            let own = ["no_proxy", "NO_PROXY"].into_iter().find_map(|name| env::var(name).ok());
            command.env(name, own.map_or("127.0.0.1".into(), |own| format!("{own},127.0.0.1")));
        }
        if launch.upstream.is_none() {
            command.envs(KEYS.map(|name| (name, PLACEHOLDER_KEY)));
            TOKENS.iter().for_each(|name| _ = command.env_remove(name));
        }
        if !launch.is_attended {
            command.current_dir(launch.folder).env("PWD", launch.folder);
            command.stdin(Stdio::null()).stderr(Stdio::piped());
        }
        command
    }
}

/// One vendor must not be sent the key for another, by a reviewer that uses both.
fn url_variables(upstream: Option<&BaseUrl>) -> impl Iterator<Item = &'static str> {
    let is_at = |domain| upstream.is_some_and(|url| url.is_within(domain));
    let openai = (!is_at("anthropic.com")).then_some(OPENAI_URLS).into_iter().flatten();
    let anthropic = (!is_at("openai.com")).then_some(ANTHROPIC_URLS);
    openai.chain(anthropic.into_iter().flatten())
}

#[derive(Clone, Copy)]
enum Stream {
    Output,
    Errors,
}

/// Sends on what comes from `pipe`, from a thread that nothing waits for.
fn pass_on(
    mut pipe: impl Read + Send + 'static,
    stream: Stream,
    sender: SyncSender<(Stream, Vec<u8>)>,
) {
    thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer)
            && sender.send((stream, buffer[..length].to_vec())).is_ok()
        {}
    });
}
