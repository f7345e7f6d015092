//! `uniq`.

use crate::review::tools::terminal::{
    options::{self, Effect::Flag, Options},
    output::{Output, lines, without_newline},
    refusal::Refusal,
    stage::{Filter, Shell, Stage},
};

const OPTIONS: &Options<Uniq> = &[
    ("-c --count", Flag(|uniq| uniq.shows_counts = true)),
    ("-d --repeated", Flag(|uniq| uniq.hides_single = true)),
    ("-u --unique", Flag(|uniq| uniq.hides_repeated = true)),
    ("-i --ignore-case", Flag(|uniq| uniq.ignores_case = true)),
];

#[derive(Default)]
struct Uniq {
    shows_counts: bool,
    hides_single: bool,
    hides_repeated: bool,
    ignores_case: bool,
    /// The latest line, and how many times in a row it has come.
    run: Option<(Vec<u8>, usize)>,
}

pub(super) fn plan(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (uniq, paths) = options::read(arguments, &[OPTIONS])?;
    if paths.len() > 1 {
        return Err(Refusal::Usage("uniq reads one file. It would write to a second."));
    }
    Ok(Stage::new(shell.files(&paths)?, uniq))
}

impl Uniq {
    fn end_run(&mut self, output: &mut Output) {
        let Some((line, count)) = self.run.take() else { return };
        let is_hidden = if count == 1 { self.hides_single } else { self.hides_repeated };
        if is_hidden {
            return;
        }
        if self.shows_counts {
            output.write(format!("{count:7} "));
        }
        output.write_line(line);
    }
}

impl Filter for Uniq {
    fn read(&mut self, text: &[u8], output: &mut Output) {
        for line in lines(text).map(without_newline) {
            if let Some((latest, count)) = &mut self.run
                && (latest == line || self.ignores_case && latest.eq_ignore_ascii_case(line))
            {
                *count += 1;
            } else {
                self.end_run(output);
                self.run = Some((line.to_vec(), 1));
            }
        }
    }

    fn finish(&mut self, output: &mut Output) {
        self.end_run(output);
    }
}
