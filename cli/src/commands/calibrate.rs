//! `retrial calibrate`.

use std::path::{Path, PathBuf};

use retrial_corpus::{Inputs, stored::policy_file};
use retrial_replay::{
    calibrate::{Calibration, CalibrationOptions},
    cases::Evaluation,
    details::Details,
    stats::{Level, SEED},
    synth::{DEMO_CASES, Simulator},
};
use retrial_reports::{CommandResult, words};

use crate::{
    exit::{Exit, Result},
    output::{self, TextOrJson},
    reporting::{self, CorpusArgs, OutArgs, parse_level, parse_share},
};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required_unless_present = "demo", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Use built-in synthetic reviews
    #[arg(long, conflicts_with_all = ["paths", "labels", "write_policy"])]
    demo: bool,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    out: OutArgs,
    /// Write the recommended keys into this policy file, keeping the rest of it. Without --policy, it is also the policy in force
    #[arg(long, value_name = "FILE")]
    write_policy: Option<PathBuf>,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    corpus: CorpusArgs,
}

/// What a policy must achieve.
#[derive(clap::Args)]
#[command(next_help_heading = "Targets (choose them before you look at results)")]
pub struct TargetArgs {
    /// The share of posted findings that must be real
    #[arg(long, value_name = "SHARE", default_value = "0.8", value_parser = parse_share)]
    target_precision: f64,
    /// What one false comment costs you, in missed bugs
    #[arg(long, value_name = "COST", default_value = "1", value_parser = parse_cost)]
    false_cost: f64,
    /// What it costs you, in rounds of review, when a loop never gets a clean round
    #[arg(long, value_name = "ROUNDS", default_value = "10", value_parser = parse_cost)]
    escalation_cost: f64,
    /// The largest share of loops that advice may give up on while they are still improving
    #[arg(long, value_name = "SHARE", default_value = "0.1", value_parser = parse_share)]
    tolerance: f64,
    /// The confidence level of tests and intervals
    #[arg(long, default_value = "0.95", value_parser = parse_level)]
    level: Level,
    /// The seed of random splits and samples
    #[arg(long, value_name = "N", default_value_t = SEED)]
    seed: u64,
}

impl TargetArgs {
    pub fn options(&self) -> CalibrationOptions {
        let Self { target_precision, false_cost, escalation_cost, tolerance, level, seed } = *self;
        CalibrationOptions { target_precision, level, false_cost, escalation_cost, tolerance, seed }
    }
}

fn parse_cost(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|cost| (0.0..=1000.0).contains(cost))
        .ok_or("expected a number from 0 to 1000")
}

pub fn run(mut args: Args) -> Result {
    // Advice is relative to the policy in force, so that must be the one it is written into.
    args.corpus.policy.default_to(args.write_policy.as_deref().filter(|path| path.exists()));
    let overrides = args.corpus.overrides()?;
    let inputs = match args.demo {
        true => Inputs::from_memory(Simulator { seed: SEED, cases: DEMO_CASES }.corpus()),
        false => args.corpus.input.open(&args.paths),
    };
    let corpus = args.corpus.load_from(&inputs?, Some(&args.out))?;
    let evaluation = Evaluation::new(&corpus, &overrides);
    let calibration = Calibration::new(&evaluation, args.targets.options());
    args.out.print(CommandResult::Calibrate(&calibration), args.format)?;
    args.out.write(CommandResult::Calibrate(&calibration), || {
        Details::of_calibration(&evaluation, &calibration)
    })?;
    let exit = reporting::finish(&corpus.inventory, Exit::Success);
    match &args.write_policy {
        Some(path) if exit == Exit::Success => write_policy(path, &calibration)?,
        Some(path) => output::note(format!(
            "{} was left alone, since some input was not read",
            path.display()
        )),
        None => {}
    }
    Ok(exit)
}

fn write_policy(path: &Path, calibration: &Calibration) -> Result<()> {
    let name = path.display().to_string();
    let settings = &calibration.recommended;
    if settings.0.is_empty() {
        output::note(format!("{name} was left alone, since no change is recommended"));
        return Ok(());
    }
    policy_file::update(path, settings)?;
    let source = if calibration.context.synthetic { ", from synthetic data" } else { "" };
    output::note(format!("set {} in {name}{source}", words::and(&settings.0)));
    Ok(())
}
