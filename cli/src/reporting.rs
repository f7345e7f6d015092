//! What the commands that read a corpus and report on it have in common.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use retrial_corpus::{InputError, Inputs, Inventory, atomic, stored::policy_file::PolicyFile};
use retrial_harness::{diff::ChangedLines, policy::Settings};
use retrial_replay::{
    cases::{Corpus, LoadOptions},
    details::Details,
    stats::Level,
};
use retrial_reports::{CommandResult, Report, words};

use crate::{
    arguments::{InputArgs, PolicyArgs},
    exit::{Exit, Result},
    output::{self, DetailsArgs, TextOrJson},
    progress,
};

const MOST_NOTES: usize = 5;

/// How to turn paths into cases under a policy.
#[derive(clap::Args)]
pub struct CorpusArgs {
    #[command(flatten)]
    pub policy: PolicyArgs,
    #[command(flatten)]
    pub input: InputArgs,
    /// Count every unlabelled finding as false. Use it only if all real ones are labelled, and never with a sample
    #[arg(long, help_heading = "Input")]
    labels_complete: bool,
    /// Drop the findings of this case that are not on a line that this diff changes
    #[arg(long, value_name = "CASE=FILE", help_heading = "Input", value_parser = parse_diff)]
    diff: Vec<(String, ChangedLines)>,
    /// Set by the commands that average runs, for which an equal one is evidence.
    #[arg(skip)]
    pub keep_equal_runs: bool,
}

/// Where reports go.
#[derive(clap::Args)]
pub struct OutArgs {
    #[command(flatten)]
    details: DetailsArgs,
    /// Also write report.html, report.md, report.json and CSV tables into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl CorpusArgs {
    pub fn overrides(&self) -> Result<Settings> {
        Ok(self.policy.load().map(|PolicyFile { settings, .. }| settings)?)
    }

    /// Sources are hashed only for a report that shows the hashes.
    pub fn options(&self, out: Option<&OutArgs>) -> LoadOptions {
        let mut read = self.input.options();
        read.keep_equal_runs = self.keep_equal_runs;
        read.hash = out.is_some_and(OutArgs::is_set);
        LoadOptions {
            read,
            labels_complete: self.labels_complete,
            diffs: self.diff.iter().cloned().collect(),
        }
    }

    pub fn load(&self, paths: &[PathBuf], out: Option<&OutArgs>) -> Result<Corpus> {
        self.load_from(&self.input.open(paths)?, out)
    }

    pub fn load_from(&self, inputs: &Inputs, out: Option<&OutArgs>) -> Result<Corpus> {
        let progress = progress::bar("reading", inputs.size());
        let corpus = Corpus::load(inputs, &self.options(out), &progress);
        require_cases(&corpus.inventory).map(|()| corpus)
    }
}

impl OutArgs {
    pub fn is_set(&self) -> bool {
        self.out.is_some()
    }

    pub fn print(&self, subject: CommandResult, format: TextOrJson) -> Result<()> {
        let report = Report { subject, details: None };
        match format {
            TextOrJson::Text => self.details.print(&report.document()),
            TextOrJson::Json => output::print_json(&report),
        }
    }

    /// Writes the report's files, if they were asked for.
    pub fn write(&self, subject: CommandResult, details: impl FnOnce() -> Details) -> Result<()> {
        let Some(folder) = &self.out else { return Ok(()) };
        let details = details();
        let files = Report { subject, details: Some(&details) }.files();
        if let Some(file) =
            files.iter().find(|file| is_foreign(&folder.join(&file.name), &file.signature))
        {
            return Err(InputError::new(
                folder.join(&file.name),
                "it is not from a report, so no report was written; name another --out folder",
            )
            .into());
        }
        files.into_iter().try_for_each(|file| atomic::write(&folder.join(file.name), file.fill))?;
        output::note(format!("wrote {}", folder.join("report.html").display()));
        Ok(())
    }
}

/// Whether a file is there that has content, and not `signature` near its start.
fn is_foreign(path: &Path, signature: &str) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start));
    read.is_ok_and(|length| length > 0) && !String::from_utf8_lossy(&start).contains(signature)
}

/// Inputs without a case are bad input, however well-formed.
pub fn require_cases(inventory: &Inventory) -> Result<()> {
    if inventory.has_cases() {
        return Ok(());
    }
    remark(inventory);
    if let Some((last, others)) = inventory.errors.split_last() {
        others.iter().for_each(output::error);
        return Err(last.clone().into());
    }
    let read =
        inventory.sources.iter().map(|source| format!("{} ({})", source.path, source.format));
    let ignored = inventory.ignored.iter().map(|path| format!("{path} (of no known kind)"));
    let seen: Vec<_> = read.chain(ignored).collect();
    let place = if seen.is_empty() { "these paths".into() } else { words::some_of(&seen) };
    Err(format!("found no case in {place}; name files that hold reviews or a table of findings")
        .into())
}

/// Prints what a result on standard output leaves unsaid about its input.
pub fn tell(inventory: &Inventory) {
    remark(inventory);
    inventory.errors.iter().for_each(output::error);
}

/// Prints the ignored files and the readers' notes.
pub fn remark(inventory: &Inventory) {
    if !inventory.ignored.is_empty() {
        output::note(format!("ignored {}", words::some_of(&inventory.ignored)));
    }
    for note in inventory.notes.iter().take(MOST_NOTES) {
        output::note(format!("{}: {}", note.file, note.message));
    }
    if let more @ 1.. = inventory.notes.len().saturating_sub(MOST_NOTES) {
        let more = words::count(more, "more note");
        output::note(format!("`retrial corpus check PATH --details` has {more}"));
    }
}

/// Names what could not be read, which turns any exit into [`Exit::BadInput`].
pub fn finish(inventory: &Inventory, exit: Exit) -> Exit {
    inventory.errors.iter().for_each(output::error);
    if inventory.errors.is_empty() { exit } else { Exit::BadInput }
}

/// A share strictly between 0 and 1, typed as `0.8` or `80%`.
pub fn parse_share(text: &str) -> std::result::Result<f64, String> {
    let share = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => text.trim().parse(),
    };
    share
        .ok()
        .filter(|&share| share > 0.0 && share < 1.0)
        .ok_or("expected a number between 0 and 1, such as 0.9 or 90%".into())
}

pub fn parse_level(text: &str) -> std::result::Result<Level, String> {
    Level::new(parse_share(text)?).ok_or("expected a level above 0.5 and at most 0.9999".into())
}

fn parse_diff(argument: &str) -> std::result::Result<(String, ChangedLines), String> {
    let (case, file) = argument.split_once('=').ok_or("expected CASE=FILE")?;
    let diff = retrial_corpus::read_text(Path::new(file)).map_err(|error| error.to_string())?;
    let changed =
        Some(ChangedLines::from_diff(&diff)).filter(|changed| *changed != ChangedLines::default());
    Ok((case.to_owned(), changed.ok_or("expected a unified diff, as `git diff` writes it")?))
}
