//! Runs a reviewer with the proxy for its provider.

use std::{
    env,
    ffi::OsString,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{self, ExitStatus, Stdio},
    thread,
};

use retrial_corpus::capture::{CaptureHeader, RunFolders};

use super::RecordError;
use crate::{git::ObjectId, http::BaseUrl};

/// The most of a reviewer's output that is kept.
const LARGEST_OUTPUT: usize = 64 << 20;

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

/// The folders of a reviewer that starts in `working`.
pub(super) fn folders(working: &Path) -> RunFolders {
    let named = ["HOME", "USERPROFILE", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "PWD"];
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
        let stdout = child.stdout.take().expect("it is piped");
        let stderr = child.stderr.take();
        let (output, errors) = thread::scope(|scope| {
            let errors = scope.spawn(|| stderr.map(|stderr| kept(stderr, false)).transpose());
            (kept(stdout, launch.is_attended), errors.join().expect("reading does not panic"))
        });
        Ok(Ended {
            status: child.wait()?,
            output: output?,
            errors: errors?.flatten().unwrap_or_default(),
        })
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

/// Reads `stream` to its end, and shows it as it comes if it `is_shown`.
fn kept(mut stream: impl Read, mut is_shown: bool) -> io::Result<Option<String>> {
    let mut whole = Some(Vec::new());
    let mut buffer = [0; 16 << 10];
    loop {
        let length = stream.read(&mut buffer)?;
        if length == 0 {
            return Ok(whole.map(|bytes| String::from_utf8_lossy(&bytes).into()));
        }
        // If our own reader has gone, the review is still worth keeping.
        let mut out = io::stdout();
        is_shown = is_shown && out.write_all(&buffer[..length]).and_then(|()| out.flush()).is_ok();
        whole = whole.filter(|bytes| bytes.len() + length <= LARGEST_OUTPUT);
        whole.iter_mut().for_each(|bytes| bytes.extend(&buffer[..length]));
    }
}
