//! Shows a running review: a spinner on a terminal, and elsewhere a line for each request.

use std::{cell::RefCell, collections::HashSet, time::Duration};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use retrial_corpus::stored::policy_file::DEFAULT_NAME;
use retrial_harness::agent::{Event, Request, Spent};
use retrial_live::review::{PlannedJob, ReviewEvent};
use retrial_reports::words;

use crate::output;

#[derive(Default)]
pub(super) struct Watcher {
    /// Present while a job runs. Dropping it clears the line.
    spinner: RefCell<Option<ProgressBar>>,
    /// The notes that this job has had, and need not get again.
    noted: RefCell<HashSet<String>>,
}

impl Watcher {
    pub(super) fn show(&self, event: ReviewEvent) {
        match event {
            ReviewEvent::PolicyDiffersFromBase => self.note(&format!(
                "{DEFAULT_NAME} differs from the base, whose settings apply; to use another file, \
                 name it with --policy"
            )),
            ReviewEvent::JobStarted(PlannedJob { job, recording_path, resumes }) => {
                let action = if *resumes { "resuming" } else { "recording to" };
                self.note(&format!("{}: {action} {}", job.case, recording_path.display()));
                self.spinner.replace(Some(spinner()));
            }
            ReviewEvent::Asking(request, spent) => self.show_request(request, spent),
            ReviewEvent::Phase(Event::Retrying(fault)) => {
                self.note(&format!("{fault}; trying again"))
            }
            ReviewEvent::Phase(_) => {}
            ReviewEvent::Redacted(redaction) => self.note_once(redaction.to_string()),
            ReviewEvent::UnknownCost(cause) => {
                let remedy = cause.remedy();
                self.note_once(format!("{cause}, so cost limits cannot be enforced; {remedy}"));
            }
            ReviewEvent::JobEnded => {
                self.spinner.take();
                self.noted.take();
            }
        }
    }

    fn show_request(&self, request: &Request, spent: &Spent) {
        let number = spent.model_requests;
        let mut message = format!("{}: request {number} ({})", request.phase, request.kind);
        if spent.cost_usd() > 0.0 {
            message += &format!(", {} so far", words::dollars(spent.cost_usd()));
        }
        match &*self.spinner.borrow() {
            Some(spinner) if !spinner.is_hidden() => spinner.set_message(message),
            _ => output::note(message),
        }
    }

    fn note_once(&self, message: String) {
        if self.noted.borrow_mut().insert(message.clone()) {
            self.note(&message);
        }
    }

    fn note(&self, message: &str) {
        match &*self.spinner.borrow() {
            Some(spinner) => spinner.suspend(|| output::note(message)),
            None => output::note(message),
        }
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
    let spinner = ProgressBar::new_spinner()
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(200));
    spinner
}
