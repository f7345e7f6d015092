//! Results go to stdout, diagnostics to stderr.

use std::{
    fmt::Display,
    io::{self, BufWriter, Write},
};

use retrial_reports::{
    Document,
    render::{self, text::Colour},
};

use crate::exit::Result;

/// The formats that most commands print.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum TextOrJson {
    /// For people
    #[default]
    Text,
    /// For programs
    Json,
}

/// Prints a result. A reader that has closed the pipe is not an error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    }
}

pub fn print_text(document: &Document) -> Result<()> {
    // That is on a terminal, unless NO_COLOR is set.
    let colour = if console::colors_enabled() { Colour::On } else { Colour::Off };
    print(|out| render::text::write(out, document, colour))
}

#[derive(clap::Args, Clone, Copy, Default)]
pub struct DetailsArgs {
    /// Print every table and note, not only what fits one screen
    #[arg(long)]
    details: bool,
}

impl DetailsArgs {
    pub fn print(self, document: &Document) -> Result<()> {
        if self.details { print_text(document) } else { print_text(&document.brief()) }
    }
}

pub fn print_json(result: &impl serde::Serialize) -> Result<()> {
    print(|out| render::json::write(out, result))
}

pub fn error(message: impl Display) {
    diagnostic("error", &message);
}

pub fn note(message: impl Display) {
    diagnostic("note", &message);
}

fn diagnostic(kind: &str, message: &dyn Display) {
    // If stderr is gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{kind}: {}", render::text::inert(&message.to_string()));
}
