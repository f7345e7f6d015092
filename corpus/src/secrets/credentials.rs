//! Credentials in text: where they are, and the text without them.

use std::{
    borrow::Cow,
    io::{self, Read},
    sync::LazyLock,
};

use itertools::Itertools;
use regex::bytes::{Captures, Regex};
use serde::Serialize;
use strum::{Display, VariantArray};

/// What [`scrub`] leaves in a credential's place. No pattern matches it.
pub const REDACTED: &str = "<redacted>";

/// How much of a stream is searched at a time.
const WINDOW: usize = 1 << 20;
/// How much of a window is searched again with the next, so that no credential is cut in two.
const OVERLAP: usize = 1 << 12;

/// A kind of credential.
#[derive(
    Clone,
    Copy,
    Debug,
    Display,
    VariantArray,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize
)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the display names are the documentation")]
pub enum Kind {
    #[strum(to_string = "OpenRouter key")]
    OpenrouterKey,
    #[strum(to_string = "Anthropic key")]
    AnthropicKey,
    #[strum(to_string = "OpenAI key")]
    OpenaiKey,
    #[strum(to_string = "GitHub token")]
    GithubToken,
    #[strum(to_string = "value assigned to a provider key variable")]
    AssignedKey,
}

impl Kind {
    /// A pattern whose one group is the secret.
    fn pattern(self) -> &'static str {
        match self {
            Self::OpenrouterKey => r"(sk-or-v1-[\w-]{32,})",
            Self::AnthropicKey => r"(sk-ant-[a-z]+\d\d-[\w-]{32,})",
            // Words such as `task-proj-` end in `sk-`, so a short or hyphenated tail is not enough.
            Self::OpenaiKey => r"(sk-(?:(?:proj|svcacct|admin)-[\w-]{64,}|[[:alnum:]]{48,}))",
            Self::GithubToken => r"(github_pat_\w{30,}|gh[pousr]_[[:alnum:]]{30,})",
            // Code and examples assign to the other providers' variables too often to flag more
            // than their keys, which the patterns above find. A backslash starts an escape.
            Self::AssignedKey => {
                r#"OPENROUTER_API_KEY[ \t]*=[ \t]*([[:graph:]&&[^"'`$<{=\\]][[:graph:]&&[^"'`\\]]*)"#
            }
        }
    }
}

static ANY: LazyLock<Regex> = LazyLock::new(|| {
    let any = Kind::VARIANTS.iter().map(|kind| kind.pattern()).join("|");
    Regex::new(&format!("(?-u){any}")).expect("the patterns are valid")
});

/// Where a credential is. It holds nothing of the secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Leak {
    /// The line, from 1.
    pub line: u64,
    /// What was found.
    pub kind: Kind,
}

/// The credentials in `content`: each kind once for each line.
pub fn find(content: &[u8]) -> Vec<Leak> {
    let mut leaks = Vec::new();
    search(content, 1, &mut leaks);
    tidy(leaks)
}

/// Like [`find`], in constant memory, for a stored file: it may be zstd-compressed or UTF-16.
pub fn find_in_file(mut file: impl Read) -> io::Result<Vec<Leak>> {
    let mut magic = Vec::new();
    file.by_ref().take(4).read_to_end(&mut magic)?;
    let is_zstd = matches!(magic[..], [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18]);
    let file = magic.as_slice().chain(file);
    if is_zstd { find_in_stream(zstd::Decoder::new(file)?) } else { find_in_stream(file) }
}

/// `text` with each credential replaced by [`REDACTED`]. JSON stays valid.
pub fn scrub(text: &str) -> Cow<'_, str> {
    let (mut clean, mut copied) = (String::new(), 0);
    for found in ANY.captures_iter(text.as_bytes()) {
        let (_, secret) = secret(&found);
        clean.extend([&text[copied..secret.start], REDACTED]);
        copied = secret.end;
    }
    if copied == 0 { text.into() } else { (clean + &text[copied..]).into() }
}

fn find_in_stream(stream: impl Read) -> io::Result<Vec<Leak>> {
    let mut text =
        encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).build(stream);
    let (mut window, mut first_line, mut leaks) = (Vec::new(), 1, Vec::new());
    loop {
        let read = text.by_ref().take(WINDOW as u64).read_to_end(&mut window)?;
        search(&window, first_line, &mut leaks);
        if read < WINDOW {
            return Ok(tidy(leaks));
        }
        let done = window.len() - OVERLAP;
        first_line += newlines(&window[..done]);
        window.drain(..done);
    }
}

fn search(content: &[u8], mut line: u64, leaks: &mut Vec<Leak>) {
    let mut counted = 0;
    for found in ANY.captures_iter(content) {
        let (kind, secret) = secret(&found);
        line += newlines(&content[counted..secret.start]);
        counted = secret.start;
        leaks.push(Leak { line, kind });
    }
}

fn secret(found: &Captures) -> (Kind, std::ops::Range<usize>) {
    let mut groups = Kind::VARIANTS.iter().zip(found.iter().skip(1));
    groups.find_map(|(&kind, group)| Some((kind, group?.range()))).expect("one pattern matched")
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

    fn fake(prefix: &str, length: usize) -> String {
        format!("{prefix}{}", "x".repeat(length))
    }

    fn assigned(value: &str) -> String {
        ["OPENROUTER_API_KEY", value].join("=")
    }

    #[test]
    fn each_kind_is_found_from_its_shortest_length_and_scrubbed() {
        for (prefix, length, kind) in [
            ("sk-or-v1-", 32, Kind::OpenrouterKey),
            ("sk-ant-api03-", 32, Kind::AnthropicKey),
            ("sk-proj-", 64, Kind::OpenaiKey),
            ("sk-", 48, Kind::OpenaiKey),
            ("github_pat_", 30, Kind::GithubToken),
            ("ghs_", 30, Kind::GithubToken),
        ] {
            let text = format!("é\n\"{}\"\n", fake(prefix, length));
            assert_eq!(find(text.as_bytes()), [Leak { line: 2, kind }]);
            assert_eq!(scrub(&text), "é\n\"<redacted>\"\n");
            assert_eq!(find(fake(prefix, length - 1).as_bytes()), []);
        }
    }

    #[test]
    fn an_assignment_counts_unless_it_is_empty_or_a_placeholder() {
        assert_eq!(scrub(&assigned(" abc\\nnext")), assigned(" <redacted>\\nnext"));
        for harmless in ["", "\nNEXT=1", "$KEY", "<key>", "\"\"", "{{ key }}", "= other", REDACTED]
        {
            assert_eq!(find(assigned(harmless).as_bytes()), [], "{harmless}");
        }
    }

    #[test]
    fn a_file_is_searched_across_windows_and_inside_zstd_and_utf16() {
        for line in [1, WINDOW - OVERLAP - 9, WINDOW - 50, WINDOW - 9, 2 * WINDOW + 1] {
            let text = "\n".repeat(line - 1) + &fake("ghp_", 36) + &" ".repeat(OVERLAP);
            let expected = [Leak { line: line as u64, kind: Kind::GithubToken }];
            assert_eq!(find_in_file(text.as_bytes()).unwrap(), expected);
        }
        let text = format!("\u{feff}a\r\n{}", fake("ghp_", 36));
        let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let packed = zstd::encode_all(wide.as_slice(), 1).unwrap();
        assert_eq!(find_in_file(packed.as_slice()).unwrap(), find(text.as_bytes()));
        assert!(find_in_file(&packed[..packed.len() - 3]).is_err());
    }
}
