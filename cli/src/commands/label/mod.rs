//! `retrial label`.

mod interactive;

use std::{num::NonZeroUsize, path::PathBuf};

use retrial_corpus::{
    Inputs,
    stored::sheet::{FilledBy, LabelSheet},
};
use retrial_harness::policy::Settings;
use retrial_live::labelling::{Checkout, Sitting};
use retrial_replay::{
    calibrate::Calibration,
    cases::{Evaluation, ReplayedCorpus},
    label::{Amount, CONTEXT, FindingCard, FindingsToLabel},
};
use retrial_reports::{Document, views::labelling};

use super::calibrate::TargetArgs;
use crate::{
    exit::{Exit, Result},
    output, progress,
    reporting::{self, CorpusArgs},
};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show one finding at a time, take one key for each, and end with the advice
    #[arg(long, short)]
    interactive: bool,
    /// Show each finding's code from this checkout
    #[arg(long, value_name = "DIR", requires = "interactive")]
    repo: Option<PathBuf>,
    /// The sheet to write. Labels that it already has are kept
    #[arg(long, value_name = "FILE", default_value = "labels.csv")]
    output: PathBuf,
    /// Take the next N findings that a person has not labelled [default: all, or 60 with --interactive]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Take the first N findings of the random order, with a label or without
    #[arg(long, value_name = "N", conflicts_with = "limit")]
    sample: Option<NonZeroUsize>,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    corpus: CorpusArgs,
}

impl Args {
    fn amount(&self) -> Amount {
        match (self.sample, self.limit) {
            (Some(count), _) => Amount::Sample(count.get()),
            (_, Some(count)) => Amount::Unlabelled(count.get()),
            _ if self.interactive => Amount::Sitting,
            _ => Amount::All,
        }
    }

    /// The inputs, with the labels that the sheet has so far.
    fn inputs(&self) -> Result<Inputs> {
        let sheet = Some(self.output.clone()).filter(|sheet| sheet.exists());
        let labels: Vec<_> = self.corpus.input.labels.iter().cloned().chain(sheet).collect();
        Ok(Inputs::open(&self.paths, &labels)?)
    }

    fn load<'a>(&self, inputs: &Inputs, overrides: &'a Settings) -> ReplayedCorpus<'a> {
        let progress = progress::bar("reading", inputs.size());
        ReplayedCorpus::load(inputs, &self.corpus.options(None), overrides, &progress)
    }
}

pub fn run(args: Args) -> Result {
    let terminal = args.interactive.then(|| interactive::terminal(&args.paths)).transpose()?;
    let checkout = args.repo.as_deref().map(Checkout::open).transpose()?;
    let overrides = args.corpus.overrides()?;
    let options = args.targets.options();
    let inputs = args.inputs()?;
    let replayed = args.load(&inputs, &overrides);
    let evaluation = replayed.evaluation();
    let corpus = evaluation.corpus;
    reporting::require_cases(&corpus.inventory)?;
    let chosen = FindingsToLabel::new(&evaluation, args.amount(), options.seed);
    let cards = chosen.cards(&inputs, &args.corpus.options(None).read);

    let targets = &corpus.label_fit.targets;
    let sheet = LabelSheet { path: &args.output, context: &CONTEXT, targets };
    let rows: Vec<_> = cards.iter().map(FindingCard::sheet_row).collect();
    let filled_by = if args.amount() == Amount::All { FilledBy::Anyone } else { FilledBy::Person };
    let change = (!rows.is_empty()).then(|| sheet.add(&rows, filled_by)).transpose()?;
    reporting::remark(&corpus.inventory);
    let synthetic = corpus.inventory.is_synthetic();
    let document = match terminal {
        None => labelling::sheet(&args.output, &chosen, args.amount(), change),
        Some(terminal) => {
            let mut sitting = Sitting::new(sheet, &cards);
            interactive::ask(&terminal, &mut sitting, checkout, synthetic)?;
            let labelled = args.corpus.load_from(&args.inputs()?, None)?;
            let calibration = Calibration::new(&Evaluation::new(&labelled, &overrides), options);
            labelling::ending(&args.output, sitting.answers(), sitting.left(), &calibration)
        }
    };
    output::print_text(&Document { synthetic, ..document })?;
    Ok(reporting::finish(&corpus.inventory, Exit::Success))
}
