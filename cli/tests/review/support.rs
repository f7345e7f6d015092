//! A real git repository, and a scripted model behind a real HTTP server on loopback.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write, copy, sink},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::{Arc, Mutex},
    thread,
};

use retrial_corpus::{Body, Inputs, ReadOptions, recording::Recording};
use serde_json::{Value, json};

pub const KEY: &str = "test-key-0123456789";

/// What the server does with one request.
pub enum ServerAction {
    /// Answers with this status, header line and body.
    Send(u16, String, String),
    /// Closes the connection without a word.
    Drop,
    /// Keeps the connection open and says nothing.
    Hang,
}

pub fn reply(message: Value) -> ServerAction {
    let usage = json!({"prompt_tokens": 900, "completion_tokens": 100, "cost": 0.01});
    ServerAction::Send(
        200,
        String::new(),
        json!({"choices": [{"message": message}], "usage": usage}).to_string(),
    )
}

pub fn say(answer: Value) -> ServerAction {
    reply(json!({"content": answer.to_string()}))
}

pub fn call(calls: &[(&str, Value)]) -> ServerAction {
    let calls = calls.iter().map(
        |(name, arguments)| json!({"function": {"name": name, "arguments": arguments.to_string()}}),
    );
    reply(json!({"tool_calls": calls.collect::<Value>()}))
}

pub fn refuse(status: u16, message: &str) -> ServerAction {
    ServerAction::Send(
        status,
        "retry-after: 0\r\n".into(),
        json!({"error": {"message": message}}).to_string(),
    )
}

/// Discovery's answer: the bug on line 2 of the cart.
pub fn found() -> ServerAction {
    say(finding("src/cart.py", 2, "high"))
}

pub fn finding(path: &str, line: u32, severity: &str) -> Value {
    json!({"summary": "One bug.", "findings": [{
        "path": path, "line": line, "side": "RIGHT", "severity": severity,
        "title": "The discount is added", "why": "Customers pay more.",
        "evidence": "The sign is flipped.", "suggestedFix": "Subtract it.", "confidence": 0.61,
    }]})
}

pub fn nothing_found() -> ServerAction {
    say(json!({"summary": "Clean.", "findings": []}))
}

pub fn judged(judgement: &str) -> ServerAction {
    say(verdict(judgement))
}

pub fn verdict(verdict: &str) -> Value {
    let is_open = verdict == "insufficient";
    json!({"summary": "Checked.", "verdicts": [{
        "candidateId": "GASTON-CANDIDATE-1", "verdict": verdict, "path": "src/cart.py", "line": 2,
        "side": "RIGHT", "confidence": 0.9, "rationale": "Read it.", "evidence": "Line 2 adds.",
        "evidenceComplete": !is_open, "evidenceScopes": ["GASTON-EVIDENCE-1"],
        "missingEvidenceKind": is_open.then_some("repository_reachability"),
        "missingEvidence": if is_open { "who calls `net_price`" } else { "" },
    }]})
}

#[derive(Clone)]
pub struct ReceivedRequest {
    pub headers: String,
    pub body: Value,
}

impl ReceivedRequest {
    /// The input tokens to report. So few for a long prompt would say that the server cut it.
    fn tokens(&self) -> usize {
        let bytes = self.body["messages"].to_string().len();
        if bytes < 6000 { 900 } else { bytes / 3 }
    }

    /// What the phase was asked at its start.
    pub fn prompt(&self) -> &str {
        self.body["messages"][1]["content"].as_str().unwrap()
    }

    /// The candidates that it asks about, if it is a verifier's request.
    pub fn candidates(&self) -> Option<Vec<Value>> {
        let (_, rest) = self.prompt().split_once("<candidates>\n")?;
        let (lines, _) = rest.split_once("\n</candidates>")?;
        Some(lines.lines().map(|line| line.parse().unwrap()).collect())
    }

    /// A verifier's answer, with what `judge` makes of each candidate's line.
    pub fn verdicts(&self, judge: impl Fn(u64) -> (&'static str, f64)) -> Option<ServerAction> {
        let verdicts = self.candidates()?.into_iter().map(|candidate| {
            let id = candidate["candidateId"].as_str().unwrap();
            let (_, anchor) = self.prompt().split_once(&format!("{id}, GASTON-EVIDENCE-")).unwrap();
            let handle = format!("GASTON-EVIDENCE-{}", anchor.split(' ').next().unwrap());
            let (verdict, confidence) = judge(candidate["line"].as_u64().unwrap());
            json!({
                "candidateId": id, "verdict": verdict, "confidence": confidence, "side": "RIGHT",
                "path": candidate["path"], "line": candidate["line"], "rationale": "Read it.",
                "evidence": "Seen.", "evidenceComplete": true, "evidenceScopes": [handle],
                "missingEvidenceKind": null, "missingEvidence": "",
            })
        });
        Some(say(json!({"summary": "Checked.", "verdicts": verdicts.collect::<Value>()})))
    }
}

pub struct Server {
    pub url: String,
    /// Whether its answers depend on the order of the requests.
    is_a_script: bool,
    seen: Arc<Mutex<Vec<ReceivedRequest>>>,
}

impl Server {
    /// Plays `script`, one act for each request. Past its end, requests get a 400.
    pub fn start(script: impl IntoIterator<Item = ServerAction>) -> Self {
        let mut script = Vec::from_iter(script).into_iter();
        let next =
            move |_: &_| script.next().unwrap_or_else(|| refuse(400, "the script has ended"));
        Self { is_a_script: true, ..Self::answering(next) }
    }

    /// Does what `answer` says to each request.
    pub fn answering(
        answer: impl FnMut(&ReceivedRequest) -> ServerAction + Send + 'static,
    ) -> Self {
        let answer = Mutex::new(answer);
        Self::side_by_side(move |request| answer.lock().unwrap()(request))
    }

    /// The same for several requests at once.
    pub fn side_by_side(
        answer: impl Fn(&ReceivedRequest) -> ServerAction + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let seen = Arc::<Mutex<Vec<_>>>::default();
        let log = Arc::clone(&seen);
        let serve = move |mut stream: TcpStream| {
            let request = read_request(&stream);
            let act = answer(&request);
            let counted = format!(r#""prompt_tokens":{}"#, request.tokens());
            log.lock().unwrap().push(request);
            match act {
                ServerAction::Drop => {}
                ServerAction::Hang => drop(copy(&mut stream, &mut sink())),
                ServerAction::Send(status, header, body) => {
                    let body = body.replace(r#""prompt_tokens":900"#, &counted);
                    let head =
                        format!("{header}connection: close\r\ncontent-length: {}", body.len());
                    let _ = write!(stream, "HTTP/1.1 {status} -\r\n{head}\r\n\r\n{body}");
                }
            }
        };
        thread::spawn(move || {
            thread::scope(|scope| {
                listener
                    .incoming()
                    .flatten()
                    .for_each(|stream| drop(scope.spawn(|| serve(stream))));
            });
        });
        Self { url, is_a_script: false, seen }
    }

    pub fn seen(&self) -> Vec<ReceivedRequest> {
        self.seen.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> ReceivedRequest {
    let mut reader = BufReader::new(stream);
    let mut headers = String::new();
    while reader.read_line(&mut headers).unwrap() > 2 {}
    let length = headers.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let body = serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap();
    ReceivedRequest { headers, body }
}

/// A repository whose branch `discount` breaks `src/cart.py`.
pub struct Repo(tempfile::TempDir);

impl Repo {
    pub fn new() -> Self {
        let repo = Self(tempfile::tempdir().unwrap());
        repo.git("init --quiet --initial-branch main");
        repo.write("AGENTS.md", "Money is in cents.\n");
        repo.write("src/cart.py", "def net_price(price, discount):\n    return price - discount\n");
        repo.write("src/till.py", "from cart import net_price\n\nprint(net_price(5, 1))\n");
        repo.commit("Start");
        repo.git("switch --quiet --create discount");
        repo.write("src/cart.py", "def net_price(price, discount):\n    return price + discount\n");
        repo.commit("Rework");
        repo
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, content: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn commit(&self, subject: &str) {
        self.git("add --all");
        self.git(&format!("commit --quiet --message {subject}"));
    }

    pub fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(self.path(""));
        git.envs(
            ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-01-01T00:00:00Z")),
        );
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]);
        let output = git.args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    pub fn retrial(&self, arguments: &str) -> Command {
        let mut retrial = Command::new(env!("CARGO_BIN_EXE_retrial"));
        retrial
            .current_dir(self.path(""))
            .env("RETRIAL_API_KEY", KEY)
            .args(arguments.split_whitespace());
        retrial
    }

    pub fn review_command(&self, server: &Server, more: &str) -> Command {
        let order = if server.is_a_script { "--parallel 1" } else { "" };
        self.retrial(&format!("review --model scripted --base-url {} {order} {more}", server.url))
    }

    /// Reviews the branch against `main`.
    pub fn review(&self, server: &Server, more: &str) -> RunOutput {
        self.review_command(server, &format!("--base main {more}")).output().unwrap().into()
    }

    pub fn json(&self, arguments: &str) -> Value {
        let ran =
            RunOutput::from(self.retrial(&format!("{arguments} --format json")).output().unwrap());
        ran.out.parse().unwrap_or_else(|_| panic!("{ran:?}"))
    }

    pub fn recording(&self, path: &str) -> Recording {
        let inputs = Inputs::open(&[self.path(path)], &[]).unwrap();
        let (mut bodies, inventory) = inputs.read(&ReadOptions::default(), &|_| (), |c| c.body);
        let Some(Body::Recording(recording)) = bodies.pop() else { panic!("{inventory:?}") };
        *recording
    }
}

#[derive(Debug)]
pub struct RunOutput {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for RunOutput {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: status.code().unwrap(), out, err }
    }
}
