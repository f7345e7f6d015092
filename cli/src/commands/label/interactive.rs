//! The keys of `retrial label --interactive`.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use console::{Key, Term};
use retrial_live::labelling::{Checkout, Sitting};
use retrial_reports::{Document, views::labelling};

use crate::{exit::Result, output};

const KEYS: &str = "[r]eal  [f]alse  [s]kip  [u]ndo  [q]uit";

pub(super) fn terminal(paths: &[PathBuf]) -> Result<Term> {
    if paths.iter().any(|path| path.as_os_str() == "-") {
        return Err(
            "--interactive reads keys from standard input; save the findings to a file".into()
        );
    }
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err("--interactive needs a terminal; leave it out to get a sheet to fill in".into());
    }
    Ok(Term::stdout())
}

/// Asks until every finding is answered or the user quits.
pub(super) fn ask(
    terminal: &Term,
    sitting: &mut Sitting,
    mut checkout: Option<Checkout>,
    synthetic: bool,
) -> Result<()> {
    while let Some(card) = sitting.current() {
        let code = Checkout::code_of(checkout.as_mut(), card);
        let number = sitting.answers().len() + 1;
        let shown = labelling::card(card, code.as_ref(), number, sitting.left());
        output::print_text(&Document { synthetic, ..shown })?;
        output::print(|out| write!(out, "\n{} left.  {KEYS} > ", sitting.left()))?;
        let Some(done) = take_key(terminal, sitting)? else {
            return output::print(|out| writeln!(out, "quit\n"));
        };
        output::print(|out| writeln!(out, "{done}\n"))?;
    }
    Ok(())
}

/// Waits for a key that does something, and says what it did. `None` to quit.
fn take_key(terminal: &Term, sitting: &mut Sitting) -> Result<Option<&'static str>> {
    loop {
        let key = read_key(terminal).map_err(|error| format!("cannot read a key: {error}"))?;
        let (answer, done) = match key {
            Key::Char('r' | 'R' | 'y' | 'Y') => (Some(true), "real"),
            Key::Char('f' | 'F' | 'n' | 'N') => (Some(false), "false"),
            Key::Char('s' | 'S') => (None, "skipped"),
            Key::Char('u' | 'U') if sitting.undo()? => return Ok(Some("undone")),
            Key::Char('q' | 'Q' | '\u{4}') | Key::CtrlC => return Ok(None),
            _ => continue,
        };
        sitting.answer(answer)?;
        return Ok(Some(done));
    }
}

/// A key such as F3 sends an escape sequence that ends in a letter. Of one that the library does not
/// know it reads only the start, and the rest must not be taken for an answer.
fn read_key(terminal: &Term) -> io::Result<Key> {
    let key = terminal.read_key_raw()?;
    let is_unfinished = match &key {
        Key::UnknownEscSeq(start) => match start[..] {
            ['O'] => true,
            ['[', .., last] => !is_final(last),
            _ => false,
        },
        _ => false,
    };
    while is_unfinished && matches!(terminal.read_key_raw()?, Key::Char(next) if !is_final(next)) {}
    Ok(key)
}

fn is_final(character: char) -> bool {
    ('@'..='~').contains(&character)
}
