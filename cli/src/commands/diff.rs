//! `retrial diff`.

use std::path::PathBuf;

use retrial_corpus::stored::policy_file::{self, PolicyFile};
use retrial_harness::policy::Settings;
use retrial_replay::{
    cases::Evaluation,
    details::Details,
    diff::{ComparedRun, Diff},
    stats::Level,
};
use retrial_reports::CommandResult;

use crate::{
    exit::{Exit, Result},
    output::TextOrJson,
    reporting::{self, CorpusArgs, OutArgs, parse_level},
};

#[derive(clap::Args)]
#[command(override_usage = "retrial diff [OPTIONS] <BEFORE> <AFTER>
       retrial diff [OPTIONS] <PATH>... --to <KEY=VALUE>
       retrial diff [OPTIONS] <PATH>... --tools <A,B>")]
pub struct Args {
    /// Two runs of the same cases, or the one corpus for --to, --to-policy or --tools
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the policy in force with one that has this setting changed
    #[arg(long, value_name = "KEY=VALUE", value_parser = policy_file::parse_setting)]
    to: Vec<Settings>,
    /// Compare it with the policy in this file
    #[arg(long, value_name = "FILE")]
    to_policy: Option<PathBuf>,
    /// Compare two tools of a benchmark
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with_all = ["to", "to_policy"])]
    tools: Vec<String>,
    /// The confidence level of tests and intervals
    #[arg(long, default_value = "0.95", value_parser = parse_level)]
    level: Level,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    out: OutArgs,
    #[command(flatten)]
    corpus: CorpusArgs,
}

pub fn run(args: Args) -> Result {
    let overrides = args.corpus.overrides()?;
    match (&args.paths[..], &args.tools[..]) {
        (_, [first, second]) => compare_tools(&args, &overrides, [first, second]),
        (_, [_, ..]) => Err("--tools takes two names, such as --tools augment,bugbot".into()),
        _ if !args.to.is_empty() || args.to_policy.is_some() => compare_policies(&args, &overrides),
        ([first, second], _) => compare_runs(&args, &overrides, [first, second]),
        _ => Err("name two runs, or say what to compare with --to, --to-policy or --tools".into()),
    }
}

fn compare_tools(args: &Args, overrides: &Settings, [first, second]: [&str; 2]) -> Result {
    let corpus = args.corpus.load(&args.paths, Some(&args.out))?;
    let before = ComparedRun::of_tool(&corpus, first)?;
    let after = ComparedRun::of_tool(&corpus, second)?;
    report(args, before, after, &Evaluation::new(&corpus, overrides))
}

fn compare_policies(args: &Args, overrides: &Settings) -> Result {
    let file = args.to_policy.as_deref().map(PolicyFile::read).transpose()?;
    let mut changed = file.map_or_else(|| overrides.clone(), |file| file.settings);
    changed.0.extend(args.to.iter().flatten().cloned());
    let file_name = args.to_policy.iter().map(|path| path.display().to_string());
    let changes = args.to.iter().flatten().map(ToString::to_string);
    let name: Vec<_> = file_name.chain(changes).collect();

    let corpus = args.corpus.load(&args.paths, Some(&args.out))?;
    let before = ComparedRun::new("the policy in force", &Evaluation::new(&corpus, overrides));
    let later = Evaluation::new(&corpus, &changed);
    report(args, before, ComparedRun::new(name.join(" "), &later), &later)
}

fn compare_runs(args: &Args, overrides: &Settings, [first, second]: [&PathBuf; 2]) -> Result {
    let load = |path| args.corpus.load(std::slice::from_ref(path), Some(&args.out));
    let first_run = load(first)?;
    let first_exit = reporting::finish(&first_run.inventory, Exit::Success);
    let second_run = load(second)?;
    let before = ComparedRun::new(first.display(), &Evaluation::new(&first_run, overrides));
    let later = Evaluation::new(&second_run, overrides);
    let exit = report(args, before, ComparedRun::new(second.display(), &later), &later)?;
    Ok(if first_exit == Exit::Success { exit } else { first_exit })
}

/// `later` is what the report page explains the changed cases by.
fn report(args: &Args, before: ComparedRun, after: ComparedRun, later: &Evaluation) -> Result {
    let diff = Diff::new(before, after, args.level)?;
    reporting::print(CommandResult::Diff(&diff), args.format)?;
    let changed = diff.changed.iter().map(|change| change.after.entry.id.as_str());
    args.out.write(CommandResult::Diff(&diff), || Details::new(later, changed))?;
    Ok(reporting::finish(&later.corpus.inventory, Exit::Success))
}
