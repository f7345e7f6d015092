//! `repository_terminal`: a shell pipeline, simulated over the files of the head commit.
//!
//! No program is ever started. A command is split into words, each stage is planned against the
//! list of paths, and the files that the first stage names then flow through all the stages.

mod command;
mod expansion;
mod glob;
mod options;
mod output;
mod pipeline;
mod posix_regex;
mod problems;
mod programs;
mod refusal;
mod regex_cost;
mod stage;
mod workspace;

use std::fmt::Display;

pub use command::{Word, parse};
use pipeline::{Finished, Pipeline};
use problems::Problems;
pub use refusal::Refusal;
use serde_json::Value;
use stage::Shell;
use workspace::Workspace;

use super::{Arguments, LONGEST_CONTENT, Repository, TreeEntry, invalid};
use crate::{
    agent::middle_cut,
    evidence::{Evidence, Tool, ToolResult},
    sha256_hex,
};

const NOTICE: &str = "This output is for finding your way and cannot be cited as evidence. \
                      Confirm what matters with read_file or a patch.";
const WHAT_WORKS: &str = "What works: rg, grep, find, ls, cat, head, tail, wc, sort, uniq, cut and \
                          sed -n, joined by pipes, on the files in /workspace.";
const MOST_STAGES: usize = 12;

pub(super) fn run<R: Repository>(
    repository: &mut R,
    arguments: Arguments,
) -> Result<ToolResult, R::Error> {
    let command = arguments.text("command");
    let planned = match parse(command) {
        Ok(stages) => plan(&stages, repository.tree()?),
        Err(refusal) => Err(refusal),
    };
    Ok(match planned {
        Ok(pipeline) => {
            let finished = pipeline.run(repository)?;
            advisory(command, ToolResult::ok(describe(command, &finished)))
        }
        Err(refusal) => refuse(arguments.0, refusal),
    })
}

/// The result of a call that was not run.
pub(super) fn refuse(arguments: &Value, why: impl Display) -> ToolResult {
    advisory(Arguments(arguments).text("command"), invalid(format!("{why}\n{WHAT_WORKS}")))
}

fn plan(stages: &[Vec<Word>], tree: &[TreeEntry]) -> Result<Pipeline, Refusal> {
    if stages.len() > MOST_STAGES {
        return Err(Refusal::TooMany(MOST_STAGES, "programs in a pipeline"));
    }
    let workspace = Workspace::new(tree);
    let mut shell = Shell { workspace: &workspace, problems: Problems::default(), is_piped: false };
    let mut planned = stages.iter().enumerate().map(|(position, words)| {
        shell.is_piped = position > 0;
        programs::plan(&expansion::expand(words, &workspace)?, &mut shell)
    });
    let first = planned.next().ok_or(Refusal::EmptyStage)??;
    let rest = planned.collect::<Result<_, _>>()?;
    Ok(Pipeline::new(first, rest, shell.problems))
}

/// Problems come last, because a cut in the middle keeps the end.
fn describe(command: &str, finished: &Finished) -> String {
    let Finished { exit_code, stdout, stderr } = finished;
    let mut text = format!("$ {command}\nexit code: {exit_code}\nstdout:\n{stdout}");
    if !stderr.is_empty() {
        text.push_str("\nstderr:\n");
        text.push_str(stderr);
    }
    text
}

/// `result` in the form that neither proves anything nor leaves a gap in coverage.
fn advisory(command: &str, result: ToolResult) -> ToolResult {
    let evidence = Evidence {
        scope: Some(format!("{}:{}", Tool::RepositoryTerminal, &sha256_hex(command)[..16])),
        complete: Some(false),
        advisory: true,
        ..Evidence::default()
    };
    let content = middle_cut(&format!("{NOTICE}\n{}", result.content), LONGEST_CONTENT).into();
    ToolResult { content, evidence: Some(Box::new(evidence)), ..result }
}
