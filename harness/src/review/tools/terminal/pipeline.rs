//! Passes the first stage's files through every stage, and stops once no more are needed.

use std::collections::{HashMap, HashSet};

use super::{
    problems::{EarlyStop, Problems, Unread},
    stage::{InputFile, Stage},
};
use crate::review::tools::{LARGEST_FILE, LONGEST_CONTENT, Repository};

const MOST_BYTES_READ: u64 = 1_000_000_000;
/// The bytes read, times the wildcards in the pattern that reads them.
const MOST_REGEX_WORK: u64 = 10_000_000_000;
/// Batches double from this many files, so that a command that ends soon fetches little.
const FIRST_BATCH_FILES: usize = 128;
const LARGEST_BATCH_BYTES: usize = 32_000_000;
const PIPE_NAME: &str = "(standard input)";

pub(super) struct Finished {
    pub(super) exit_code: u8,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

pub(super) struct Pipeline {
    first: Stage,
    rest: Vec<Stage>,
    problems: Problems,
    bytes_read: u64,
}

impl Pipeline {
    pub(super) fn new(first: Stage, rest: Vec<Stage>, problems: Problems) -> Self {
        Self { first, rest, problems, bytes_read: 0 }
    }

    pub(super) fn run<R: Repository>(mut self, repository: &mut R) -> Result<Finished, R::Error> {
        for stage in &mut self.rest {
            stage.filter.open(PIPE_NAME, false, &mut stage.output);
        }
        let files = std::mem::take(&mut self.first.files);
        self.read_all(&files, repository)?;
        Ok(self.finish())
    }

    /// A scan goes in git's order, which is not the programs' order, so files come in batches.
    fn read_all<R: Repository>(
        &mut self,
        mut files: &[InputFile],
        repository: &mut R,
    ) -> Result<(), R::Error> {
        let mut most_files = FIRST_BATCH_FILES;
        while !files.is_empty() {
            let batch = next_batch(files, most_files);
            let texts = fetch(batch, repository)?;
            for file in batch {
                self.read(file, texts.get(&file.path).map_or("", String::as_str));
                files = &files[1..];
                if files.is_empty() || self.stages().any(|stage| stage.filter.is_done()) {
                    return Ok(());
                }
                self.problems.early_stop = self.limit_reached();
                if self.problems.early_stop.is_some() {
                    return Ok(());
                }
            }
            most_files = most_files.saturating_mul(2);
        }
        Ok(())
    }

    fn read(&mut self, file: &InputFile, text: &str) {
        if file.size > LARGEST_FILE {
            return self.problems.unread(&file.shown, Unread::TooLarge);
        }
        self.bytes_read += file.size as u64;
        let is_binary = text.is_empty() && file.size > 0;
        if is_binary {
            if !file.may_be_binary {
                self.problems.unread(&file.shown, Unread::Binary);
            }
            return;
        }
        let Stage { filter, output, .. } = &mut self.first;
        filter.open(&file.shown, file.is_file, output);
        filter.read(text.as_bytes(), output);
        filter.close(output);

        let mut pipe = output;
        for stage in &mut self.rest {
            let text = pipe.take_whole_lines();
            if !text.is_empty() && !stage.filter.is_done() {
                stage.filter.read(&text, &mut stage.output);
            }
            pipe = &mut stage.output;
        }
    }

    fn limit_reached(&self) -> Option<EarlyStop> {
        if self.last().output.bytes_written() > LONGEST_CONTENT {
            Some(EarlyStop::LongOutput)
        } else if self.has_full_pipe() {
            Some(EarlyStop::FullPipe)
        } else {
            let wildcards = self.first.filter.wildcards().max(1) as u64;
            let most = MOST_BYTES_READ.min(MOST_REGEX_WORK / wildcards);
            (self.bytes_read > most).then_some(EarlyStop::MuchRead(most))
        }
    }

    fn finish(mut self) -> Finished {
        self.first.filter.finish(&mut self.first.output);
        let mut text = self.first.output.take_all();
        for Stage { filter, output, .. } in &mut self.rest {
            if !filter.is_done() {
                filter.read(&text, output);
            }
            filter.close(output);
            filter.finish(output);
            text = output.take_all();
        }
        if self.has_full_pipe() {
            self.problems.early_stop = Some(EarlyStop::FullPipe);
        }
        let failed_to_read = self.rest.is_empty() && self.problems.is_failure();
        Finished {
            exit_code: self.last().filter.exit_code(failed_to_read),
            stdout: String::from_utf8_lossy(&text).into_owned(),
            stderr: self.problems.describe(),
        }
    }

    fn has_full_pipe(&self) -> bool {
        self.stages().any(|stage| stage.output.is_full())
    }

    fn stages(&self) -> impl Iterator<Item = &Stage> {
        [&self.first].into_iter().chain(&self.rest)
    }

    fn last(&self) -> &Stage {
        self.rest.last().unwrap_or(&self.first)
    }
}

fn next_batch(files: &[InputFile], most_files: usize) -> &[InputFile] {
    let mut bytes = 0;
    let fitting = files.iter().take(most_files).take_while(|file| {
        bytes += file.size.min(LARGEST_FILE);
        bytes <= LARGEST_BATCH_BYTES
    });
    &files[..fitting.count()]
}

fn fetch<R: Repository>(
    batch: &[InputFile],
    repository: &mut R,
) -> Result<HashMap<String, String>, R::Error> {
    let wanted: HashSet<&str> = batch.iter().map(|file| file.path.as_str()).collect();
    let mut texts = HashMap::new();
    repository.scan(&|path| wanted.contains(path), &mut |path, text| {
        texts.insert(path.to_owned(), text.to_owned());
        texts.len() < wanted.len()
    })?;
    Ok(texts)
}
