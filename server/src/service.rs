//! What the webhook, the queue and the dashboard share.

use std::{
    collections::HashMap,
    fmt::{self, Display},
    fs::File,
    path::PathBuf,
    str::FromStr,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use retrial_live::{
    github::DeliveryOptions,
    http::BaseUrl,
    review::{ReviewerSetup, StopSwitch},
};

use crate::{
    Secrets, ServerError,
    folder::DataFolder,
    job::{Job, now},
    store::Store,
    webhook::Request,
};

/// Another process may have changed the queue, and a job may have become due.
const LONGEST_SLEEP: Duration = Duration::from_millis(500);
/// What a killed service had sent may still be on its way, and must be there to be found again.
const PAUSE_AFTER_A_KILL_MS: i64 = 1000;

pub struct ServiceOptions {
    pub data: PathBuf,
    pub secrets: Secrets,
    pub reviewer: ReviewerSetup,
    pub delivery: DeliveryOptions,
    pub reviews_at_once: usize,
    /// No review starts once a day in UTC has cost this much.
    pub max_daily_cost_usd: f64,
    /// Checks link to the dashboard there.
    pub public_url: Option<PublicUrl>,
    /// Takes each line of the log.
    pub log: fn(&str),
}

/// The address at which GitHub and people reach the service. It displays without a last slash.
#[derive(Clone)]
pub struct PublicUrl(String);

pub(crate) struct Service {
    pub(crate) options: ServiceOptions,
    pub(crate) folder: DataFolder,
    pub(crate) store: Store,
    /// What stops each running job, by its id.
    running: Mutex<HashMap<i64, StopSwitch>>,
    /// How often the queue has changed.
    changes: Mutex<u64>,
    has_changed: Condvar,
    _lock: File,
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let origin = text.trim().trim_end_matches('/');
        let is_safe =
            BaseUrl::parse(origin).is_ok_and(|url| url.is_encrypted() || url.is_loopback());
        let has_no_path = origin.matches('/').count() == 2 && !origin.contains(['?', '#']);
        (is_safe && has_no_path)
            .then(|| Self(origin.into()))
            .ok_or("expected an https URL without a path, such as https://reviews.example.com")
    }
}

impl Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl PublicUrl {
    pub(crate) fn is_encrypted(&self) -> bool {
        self.0.starts_with("https:")
    }
}

impl Service {
    pub(crate) fn open(options: ServiceOptions) -> Result<Self, ServerError> {
        let folder = DataFolder::at(&options.data);
        let lock = folder.take()?;
        let store = Store::open(&folder.database())?;
        let interrupted = store.requeue_running(now() + PAUSE_AFTER_A_KILL_MS)?;
        let service = Self {
            options,
            folder,
            store,
            running: Mutex::default(),
            changes: Mutex::default(),
            has_changed: Condvar::new(),
            _lock: lock,
        };
        if interrupted > 0 {
            service.log(format_args!("jobs that were interrupted and will go on: {interrupted}"));
        }
        Ok(service)
    }

    /// A line must hold no code, prompt or secret, and so no text that is not our own.
    pub(crate) fn log(&self, message: impl Display) {
        (self.options.log)(&format!("{:.0} {message}", jiff::Timestamp::now()));
    }

    pub(crate) fn log_job(&self, job: &Job, message: impl Display) {
        self.log(format_args!("job {} for {}: {message}", job.id, job.request));
    }

    pub(crate) fn enqueue(&self, request: &Request) -> Result<(), ServerError> {
        self.store.add(request)?;
        self.wake();
        Ok(())
    }

    /// Changes a job, and logs where that leaves it.
    pub(crate) fn advance(&self, id: i64, edit: impl FnOnce(&mut Job)) -> Result<(), ServerError> {
        let mut changed = None;
        self.store.update(id, |job| {
            edit(job);
            changed = Some(job.clone());
        })?;
        changed.inspect(|job| self.log_job(job, job.status()));
        self.wake();
        Ok(())
    }

    /// Waits until `find` has a job.
    pub(crate) fn wait_for(
        &self,
        find: impl Fn(&Store) -> Result<Option<Job>, ServerError>,
    ) -> Result<Job, ServerError> {
        loop {
            let seen = *locked(&self.changes);
            if let Some(job) = find(&self.store)? {
                return Ok(job);
            }
            let changes = locked(&self.changes);
            drop(self.has_changed.wait_timeout_while(changes, LONGEST_SLEEP, |it| *it == seen));
        }
    }

    pub(crate) fn running(&self) -> MutexGuard<'_, HashMap<i64, StopSwitch>> {
        locked(&self.running)
    }

    pub(crate) fn wake(&self) {
        *locked(&self.changes) += 1;
        self.has_changed.notify_all();
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The path of a review's page on the dashboard.
pub(crate) fn page_of(job: &Job) -> String {
    format!("{}?job={}", page_of_pull_request(&job.request), job.id)
}

pub(crate) fn page_of_pull_request(request: &Request) -> String {
    format!("/pulls/{}/{}/{}", request.owner, request.repo, request.pull_number)
}
