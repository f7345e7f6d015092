//! What the proxy passes on, what it keeps, and what it refuses.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    os::unix::fs::PermissionsExt,
    process::{Child, Stdio},
    sync::Barrier,
    thread,
    time::Duration,
};

use super::{REVIEWER, finds, record, run, with_script};
use crate::support::{KEY, Repo, RunOutput, Server, ServerAction};

#[test]
fn no_credential_is_stored_in_either_direction() {
    let repo = Repo::new();
    let echo =
        format!(r#"{{"error": "{KEY} and sent-cookie-0123456789 and set-cookie-0123456789"}}"#);
    let cookie = "set-cookie: id=set-cookie-0123456789; Path=/\r\n".to_owned();
    let server = Server::start([ServerAction::Send(401, cookie, echo)]);
    let script = r#"curl -s "$OPENAI_BASE_URL/chat/completions?key=query-key-0123456789" -d '{}' \
        -H "x-api-key: $OPENAI_API_KEY" -H 'cookie: a=sent-cookie-0123456789'"#;
    let ran = record(&repo, &server, "", script);
    let sent = &server.seen()[0].headers;
    assert!(sent.contains(KEY) && sent.contains("?key=query-key") && ran.out.contains(KEY));
    let stored = fs::read_to_string(repo.path("run.jsonl")).unwrap();
    assert!(stored.contains(r#""status":401"#) && !stored.contains("0123456789"), "{stored}");
    assert_eq!(repo.path("run.jsonl").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn only_its_own_path_is_passed_on_and_no_redirect_is_followed() {
    let repo = Repo::new();
    let elsewhere = Server::start([finds()]);
    let location = format!("location: {}/chat/completions\r\n", elsewhere.url);
    let server = Server::start([ServerAction::Send(307, location, String::new())]);
    let script = r#"for url in "${OPENAI_BASE_URL%/*}/v1/a" "$OPENAI_BASE_URL/../a" "$OPENAI_BASE_URL/a"; do
        curl -sL --path-as-is -o /dev/null -w '%{http_code} ' -d '{}' "$url"; done"#;
    let ran = record(&repo, &server, "", script);
    assert!(ran.out == "404 404 502 " && ran.err.contains("redirect"), "{ran:?}");
    assert_eq!([server.seen().len(), elsewhere.seen().len()], [1, 0]);
}

#[test]
fn requests_are_passed_on_side_by_side() {
    let repo = Repo::new();
    let all_have_come = Barrier::new(8);
    let server = Server::side_by_side(move |_| (all_have_come.wait(), finds()).1);
    let script = "for n in 1 2 3 4 5 6 7 8; do ask $n >/dev/null & done; wait";
    assert!(record(&repo, &server, "", script).err.contains("for 8 requests"));
    assert_eq!(run(&repo, "rerun run.jsonl", script).code, 0);
}

#[test]
fn a_kill_loses_no_reply_that_the_reviewer_has_had() {
    let repo = Repo::new();
    let arguments =
        format!("record --upstream {} --output run.jsonl", Server::start([finds()]).url);
    let killed = with_script(&repo, &arguments, &format!("{REVIEWER}; kill -KILL $PPID")).output();
    assert_eq!(killed.unwrap().status.code(), None);
    assert_eq!(run(&repo, "rerun run.jsonl", REVIEWER).code, 0);
}

#[test]
fn a_request_over_the_limit_is_refused() {
    let repo = Repo::new();
    let server = Server::start([]);
    let script =
        r#"head -c 68000000 /dev/zero | curl -s --data-binary @- "$OPENAI_BASE_URL/responses""#;
    let ran = record(&repo, &server, "", script);
    assert!(
        ran.err.contains("larger than the limit of 64 MiB") && server.seen().is_empty(),
        "{ran:?}"
    );
}

const FIRST_EVENT: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"first\"}}]}\n\n";
const LAST_EVENTS: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"last\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";

/// A recording in progress, of a stream that has had its first event and is not over.
struct OpenStream {
    retrial: Child,
    client: BufReader<TcpStream>,
    provider: TcpStream,
}

impl OpenStream {
    /// The test is the client, while the reviewer waits for the end of its input.
    fn start(repo: &Repo) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let arguments = format!(
            "record --upstream http://{} --output run.jsonl",
            listener.local_addr().unwrap()
        );
        let mut command = with_script(repo, &arguments, "echo $OPENAI_BASE_URL; cat");
        let mut retrial = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut url = String::new();
        BufReader::new(retrial.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        let (address, path) = url.trim().trim_start_matches("http://").split_once('/').unwrap();

        let mut client = TcpStream::connect(address).unwrap();
        write!(
            client,
            "POST /{path}/chat/completions HTTP/1.1\r\nhost: a\r\ncontent-length: 2\r\n\r\n{{}}"
        )
        .unwrap();
        let (mut provider, _) = listener.accept().unwrap();
        BufReader::new(&provider).read_until(b'}', &mut Vec::new()).unwrap();
        let length = FIRST_EVENT.len() + LAST_EVENTS.len();
        write!(provider, "HTTP/1.1 200 OK\r\ncontent-length: {length}\r\n\r\n{FIRST_EVENT}")
            .unwrap();
        let mut client = BufReader::new(client);
        // This would never return if the proxy waited for the whole reply.
        assert!((&mut client).lines().any(|line| line.unwrap().contains("first")));
        Self { retrial, client, provider }
    }
}

#[test]
fn a_reply_is_recorded_whole_although_the_client_hangs_up() {
    let repo = Repo::new();
    let OpenStream { retrial, mut client, mut provider } = OpenStream::start(&repo);
    client.get_ref().shutdown(std::net::Shutdown::Write).unwrap();
    _ = client.read_to_end(&mut Vec::new());
    for byte in LAST_EVENTS.bytes() {
        provider.write_all(&[byte]).unwrap();
        thread::sleep(Duration::from_millis(2));
    }
    let ran = RunOutput::from(retrial.wait_with_output().unwrap());
    assert!(ran.err.contains("hung up before the end of a reply"), "{ran:?}");
    let again =
        run(&repo, "rerun run.jsonl", r#"curl -s -d '{}' "$OPENAI_BASE_URL/chat/completions""#);
    assert_eq!(again.out, [FIRST_EVENT, LAST_EVENTS].concat());
}

#[test]
fn a_reply_that_breaks_off_is_never_served() {
    let repo = Repo::new();
    let OpenStream { retrial, mut client, provider } = OpenStream::start(&repo);
    drop(provider);
    _ = client.read_to_end(&mut Vec::new());
    let ran = RunOutput::from(retrial.wait_with_output().unwrap());
    assert!(ran.err.contains("a reply broke off"), "{ran:?}");
    let again =
        run(&repo, "rerun run.jsonl", r#"curl -s -d '{}' "$OPENAI_BASE_URL/chat/completions""#);
    assert!(again.code == 1 && !again.out.contains("first"), "{again:?}");
}
