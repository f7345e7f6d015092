//! Keys and tokens that are one word, known by the shape of their value.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::{Captures, Regex};

use super::{CredentialKind, credentials::Credential, words::reads_as_words};

/// A kind of token, as patterns.
struct Shape {
    kind: CredentialKind,
    /// What must stand before a value that has no prefix of its own. It is not secret.
    label: &'static str,
    prefix: &'static str,
    /// What follows the prefix in the tokens that the provider issues. It says exactly where a
    /// token ends, and nothing else has this shape.
    issued: Option<&'static str>,
    /// What follows it in a token of another length. Code can have this shape too.
    loose: Option<&'static str>,
}

/// Where two shapes match at one place, the earlier names the kind.
const SHAPES: [Shape; 16] = [
    Shape::new(CredentialKind::OpenrouterKey, "sk-or-v1-").issued("[[:alnum:]]{64}").loose(r"[\w-]{32,}"),
    Shape::new(CredentialKind::AnthropicKey, r"sk-ant-[a-z]+\d\d-")
        .issued(r"[\w-]{93}AA")
        .loose(r"[\w-]{32,}"),
    Shape::new(CredentialKind::OpenaiKey, "sk-(?:proj|svcacct|admin)-")
        .issued(r"[\w-]{74}T3BlbkFJ[\w-]{74}|[\w-]{58}T3BlbkFJ[\w-]{58}")
        .loose(r"[\w-]{48,}"),
    Shape::new(CredentialKind::OpenaiKey, "sk-").issued("[[:alnum:]]{48}").loose("[[:alnum:]]{48,}"),
    Shape::new(CredentialKind::GithubToken, "github_pat_")
        .issued("[[:alnum:]]{22}_[[:alnum:]]{59}")
        .loose(r"\w{30,}"),
    Shape::new(CredentialKind::GithubToken, "gh[pousr]_").issued("[[:alnum:]]{36}").loose("[[:alnum:]]{30,}"),
    Shape::new(CredentialKind::AwsKey, "AKIA|ASIA").issued("[A-Z0-9]{16}"),
    // The secret half follows its name, or its id as in the file that AWS hands out.
    Shape::new(CredentialKind::AwsKey, "")
        .after(concat!(
            r"(?:(?i:secret[_. -]?access[_. -]?key|aws[_.-]?secret(?:[_.-]?key)?)|A[KS]IA[A-Z0-9]{16})",
            // Punctuation, and up to two words such as a type, `value` or another name for the secret.
            r"(?:(?:[[:punct:]\s]|\\n){1,40}?\w{1,20}){0,2}?(?:[[:punct:]\s]|\\n){1,40}?",
        ))
        .loose(r"[[:alnum:]/+]{40}"),
    Shape::new(CredentialKind::GoogleKey, "AIza").issued(r"[\w-]{35}"),
    Shape::new(CredentialKind::GoogleKey, "GOCSPX-").issued(r"[\w-]{28}"),
    Shape::new(CredentialKind::SlackToken, "xox[abceoprs]-")
        .issued(r"(?:\d+-){1,4}[[:alnum:]]{24,}")
        .loose(r"(?:\d+-){1,4}[[:alnum:]]{10,}|[[:alnum:]]{24,}"),
    Shape::new(CredentialKind::SlackToken, "xapp-").issued(r"\d-[A-Z0-9]+-\d+-[[:alnum:]]{24,}"),
    Shape::new(CredentialKind::SlackToken, "")
        .after(r"hooks\.slack\.com\\*/services\\*/T[A-Z0-9]+\\*/B[A-Z0-9]+\\*/")
        .issued("[[:alnum:]]{24}"),
    Shape::new(CredentialKind::SlackToken, "")
        .after(r"hooks\.slack\.com\\*/(?:triggers|workflows)\\*/(?:[A-Z0-9]+\\*/){2,3}")
        .issued("[[:alnum:]]{24,32}"),
    Shape::new(CredentialKind::GoogleKey, r"ya29\.(?:[a-z]\.)?").loose(r"[\w-]{64,}"),
    Shape::new(CredentialKind::AssignedKey, "")
        .after(r#"OPENROUTER_API_KEY[ \t]*=[\\"' \t]*"#)
        .issued("[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}")
        .loose("(?:[[:alnum:]]{2,8}[_-]){0,3}[[:alnum:]]{24,}"),
];

static PATTERNS: LazyLock<[Regex; SHAPES.len()]> =
    LazyLock::new(|| SHAPES.each_ref().map(Shape::pattern));

/// An escape that ends in a letter or digit, as in JSON, a URL or a terminal's colours.
static ENDS_IN_ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let escape =
        r"(?-u)(?:\\[a-z]|(?:\\u[[:xdigit:]]{2}|\\x|%)[[:xdigit:]]{2}|\\[0-7]{1,3}|\[[\d;]*m)$";
    Regex::new(escape).expect("the pattern is valid")
});
const LONGEST_ESCAPE: usize = 16;

pub(super) fn find(content: &[u8]) -> Vec<Credential> {
    let mut found = Vec::new();
    for (shape, pattern) in SHAPES.iter().zip(PATTERNS.iter()) {
        let tokens = pattern.captures_iter(content).filter_map(|at| shape.token(content, &at));
        found.extend(tokens.map(|token| Credential::in_one_part(shape.kind, token)));
    }
    found
}

impl Shape {
    const fn new(kind: CredentialKind, prefix: &'static str) -> Self {
        Self { kind, label: "", prefix, issued: None, loose: None }
    }

    const fn after(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    const fn issued(self, pattern: &'static str) -> Self {
        Self { issued: Some(pattern), ..self }
    }

    const fn loose(self, pattern: &'static str) -> Self {
        Self { loose: Some(pattern), ..self }
    }

    fn pattern(&self) -> Regex {
        let Self { label, prefix, .. } = self;
        let issued = self.issued.map(|body| format!("(?<issued>{body})"));
        let loose = self.loose.map(|body| format!("(?<loose>{body})"));
        let body = Vec::from_iter(issued.into_iter().chain(loose)).join("|");
        let pattern = format!("(?-u){label}(?<prefix>{prefix})(?:{body})(?:[^[:alnum:]]|$)");
        Regex::new(&pattern).expect("the patterns are valid")
    }

    /// The token in a match, unless the match is code.
    fn token(&self, content: &[u8], found: &Captures) -> Option<Range<usize>> {
        let prefix = found.name("prefix")?;
        // `task-` ends in `sk-`, and `laughs_` in `ghs_`. No word ends in a longer prefix.
        if (1..=4).contains(&prefix.len()) && continues_a_word(&content[..prefix.start()]) {
            return None;
        }
        let end = match found.name("issued") {
            Some(body) if prefix.as_bytes() == b"ASIA" => {
                // Without a digit it is likelier a constant, such as ASIAPACIFICSOUTHEAST.
                body.as_bytes().iter().any(u8::is_ascii_digit).then_some(body.end())?
            }
            Some(body) => body.end(),
            None => self.loose_end(content, found.name("loose")?.range())?,
        };
        Some(prefix.start()..end)
    }

    /// Where a token of no fixed length ends, if `body` is one at all.
    fn loose_end(&self, content: &[u8], body: Range<usize>) -> Option<usize> {
        let mut text = &content[body.clone()];
        let is_code = match content[body.end..] {
            [b'(' | b'[', ..] => true,
            // A value without a prefix may be the start of a longer name or of an expression.
            [b'.', next, ..] => self.prefix.is_empty() && next.is_ascii_alphabetic(),
            [b'_' | b'/' | b'+', ..] => self.prefix.is_empty(),
            _ => false,
        };
        if is_code {
            // What follows the last minus sign is a name that is called or indexed.
            text = &text[..memchr::memrchr(b'-', text)?];
        }
        // Hyphens at the end belong to `-->` or `->`.
        while let [rest @ .., b'-'] = text {
            text = rest;
        }
        (!reads_as_words(text)).then_some(body.start + text.len())
    }
}

fn continues_a_word(before: &[u8]) -> bool {
    let end = &before[before.len().saturating_sub(LONGEST_ESCAPE)..];
    end.last().is_some_and(u8::is_ascii_alphanumeric) && !ENDS_IN_ESCAPE.is_match(end)
}
