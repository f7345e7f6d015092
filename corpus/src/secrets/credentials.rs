//! Credentials in text: where they are, and the text without them.

use std::{
    borrow::Cow,
    io::{self, Read},
    ops::Range,
};

use itertools::Itertools;
use serde::Serialize;
use strum::Display;

use super::{KnownSecret, pem, tokens};

/// What [`scrub`] leaves in a credential's place. No pattern matches it.
pub const REDACTED: &str = "<redacted>";

/// How much of a stream is read at a time.
const WINDOW: usize = 1 << 20;
/// How much text on either side of a credential can decide whether it is one.
const CONTEXT: usize = 3 * pem::LONGEST_BODY;

/// A kind of credential.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CredentialKind {
    #[strum(to_string = "OpenRouter key")]
    OpenrouterKey,
    #[strum(to_string = "Anthropic key")]
    AnthropicKey,
    #[strum(to_string = "OpenAI key")]
    OpenaiKey,
    #[strum(to_string = "GitHub token")]
    GithubToken,
    #[strum(to_string = "AWS key")]
    AwsKey,
    #[strum(to_string = "Google key")]
    GoogleKey,
    #[strum(to_string = "Slack token")]
    SlackToken,
    #[strum(to_string = "private key")]
    PrivateKey,
    #[strum(to_string = "value assigned to a provider key variable")]
    AssignedKey,
    #[strum(to_string = "API key of this run")]
    KnownSecret,
}

/// Where a credential is. It holds nothing of the secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Leak {
    /// The line that it starts on, from 1.
    pub line: u64,
    /// What was found.
    pub kind: CredentialKind,
}

/// A text without its credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scrubbed<'a> {
    /// The text, with [`REDACTED`] in place of each. It has as many lines as before.
    pub text: Cow<'a, str>,
    /// What was taken out, by line: each kind once for each line.
    pub redacted: Vec<Leak>,
}

/// One credential, by its byte offsets.
pub(super) struct Credential {
    pub(super) kind: CredentialKind,
    /// Where it is reported to be.
    pub(super) start: usize,
    /// Its secret parts. A private key has one on each line.
    pub(super) parts: Vec<Range<usize>>,
}

impl Credential {
    pub(super) fn in_one_part(kind: CredentialKind, part: Range<usize>) -> Self {
        Self { kind, start: part.start, parts: vec![part] }
    }
}

/// Takes out of `text` all that has the shape of a credential, and `known` whatever its shape.
/// Every other character stays, so code means what it did, and a diff or JSON stays valid.
pub fn scrub<'a>(text: &'a str, known: Option<&KnownSecret>) -> Scrubbed<'a> {
    let mut found = credentials(text.as_bytes());
    for place in known.iter().flat_map(|known| known.places_in(text)) {
        found.push(Credential::in_one_part(CredentialKind::KnownSecret, place));
    }
    if found.is_empty() {
        return Scrubbed { text: text.into(), redacted: Vec::new() };
    }
    let mut clean = String::with_capacity(text.len());
    let mut copied = 0;
    for part in found.iter().flat_map(|found| &found.parts).sorted_by_key(|part| part.start) {
        // Parts that overlap become one, so that no end of either is left.
        if part.start >= copied {
            clean.push_str(&text[copied..part.start]);
            clean.push_str(REDACTED);
        }
        copied = copied.max(part.end);
    }
    clean.push_str(&text[copied..]);
    Scrubbed { text: clean.into(), redacted: tidy(leaks(text.as_bytes(), 1, found)) }
}

/// The credentials in a stored file, which may be zstd-compressed or UTF-16: each kind once for
/// each line. It runs in constant memory.
pub fn find_in_file(mut file: impl Read) -> io::Result<Vec<Leak>> {
    let mut magic = Vec::new();
    file.by_ref().take(4).read_to_end(&mut magic)?;
    let is_zstd = matches!(magic[..], [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18]);
    let file = magic.as_slice().chain(file);
    if is_zstd { find_in_stream(zstd::Decoder::new(file)?) } else { find_in_stream(file) }
}

/// Windows overlap, and each answers only for the part of it that has its whole context.
fn find_in_stream(stream: impl Read) -> io::Result<Vec<Leak>> {
    let mut text =
        encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).build(stream);
    let mut window = Vec::new();
    let mut first_line = 1;
    let mut answered = 0;
    let mut all = Vec::new();
    loop {
        let is_last = text.by_ref().take(WINDOW as u64).read_to_end(&mut window)? < WINDOW;
        let end = if is_last { window.len() } else { window.len() - CONTEXT };
        let mut found = credentials(&window);
        found.retain(|credential| (answered..end).contains(&credential.start));
        all.extend(leaks(&window, first_line, found));
        if is_last {
            return Ok(tidy(all));
        }
        first_line += newlines(&window[..end - CONTEXT]);
        window.drain(..end - CONTEXT);
        answered = CONTEXT;
    }
}

fn credentials(content: &[u8]) -> Vec<Credential> {
    let mut found = tokens::find(content);
    found.extend(pem::find(content));
    found
}

/// The line of each credential. One that two searches found goes by the first one's kind.
fn leaks(content: &[u8], first_line: u64, mut found: Vec<Credential>) -> Vec<Leak> {
    found.sort_by_key(|credential| credential.start);
    found.dedup_by_key(|credential| credential.start);
    let mut line = first_line;
    let mut counted = 0;
    let leak = |Credential { kind, start, .. }| {
        line += newlines(&content[counted..start]);
        counted = start;
        Leak { line, kind }
    };
    found.into_iter().map(leak).collect()
}

fn newlines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

fn tidy(leaks: Vec<Leak>) -> Vec<Leak> {
    leaks.into_iter().sorted().dedup().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_found_once_wherever_a_window_ends() {
        let token = format!("ghp_{}", "x".repeat(36));
        let body = format!("{}\n", "Qz7k".repeat(16)).repeat(25);
        let key = format!("-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----");
        // Cut after 39 characters, this would have the shape of a key.
        let too_long = format!("AIza{}", "x".repeat(60));
        for edge in [WINDOW - 2 * CONTEXT, WINDOW - CONTEXT, WINDOW] {
            for blank_lines in [edge - 900, edge - 39, edge] {
                let find = |text: &str| {
                    let text = "\n".repeat(blank_lines) + text + &" ".repeat(2 * CONTEXT);
                    find_in_file(text.as_bytes()).unwrap()
                };
                let line = blank_lines as u64 + 1;
                assert_eq!(find(&token), [Leak { line, kind: CredentialKind::GithubToken }]);
                assert_eq!(find(&key), [Leak { line, kind: CredentialKind::PrivateKey }]);
                assert_eq!(find(&too_long), []);
            }
        }
    }

    #[test]
    fn a_file_is_searched_inside_zstd_and_utf16() {
        let text = format!("\u{feff}a\r\nghp_{}", "x".repeat(36));
        let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let packed = zstd::encode_all(wide.as_slice(), 1).unwrap();
        let expected = [Leak { line: 2, kind: CredentialKind::GithubToken }];
        assert_eq!(find_in_file(packed.as_slice()).unwrap(), expected);
        assert!(find_in_file(&packed[..packed.len() - 3]).is_err());
    }
}
