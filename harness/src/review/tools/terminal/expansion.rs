//! What a shell does to unquoted words: `{a,b}` first, then wildcards.

use itertools::Itertools;

use super::{
    command::{Letter, Word},
    glob::Glob,
    refusal::Refusal,
    workspace::{Workspace, join},
};

const MOST_ALTERNATIVES: usize = 100;
const MOST_WORDS: usize = 100_000;

pub(super) fn expand(words: &[Word], workspace: &Workspace) -> Result<Vec<String>, Refusal> {
    let mut expanded = Vec::new();
    for word in words {
        for word in expand_braces(word)? {
            let paths = matching_paths(&word, workspace)?;
            if paths.is_empty() {
                expanded.push(word.to_string());
            }
            expanded.extend(paths);
            if expanded.len() > MOST_WORDS {
                return Err(Refusal::TooMany(MOST_WORDS, "arguments to a program"));
            }
        }
    }
    Ok(expanded)
}

fn expand_braces(word: &Word) -> Result<Vec<Word>, Refusal> {
    let mut words = Vec::new();
    let mut pending = vec![word.clone()];
    while let Some(word) = pending.pop() {
        match (0..word.0.len()).find_map(|start| alternatives_at(&word.0, start)) {
            Some(alternatives) => pending.extend(alternatives.into_iter().rev()),
            None => words.push(word),
        }
        if words.len() + pending.len() > MOST_ALTERNATIVES {
            return Err(Refusal::TooMany(MOST_ALTERNATIVES, "alternatives in braces"));
        }
    }
    Ok(words)
}

/// A word for each alternative, if a list in braces opens at `start`.
fn alternatives_at(letters: &[Letter], start: usize) -> Option<Vec<Word>> {
    if letters[start] != Letter::Bare('{') {
        return None;
    }
    let mut depth = 0;
    let mut borders = vec![start];
    for (position, letter) in letters.iter().enumerate().skip(start + 1) {
        match letter {
            Letter::Bare('{') => depth += 1,
            Letter::Bare('}') if depth > 0 => depth -= 1,
            Letter::Bare(',') if depth == 0 => borders.push(position),
            Letter::Bare('}') => {
                borders.push(position);
                let with_alternative = |(from, to): (&usize, &usize)| {
                    let alternative = &letters[from + 1..*to];
                    Word([&letters[..start], alternative, &letters[position + 1..]].concat())
                };
                let has_comma = borders.len() > 2;
                let words = borders.iter().tuple_windows().map(with_alternative);
                return has_comma.then(|| words.collect());
            }
            _ => {}
        }
    }
    None
}

fn matching_paths(word: &Word, workspace: &Workspace) -> Result<Vec<String>, Refusal> {
    if !has_wildcard(&word.0) {
        return Ok(Vec::new());
    }
    let is_slash = |letter: &Letter| matches!(letter, Letter::Bare('/') | Letter::Quoted('/'));
    let root = if word.0.first().is_some_and(is_slash) { "/" } else { "" };
    let mut paths = vec![root.to_owned()];
    for segment in word.0.split(is_slash) {
        if has_wildcard(segment) {
            paths = matching_children(&paths, segment, workspace)?;
        } else {
            let name = Word(segment.to_vec()).to_string();
            paths = paths.iter().map(|path| join(path, &name)).collect();
        }
    }
    paths.retain(|path| workspace.find(path).is_ok());
    paths.sort();
    Ok(paths)
}

fn matching_children(
    folders: &[String],
    segment: &[Letter],
    workspace: &Workspace,
) -> Result<Vec<String>, Refusal> {
    let pattern = segment.iter().map(|letter| match letter {
        Letter::Quoted(c @ ('*' | '?' | '[' | '\\')) => format!("\\{c}"),
        Letter::Quoted(c) | Letter::Bare(c) => c.to_string(),
    });
    let pattern: String = pattern.collect();
    let glob = Glob::new(&pattern)?;
    let mut paths = Vec::new();
    for folder in folders {
        let Ok(node) = workspace.find(if folder.is_empty() { "." } else { folder }) else {
            continue;
        };
        for child in workspace.children(node)? {
            if (!child.is_hidden() || pattern.starts_with('.')) && glob.matches(child.name()) {
                paths.push(join(folder, child.name()));
            }
        }
        if paths.len() > MOST_WORDS {
            return Err(Refusal::TooMany(MOST_WORDS, "matches of a wildcard"));
        }
    }
    Ok(paths)
}

fn has_wildcard(letters: &[Letter]) -> bool {
    letters.iter().any(|letter| matches!(letter, Letter::Bare('*' | '?' | '[')))
}
