//! `rg`: its options, and which files it searches.

use ignore::{
    overrides::{Override, OverrideBuilder},
    types::{Types, TypesBuilder},
};

use super::{
    search::Search,
    search_options::{Case, Program, Report, Settings, shared_options},
};
use crate::review::tools::terminal::{
    options::{
        self,
        Effect::{AlreadyOneOf, AlreadySo, Flag, Number, Text},
        Options,
    },
    output::Output,
    refusal::Refusal,
    stage::{InputFile, Shell, Stage},
    workspace::{Kind, Node, PathError, Visit},
};

const OPTIONS: &Options<Settings<Rg>> = &[
    ("-S --smart-case", Flag(|s| s.search.case = Case::Smart)),
    ("-s --case-sensitive", Flag(|s| s.search.case = Case::Sensitive)),
    ("-U --multiline", Flag(|s| s.search.is_multiline = true)),
    ("-N --no-line-number", Flag(|s| s.search.shows_line_numbers = false)),
    ("-I --no-filename", Flag(|s| s.search.shows_paths = Some(false))),
    ("-M --max-columns", Number(|s, bytes| s.search.longest_line = (bytes > 0).then_some(bytes))),
    ("-g --glob", Text(|s, glob| s.own.globs.push(glob))),
    ("--iglob", Text(|s, glob| s.own.globs_ignoring_case.push(glob))),
    ("-t --type", Text(|s, name| s.own.types.push(name))),
    ("-T --type-not", Text(|s, name| s.own.excluded_types.push(name))),
    ("--files", Flag(|s| s.own.only_lists = true)),
    ("--hidden -.", Flag(|s| s.own.shows_hidden = true)),
    ("-u --unrestricted", Flag(|s| s.own.unrestricted += 1)),
    ("--max-depth --maxdepth -d", Number(|s, depth| s.own.max_depth = Some(depth))),
    ("--files-without-match", Flag(|s| s.search.report = Report::FilesWithoutMatch)),
    ("-c --count", Flag(|s| s.search.report = Report::LineCount)),
    ("--count-matches", Flag(|s| s.search.report = Report::MatchCount)),
    ("--no-messages", Flag(|s| s.search.hides_errors = true)),
    ("--no-heading", AlreadySo),
    ("--no-ignore --no-ignore-vcs --no-config", AlreadySo),
    // What only PCRE2 can match is refused when the pattern is compiled.
    ("-P --pcre2", AlreadySo),
    ("--sort", AlreadyOneOf("path")),
];

#[derive(Default)]
struct Rg {
    globs: Vec<String>,
    globs_ignoring_case: Vec<String>,
    types: Vec<String>,
    excluded_types: Vec<String>,
    only_lists: bool,
    shows_hidden: bool,
    /// The second `-u` adds hidden files, and the third binary ones.
    unrestricted: usize,
    max_depth: Option<usize>,
}

pub(super) fn plan(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (settings, mut paths) = options::read(arguments, &[&shared_options(), OPTIONS])?;
    let Settings { mut search, own: rg } = settings;
    shell.problems.hides_errors |= search.hides_errors && !shell.is_piped;
    if rg.only_lists {
        let starts = shell.find_all(&paths, "")?;
        let files = rg.files(starts, shell)?;
        let mut output = Output::default();
        if !search.is_quiet {
            files.iter().for_each(|file| output.write_line(&file.shown));
        }
        let exit_code = if shell.problems.is_failure() { 2 } else { files.is_empty().into() };
        return Ok(Stage::listing(output, exit_code));
    }
    search.take_pattern(&mut paths)?;
    if search.only_matching && search.report == Report::LineCount {
        search.report = Report::MatchCount;
    }
    if shell.reads_pipe(&paths) {
        return Ok(Stage::new(Vec::new(), Search::new(Program::Rg, search, true)?));
    }
    let starts = shell.find_all(&paths, "")?;
    let has_folder = starts.iter().any(|start| start.node.is_folder());
    search.shows_paths.get_or_insert(has_folder || paths.len() > 1);
    let files = rg.files(starts, shell)?;
    if files.is_empty() && paths.is_empty() {
        shell.problems.error("rg", "No files were searched, because the filters leave none");
    }
    Ok(Stage::new(files, Search::new(Program::Rg, search, false)?))
}

impl Rg {
    fn files<'a>(
        &self,
        starts: Vec<Visit<'a>>,
        shell: &mut Shell<'a>,
    ) -> Result<Vec<InputFile>, Refusal> {
        let globs = self.globs().map_err(Refusal::pattern)?;
        let types = self.types().map_err(Refusal::pattern)?;
        let mut files = Vec::new();
        for start in starts {
            shell.walk(start, |visit, problems| {
                let is_named = visit.depth == 0;
                if !is_named && !self.wants(visit.node, &globs, &types) {
                    return false;
                }
                if visit.node.kind == Kind::File {
                    let may_be_binary = !is_named && self.unrestricted < 3;
                    files.push(InputFile { may_be_binary, ..visit.into() });
                } else if visit.node.kind == Kind::Link && is_named {
                    problems.error(&visit.shown, PathError::ThroughLink);
                }
                self.max_depth.is_none_or(|deepest| visit.depth < deepest)
            })?;
        }
        Ok(files)
    }

    /// A glob outranks a type, and either outranks being hidden.
    fn wants(&self, node: Node, globs: &Override, types: &Types) -> bool {
        let by_glob = globs.matched(node.path, node.is_folder());
        if !by_glob.is_none() {
            return by_glob.is_whitelist();
        }
        let by_type = types.matched(node.path, node.is_folder());
        if !by_type.is_none() {
            return by_type.is_whitelist();
        }
        !node.is_hidden() || self.shows_hidden || self.unrestricted >= 2
    }

    fn globs(&self) -> Result<Override, ignore::Error> {
        let mut builder = OverrideBuilder::new(".");
        for glob in &self.globs {
            builder.add(glob)?;
        }
        builder.case_insensitive(true)?;
        for glob in &self.globs_ignoring_case {
            builder.add(glob)?;
        }
        builder.build()
    }

    fn types(&self) -> Result<Types, ignore::Error> {
        let mut builder = TypesBuilder::new();
        builder.add_defaults();
        for name in &self.types {
            builder.select(name);
        }
        for name in &self.excluded_types {
            builder.negate(name);
        }
        builder.build()
    }
}
