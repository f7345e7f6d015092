//! `retrial label`.

use std::{num::NonZeroUsize, path::PathBuf};

use retrial_corpus::{Inputs, stored::sheet::LabelSheet};
use retrial_replay::{
    cases::Evaluation,
    label::{CONTEXT, FindingsToLabel},
};
use retrial_reports::{Document, document::Section, words::count};

use super::calibrate::TargetArgs;
use crate::{
    exit::{Exit, Result},
    output,
    reporting::{self, CorpusArgs},
};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The sheet to write. Rows that it already has are kept as they are
    #[arg(long, value_name = "FILE", default_value = "labels.csv")]
    output: PathBuf,
    /// List at most this many unlabelled findings [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Draw this many findings at random, which calibrate can test on their own
    #[arg(long, value_name = "N", conflicts_with = "limit")]
    sample: Option<NonZeroUsize>,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    corpus: CorpusArgs,
}

pub fn run(args: Args) -> Result {
    let overrides = args.corpus.overrides()?;
    let options = args.targets.options();
    let sheet = Some(args.output.clone()).filter(|sheet| sheet.exists());
    let labels: Vec<_> = args.corpus.input.labels.iter().cloned().chain(sheet).collect();
    let inputs = Inputs::open(&args.paths, &labels)?;
    let corpus = args.corpus.load_from(&inputs, None)?;
    let evaluation = Evaluation::new(&corpus, &overrides);
    let chosen = match args.sample {
        Some(size) => FindingsToLabel::at_random(&evaluation, size.get(), options.seed),
        None => FindingsToLabel::by_influence(
            &evaluation,
            &evaluation.policy(),
            &options,
            args.limit.map_or(usize::MAX, Into::into),
        ),
    };
    let rows = chosen.rows(&inputs, &args.corpus.options(None).read);

    let mut section = Section::new("");
    let sheet = args.output.display();
    if rows.is_empty() {
        section.say("These inputs have no finding left to label.");
    } else {
        let added = LabelSheet {
            path: &args.output,
            context: &CONTEXT,
            targets: &corpus.label_fit.targets,
        }
        .add(&rows)?;
        let (kind, caution) = match args.sample {
            Some(_) => (
                "findings, at random",
                "Label every drawn row: a sample with gaps gives only bounds.",
            ),
            None => (
                "unlabelled findings, the most influential first",
                "These are no random sample, so the rest stay bounds.",
            ),
        };
        let change = format!("{} added and {} kept", count(added.added, "row"), added.kept);
        section.say(format!(
            "Chose {} of {} {kind}. {sheet}: {change}.",
            rows.len(),
            chosen.out_of
        ));
        section.say(format!(
            "Put true or false under `label`, and person or model under `labelled_by`. Then pass `--labels {sheet}` to any command. {caution}"
        ));
    }
    reporting::remark(&corpus.inventory);
    output::print_text(&Document {
        synthetic: corpus.inventory.is_synthetic(),
        ..Document::new("Labels", [section])
    })?;
    Ok(reporting::finish(&corpus.inventory, Exit::Success))
}
