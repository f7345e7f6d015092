//! The totals for every policy in a grid.

use itertools::Itertools;
use retrial_replay::{
    details::Details,
    sweep::{Sweep, SweepRow},
};
use serde_json::Value;

use super::{cases, context};
use crate::{
    Document,
    chart::{Chart, ChartData, Plot, Scale, Series, SeriesStyle},
    document::Section,
    tables,
    words::{self, count, percent},
};

/// Up to this many policies are all listed. Beyond it, only the front is.
const LISTED: usize = 120;

/// What a sweep over recordings of successive heads assumes.
pub const LATER_HEADS: &str = "Loops of recorded heads assume that later heads stay as recorded, although other findings would have \
    led to other fixes. A threshold that withholds a real blocking finding makes a loop converge sooner.";

pub(crate) fn document(sweep: &Sweep, details: Option<&Details>) -> Document {
    let mut section = Section::new("");
    context::incomplete(&sweep.context, &mut section);
    let front = sweep.policies.iter().filter(|row| row.pareto).collect_vec();
    let tried = if sweep.policies.len() == 1 {
        "1 policy".into()
    } else {
        format!("{} policies", sweep.policies.len())
    };
    section.say(format!(
        "{tried}, of which {} on the Pareto front (*): no other is as good on every count and better on one. These are totals on \
         this data, and the best-looking row will look worse on new data. `retrial calibrate` allows for that.",
        front.len()
    ));
    if !sweep.idle_keys.is_empty() {
        section.say(format!("No case in these inputs reads {}.", words::or(&sweep.idle_keys)));
    }
    section.charts(charts(sweep));

    let is_long = sweep.policies.len() > LISTED;
    let alike = |row: &&SweepRow| format!("{:?}{:?}{:?}", row.reviews, row.transcripts, row.loops);
    let shown = if is_long {
        front.into_iter().unique_by(alike).take(LISTED).collect()
    } else {
        sweep.policies.iter().collect_vec()
    };
    // Of the kinds of case, only those that the grid moves get columns.
    let all = tables::sweep(sweep, shown.iter().copied());
    let moves = |column: usize| all.rows.iter().any(|row| row[column] != all.rows[0][column]);
    let kinds = tables::sweep_column_groups(sweep);
    let is_frozen = kinds.iter().all(|columns| !columns.clone().any(moves));
    let totals =
        kinds.into_iter().filter(|columns| is_frozen || columns.clone().any(moves)).flatten();
    let is_blank =
        |&column: &usize| all.rows.iter().all(|row| row[column].is_null() || row[column] == 0);
    let columns =
        (0..sweep.keys.len()).chain(totals.filter(|column| !is_blank(column))).collect_vec();
    let name = |column: usize| {
        all.columns[column].split_once('.').map_or(all.columns[column].as_str(), |(_, key)| key)
    };
    let rows = shown.iter().zip(&all.rows).map(|(row, values)| {
        let mark = if row.pareto { "*" } else { "" };
        [mark.to_owned()]
            .into_iter()
            .chain(columns.iter().map(|&c| cell(name(c), &values[c])))
            .collect_vec()
    });
    section.table([""].into_iter().chain(columns.iter().map(|&column| name(column))), rows);
    if is_long {
        section.say(format!("Listed: {} of the front, one for each distinct result. `--format csv` has every policy.", count(shown.len(), "row")));
    }
    if sweep.policies.iter().any(|row| {
        row.reviews.is_some_and(|r| r.precision.is_some() && r.totals.findings.unlabelled > 0)
    }) {
        section.say("Precision takes unlabelled findings as false.");
    }
    if sweep.policies.iter().any(|row| row.transcripts.is_some_and(|totals| totals.diverged > 0)) {
        section.say("A diverged transcript is charged what it was recorded to spend, since what it would spend is unknown.");
    }
    if sweep.joins_heads {
        section.say(LATER_HEADS);
    }
    let inputs = context::provenance("Inputs", &sweep.context, &[]);
    context::document(
        "Sweep",
        &sweep.context,
        [section, context::skipped(&sweep.skipped), cases::table(details), inputs],
    )
}

fn cell(column: &str, value: &Value) -> String {
    match (column, value) {
        ("precision" | "recall", _) => words::or_undefined(value.as_f64(), percent),
        ("cost_usd", _) => words::or_undefined(value.as_f64(), words::dollars),
        (_, Value::Number(number)) if column.contains("confidence") => {
            retrial_harness::finding::Confidence::clamped(number.as_f64().unwrap_or(0.0))
                .to_string()
        }
        (_, Value::String(text)) => text.clone(),
        _ => value.to_string(),
    }
}

fn charts(sweep: &Sweep) -> Vec<Chart> {
    /// Points beyond this many would only cover each other.
    const POINTS: usize = 1500;
    let chart = |title: &str, axes, point: &dyn Fn(&SweepRow) -> Option<(u64, u64)>| {
        let points = |front| {
            sweep
                .policies
                .iter()
                .filter(|row| row.pareto == front)
                .filter_map(point)
                .unique()
                .take(POINTS)
                .collect_vec()
        };
        let front = points(true);
        let rest = points(false);
        let extent = |part: fn(&(u64, u64)) -> u64| {
            let (low, high) = front.iter().chain(&rest).map(part).minmax().into_option()?;
            (low < high).then_some(Scale::Whole(low as f64, high as f64))
        };
        let dots = |name, points: &[(u64, u64)]| {
            Series::new(name, SeriesStyle::Dots, points.iter().map(|&(x, y)| (x as f64, y as f64)))
        };
        let series = vec![dots("other policies", &rest), dots("Pareto front", &front)];
        let plot = Plot {
            x: extent(|p| p.0)?,
            y: extent(|p| p.1)?,
            series,
            marks: Vec::new(),
            small: false,
        };
        Some(Chart::new(title, axes, ChartData::Plot(plot)))
    };
    let charts = [
        chart(
            "True findings against the rest",
            ["false or unlabelled findings", "true findings"],
            &|row| {
                row.reviews
                    .map(|reviews| (reviews.totals.findings.doubtful(), reviews.totals.findings.tp))
            },
        ),
        chart(
            "Serious findings missed against rounds",
            ["rounds spent", "P0 and P1 findings missed"],
            &|row| row.loops.map(|loops| (loops.rounds, loops.serious_missed)),
        ),
        chart("Completed transcripts against requests", ["requests", "completed"], &|row| {
            row.transcripts.map(|all| (all.model_requests, all.completed))
        }),
    ];
    charts.into_iter().flatten().collect()
}
