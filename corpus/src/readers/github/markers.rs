//! Searches a post for one kind of marker, of all bots at once.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::{Captures, Regex};
use retrial_harness::finding::Grade;

use super::{
    bots::{self, BOTS, Bot, Patterns},
    markup,
};

/// A bot states a comment's grade within this many bytes. Later ones are quotations.
const OPENING: usize = 600;

/// One column of the table of bots.
pub(super) struct Marker(Regex);

macro_rules! markers {
    ($($name:ident: $column:ident),+ $(,)?) => {
        $(pub(super) static $name: LazyLock<Marker> =
            LazyLock::new(|| Marker::new(BOTS.iter().map(|bot| bot.$column)));)+
    };
}

markers! {
    SIGNATURE: signature,
    GRADE: grade,
    REVIEW_COMMENT: review_comment,
    REWRITTEN: rewritten,
    COMMIT: commit,
    INLINE_COUNT: inline_count,
    TOTAL_COUNT: total_count,
    SECTION: section,
    SUBSECTION: subsection,
    UNPOSTED_SECTION: unposted_section,
    OTHER_SECTION: other_section,
    WITHHELD: withheld,
    CLEAN: clean,
    RESERVATION: reservation,
    FINISHED: finished,
    NOTICE: notice,
}

impl Marker {
    fn new(rows: impl IntoIterator<Item = Patterns>) -> Self {
        let any = rows.into_iter().flatten().map(|pattern| format!("(?:{pattern})")).join("|");
        Self(Regex::new(&format!("(?mR-u){any}")).expect("the patterns are valid"))
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }

    /// What the first marker in `text` captures.
    pub(super) fn value<'a>(&self, text: &'a str) -> Option<&'a str> {
        captured(&self.0.captures(text.as_bytes())?)
    }

    /// The largest number that a marker in `text` gives. One that has no number gives 1.
    pub(super) fn count(&self, text: &str) -> Option<usize> {
        let number = |found| captured(&found).and_then(|digits| digits.parse().ok()).unwrap_or(1);
        self.0.captures_iter(text.as_bytes()).map(number).max()
    }
}

fn captured<'a>(found: &Captures<'a>) -> Option<&'a str> {
    str::from_utf8(found.iter().skip(1).flatten().next()?.as_bytes()).ok()
}

pub(super) fn opening(body: &str) -> &str {
    markup::at_most(body, OPENING)
}

/// The grade that a badge or a label in `text` gives.
pub(super) fn marked_grade(text: &str) -> Option<Grade> {
    Grade::parse(GRADE.value(text)?)
}

/// The grade of the symbol that `line` opens with, as the bot with this account means it.
pub(super) fn symbol_grade(line: &str, account: &str) -> Option<Grade> {
    let line = line.trim_start_matches(['*', '_', ' ']);
    let symbols = bots::known(account)?.symbols;
    symbols.iter().find(|(symbol, _)| line.starts_with(symbol)).map(|&(_, word)| Grade::Word(word))
}

/// The grade of an inline comment.
pub(super) fn grade(body: &str, account: &str) -> Option<Grade> {
    let by_symbol = || symbol_grade(markup::after_leading_comments(body), account);
    marked_grade(opening(body)).or_else(by_symbol)
}

/// The bot whose signature `body` has, other than in a quotation.
pub(super) fn signed_by(body: &str) -> Option<&'static Bot> {
    static OF_EACH_BOT: LazyLock<Vec<(&Bot, Marker)>> = LazyLock::new(|| {
        let signing = BOTS.iter().filter(|bot| !bot.signature.is_empty());
        signing.map(|bot| (bot, Marker::new([bot.signature]))).collect()
    });
    if !SIGNATURE.is_in(body) {
        return None;
    }
    let own_words = body.lines().filter(|line| !line.trim_start().starts_with('>')).join("\n");
    OF_EACH_BOT.iter().find(|(_, signature)| signature.is_in(&own_words)).map(|(bot, _)| *bot)
}
