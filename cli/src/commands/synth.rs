//! `retrial corpus synth`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use retrial_corpus::{InputError, atomic};
use retrial_replay::{
    stats::SEED,
    synth::{DEMO_CASES, Simulator, SyntheticFile},
};
use retrial_reports::words::count;
use strum::VariantNames;

use crate::{
    exit::{Exit, Result},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write into. No file in it is overwritten
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// Cases of each kind. With the default seed, the default is the corpus of `calibrate --demo`
    #[arg(long, value_name = "N", default_value_t = DEMO_CASES, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    cases: u32,
    /// The simulator's seed
    #[arg(long, value_name = "N", default_value_t = SEED)]
    seed: u64,
    /// The formats to write [default: the first five, which hold each case once]
    #[arg(long, value_name = "FORMAT", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(SyntheticFile::VARIANTS).try_map(|name| name.parse::<SyntheticFile>()))]
    formats: Vec<SyntheticFile>,
}

pub fn run(args: Args) -> Result {
    let simulator = Simulator { seed: args.seed, cases: args.cases };
    let mut files = 0_u64;
    for &format in if args.formats.is_empty() { &SyntheticFile::CORPUS[..] } else { &args.formats }
    {
        simulator.write(format, |name, fill| {
            let path = args.output.join(name);
            files += 1;
            atomic::create(&path, fill)?
                .then_some(())
                .ok_or_else(|| InputError::new(path, "it exists; name an empty folder"))
        })?;
    }
    output::note(format!(
        "wrote {} of synthetic data into {}",
        count(files, "file"),
        args.output.display()
    ));
    Ok(Exit::Success)
}
