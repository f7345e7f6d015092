//! `retrial diff`.

use std::path::PathBuf;

use retrial_corpus::{
    Inputs,
    stored::policy_file::{self, PolicyFile},
};
use retrial_harness::policy::Settings;
use retrial_replay::{
    cases::{Corpus, Evaluation},
    details::Details,
    diff::{ComparedRun, DEFAULT_MARGIN, Diff},
    stats::Level,
};
use retrial_reports::CommandResult;

use crate::{
    exit::{Exit, Result},
    output::TextOrJson,
    reporting::{self, CorpusArgs, OutArgs, parse_level, parse_share},
};

#[derive(clap::Args)]
#[command(override_usage = "retrial diff [OPTIONS] <BEFORE> <AFTER>
       retrial diff [OPTIONS] --before <PATH>... --after <PATH>...
       retrial diff [OPTIONS] <PATH>... --to <KEY=VALUE>
       retrial diff [OPTIONS] <PATH>... --reviewers <A,B>")]
pub struct Args {
    /// Two sides, each a file or a folder of runs, or the one corpus for --to, --to-policy or --reviewers
    #[arg(required_unless_present_any = ["before", "after"], value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The runs of the first side, if they are several files or folders
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "after")]
    #[arg(conflicts_with_all = ["paths", "to", "to_policy", "reviewers"])]
    before: Vec<PathBuf>,
    /// The runs of the second side
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "before", conflicts_with = "paths")]
    after: Vec<PathBuf>,
    /// Compare the policy in force with one that has this setting changed
    #[arg(long, value_name = "KEY=VALUE", value_parser = policy_file::parse_setting)]
    to: Vec<Settings>,
    /// Compare it with the policy in this file
    #[arg(long, value_name = "FILE")]
    to_policy: Option<PathBuf>,
    /// Compare two reviewers of the same pull requests, or two tools of a benchmark
    #[arg(long, visible_alias = "tools", value_name = "A,B", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["to", "to_policy", "reviewer"])]
    reviewers: Vec<String>,
    /// The largest loss of recall or precision that still counts as no worse
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_MARGIN, value_parser = parse_share)]
    margin: f64,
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

pub fn run(mut args: Args) -> Result {
    args.corpus.keep_equal_runs = true;
    let overrides = args.corpus.overrides()?;
    match (&args.paths[..], &args.reviewers[..]) {
        ([], _) => compare_runs(&args, &overrides, [&args.before, &args.after]),
        (_, [first, second]) => compare_reviewers(&args, &overrides, [first, second]),
        (_, [_, ..]) => {
            Err("--reviewers takes two names, such as --reviewers augment,bugbot".into())
        }
        _ if !args.to.is_empty() || args.to_policy.is_some() => compare_policies(&args, &overrides),
        ([_, _], _) => compare_runs(&args, &overrides, [&args.paths[..1], &args.paths[1..]]),
        _ => {
            Err("name two runs, or several with --before and --after, or say what to compare with \
                  --to, --to-policy or --reviewers"
                .into())
        }
    }
}

fn load(args: &Args, paths: &[PathBuf]) -> Result<(Inputs, Corpus)> {
    let inputs = args.corpus.input.open(paths)?;
    let corpus = args.corpus.load_from(&inputs, Some(&args.out))?;
    Ok((inputs, corpus))
}

fn compare_reviewers(args: &Args, overrides: &Settings, names: [&str; 2]) -> Result {
    let (inputs, corpus) = load(args, &args.paths)?;
    let evaluation = Evaluation::new(&corpus, overrides);
    let [before, after] = ComparedRun::of_reviewers(names, &evaluation, inputs.labels())?;
    report(args, before, after, &evaluation)
}

fn compare_policies(args: &Args, overrides: &Settings) -> Result {
    let file = args.to_policy.as_deref().map(PolicyFile::read).transpose()?;
    let mut changed = file.map_or_else(|| overrides.clone(), |file| file.settings);
    changed.0.extend(args.to.iter().flatten().cloned());
    let file_name = args.to_policy.iter().map(|path| path.display().to_string());
    let changes = args.to.iter().flatten().map(ToString::to_string);
    let name: Vec<_> = file_name.chain(changes).collect();

    let (inputs, corpus) = load(args, &args.paths)?;
    let earlier = Evaluation::new(&corpus, overrides);
    let before = ComparedRun::new("the policy in force", &earlier, inputs.labels());
    let later = Evaluation::new(&corpus, &changed);
    report(args, before, ComparedRun::new(name.join(" "), &later, inputs.labels()), &later)
}

fn compare_runs(args: &Args, overrides: &Settings, [first, second]: [&[PathBuf]; 2]) -> Result {
    let name = |paths: &[PathBuf]| {
        let mut names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        names.sort();
        names.join(", ")
    };
    let (first_inputs, first_run) = load(args, first)?;
    let first_exit = reporting::finish(&first_run.inventory, Exit::Success);
    let (second_inputs, second_run) = load(args, second)?;
    let earlier = Evaluation::new(&first_run, overrides);
    let before = ComparedRun::new(name(first), &earlier, first_inputs.labels());
    let later = Evaluation::new(&second_run, overrides);
    let after = ComparedRun::new(name(second), &later, second_inputs.labels());
    let exit = report(args, before, after, &later)?;
    Ok(if first_exit == Exit::Success { exit } else { first_exit })
}

/// `later` is what the report page explains the changed cases by.
fn report(args: &Args, before: ComparedRun, after: ComparedRun, later: &Evaluation) -> Result {
    let diff = Diff::new(before, after, args.level, args.margin)?;
    args.out.print(CommandResult::Diff(&diff), args.format)?;
    let changed = diff.changed.iter().map(|change| change.after.entry.id.as_str());
    args.out.write(CommandResult::Diff(&diff), || Details::new(later, changed))?;
    Ok(reporting::finish(&later.corpus.inventory, Exit::Success))
}
