//! The comment that asks for a review.

use itertools::Itertools;

use crate::text::is_space;

/// Whether a line of `body` is only one of `mentions`, alone or with `review` or `full review`.
/// A line in a code block or an HTML comment is a quotation, and no command.
pub fn asks_for_review(body: &str, mentions: &[String]) -> bool {
    let mut fence: Option<&str> = None;
    let mut is_hidden = false;
    body.split('\n').any(|line| {
        let is_shown =
            fence.is_none() && !is_hidden && !line.starts_with("    ") && !line.starts_with('\t');
        match (fence, fence_of(line)) {
            (Some(opening), Some(own)) if line.trim() == own && own.starts_with(opening) => {
                fence = None
            }
            (Some(_), _) => {}
            (None, Some(own)) if !is_hidden => fence = Some(own),
            (None, _) => is_hidden = ends_in_comment(line, is_hidden),
        }
        is_shown && is_command(line, mentions)
    })
}

fn fence_of(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| ['`', '~'].contains(mark))?;
    let length = line.len() - line.trim_start_matches(mark).len();
    (length >= 3).then(|| &line[..length])
}

fn ends_in_comment(line: &str, starts_in_one: bool) -> bool {
    match (line.rfind("<!--"), line.rfind("-->")) {
        (None, None) => starts_in_one,
        (opening, closing) => opening > closing,
    }
}

fn is_command(line: &str, mentions: &[String]) -> bool {
    let mut words = line.split(is_space).filter(|word| !word.is_empty());
    let is_mention = |word: &str| mentions.iter().any(|it| it.eq_ignore_ascii_case(word));
    words.next().is_some_and(is_mention)
        && ["", "review", "full review"]
            .contains(&words.take(3).join(" ").to_ascii_lowercase().as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asks(body: &str) -> bool {
        asks_for_review(body, &["@retrial".into()])
    }

    #[test]
    fn a_line_of_its_own_is_a_command() {
        for body in [
            "@retrial",
            "Rebased.\r\n  @Retrial full  review\r\n",
            "```\nlog\n```\n<!-- a -->\n@retrial review",
        ] {
            assert!(asks(body), "{body:?}");
        }
    }

    #[test]
    fn a_quotation_or_a_sentence_is_none() {
        for body in [
            "```\n@retrial review\n```",
            "````\n```\n@retrial review",
            "~~~sh\n```\n@retrial",
            "<!--\n@retrial review\n-->",
            "Type:\n\n    @retrial review",
            "> @retrial review",
            "@retrial review please",
            "@retrial full\nreview",
        ] {
            assert!(!asks(body), "{body:?}");
        }
    }
}
