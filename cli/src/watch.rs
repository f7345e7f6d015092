//! Shows running reviews: a spinner each on a terminal, and elsewhere a line for each request.

use std::{
    collections::{HashMap, HashSet},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use retrial_corpus::stored::policy_file::DEFAULT_NAME;
use retrial_harness::agent::{Event, Request, Spent};
use retrial_live::review::{PlannedJob, ReviewEvent};
use retrial_reports::words;

use crate::output;

pub struct Watcher {
    /// Whether there may be several jobs, so that each line must name its own.
    is_batch: bool,
    spinners: MultiProgress,
    running: Mutex<HashMap<String, RunningJob>>,
}

struct RunningJob {
    /// Dropping it clears the line.
    spinner: ProgressBar,
    /// The notes that this job has had, and need not get again.
    noted: HashSet<String>,
}

impl Watcher {
    pub fn new(is_batch: bool) -> Self {
        Self { is_batch, spinners: MultiProgress::new(), running: Mutex::default() }
    }

    /// Runs `print` without the spinners, which would draw over its output.
    pub fn while_hidden<T>(&self, print: impl FnOnce() -> T) -> T {
        self.spinners.suspend(print)
    }

    pub fn show(&self, planned: Option<&PlannedJob>, event: ReviewEvent) {
        let case = planned.map_or("", |planned| &planned.job.case);
        let prefix = if self.is_batch { format!("{case}: ") } else { String::new() };
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let mut note_once = |message: String| {
            if running.get_mut(case).is_none_or(|job| job.noted.insert(message.clone())) {
                self.note(format!("{prefix}{message}"));
            }
        };
        match event {
            ReviewEvent::PolicyDiffersFromBase => self.note(format!(
                "{DEFAULT_NAME} differs from the base, whose settings apply; to use another file, \
                 name it with --policy"
            )),
            ReviewEvent::JobStarted => {
                let Some(PlannedJob { recording_path, resumes, .. }) = planned else { return };
                let action = if *resumes { "resuming" } else { "recording to" };
                self.note(format!("{case}: {action} {}", recording_path.display()));
                let spinner = self.spinners.add(spinner());
                spinner.enable_steady_tick(Duration::from_millis(200));
                running.insert(case.into(), RunningJob { spinner, noted: HashSet::new() });
            }
            ReviewEvent::Asking(request, spent) => {
                let message = prefix + &describe(request, spent);
                match running.get(case) {
                    Some(job) if !self.spinners.is_hidden() => job.spinner.set_message(message),
                    _ => output::note(message),
                }
            }
            ReviewEvent::Phase(Event::Retrying(fault)) => {
                self.note(format!("{prefix}{fault}; trying again"));
            }
            ReviewEvent::Phase(Event::Adapting(fault)) => {
                note_once(format!("{fault}; sending the request as it asks"));
            }
            ReviewEvent::Phase(_) | ReviewEvent::Billed(_) => {}
            ReviewEvent::Redacted(redaction) => note_once(redaction.to_string()),
            ReviewEvent::UnknownCost(cause) => {
                let remedy = cause.remedy();
                note_once(format!("{cause}, so cost limits cannot be enforced; {remedy}"));
            }
            ReviewEvent::JobEnded => drop(running.remove(case)),
        }
    }

    fn note(&self, message: String) {
        self.while_hidden(|| output::note(message));
    }
}

fn describe(request: &Request, spent: &Spent) -> String {
    let number = spent.model_requests;
    let mut message = format!("{}: request {number} ({})", request.phase, request.kind);
    if spent.cost_usd() > 0.0 {
        message += &format!(", {} so far", words::dollars(spent.cost_usd()));
    }
    message
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
    ProgressBar::new_spinner()
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}
