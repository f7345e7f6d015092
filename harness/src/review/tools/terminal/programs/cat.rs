//! `cat`.

use crate::review::tools::terminal::{
    options::{self, Effect::Flag, Options},
    output::{Output, lines},
    refusal::Refusal,
    stage::{Filter, Shell, Stage},
};

const OPTIONS: &Options<Cat> = &[("-n --number", Flag(|cat| cat.numbers_lines = true))];

#[derive(Default)]
struct Cat {
    numbers_lines: bool,
    line_number: usize,
    /// Whether the previous file ended without a newline.
    is_within_line: bool,
}

pub(super) fn plan(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (cat, paths) = options::read(arguments, &[OPTIONS])?;
    Ok(Stage::new(shell.files(&paths)?, cat))
}

impl Filter for Cat {
    fn read(&mut self, text: &[u8], output: &mut Output) {
        if !self.numbers_lines {
            return output.write(text);
        }
        for line in lines(text) {
            if !self.is_within_line {
                self.line_number += 1;
                output.write(format!("{:6}\t", self.line_number));
            }
            output.write(line);
            self.is_within_line = !line.ends_with(b"\n");
        }
    }
}
