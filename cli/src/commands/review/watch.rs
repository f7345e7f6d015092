//! Shows a running review: a spinner on a terminal, and elsewhere a line for each request.

use std::{cell::RefCell, collections::HashSet, time::Duration};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use retrial_harness::agent::Event;
use retrial_live::review::Progress;
use retrial_reports::words;

use crate::output;

/// A function to call with each piece of news. Dropping it clears the spinner.
pub(super) fn progress() -> impl Fn(Progress) {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
    let spinner = ProgressBar::new_spinner()
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(200));
    let said = RefCell::new(HashSet::new());
    let note_once = move |spinner: &ProgressBar, message: String| {
        if said.borrow_mut().insert(message.clone()) {
            spinner.suspend(|| output::note(message));
        }
    };
    move |progress| match progress {
        Progress::Asking(request, spent) => {
            let (phase, kind, number) = (&request.phase, request.kind, spent.model_requests);
            let mut message = format!("{phase}: request {number} ({kind})");
            if spent.cost_usd() > 0.0 {
                message += &format!(", {} so far", words::dollars(spent.cost_usd()));
            }
            match spinner.is_hidden() {
                true => output::note(message),
                false => spinner.set_message(message),
            }
        }
        Progress::Event(Event::Retrying(fault)) => {
            spinner.suspend(|| output::note(format!("{fault}; trying again")));
        }
        Progress::Event(_) => {}
        Progress::Redacted(redaction) => note_once(&spinner, redaction.to_string()),
        Progress::UnknownCost(cause) => {
            let remedy = cause.remedy();
            note_once(&spinner, format!("{cause}, so cost limits cannot be enforced; {remedy}"));
        }
    }
}
