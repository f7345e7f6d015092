//! `retrial diff`.

use std::path::PathBuf;

use retrial_corpus::policy_file::{self, PolicyFile};
use retrial_harness::policy::Settings;
use retrial_replay::{
    cases::Corpus,
    details::Details,
    diff::{Diff, Side},
    stats::Level,
};
use retrial_reports::Subject;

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
    let (mut overrides, mut exit) = (args.corpus.overrides()?, Exit::Success);
    let load = |paths| args.corpus.load(paths, &overrides, Some(&args.out));
    let (mut corpus, before, after): (Corpus, _, _);
    match (&args.paths[..], &args.tools[..]) {
        (paths, [first, second]) => {
            corpus = load(paths)?;
            (before, after) = (Side::of_tool(&corpus, first)?, Side::of_tool(&corpus, second)?);
        }
        (_, [_, ..]) => {
            return Err("--tools takes two names, such as --tools augment,bugbot".into());
        }
        (paths, _) if !args.to.is_empty() || args.to_policy.is_some() => {
            let file = args.to_policy.as_deref().map(PolicyFile::read).transpose()?;
            corpus = load(paths)?;
            before = Side::new("the policy in force", &corpus, &overrides);
            overrides = file.map_or(overrides, |file| file.settings);
            overrides.0.extend(args.to.iter().flatten().cloned());
            corpus.run_recordings(&overrides);
            let changes = args.to.iter().flatten().map(ToString::to_string);
            let name: Vec<_> = args
                .to_policy
                .iter()
                .map(|path| path.display().to_string())
                .chain(changes)
                .collect();
            after = Side::new(name.join(" "), &corpus, &overrides);
        }
        ([first, second], _) => {
            let earlier = load(std::slice::from_ref(first))?;
            exit = reporting::finish(&earlier.inventory, exit);
            corpus = load(std::slice::from_ref(second))?;
            before = Side::new(first.display(), &earlier, &overrides);
            after = Side::new(second.display(), &corpus, &overrides);
        }
        _ => {
            return Err(
                "name two runs, or say what to compare with --to, --to-policy or --tools".into()
            );
        }
    }
    let diff = Diff::new(before, after, args.level)?;
    reporting::print(Subject::Diff(&diff), args.format)?;
    let changed = diff.changed.iter().map(|change| change.after.entry.id.as_str());
    args.out.write(Subject::Diff(&diff), || Details::new(&corpus, &overrides, changed))?;
    Ok(reporting::finish(&corpus.inventory, exit))
}
