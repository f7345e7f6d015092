//! What a review reaches beyond its repository.

use std::sync::Arc;

use retrial_wire::Provider;

use super::{Endpoint, StopSwitch};
use crate::dependencies::Dependencies;

pub struct ReviewerSetup {
    pub endpoint: Endpoint,
    pub provider: Provider,
    /// Without them, `dependency_source` is not offered.
    pub dependencies: Option<Arc<Dependencies>>,
}

impl ReviewerSetup {
    /// The same with connections of its own, and what stops the review that uses it.
    pub fn stoppable(&self) -> (Self, StopSwitch) {
        let endpoint = self.endpoint.with_own_connections();
        let stop_switch = endpoint.stop_switch.clone();
        let provider = self.provider.clone();
        (Self { endpoint, provider, dependencies: self.dependencies.clone() }, stop_switch)
    }
}
