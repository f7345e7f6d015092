//! Reads a program's arguments by a table of its options. An option outside the table is refused.

use std::ffi::OsString;

use itertools::Itertools;
use lexopt::{Arg, Parser};

use super::refusal::Refusal;

/// The spellings of each option, with spaces between them, and what it does to the settings `S`.
/// `-NUM` stands for a bare count, as in `head -20`.
pub(super) type Options<S> = [(&'static str, Effect<S>)];

pub(super) enum Effect<S> {
    Flag(fn(&mut S)),
    Text(fn(&mut S, String)),
    Number(fn(&mut S, usize)),
    /// A flag that asks for what happens anyway.
    AlreadySo,
    /// An option whose value must be one of these, which ask for what happens anyway.
    AlreadyOneOf(&'static str),
}

/// The settings that `arguments` give, and the arguments that are not options.
pub(super) fn read<S: Default>(
    arguments: &[String],
    tables: &[&Options<S>],
) -> Result<(S, Vec<String>), Refusal> {
    let options = || tables.iter().copied().flatten();
    let mut settings = S::default();
    let mut operands = Vec::new();
    let mut parser = Parser::from_args(arguments);
    // `cut -d=` names a delimiter.
    parser.set_short_equals(false);
    while let Some(argument) = parser.next().map_err(unwanted_value)? {
        let mut count = None;
        let name = match argument {
            Arg::Value(operand) => {
                operands.push(text(operand));
                continue;
            }
            Arg::Short(digit @ '0'..='9') if options().any(|(names, _)| has(names, "-NUM")) => {
                let rest = parser.optional_value().map(text).unwrap_or_default();
                count = Some(format!("{digit}{rest}"));
                "-NUM".to_owned()
            }
            Arg::Short(letter) => format!("-{letter}"),
            Arg::Long(name) => format!("--{name}"),
        };
        let Some((_, effect)) = options().find(|(names, _)| has(names, &name)) else {
            let available = options().filter_map(|(names, _)| names.split(' ').next()).join(" ");
            return Err(Refusal::Option { option: name, available });
        };
        let value = || match count {
            Some(count) => Ok(count),
            None => parser.value().map(text).map_err(|_| Refusal::MissingValue(name)),
        };
        effect.apply(&mut settings, value)?;
    }
    Ok((settings, operands))
}

impl<S> Effect<S> {
    fn apply(
        &self,
        settings: &mut S,
        value: impl FnOnce() -> Result<String, Refusal>,
    ) -> Result<(), Refusal> {
        match self {
            Self::Flag(set) => set(settings),
            Self::Text(set) => set(settings, value()?),
            Self::Number(set) => set(settings, number(&value()?)?),
            Self::AlreadySo => {}
            Self::AlreadyOneOf(choices) => {
                let value = value()?;
                if !choices.split(" or ").contains(value.as_str()) {
                    return Err(Refusal::value(&value, choices));
                }
            }
        }
        Ok(())
    }
}

pub(super) fn number(text: &str) -> Result<usize, Refusal> {
    text.parse().map_err(|_| Refusal::value(text, "a whole number"))
}

fn has(names: &str, name: &str) -> bool {
    names.split(' ').contains(name)
}

fn text(argument: OsString) -> String {
    argument.to_string_lossy().into_owned()
}

fn unwanted_value(error: lexopt::Error) -> Refusal {
    match error {
        lexopt::Error::UnexpectedValue { option, value } => {
            Refusal::value(&format!("{option}={}", text(value)), "the option without a value")
        }
        _ => Refusal::Usage("The options cannot be read."),
    }
}
