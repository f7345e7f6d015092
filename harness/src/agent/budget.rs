//! What one review may spend, and what it has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Billed, Billing};
use crate::{
    number::round,
    policy::{BudgetPolicy, Policy},
};

/// Exploring stops at this share of a limit, so that the rest is left for answers.
const WRAP_UP_SHARE: f64 = 0.75;
/// Until a reply shows what the model costs, requests overlap only as far as a dear one would allow.
const ASSUMED_USD_PER_INPUT_TOKEN: f64 = 5e-6;
const ASSUMED_USD_PER_REPLY: f64 = 0.025;

/// The setting that ended a phase. It displays as its policy key.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    #[strum(to_string = "budget.max_model_requests")]
    ModelRequests,
    #[strum(to_string = "budget.max_input_tokens")]
    InputTokens,
    #[strum(to_string = "budget.max_output_tokens")]
    OutputTokens,
    #[strum(to_string = "budget.max_cost_usd")]
    Cost,
    #[strum(to_string = "budget.max_wall_time_ms")]
    WallTime,
}

/// Running totals.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spent {
    /// Provider attempts, retries included.
    pub model_requests: u64,
    /// Tool calls that a model asked for and that were executed.
    pub tool_calls: u64,
    /// The sum of the input tokens that were reported.
    pub input_tokens: u64,
    /// The sum of the output tokens that were reported.
    pub output_tokens: u64,
    cost: f64,
    /// The attempts whose input tokens are known, and likewise their output tokens and cost.
    known_inputs: u64,
    known_outputs: u64,
    known_costs: u64,
}

/// The totals of these attempts, without tool calls.
impl FromIterator<Billed> for Spent {
    fn from_iter<I: IntoIterator<Item = Billed>>(attempts: I) -> Self {
        let mut spent = Self::default();
        for billed in attempts {
            spent.model_requests += 1;
            spent.add(billed);
        }
        spent
    }
}

impl Spent {
    pub fn cost_usd(&self) -> f64 {
        round(self.cost, 8)
    }

    pub fn cost_complete(&self) -> bool {
        self.known_costs == self.model_requests
    }

    pub fn input_tokens_complete(&self) -> bool {
        self.known_inputs == self.model_requests
    }

    /// Whether every attempt reported its output tokens.
    pub fn output_tokens_complete(&self) -> bool {
        self.known_outputs == self.model_requests
    }

    fn add(&mut self, billed: Billed) {
        self.input_tokens = self.input_tokens.saturating_add(billed.input_tokens.unwrap_or(0));
        self.output_tokens = self.output_tokens.saturating_add(billed.output_tokens.unwrap_or(0));
        self.cost += billed.cost_usd.unwrap_or(0.0);
        self.known_inputs += u64::from(billed.input_tokens.is_some());
        self.known_outputs += u64::from(billed.output_tokens.is_some());
        self.known_costs += u64::from(billed.cost_usd.is_some());
    }
}

/// The limits, and what has been spent against them.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// What the whole review has spent.
    pub total: Spent,
    /// What the phase whose turn it is has.
    pub phase: Spent,
    /// The time that the answers took. Waits that overlapped count once.
    pub elapsed_ms: u64,
    pub(super) billing: Billing,
    limits: BudgetPolicy,
    estimated_input: u64,
    /// Attempts that were refused for their form and sent again. They do not count against a limit.
    forgiven_requests: u64,
    /// The attempts whose responses have not been taken yet.
    in_flight: Attempts,
    /// Those that a model has run for, and so `total` has the cost of.
    billed: Attempts,
}

#[derive(Clone, Copy, Debug, Default)]
struct Attempts {
    count: u64,
    estimated_input: u64,
    output_limit: u64,
}

impl Budget {
    pub(super) fn new(policy: &Policy) -> Self {
        Self {
            total: Spent::default(),
            phase: Spent::default(),
            elapsed_ms: 0,
            billing: Billing::new(policy),
            limits: policy.budget,
            estimated_input: 0,
            forgiven_requests: 0,
            in_flight: Attempts::default(),
            billed: Attempts::default(),
        }
    }

    /// Counts one attempt, unless a limit forbids it.
    pub(super) fn reserve(&mut self, bytes: usize, output_limit: u64) -> Result<(), Limit> {
        self.check()?;
        let Self { total, limits, .. } = *self;
        let estimate = self.estimated_input + estimated_tokens(bytes);
        first_of([
            (self.remaining_requests() == 0, Limit::ModelRequests),
            (estimate > limits.max_input_tokens, Limit::InputTokens),
            (output_limit > limits.max_output_tokens - total.output_tokens, Limit::OutputTokens),
            (total.cost >= limits.max_cost_usd, Limit::Cost),
        ])?;
        self.estimated_input = estimate;
        self.in_flight.count += 1;
        self.in_flight.estimated_input += estimated_tokens(bytes);
        self.in_flight.output_limit += output_limit;
        self.spend(|spent| spent.model_requests += 1);
        Ok(())
    }

    /// Whether the attempts in flight may use up what another would need.
    pub(super) fn must_wait(&self, output_limit: u64, is_expendable: bool) -> bool {
        let Self { total, limits, in_flight, .. } = self;
        let share = if is_expendable { WRAP_UP_SHARE } else { 1.0 };
        let output_left = limits.max_output_tokens.saturating_sub(total.output_tokens);
        in_flight.count > 0
            && (output_limit.saturating_add(in_flight.output_limit) > output_left
                || total.cost + self.likely_cost(*in_flight) >= limits.max_cost_usd * share)
    }

    pub(super) fn has_only_money_for_answers(&self) -> bool {
        self.total.cost >= self.limits.max_cost_usd * WRAP_UP_SHARE
    }

    /// Whether this many more attempts, of this many bytes in all, are likely to be paid for before
    /// it is time to finish. While no cost is known, only the next, of `next_bytes`, is at stake.
    pub(super) fn can_pay_for(&self, requests: u64, bytes: usize, next_bytes: usize) -> bool {
        let (requests, bytes) =
            if self.billed.count == 0 { (1, next_bytes) } else { (requests, bytes) };
        let attempts = Attempts {
            count: self.in_flight.count + requests,
            estimated_input: self.in_flight.estimated_input + estimated_tokens(bytes),
            ..Attempts::default()
        };
        self.total.cost + self.likely_cost(attempts) <= self.limits.max_cost_usd * WRAP_UP_SHARE
    }

    /// A cost may follow the input or the output, so this takes the dearer of two estimates.
    fn likely_cost(&self, attempts: Attempts) -> f64 {
        let count = attempts.count as f64;
        let input = attempts.estimated_input as f64;
        if self.billed.count == 0 {
            return count * ASSUMED_USD_PER_REPLY + input * ASSUMED_USD_PER_INPUT_TOKEN;
        }
        let by_count = count / self.billed.count as f64;
        self.total.cost * by_count.max(input / self.billed.estimated_input as f64)
    }

    /// Fails once reported usage is past a limit, or time is up.
    pub(crate) fn check(&self) -> Result<(), Limit> {
        let Self { total, limits, .. } = self;
        first_of([
            (total.input_tokens > limits.max_input_tokens, Limit::InputTokens),
            (total.output_tokens > limits.max_output_tokens, Limit::OutputTokens),
            (total.cost > limits.max_cost_usd, Limit::Cost),
            (self.time_left_ms() == 0, Limit::WallTime),
        ])
    }

    /// Counts the response to an attempt that was reserved with these sizes.
    pub(super) fn record(&mut self, billed: Billed, bytes: usize, output_limit: u64) {
        self.in_flight.count -= 1;
        self.in_flight.estimated_input -= estimated_tokens(bytes);
        self.in_flight.output_limit -= output_limit;
        // A request that was turned away has no input, and one that was lost reports nothing.
        if billed != Billed::default() && billed.input_tokens != Some(0) {
            self.billed.count += 1;
            self.billed.estimated_input += estimated_tokens(bytes);
        }
        self.spend(|spent| spent.add(billed));
    }

    pub(super) fn forgive(&mut self, bytes: usize) {
        self.forgiven_requests += 1;
        self.estimated_input -= estimated_tokens(bytes);
    }

    pub(super) fn count_tool_call(&mut self) {
        self.spend(|spent| spent.tool_calls += 1);
    }

    pub(super) fn pass(&mut self, elapsed_ms: u64) {
        self.elapsed_ms = self.elapsed_ms.saturating_add(elapsed_ms);
    }

    pub(super) fn pass_until(&mut self, clock_ms: u64) {
        self.elapsed_ms = self.elapsed_ms.max(clock_ms);
    }

    /// Whether it is time to finish, keeping `requests` attempts back.
    pub(crate) fn should_wrap_up(&self, requests: u64) -> bool {
        let Self { total, limits, .. } = self;
        let is_mostly_used = |used: f64, limit: f64| used >= limit * WRAP_UP_SHARE;
        // Rounding is slow, and cannot matter this far below the limit.
        let is_near_cost = is_mostly_used(total.cost + 1e-7, limits.max_cost_usd);
        self.remaining_requests() <= requests
            || self.time_left_ms() as f64 <= limits.max_wall_time_ms as f64 * 0.35
            || is_mostly_used(self.estimated_input as f64, limits.max_input_tokens as f64)
            || is_mostly_used(total.output_tokens as f64, limits.max_output_tokens as f64)
            || is_near_cost && is_mostly_used(total.cost_usd(), limits.max_cost_usd)
    }

    /// Whether three attempts are left for one more turn, and three for the answer.
    pub(super) fn affords_a_turn(&self) -> bool {
        !self.should_wrap_up(5)
    }

    /// Whether this many more attempts, of this many bytes in all, fit before it is time to finish.
    pub(crate) fn has_room_for(&self, requests: u64, bytes: usize) -> bool {
        let input = self.estimated_input + estimated_tokens(bytes);
        requests <= self.remaining_requests()
            && input as f64 <= self.limits.max_input_tokens as f64 * WRAP_UP_SHARE
    }

    pub(super) fn time_left_ms(&self) -> u64 {
        self.limits.max_wall_time_ms.saturating_sub(self.elapsed_ms)
    }

    pub(super) fn request_timeout_ms(&self) -> u64 {
        self.limits.request_timeout_ms
    }

    fn remaining_requests(&self) -> u64 {
        u64::from(self.limits.max_model_requests) + self.forgiven_requests
            - self.total.model_requests
    }

    fn spend(&mut self, add: impl Fn(&mut Spent)) {
        add(&mut self.total);
        add(&mut self.phase);
    }
}

fn estimated_tokens(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

fn first_of(rules: [(bool, Limit); 4]) -> Result<(), Limit> {
    rules.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, limit)| Err(limit))
}
