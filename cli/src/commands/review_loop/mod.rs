//! `retrial loop`.

mod arguments;

use std::io::{self, IsTerminal};

use retrial_harness::admission::Claim;
use retrial_live::review_loop::{self, Access, Attestations, LoopError, Session};
use retrial_reports::{Document, views::live_loop as view};

pub use self::arguments::Args;
use self::arguments::{Command, Which};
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
    let open = |which: &Which, access| Session::open(&which.target(repo.clone()), access);
    let (read, write) = (|which| open(which, Access::Read), |which| open(which, Access::Write));
    match &command {
        Command::Init { agent } => printer.print(review_loop::init(&repo, agent), view::installed),
        Command::Resolve(which) => {
            printer.print(read(which).and_then(|s| s.resolve(which.actor())), view::resolved)
        }
        Command::Submit { findings, tree, merge_base, which } => {
            let claim = Claim { reviewed_tree: tree.clone(), merge_base: merge_base.clone() };
            // The session opens first, so that a review piped in is bound to the tree it began on.
            let submit =
                |s: Session| s.submit(review_loop::read_review(findings)?, &claim, which.actor());
            printer.print(write(which).and_then(submit), view::submitted)
        }
        Command::Show { round, which } => {
            printer.print(read(which).and_then(|s| s.show(*round)), view::shown)
        }
        Command::Status(which) => printer.print(read(which).and_then(|s| s.status()), view::status),
        Command::Seal { output, which } => {
            printer.print(write(which).and_then(|s| s.seal(output.as_deref())), view::sealed)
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
            printer.print(write(which).and_then(|s| s.reopen(which.actor())), view::transition)
        }
        Command::Recover(which) => {
            printer.print(write(which).and_then(|s| s.recover(which.actor())), view::transition)
        }
        Command::Reset { which, .. } => {
            printer.print(review_loop::reset(&which.target(repo.clone())), view::archived)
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
        match (answer, self.format) {
            (Ok(answer), TextOrJson::Text) => output::print_text(&view(&answer))?,
            (Ok(answer), TextOrJson::Json) => output::print_json(&answer)?,
            (Err(LoopError::Refused(refused)), format) => {
                let decision = &refused.decision;
                match format {
                    TextOrJson::Json if self.bare_refusal => output::print_json(decision)?,
                    TextOrJson::Json => output::print_json(&refused)?,
                    TextOrJson::Text => {}
                }
                output::error(format!(
                    "{}: {}",
                    decision.code.unwrap_or_default(),
                    decision.reason
                ));
                return Ok(Exit::CheckFailed);
            }
            (Err(error), _) => return Err(error.into()),
        }
        Ok(Exit::Success)
    }
}
