//! Rewrites the regular expressions of `grep` and `sed` in the syntax of ripgrep's engine.
//!
//! The result matches bytes, as those programs do in the C locale.

use super::refusal::Refusal;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Syntax {
    #[default]
    Basic,
    Extended,
}

pub(super) fn translate(pattern: &str, syntax: Syntax) -> Result<String, Refusal> {
    let is_basic = syntax == Syntax::Basic;
    let mut regex = String::new();
    let mut rest = pattern.as_bytes();
    let mut previous = Token::Start;
    let mut open_groups = 0_usize;
    while let Some(first) = rest.split_off_first() {
        let is_escaped = *first == b'\\';
        let byte = if is_escaped { rest.split_off_first() } else { Some(first) };
        let byte = *byte.ok_or_else(|| Refusal::pattern("it ends in a backslash."))?;
        // These need a backslash in basic syntax, and must have none in extended syntax.
        let is_operator = is_escaped == is_basic;
        let can_repeat = matches!(previous, Token::Atom | Token::Repeat);
        let (token, text) = match byte {
            b'(' if is_operator => {
                open_groups += 1;
                (Token::Start, "(?:".into())
            }
            b')' if is_operator && (is_basic || open_groups > 0) => {
                open_groups = open_groups.saturating_sub(1);
                (Token::Atom, ")".into())
            }
            b'|' if is_operator => (Token::Start, "|".into()),
            b'+' | b'?' if is_operator && can_repeat => (Token::Repeat, char::from(byte).into()),
            b'*' if !is_escaped && can_repeat => (Token::Repeat, "*".into()),
            b'*' | b'+' | b'?' if !is_escaped && !is_basic => {
                return Err(Refusal::pattern("a `*`, `+` or `?` has nothing to repeat."));
            }
            b'{' if is_operator => match interval(&mut rest, syntax) {
                Some(interval) => (Token::Repeat, interval),
                None if is_basic => return Err(Refusal::pattern("`\\{` opens no count.")),
                None => (Token::Atom, literal(byte)),
            },
            _ if is_escaped => (Token::Atom, escape(byte)?),
            b'^' if !is_basic || previous == Token::Start => (Token::Anchor, "^".into()),
            b'$' if !is_basic || ends_branch(rest) => (Token::Anchor, "$".into()),
            b'.' => (Token::Atom, ".".into()),
            b'[' => (Token::Atom, bracket(&mut rest)?),
            _ => (Token::Atom, literal(byte)),
        };
        // Here `a+?` repeats `a+`, where the engine would read a lazy `+`.
        let would_be_lazy = previous == Token::Repeat && text == "?";
        regex.push_str(if would_be_lazy { "{0,1}" } else { &text });
        previous = token;
    }
    Ok(regex)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    /// Of the pattern, a group or an alternative.
    Start,
    Anchor,
    Atom,
    Repeat,
}

fn ends_branch(rest: &[u8]) -> bool {
    rest.is_empty() || rest.starts_with(b"\\)") || rest.starts_with(b"\\|")
}

fn literal(byte: u8) -> String {
    match byte {
        b' '..=b'~' => regex::escape(&char::from(byte).to_string()),
        _ => format!("\\x{byte:02X}"),
    }
}

fn escape(byte: u8) -> Result<String, Refusal> {
    let letter = char::from(byte);
    match letter {
        'w' | 'W' | 's' | 'S' | 'b' | 'B' | '<' | '>' => Ok(format!("\\{letter}")),
        '`' => Ok("^".into()),
        '\'' => Ok("$".into()),
        '1'..='9' => Err(Refusal::pattern("backreferences are not available.")),
        // The real grep looks for a plain `d` when it is given `\d`, which nobody means.
        _ if letter.is_ascii_alphabetic() => {
            Err(Refusal::pattern(format!("`\\{letter}` has no meaning in this syntax. Use rg.")))
        }
        _ => Ok(literal(byte)),
    }
}

/// Reads the rest of a count such as `{2,5}`, if that is what follows.
fn interval(rest: &mut &[u8], syntax: Syntax) -> Option<String> {
    let length = rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b',')).count();
    let (bounds, after) = rest.split_at(length);
    let closing: &[u8] = if syntax == Syntax::Basic { b"\\}" } else { b"}" };
    let least = if *bounds.first()? == b',' { "0" } else { "" };
    *rest = after.strip_prefix(closing)?;
    Some(format!("{{{least}{}}}", String::from_utf8_lossy(bounds)))
}

/// Reads the rest of a class such as `[^a-z[:digit:]]`, in which a backslash is plain text.
fn bracket(rest: &mut &[u8]) -> Result<String, Refusal> {
    let negation = if rest.starts_with(b"^") { "^" } else { "" };
    *rest = &rest[negation.len()..];
    let mut members = String::new();
    loop {
        let (member, length) = match **rest {
            [] => return Err(Refusal::pattern("a `[` is not closed.")),
            [b']', ..] if !members.is_empty() => {
                *rest = &rest[1..];
                return Ok(format!("[{negation}{members}]"));
            }
            [b'[', b':' | b'.' | b'=', ..] => named_class(rest)?,
            [from, b'-', to, ..] if to != b']' => (format!("{}-{}", literal(from), literal(to)), 3),
            [byte, ..] => (literal(byte), 1),
        };
        members.push_str(&member);
        *rest = &rest[length..];
    }
}

fn named_class(text: &[u8]) -> Result<(String, usize), Refusal> {
    let names = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit";
    let mut classes = names.split(' ').map(|name| format!("[:{name}:]"));
    let class = classes.find(|class| text.starts_with(class.as_bytes()));
    let class = class.ok_or_else(|| Refusal::pattern(format!("the classes are: {names}.")))?;
    let length = class.len();
    Ok((class, length))
}
