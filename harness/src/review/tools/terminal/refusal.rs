//! Why a command is not run, in words for the model.

/// Why a command is not run.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("The command must be one line of at most {0} bytes.")]
    NotOneLine(usize),
    #[error("A quote or a backslash is left open.")]
    OpenQuote,
    #[error(
        "`{0}` is not available: there are no redirections, command lists or substitutions, and \
         stderr is always shown apart. If it is part of a pattern, put it in single quotes."
    )]
    Operator(char),
    #[error("The command is empty, or a `|` has no program on one side.")]
    EmptyStage,
    #[error("`{0}` is not available.")]
    Program(String),
    #[error(
        "`{0}` is not available: nothing here writes a file, loads a script or runs a program."
    )]
    Forbidden(String),
    #[error("The option `{option}` is not available. This program takes: {available}.")]
    Option { option: String, available: String },
    #[error("`{0}` needs a value.")]
    MissingValue(String),
    #[error("`{given}` cannot be used here. Give {wanted}.")]
    Value { given: String, wanted: &'static str },
    #[error("The pattern cannot be used: {0}")]
    Pattern(String),
    #[error("{0}")]
    Usage(&'static str),
    #[error("Only the first program of a pipeline can name or list files.")]
    FilesAfterPipe,
    #[error("The first program has nothing to read. Name a file.")]
    NoInput,
    #[error("The limit is {0} {1}. Narrow the command.")]
    TooMany(usize, &'static str),
}

impl Refusal {
    pub(super) fn value(given: &str, wanted: &'static str) -> Self {
        Self::Value { given: given.to_owned(), wanted }
    }

    pub(super) fn pattern(why: impl ToString) -> Self {
        Self::Pattern(why.to_string())
    }
}
