//! `retrial serve register` and `retrial serve check`.

use std::{io, path::PathBuf};

use retrial_live::github::{App, Repository};
use retrial_server::{PublicUrl, RegisterOptions};

use crate::{
    exit::{Exit, Result},
    output,
};

#[derive(clap::Args)]
pub struct RegisterArgs {
    /// Where GitHub will reach the service, such as https://reviews.example.com
    #[arg(long, value_name = "URL")]
    public_url: PublicUrl,
    /// The organization that owns the repositories [default: your own account]
    #[arg(long, value_name = "NAME", value_parser = parse_organization)]
    organization: Option<String>,
    /// The App's name, which no other App may have. GitHub lets you change it
    #[arg(long, default_value = "retrial reviewer")]
    name: String,
    /// The file for the secrets, which only you can read
    #[arg(long, value_name = "FILE", default_value = ".private/retrial.env")]
    output: PathBuf,
    /// The port on loopback that your browser comes back to [default: any]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

pub(super) fn register(args: RegisterArgs, api_url: String) -> Result {
    let RegisterArgs { public_url, organization, name, output: file, port } = args;
    let port = port.unwrap_or(0);
    let options = RegisterOptions { api_url, name, organization, public_url, port, output: file };
    let (app, install_url) = retrial_server::register(&options, |url| {
        output::note(format!("open this in a browser on this machine: {url}"));
    })?;
    output::note(format!("wrote the App's secrets to {}", options.output.display()));
    output::note(format!("install it on your repositories, and then press Enter: {install_url}"));
    io::stdin().read_line(&mut String::new())?;
    check(&app)
}

pub(super) fn check(app: &App) -> Result {
    let problems = app.problems()?;
    output::print(|out| {
        if problems.is_empty() {
            return writeln!(out, "The App is installed, and has all that it needs.");
        }
        writeln!(out, "The App cannot work yet. Mend this, and run `retrial serve check`:")?;
        problems.iter().try_for_each(|problem| writeln!(out, "- {problem}"))
    })?;
    Ok(Exit::of_check(problems.is_empty()))
}

fn parse_organization(text: &str) -> std::result::Result<String, &'static str> {
    let is_name = Repository::new(text, "any").is_some();
    is_name.then(|| text.to_owned()).ok_or("expected the name as it is in the organization's URL")
}
