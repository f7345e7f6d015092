//! What one provider attempt cost.

use retrial_wire::{Billed, Completion, Response, UpstreamCost};

use super::ParsedResponse;
use crate::policy::Policy;

/// How a policy turns what a provider reports into tokens and dollars.
#[derive(Clone, Copy, Debug)]
pub struct Billing {
    counts_upstream_cost: bool,
    usd_per_million_input_tokens: Option<f64>,
    usd_per_million_output_tokens: Option<f64>,
}

impl Billing {
    pub fn new(policy: &Policy) -> Self {
        Self {
            counts_upstream_cost: policy.verification.strict,
            usd_per_million_input_tokens: policy.budget.usd_per_million_input_tokens,
            usd_per_million_output_tokens: policy.budget.usd_per_million_output_tokens,
        }
    }

    /// What the attempt that ended in `response` used.
    pub fn bill(&self, response: &Response) -> Billed {
        self.bill_parsed(&response.into())
    }

    pub fn bill_parsed(&self, response: &ParsedResponse) -> Billed {
        let reported = response.completion().map(|body| self.reported(body)).unwrap_or_default();
        // A request that was turned away ran no model. Any other silence leaves its use unknown.
        if response.status().is_some_and(|status| (400..500).contains(&status) && status != 408) {
            return Billed {
                input_tokens: reported.input_tokens.or(Some(0)),
                output_tokens: reported.output_tokens.or(Some(0)),
                cost_usd: reported.cost_usd.or(Some(0.0)),
            };
        }
        Billed { cost_usd: reported.cost_usd.or_else(|| self.at_own_prices(reported)), ..reported }
    }

    /// What a reply itself says that it used.
    pub fn reported(&self, body: &Completion) -> Billed {
        // No prompt is empty, so zeros come from a server that does not count.
        let input = body.billed.input_tokens.filter(|&tokens| tokens > 0);
        let output = body.billed.output_tokens.filter(|&tokens| tokens > 0 || input.is_some());
        let cost_usd = match body.upstream_cost {
            UpstreamCost::Separate(upstream) if self.counts_upstream_cost => {
                upstream.map(|upstream| upstream + body.billed.cost_usd.unwrap_or(0.0))
            }
            _ => body.billed.cost_usd,
        };
        Billed { input_tokens: input, output_tokens: output, cost_usd }
    }

    fn at_own_prices(&self, used: Billed) -> Option<f64> {
        let cost = |price: f64, tokens: Option<u64>| match tokens {
            Some(tokens) => Some(price * tokens as f64 / 1e6),
            None => (price == 0.0).then_some(0.0),
        };
        let input = cost(self.usd_per_million_input_tokens?, used.input_tokens)?;
        let output = cost(self.usd_per_million_output_tokens?, used.output_tokens)?;
        Some(input + output)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn cost(prices: Option<[f64; 2]>, usage: Value) -> Option<f64> {
        let mut policy = Policy::default();
        policy.budget.usd_per_million_input_tokens = prices.map(|[input, _]| input);
        policy.budget.usd_per_million_output_tokens = prices.map(|[_, output]| output);
        let body = json!({"usage": usage}).to_string();
        Billing::new(&policy).bill(&Response::Http { status: 200, body }).cost_usd
    }

    #[test]
    fn spend_on_the_users_own_key_is_added_to_the_gateways_fee() {
        let details = json!({"upstream_inference_cost": 0.5});
        let own_key = json!({"cost": 0.25, "is_byok": true, "cost_details": details});
        assert_eq!(cost(None, own_key), Some(0.75));
        let credits = json!({"cost": 0.5, "is_byok": false, "cost_details": details});
        assert_eq!(cost(None, credits), Some(0.5));
        assert_eq!(cost(None, json!({"cost": 0, "is_byok": true})), None);
    }

    #[test]
    fn prices_apply_only_where_no_cost_is_reported_and_tokens_are() {
        let tokens = json!({"prompt_tokens": 500_000, "completion_tokens": 250_000});
        assert_eq!(cost(None, tokens.clone()), None);
        assert_eq!(cost(Some([1.0, 8.0]), tokens), Some(2.5));
        assert_eq!(cost(Some([1.0, 8.0]), json!({"prompt_tokens": 9, "cost": 0.5})), Some(0.5));
        assert_eq!(cost(Some([1.0, 8.0]), json!({"prompt_tokens": 9})), None);
        assert_eq!(
            cost(Some([1.0, 8.0]), json!({"prompt_tokens": 0, "completion_tokens": 0})),
            None
        );
        assert_eq!(cost(Some([0.0, 0.0]), Value::Null), Some(0.0));
    }
}
