//! `retrial privacy`.

use std::path::PathBuf;

use retrial_reports::views;

use crate::{
    exit::{Exit, Result},
    output::{self, TextOrJson},
};

#[derive(clap::Args)]
pub struct Args {
    /// Any folder in the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

pub fn run(args: Args) -> Result {
    let audit = retrial_live::privacy::audit(&args.repo)?;
    match args.format {
        TextOrJson::Text => output::print_text(&views::privacy::document(&audit))?,
        TextOrJson::Json => output::print_json(&audit)?,
    }
    Ok(Exit::of_check(audit.passed))
}
