//! `retrial init`.

use std::path::PathBuf;

use retrial_corpus::{atomic, secrets, stored::policy_file};

use crate::{
    exit::{Exit, Result},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write into
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(args: Args) -> Result {
    let files = [
        (policy_file::DEFAULT_NAME, include_str!("retrial.toml")),
        (secrets::PRIVATE_PATHS_FILE, secrets::BUILT_IN_PRIVATE_PATHS),
    ];
    for (name, content) in files {
        let path = args.folder.join(name);
        let done = if atomic::create(&path, |out| out.write_all(content.as_bytes()))? {
            "wrote"
        } else {
            "kept the existing"
        };
        output::note(format!("{done} {}", path.display()));
    }
    Ok(Exit::Success)
}
