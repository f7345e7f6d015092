//! `grep`: its options, and which files it searches.

use itertools::Itertools;

use super::{
    search::Search,
    search_options::{Program, Report, Settings, shared_options},
};
use crate::review::tools::terminal::{
    glob::Glob,
    options::{
        self,
        Effect::{Flag, Number, Text},
        Options,
    },
    posix_regex::{self, Syntax},
    problems::Unread,
    refusal::Refusal,
    stage::{InputFile, Shell, Stage},
    workspace::{Kind, PathError, Visit},
};

const OPTIONS: &Options<Settings<Grep>> = &[
    ("-E --extended-regexp", Flag(|s| s.own.syntax = Syntax::Extended)),
    ("-G --basic-regexp", Flag(|s| s.own.syntax = Syntax::Basic)),
    ("-P --perl-regexp", Flag(|s| s.own.is_perl = true)),
    ("-r --recursive", Flag(|s| s.own.is_recursive = true)),
    ("-R --dereference-recursive", Flag(|s| s.own.follows_links = true)),
    ("-h --no-filename", Flag(|s| s.search.shows_paths = Some(false))),
    ("-L --files-without-match", Flag(|s| s.search.report = Report::FilesWithoutMatch)),
    ("-c --count", Flag(|s| s.own.counts = true)),
    ("-s --no-messages", Flag(|s| s.search.hides_errors = true)),
    ("-I", Flag(|s| s.own.skips_binary = true)),
    ("-NUM", Number(|s, lines| s.search.around = Some(lines))),
    ("--include", Text(|s, glob| s.own.file_rules.push((Rule::Include, glob)))),
    ("--exclude", Text(|s, glob| s.own.file_rules.push((Rule::Exclude, glob)))),
    ("--exclude-dir", Text(|s, glob| s.own.excluded_folders.push(glob))),
];

#[derive(Default)]
struct Grep {
    syntax: Syntax,
    is_perl: bool,
    /// Unlike in rg, `-l` and `-L` outrank it wherever they stand.
    counts: bool,
    is_recursive: bool,
    follows_links: bool,
    skips_binary: bool,
    file_rules: Vec<(Rule, String)>,
    excluded_folders: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    Include,
    Exclude,
}

pub(super) fn plan(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (settings, mut paths) = options::read(arguments, &[&shared_options(), OPTIONS])?;
    let Settings { mut search, own: mut grep } = settings;
    grep.is_recursive |= grep.follows_links;
    shell.problems.hides_errors |= search.hides_errors && !shell.is_piped;
    if grep.counts && search.report == Report::Lines {
        search.report = Report::LineCount;
    }
    search.take_pattern(&mut paths)?;
    if !search.is_literal && !grep.is_perl {
        for pattern in &mut search.patterns {
            *pattern = posix_regex::translate(pattern, grep.syntax)?;
        }
    }
    if shell.reads_pipe(&paths) && !grep.is_recursive {
        return Ok(Stage::new(Vec::new(), Search::new(Program::Grep, search, true)?));
    }
    if paths.is_empty() && !grep.is_recursive {
        return Err(Refusal::NoInput);
    }
    let starts = shell.find_all(&paths, "")?;
    let has_folder = grep.is_recursive && starts.iter().any(|start| start.node.is_folder());
    search.shows_paths.get_or_insert(has_folder || paths.len() > 1);
    Ok(Stage::new(grep.files(starts, shell)?, Search::new(Program::Grep, search, false)?))
}

impl Grep {
    fn files<'a>(
        &self,
        starts: Vec<Visit<'a>>,
        shell: &mut Shell<'a>,
    ) -> Result<Vec<InputFile>, Refusal> {
        let selection = Selection::new(self)?;
        let mut files = Vec::new();
        for start in starts {
            shell.walk(start, |visit, problems| {
                if !selection.wants(visit) {
                    return false;
                }
                match visit.node.kind {
                    Kind::File => {
                        files.push(InputFile { may_be_binary: self.skips_binary, ..visit.into() });
                    }
                    Kind::Link if visit.depth == 0 => {
                        problems.error(&visit.shown, PathError::ThroughLink);
                    }
                    Kind::Link if self.follows_links => problems.unread(&visit.shown, Unread::Link),
                    Kind::Folder | Kind::Submodule if !self.is_recursive => {
                        problems.error(&visit.shown, "Is a directory");
                        files.push(visit.into());
                    }
                    _ => {}
                }
                self.is_recursive
            })?;
        }
        Ok(files)
    }
}

struct Selection {
    file_rules: Vec<(Rule, Glob)>,
    excluded_folders: Vec<Glob>,
}

impl Selection {
    fn new(grep: &Grep) -> Result<Self, Refusal> {
        let file_rules =
            grep.file_rules.iter().map(|(rule, glob)| Glob::new(glob).map(|glob| (*rule, glob)));
        let folders =
            grep.excluded_folders.iter().map(|glob| Glob::new(glob.trim_end_matches('/')));
        Ok(Self { file_rules: file_rules.try_collect()?, excluded_folders: folders.try_collect()? })
    }

    fn wants(&self, visit: &Visit) -> bool {
        if visit.node.is_folder() {
            let is_implied_root = visit.shown.is_empty();
            return is_implied_root
                || !self.excluded_folders.iter().any(|glob| matches(glob, visit));
        }
        match self.file_rules.iter().rfind(|(_, glob)| matches(glob, visit)) {
            Some((rule, _)) => *rule == Rule::Include,
            None => self.file_rules.first().is_none_or(|(rule, _)| *rule == Rule::Exclude),
        }
    }
}

/// A path that the command names may match from any slash on. Others match by name alone.
fn matches(glob: &Glob, visit: &Visit) -> bool {
    if visit.depth > 0 {
        return glob.matches(visit.node.name());
    }
    let path = &visit.shown;
    glob.matches(path) || path.match_indices('/').any(|(slash, _)| glob.matches(&path[slash + 1..]))
}
