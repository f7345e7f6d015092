//! `retrial gate`.

use std::path::{Path, PathBuf};

use retrial_corpus::{
    InputError,
    baseline::{Baseline, BaselineEntry},
    readers::gaston::seed,
    stored::policy_file,
};
use retrial_replay::{
    cases::{Evaluation, LabelsFingerprint},
    details::Details,
    gate::{BaselineUpdate, Gate, Requirements, Rules},
    stats::Level,
};
use retrial_reports::{CommandResult, words};

use crate::{
    exit::{Exit, Result},
    output::{self, TextOrJson},
    reporting::{self, CorpusArgs, OutArgs, parse_level},
};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The file of accepted outcomes to compare with, which --update writes
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept the cases as they are, by writing the baseline. Names every case that it drops
    #[arg(long, requires = "baseline")]
    update: bool,
    /// Also require the findings that this calibration seed of Gaston's expects
    #[arg(long, value_name = "SEED")]
    expect: Option<PathBuf>,
    /// The confidence level of the test that a run is no worse, and of the interval of precision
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
    let policy = args.corpus.policy.load()?;
    let file = args.corpus.policy.file().unwrap_or(Path::new(policy_file::DEFAULT_NAME));
    let rules = policy
        .gate
        .as_ref()
        .map(Rules::from_table)
        .transpose()
        .map_err(|e| InputError::new(file, e))?
        .flatten();
    let seed = args.expect.as_deref().map(seed::read).transpose()?.unwrap_or_default();
    let accept = args.baseline.is_some().then(accept_command);
    if let Some(path) = args.baseline.as_ref().filter(|path| !args.update && !path.exists()) {
        return Err(InputError::new(
            path,
            format!("no such baseline; write it with `{}`", accept_command()),
        )
        .into());
    }

    let inputs = args.corpus.input.open(&args.paths)?;
    let corpus = args.corpus.load_from(&inputs, Some(&args.out))?;
    let evaluation = Evaluation::new(&corpus, &policy.settings);
    let is_complete = args.corpus.options(None).labels_complete;
    let respelled = corpus.respelled.as_ref();
    let fingerprint = LabelsFingerprint::new(inputs.labels(), respelled, is_complete);
    let labels = respelled.map_or(inputs.labels(), |respelled| &respelled.labels);
    let has_own_expectations =
        corpus.cases.transcripts.iter().any(|case| case.origin.gates.is_some());
    if args.baseline.is_none() && rules.is_none() && seed.is_empty() && !has_own_expectations {
        return Err("there is nothing to gate on; pass --baseline FILE or --expect SEED, or add [gate] rules".into());
    }
    if let Some(path) = args.baseline.as_ref().filter(|_| args.update) {
        if reporting::finish(&corpus.inventory, Exit::Success) != Exit::Success {
            return Err(InputError::new(path, "left alone, since some input was not read").into());
        }
        let old = Baseline::legible_entries(path);
        let update = BaselineUpdate::new(&evaluation, labels, &fingerprint, old);
        update.baseline.write(path)?;
        report_update(&update, path);
    }

    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let requirements = Requirements {
        baseline: baseline.as_ref(),
        rules: rules.as_ref(),
        seed: &seed,
        labels,
        fingerprint: &fingerprint,
        level: args.level,
    };
    let gate = Gate::new(&evaluation, requirements);
    let subject = CommandResult::Gate { gate: &gate, accept: accept.as_deref() };
    args.out.print(subject, args.format)?;
    let failed =
        gate.cases.iter().filter(|check| check.verdict.blocks()).map(|check| check.name.as_str());
    args.out.write(subject, || Details::new(&evaluation, failed))?;
    Ok(reporting::finish(&corpus.inventory, Exit::of_check(gate.passed || args.update)))
}

/// Names every case that the baseline no longer guards, however many there are.
fn report_update(update: &BaselineUpdate, path: &Path) {
    let accepted = words::count(update.baseline.entries.len(), "case");
    output::note(format!("accepted {accepted} in {}", path.display()));
    let count = |entries: &[BaselineEntry]| words::count(entries.len(), "case");
    let names = |entries: &[BaselineEntry]| {
        words::and(entries.iter().map(|entry| format!("{} {}", entry.kind, entry.id)))
    };
    if let dropped @ [_, ..] = &update.dropped[..] {
        output::note(format!(
            "dropped {} that the inputs lack: {}",
            count(dropped),
            names(dropped)
        ));
    }
    if let lost @ [_, ..] = &update.without_result[..] {
        output::note(format!("{} had a result and now none: {}", count(lost), names(lost)));
    }
}

/// This command with `--update`, less the flags that change only its output.
fn accept_command() -> String {
    const OUTPUT_ONLY: [&str; 3] = ["--out", "--format", "--jobs"];
    let mut typed =
        std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    let mut words = vec!["retrial".to_owned()];
    while let Some(argument) = typed.next() {
        if OUTPUT_ONLY.contains(&argument.as_str()) {
            typed.next();
        } else if argument != "--update"
            && !argument.split_once('=').is_some_and(|(flag, _)| OUTPUT_ONLY.contains(&flag))
        {
            words.push(argument);
        }
    }
    words.insert(
        words.iter().position(|word| word == "--").unwrap_or(words.len()),
        "--update".into(),
    );
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
