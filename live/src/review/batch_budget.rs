//! When a batch of reviews must stop spending.

use retrial_corpus::recording::Recording;
use retrial_harness::{
    agent::{Billing, Fault, ParsedResponse},
    number::round,
    policy::{Key, Policy},
};

/// What some reviews have spent between them, against one limit.
pub struct BatchBudget {
    max_total_cost_usd: f64,
    spent_usd: f64,
    /// `None` until a reply has shown that costs are known.
    dearest_reply_usd: Option<f64>,
    /// What keeps another review from starting, apart from the limit.
    obstacle: Option<Halt>,
}

/// Why a batch stops early. It displays with its remedy.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Halt {
    #[error("it has cost ${0:.4}, which reaches --max-total-cost-usd; raise that and add --resume")]
    TotalCost(f64),
    #[error("{0}, so --max-total-cost-usd cannot be enforced; {remedy}, and add --resume", remedy = .0.remedy())]
    UnknownCost(UnknownCost),
    #[error("{0}; mend the key or its credit, and add --resume")]
    KeyRefused(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum UnknownCost {
    #[strum(to_string = "the provider reports no cost")]
    NoPrices,
    #[strum(to_string = "the provider reports neither a cost nor token counts")]
    NoTokenCounts,
}

impl UnknownCost {
    /// Why `policy` cannot price `response`, if a model wrote it and it has no cost.
    pub(super) fn of(response: &ParsedResponse, policy: &Policy) -> Option<Self> {
        let billed = Billing::new(policy).bill_parsed(response);
        // An error says nothing of whether the provider reports costs, unless a model ran.
        let has_model_run = billed.input_tokens.is_some()
            || matches!(
                response.fault(),
                None | Some(Fault::Cut | Fault::Provider { status: 200..300, .. })
            );
        if !has_model_run || billed.cost_usd.is_some() {
            return None;
        }
        let has_prices = policy.budget.usd_per_million_input_tokens.is_some();
        Some(if has_prices { Self::NoTokenCounts } else { Self::NoPrices })
    }

    pub fn remedy(self) -> String {
        let keys = format!("{} and {}", Key::InputPrice, Key::OutputPrice);
        match self {
            Self::NoPrices => format!("set {keys} (0 for a local model)"),
            Self::NoTokenCounts => format!("set {keys} to 0 to go on without a cost limit"),
        }
    }
}

impl BatchBudget {
    pub fn new(max_total_cost_usd: f64) -> Self {
        Self { max_total_cost_usd, spent_usd: 0.0, dearest_reply_usd: None, obstacle: None }
    }

    /// Why no further review may start, if none may.
    pub(crate) fn halt(&self) -> Option<Halt> {
        let at_limit = self.is_at_limit().then_some(Halt::TotalCost(self.spent_usd));
        self.obstacle.clone().or(at_limit)
    }

    /// Whether even a review that is under way must make no further request.
    pub(crate) fn is_at_limit(&self) -> bool {
        round(self.spent_usd, 8) >= self.max_total_cost_usd
    }

    /// Whether this many reviews are likely to end within the limit, if they run side by side.
    ///
    /// So the first review runs alone until its first reply, and near the limit each does.
    pub(super) fn has_room_for(&self, reviews: usize, policy: &Policy) -> bool {
        self.dearest_reply_usd.is_some_and(|reply| {
            let requests = f64::from(policy.budget.max_model_requests);
            let review = (reply * requests).min(policy.budget.max_cost_usd + reply);
            self.spent_usd + review * reviews as f64 <= self.max_total_cost_usd
        })
    }

    /// Counts what an earlier run of the batch paid for one case.
    pub(super) fn count_recorded(&mut self, recording: &Recording, policy: &Policy) {
        for attempt in recording.attempts.iter().chain(&recording.abandoned) {
            let response = ParsedResponse::from(&attempt.response);
            self.add_cost(&response, policy);
            // Prices mend this one. The key may have been mended too, and only a request can tell.
            if UnknownCost::of(&response, policy) == Some(UnknownCost::NoPrices) {
                self.obstacle = Some(Halt::UnknownCost(UnknownCost::NoPrices));
            }
        }
    }

    /// Counts a response that has just come.
    pub(crate) fn count(&mut self, response: &ParsedResponse, policy: &Policy) {
        self.add_cost(response, policy);
        let key_refused = response.fault().filter(Fault::refuses_the_key).map(Halt::KeyRefused);
        let unknown_cost = UnknownCost::of(response, policy).map(Halt::UnknownCost);
        self.obstacle = key_refused.or(self.obstacle.take()).or(unknown_cost);
    }

    pub(crate) fn add_cost(&mut self, response: &ParsedResponse, policy: &Policy) {
        let Some(cost) = Billing::new(policy).bill_parsed(response).cost_usd else { return };
        self.spent_usd += cost;
        if response.fault().is_none() {
            self.dearest_reply_usd = Some(self.dearest_reply_usd.unwrap_or(0.0).max(cost));
        }
    }
}
