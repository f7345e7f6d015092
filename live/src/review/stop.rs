//! Stops a review from another thread.

use std::{
    sync::{Arc, Condvar, Mutex, PoisonError},
    time::Duration,
};

/// The connections of one review, and whether it is still wanted. Clones share both.
#[derive(Clone)]
pub struct StopSwitch {
    pub(super) agent: ureq::Agent,
    is_stopped: Arc<(Mutex<bool>, Condvar)>,
}

impl StopSwitch {
    pub(super) fn new(agent: ureq::Agent) -> Self {
        Self { agent, is_stopped: Arc::default() }
    }

    /// Hangs up on the requests in flight and ends any pause. The recording can be resumed.
    pub fn stop(&self) {
        let (is_stopped, changed) = &*self.is_stopped;
        *is_stopped.lock().unwrap_or_else(PoisonError::into_inner) = true;
        changed.notify_all();
        self.agent.clone().shutdown();
    }

    pub(super) fn is_stopped(&self) -> bool {
        *self.is_stopped.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn pause(&self, duration: Duration) {
        let (is_stopped, changed) = &*self.is_stopped;
        let is_stopped = is_stopped.lock().unwrap_or_else(PoisonError::into_inner);
        drop(changed.wait_timeout_while(is_stopped, duration, |is_stopped| !*is_stopped));
    }
}
