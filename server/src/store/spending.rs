//! What was spent each day. A request of unknown cost is never counted as free.

use retrial_harness::agent::Billed;
use rusqlite::{OptionalExtension, params};

use super::Store;
use crate::ServerError;

/// US dollars for a token read and a token written, which are more than most models cost.
const ASSUMED_INPUT_PRICE: f64 = 5e-6;
const ASSUMED_OUTPUT_PRICE: f64 = 25e-6;
/// For a request without token counts, if the day has no other to go by.
const ASSUMED_REQUEST_USD: f64 = 0.05;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Spending {
    pub(crate) requests: u32,
    pub(crate) estimated: u32,
    pub(crate) usd: f64,
}

impl Store {
    pub(crate) fn spent_today(&self) -> Result<Spending, ServerError> {
        let today = "SELECT requests, estimated, usd FROM spending WHERE day = date('now')";
        let spending = self.connection().query_row(today, [], |row| {
            Ok(Spending { requests: row.get(0)?, estimated: row.get(1)?, usd: row.get(2)? })
        });
        Ok(spending.optional()?.unwrap_or_default())
    }

    pub(crate) fn add_spending(&self, job: i64, billed: Billed) -> Result<(), ServerError> {
        let usd = match billed.cost_usd {
            Some(usd) => usd,
            None => estimate(billed, self.spent_today()?),
        };
        self.connection().execute(
            "INSERT INTO spending VALUES (date('now'), 1, ?1, ?2) ON CONFLICT DO UPDATE
             SET requests = requests + 1, estimated = estimated + ?1, usd = usd + ?2",
            params![billed.cost_usd.is_none(), usd],
        )?;
        self.update(job, |job| job.spent_usd += usd)
    }
}

fn estimate(billed: Billed, today: Spending) -> f64 {
    match billed.input_tokens.zip(billed.output_tokens) {
        Some((input, output)) => {
            input as f64 * ASSUMED_INPUT_PRICE + output as f64 * ASSUMED_OUTPUT_PRICE
        }
        None if today.requests > 0 => today.usd / f64::from(today.requests),
        None => ASSUMED_REQUEST_USD,
    }
}
