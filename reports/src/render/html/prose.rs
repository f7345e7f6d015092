//! Words on a page, which may be a stranger's.

use maud::{Markup, html};

use crate::{render::text::inert, words::clipped};

const MOST_CHARACTERS: usize = 600;

pub(super) fn text(text: &str) -> String {
    inert(&clipped(text, MOST_CHARACTERS)).into_owned()
}

/// A sentence, with each command in backticks set as code. Any other backtick may be part of a
/// finding's title, and so it stays.
pub(super) fn prose(words: &str) -> Markup {
    let words = text(words);
    let mut rest = words.as_str();
    let mut parts = Vec::new();
    while let Some((before, command, after)) = split_at_command(rest) {
        parts.push((before, command));
        rest = after;
    }
    html! { @for (before, command) in parts { (before) code { (command) } } (rest) }
}

fn split_at_command(words: &str) -> Option<(&str, &str, &str)> {
    words.match_indices('`').find_map(|(start, _)| {
        let (quoted, after) = words[start + 1..].split_once('`')?;
        let is_command = quoted.starts_with("retrial ") || quoted.starts_with("--");
        is_command.then_some((&words[..start], quoted, after))
    })
}

#[cfg(test)]
mod tests {
    use super::prose;

    #[test]
    fn only_a_command_loses_its_backticks() {
        assert_eq!(
            prose("A `lone one, `a pair` and ``. Run `retrial label` or `--set`.").0,
            "A `lone one, `a pair` and ``. Run <code>retrial label</code> or <code>--set</code>."
        );
    }
}
