//! `retrial explain`.

use std::path::PathBuf;

use retrial_corpus::Inputs;
use retrial_replay::{
    cases::{Corpus, Evaluation},
    context::Context,
    explain::Explanation,
};
use retrial_reports::views;

use crate::{
    exit::{Exit, Result},
    output::{self, TextOrJson},
    progress,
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

impl Args {
    fn load_for_the_case(&self, inputs: &Inputs) -> Result<Corpus> {
        let progress = progress::bar("reading", inputs.size());
        let options = self.corpus.options(None);
        let corpus = Corpus::load_to_explain(&self.case, inputs, &options, &progress);
        reporting::require_cases(&corpus.inventory).map(|()| corpus)
    }
}

#[derive(serde::Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    context: &'a Context,
    cases: &'a [Explanation],
}

pub fn run(args: Args) -> Result {
    let overrides = args.corpus.overrides()?;
    let inputs = args.corpus.input.open(&args.paths)?;
    let corpus = args.load_for_the_case(&inputs)?;
    let evaluation = Evaluation::new(&corpus, &overrides);
    let exit = reporting::finish(&corpus.inventory, Exit::Success);
    let cases = match Explanation::of(&args.case, &evaluation) {
        Ok(cases) => cases,
        // The nearest name may be that of a recording that was left out.
        Err(_) => {
            let whole = args.corpus.load_from(&inputs, None)?;
            Explanation::of(&args.case, &Evaluation::new(&whole, &overrides))?
        }
    };
    let context = Context::of(&evaluation);
    match args.format {
        TextOrJson::Text => output::print_text(&views::explain::document(&cases, &context)),
        TextOrJson::Json => output::print_json(&Explained { context: &context, cases: &cases }),
    }?;
    Ok(exit)
}
