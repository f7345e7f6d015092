//! Reads the expression that follows `find`'s paths.

use std::cmp::Ordering;

use itertools::Itertools;

use crate::review::tools::terminal::{
    glob::Glob, options::number, refusal::Refusal, workspace::Kind,
};

const AVAILABLE: &str = "-name -iname -path -ipath -type -size -empty -maxdepth -mindepth -prune \
                         -print -o -a -not ! \\( \\)";
/// This also bounds how deeply an expression nests.
const MOST_WORDS: usize = 200;

pub(super) enum Expression {
    Any(Vec<Expression>),
    All(Vec<Expression>),
    Not(Box<Expression>),
    Name(Glob),
    Path(Glob),
    Type(Vec<Kind>),
    /// How the size, rounded up to whole units, must compare with the amount.
    Size {
        ordering: Ordering,
        amount: usize,
        unit: usize,
    },
    Empty,
    Prune,
    Print,
    True,
}

pub(super) struct Query {
    pub(super) expression: Expression,
    pub(super) min_depth: usize,
    pub(super) max_depth: usize,
}

pub(super) fn read(words: &[String]) -> Result<Query, Refusal> {
    if words.len() > MOST_WORDS {
        return Err(Refusal::TooMany(MOST_WORDS, "words in an expression of find"));
    }
    let mut reader = Reader { rest: words, min_depth: 0, max_depth: usize::MAX, prints: false };
    let mut expression = if words.is_empty() { Expression::True } else { reader.any()? };
    if !reader.rest.is_empty() {
        return Err(Refusal::Usage("find has a `)` without its `(`."));
    }
    if !reader.prints {
        expression = Expression::All(vec![expression, Expression::Print]);
    }
    Ok(Query { expression, min_depth: reader.min_depth, max_depth: reader.max_depth })
}

struct Reader<'a> {
    rest: &'a [String],
    min_depth: usize,
    max_depth: usize,
    prints: bool,
}

impl<'a> Reader<'a> {
    fn any(&mut self) -> Result<Expression, Refusal> {
        let mut alternatives = vec![self.all()?];
        while self.skip(&["-o", "-or"]) {
            alternatives.push(self.all()?);
        }
        Ok(Expression::Any(alternatives))
    }

    fn all(&mut self) -> Result<Expression, Refusal> {
        let mut terms = vec![self.term()?];
        while !self.rest.is_empty() && !self.is_at(&["-o", "-or", ")"]) {
            self.skip(&["-a", "-and"]);
            terms.push(self.term()?);
        }
        Ok(Expression::All(terms))
    }

    fn term(&mut self) -> Result<Expression, Refusal> {
        let word = self.next().ok_or(Refusal::Usage("The expression of find is unfinished."))?;
        Ok(match word {
            "!" | "-not" => Expression::Not(Box::new(self.term()?)),
            "(" => {
                let inner = self.any()?;
                if !self.skip(&[")"]) {
                    return Err(Refusal::Usage("find has a `(` without its `)`."));
                }
                inner
            }
            "-name" => Expression::Name(Glob::new(self.value(word)?)?),
            "-iname" => Expression::Name(Glob::ignoring_case(self.value(word)?)?),
            "-path" | "-wholename" => Expression::Path(Glob::new(self.value(word)?)?),
            "-ipath" => Expression::Path(Glob::ignoring_case(self.value(word)?)?),
            "-type" => Expression::Type(self.value(word)?.split(',').map(kind).try_collect()?),
            "-size" => size(self.value(word)?)?,
            "-empty" => Expression::Empty,
            "-prune" => Expression::Prune,
            "-print" => {
                self.prints = true;
                Expression::Print
            }
            "-maxdepth" => {
                self.max_depth = number(self.value(word)?)?;
                Expression::True
            }
            "-mindepth" => {
                self.min_depth = number(self.value(word)?)?;
                Expression::True
            }
            _ if word.starts_with('-') => {
                return Err(Refusal::Option { option: word.into(), available: AVAILABLE.into() });
            }
            _ => return Err(Refusal::value(word, "the paths first, and patterns in quotes")),
        })
    }

    fn value(&mut self, option: &str) -> Result<&'a str, Refusal> {
        self.next().ok_or_else(|| Refusal::MissingValue(option.into()))
    }

    fn next(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().map(String::as_str)
    }

    fn is_at(&self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|word| words.contains(&word.as_str()))
    }

    fn skip(&mut self, words: &[&str]) -> bool {
        self.is_at(words) && self.next().is_some()
    }
}

fn kind(letter: &str) -> Result<Kind, Refusal> {
    match letter {
        "f" => Ok(Kind::File),
        "d" => Ok(Kind::Folder),
        "l" => Ok(Kind::Link),
        _ => Err(Refusal::value(letter, "the type f, d or l")),
    }
}

fn size(text: &str) -> Result<Expression, Refusal> {
    let (ordering, unsigned) = match text.split_at_checked(1) {
        Some(("+", rest)) => (Ordering::Greater, rest),
        Some(("-", rest)) => (Ordering::Less, rest),
        _ => (Ordering::Equal, text),
    };
    let digits = unsigned.trim_end_matches(char::is_alphabetic);
    let unit = match &unsigned[digits.len()..] {
        "c" => 1,
        "" | "b" => 512,
        "k" => 1 << 10,
        "M" => 1 << 20,
        "G" => 1 << 30,
        _ => return Err(Refusal::value(text, "a size such as +100k, -2M or 10c")),
    };
    Ok(Expression::Size { ordering, amount: number(digits)?, unit })
}
