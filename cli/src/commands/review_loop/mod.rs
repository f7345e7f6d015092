//! `retrial loop`.

mod arguments;

use std::io::{self, IsTerminal};

use retrial_harness::review_loop::Claim;
use retrial_live::review_loop::{self, Attestations, LoopError};
use retrial_reports::{Document, views::live_loop as view};

pub use self::arguments::Args;
use self::arguments::{Command, LoopArgs};
use crate::{
    exit::{Exit, Result},
    output::{self, TextOrJson},
};

pub fn run(Args { command, repo, format }: Args) -> Result {
    let usual = if io::stdout().is_terminal() { TextOrJson::Text } else { TextOrJson::Json };
    let printer = Printer {
        format: format.unwrap_or(usual),
        bare_refusal: matches!(command, Command::Reopen(_) | Command::Recover(_)),
    };
    let location = |which: &LoopArgs| which.location(repo.clone());
    match &command {
        Command::Init { agent } => printer.print(review_loop::init(&repo, agent), view::installed),
        Command::Resolve(which) => {
            printer.print(review_loop::resolve(&location(which), which.actor()), view::resolved)
        }
        Command::Submit { findings, tree, merge_base, which } => {
            let claim = Claim { reviewed_tree: tree.clone(), merge_base: merge_base.clone() };
            let read_review = || review_loop::read_review(findings);
            let answer = review_loop::submit(&location(which), read_review, &claim, which.actor());
            printer.print(answer, view::submitted)
        }
        Command::Show { round, which } => {
            printer.print(review_loop::show(&location(which), *round), view::shown)
        }
        Command::Status(which) => {
            printer.print(review_loop::status(&location(which)), view::status)
        }
        Command::Seal { output, which } => {
            printer.print(review_loop::seal(&location(which), output.as_deref()), view::sealed)
        }
        Command::Verify { base, head, dir, receipt } => {
            let wanted =
                receipt.clone().map_or(Attestations::Folder(dir.clone()), Attestations::File);
            let answer = review_loop::verify(&repo, base, head, &wanted)?;
            let exit = Exit::of_check(answer.verified);
            if printer.format == TextOrJson::Json {
                answer.failures.iter().for_each(output::error);
            }
            printer.print(Ok(answer), view::verified).map(|_| exit)
        }
        Command::Reopen(which) => {
            printer.print(review_loop::reopen(&location(which), which.actor()), view::transition)
        }
        Command::Recover(which) => {
            printer.print(review_loop::recover(&location(which), which.actor()), view::transition)
        }
        Command::Reset { which, .. } => {
            printer.print(review_loop::reset(&location(which)), view::archived)
        }
    }
}

struct Printer {
    format: TextOrJson,
    /// Whether a refusal's JSON is the decision alone, as Boatstack prints it for this command.
    bare_refusal: bool,
}

impl Printer {
    fn print<T: serde::Serialize>(
        &self,
        answer: std::result::Result<T, LoopError>,
        view: fn(&T) -> Document,
    ) -> Result {
        if let Err(LoopError::Refused(refused)) = &answer {
            match self.format {
                TextOrJson::Json if self.bare_refusal => output::print_json(&refused.decision)?,
                TextOrJson::Json => output::print_json(refused)?,
                TextOrJson::Text => {}
            }
        }
        match self.format {
            TextOrJson::Text => output::print_text(&view(&answer?))?,
            TextOrJson::Json => output::print_json(&answer?)?,
        }
        Ok(Exit::Success)
    }
}
