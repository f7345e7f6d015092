//! The table of a sweep.

use std::ops::Range;

use itertools::Itertools;
use retrial_replay::sweep::{Sweep, SweepRow};
use serde_json::{Value, json};

use super::{LOOP_TOTALS, REVIEW_TOTALS, Tidy, loop_totals, tidy};

const TRANSCRIPT_TOTALS: &str =
    "completed failed budget_exhausted diverged model_requests cost_usd";

/// The names of the columns for each kind of case that `sweep` has.
fn sweep_kinds(sweep: &Sweep) -> impl Iterator<Item = &'static str> {
    let row = &sweep.policies[0];
    [
        row.reviews.map(|_| REVIEW_TOTALS),
        row.transcripts.map(|_| TRANSCRIPT_TOTALS),
        row.loops.map(|_| LOOP_TOTALS),
    ]
    .into_iter()
    .flatten()
}

/// The positions of those columns in [`sweep`].
pub(crate) fn sweep_column_groups(sweep: &Sweep) -> Vec<Range<usize>> {
    let groups = sweep_kinds(sweep).scan(sweep.keys.len(), |next, names| {
        let end = *next + names.split(' ').count();
        Some(std::mem::replace(next, end)..end)
    });
    groups.collect()
}

pub(crate) fn sweep<'a>(sweep: &Sweep, rows: impl Iterator<Item = &'a SweepRow>) -> Tidy {
    let columns =
        format!("{} {} pareto", sweep.keys.iter().format(" "), sweep_kinds(sweep).format(" "));
    tidy(
        "sweep",
        &columns,
        rows.map(|row| {
            let settings = row.settings.0.iter().map(|setting| match setting.value() {
                Value::Null | Value::Array(_) => {
                    json!(setting.to_string().split_once('=').map(|(_, value)| value))
                }
                value => value.clone(),
            });
            let reviews = row.reviews.map(|r| {
                let (found, verdicts) = (r.totals.findings, r.totals.verdicts);
                cells![
                    r.published,
                    found.tp,
                    found.fp,
                    found.unlabelled,
                    r.precision,
                    r.recall,
                    verdicts.success,
                    verdicts.neutral,
                    verdicts.failure
                ]
            });
            let transcripts = row.transcripts.map(|t| {
                cells![
                    t.completed,
                    t.failed,
                    t.budget_exhausted,
                    t.diverged,
                    t.model_requests,
                    t.cost_usd
                ]
            });
            let totals =
                [reviews, transcripts, row.loops.map(loop_totals)].into_iter().flatten().flatten();
            settings.chain(totals).chain([row.pareto.into()]).collect()
        }),
    )
}
