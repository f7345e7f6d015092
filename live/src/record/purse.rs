//! What the replies of recorded runs cost, against a batch's limit.

use std::sync::{Mutex, MutexGuard, PoisonError};

use retrial_corpus::capture::Exchange;
use retrial_harness::{
    agent::{Billing, ParsedResponse, Response},
    policy::Policy,
};

use crate::{
    proxy::Purse,
    review::{BatchBudget, Halt},
};

pub struct Spending {
    /// Its prices are for a provider that reports no cost.
    policy: Policy,
    budget: Mutex<BatchBudget>,
}

impl Spending {
    pub fn new(policy: Policy, max_total_cost_usd: f64) -> Self {
        Self { policy, budget: Mutex::new(BatchBudget::new(max_total_cost_usd)) }
    }

    /// Why no further case may start, if none may.
    pub(super) fn halt(&self) -> Option<Halt> {
        self.budget().halt()
    }

    fn budget(&self) -> MutexGuard<'_, BatchBudget> {
        self.budget.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Purse for Spending {
    fn pay_for(&self, exchange: &Exchange) -> Option<f64> {
        if !exchange.asks_a_model() {
            return None;
        }
        let response = Response::Http { status: exchange.status, body: exchange.response.clone() };
        let response = ParsedResponse::from(&response);
        // A reply that broke off says nothing of whether the provider reports costs.
        if exchange.status < 300 && !exchange.succeeded() {
            self.budget().add_cost(&response, &self.policy);
        } else {
            self.budget().count(&response, &self.policy);
        }
        Billing::new(&self.policy).bill_parsed(&response).cost_usd
    }

    fn is_empty(&self) -> bool {
        self.budget().is_at_limit()
    }
}
