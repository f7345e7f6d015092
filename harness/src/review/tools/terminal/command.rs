//! Splits a command into stages and words, and refuses what is more than a read-only pipeline.

use std::{fmt, mem::take, str::Chars};

use itertools::Itertools;

use super::refusal::Refusal;
use crate::text::trim;

const LONGEST_COMMAND: usize = 2000;
/// The programs that Gaston accepts. Fewer are simulated.
const READ_ONLY_PROGRAMS: &str = "awk base64 cat column comm cut diff expand file find fold grep \
    head join jq ls md5sum nl od paste printf pwd readlink rev rg sed sha1sum sha256sum sha512sum \
    sort stat strings tail tr tree uniq wc yq";
const FIND_ACTIONS: &str = "-delete -exec -execdir -fls -fprint -fprint0 -fprintf -ok -okdir";

/// One word of a command. It displays without its quotes.
#[derive(Clone, Debug, Default)]
pub struct Word(pub(super) Vec<Letter>);

/// Only a bare character can be a wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Letter {
    Bare(char),
    Quoted(char),
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(Letter::Bare(c) | Letter::Quoted(c))| write!(f, "{c}"))
    }
}

/// The words of each stage of `command`.
pub fn parse(command: &str) -> Result<Vec<Vec<Word>>, Refusal> {
    let command = trim(command);
    if command.len() > LONGEST_COMMAND || command.contains(['\0', '\r', '\n']) {
        return Err(Refusal::NotOneLine(LONGEST_COMMAND));
    }
    let stages = split(command)?;
    stages.iter().try_for_each(|words| check(words))?;
    Ok(stages)
}

fn split(command: &str) -> Result<Vec<Vec<Word>>, Refusal> {
    let mut stages = Vec::new();
    let mut words = Vec::new();
    let mut word: Option<Word> = None;
    let mut chars = command.chars();
    while let Some(c) = chars.next() {
        match c {
            ' ' | '\t' => words.extend(word.take()),
            '|' => {
                words.extend(word.take());
                stages.push(take(&mut words));
            }
            ';' | '&' | '<' | '>' | '(' | ')' | '`' => return Err(Refusal::Operator(c)),
            '\\' | '\'' | '"' => {
                let text = quoted(c, &mut chars)?;
                word.get_or_insert_default().0.extend(text.chars().map(Letter::Quoted));
            }
            _ => word.get_or_insert_default().0.push(Letter::Bare(c)),
        }
    }
    words.extend(word);
    stages.push(words);
    Ok(stages)
}

/// Reads what the quote or backslash `opening` protects.
fn quoted(opening: char, chars: &mut Chars) -> Result<String, Refusal> {
    let mut text = String::new();
    loop {
        let c = chars.next().ok_or(Refusal::OpenQuote)?;
        match (opening, c) {
            ('\\', _) => return Ok(c.into()),
            _ if c == opening => return Ok(text),
            ('"', '`') => return Err(Refusal::Operator(c)),
            ('"', '$') if chars.as_str().starts_with('(') => return Err(Refusal::Operator('(')),
            // As in a shell, any other backslash stays, so that "a\|b" reaches grep as it is typed.
            ('"', '\\') if chars.as_str().starts_with(['"', '\\', '$', '`']) => {
                text.extend(chars.next());
            }
            _ => text.push(c),
        }
    }
}

fn check(words: &[Word]) -> Result<(), Refusal> {
    let mut words = words.iter().map(Word::to_string);
    let program = words.next().ok_or(Refusal::EmptyStage)?;
    if !READ_ONLY_PROGRAMS.split(' ').contains(program.as_str()) {
        return Err(Refusal::Program(program));
    }
    match words.find(|word| is_forbidden(&program, word)) {
        Some(word) => Err(Refusal::Forbidden(format!("{program} {word}"))),
        None => Ok(()),
    }
}

fn is_forbidden(program: &str, word: &str) -> bool {
    let option = word.split_once('=').map_or(word, |(option, _)| option);
    let loads_script = word.starts_with("-f") || matches!(option, "--file" | "--from-file");
    match program {
        "find" => FIND_ACTIONS.split(' ').contains(word),
        "rg" => matches!(option, "--pre" | "--pre-glob"),
        "sed" | "jq" => loads_script,
        "awk" => loads_script || reaches_outside_awk(word),
        _ => false,
    }
}

fn reaches_outside_awk(script: &str) -> bool {
    let script = script.to_ascii_lowercase().replace('@', " @");
    let mut names = script.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '@');
    names.any(|name| matches!(name, "system" | "getline" | "@include" | "@load"))
}
