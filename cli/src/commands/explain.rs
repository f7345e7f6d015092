//! `retrial explain`.

use std::path::PathBuf;

use retrial_replay::{cases::Evaluation, context::Context, explain::Explanation};
use retrial_reports::views;

use crate::{
    exit::{Exit, Result},
    output::{self, TextOrJson},
    reporting::{self, CorpusArgs},
};

#[derive(clap::Args)]
pub struct Args {
    /// The case, as `retrial replay` names it
    case: String,
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    corpus: CorpusArgs,
}

#[derive(serde::Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    context: &'a Context,
    cases: &'a [Explanation],
}

pub fn run(args: Args) -> Result {
    let overrides = args.corpus.overrides()?;
    let corpus = args.corpus.load(&args.paths, None)?;
    let evaluation = Evaluation::new(&corpus, &overrides);
    let exit = reporting::finish(&corpus.inventory, Exit::Success);
    let cases = Explanation::of(&args.case, &evaluation)?;
    let context = Context::of(&evaluation);
    match args.format {
        TextOrJson::Text => output::print_text(&views::explain::document(&cases, &context)),
        TextOrJson::Json => output::print_json(&Explained { context: &context, cases: &cases }),
    }?;
    Ok(exit)
}
