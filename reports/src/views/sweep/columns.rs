//! The columns of a sweep's table.

use itertools::Itertools;
use retrial_harness::{finding::Confidence, policy::Key};
use retrial_replay::sweep::{Sweep, SweepRow};

use crate::{
    views::cases::{LOOP_OUTCOMES, MERGE_VERDICTS, MISSED_FINDINGS},
    words::{dollars, percent},
};

const DIVERGED: &str = "Diverged: the recording cannot say what would have happened, so it is charged what it was recorded to spend.";

/// The kind of case that a column is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Reviews,
    Loops,
    Transcripts,
}

#[derive(Clone, Copy)]
enum Unit {
    Count,
    Share,
    Dollars,
}

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub(super) kind: Kind,
    pub(super) name: &'static str,
    /// Whether a reader would choose a policy by it.
    pub(super) decides: bool,
    /// What its name means, if that needs saying.
    pub(super) note: Option<&'static str>,
    unit: Unit,
    value: Value,
}

type Value = fn(&SweepRow) -> Option<f64>;

impl Column {
    fn new(kind: Kind, name: &'static str, value: Value) -> Self {
        Self { kind, name, decides: false, note: None, unit: Unit::Count, value }
    }

    fn deciding(self, unit: Unit) -> Self {
        Self { decides: true, unit, ..self }
    }

    fn noted(self, note: &'static str) -> Self {
        Self { note: Some(note), ..self }
    }

    pub(super) fn cell(&self, row: &SweepRow) -> String {
        match ((self.value)(row), self.unit) {
            (None, _) => "n/a".into(),
            (Some(value), Unit::Count) => value.to_string(),
            (Some(value), Unit::Share) => percent(value),
            (Some(value), Unit::Dollars) => dollars(value),
        }
    }
}

fn all() -> Vec<Column> {
    let reviews = |name, value| Column::new(Kind::Reviews, name, value);
    let verdicts = |name, value| reviews(name, value).noted(MERGE_VERDICTS);
    let loops = |name, value| Column::new(Kind::Loops, name, value);
    let outcomes = |name, value| loops(name, value).noted(LOOP_OUTCOMES);
    let transcripts = |name, value| Column::new(Kind::Transcripts, name, value);
    vec![
        reviews("precision", |row| row.reviews?.precision).deciding(Unit::Share),
        reviews("recall", |row| row.reviews?.recall).deciding(Unit::Share),
        reviews("published", |row| Some(row.reviews?.published as f64)).deciding(Unit::Count),
        outcomes("converged", |row| Some(row.loops?.converged as f64)).deciding(Unit::Count),
        loops("rounds", |row| Some(row.loops?.rounds as f64)).deciding(Unit::Count),
        loops("missed P0/P1", |row| Some(row.loops?.serious_missed as f64))
            .deciding(Unit::Count)
            .noted(MISSED_FINDINGS),
        transcripts("completed", |row| Some(row.transcripts?.completed as f64))
            .deciding(Unit::Count),
        transcripts("cost", |row| Some(row.transcripts?.cost_usd)).deciding(Unit::Dollars),
        reviews("true", |row| Some(row.reviews?.totals.findings.tp as f64)),
        reviews("false", |row| Some(row.reviews?.totals.findings.fp as f64)),
        reviews("unlabelled", |row| Some(row.reviews?.totals.findings.unlabelled as f64)),
        verdicts("success", |row| Some(row.reviews?.totals.verdicts.success as f64)),
        verdicts("neutral", |row| Some(row.reviews?.totals.verdicts.neutral as f64)),
        verdicts("failure", |row| Some(row.reviews?.totals.verdicts.failure as f64)),
        outcomes("escalated", |row| Some(row.loops?.escalated as f64)),
        outcomes("open", |row| Some(row.loops?.open as f64)),
        outcomes("undetermined", |row| Some(row.loops?.undetermined as f64)),
        transcripts("failed", |row| Some(row.transcripts?.failed as f64)),
        transcripts("out of budget", |row| Some(row.transcripts?.budget_exhausted as f64)),
        transcripts("diverged", |row| Some(row.transcripts?.diverged as f64)).noted(DIVERGED),
        transcripts("requests", |row| Some(row.transcripts?.model_requests as f64)),
    ]
}

/// The deciding columns of each kind of case that the grid moves, and then any other that it moves.
pub(super) fn worth_showing(sweep: &Sweep) -> Vec<Column> {
    let moves = |column: &Column| {
        sweep.policies.iter().any(|row| (column.value)(row) != (column.value)(&sweep.current))
    };
    let all = all();
    let moved_kinds = all.iter().filter(|it| moves(it)).map(|it| it.kind).collect_vec();
    let is_relevant = |column: &Column| {
        let is_known = (column.value)(&sweep.current).is_some();
        column.decides && is_known && (moved_kinds.is_empty() || moved_kinds.contains(&column.kind))
    };
    all.into_iter().filter(|column| is_relevant(column) || moves(column)).collect()
}

/// A key without its table.
pub(super) fn short_name(key: Key) -> String {
    let name = key.to_string();
    name.split_once('.').map_or(name.as_str(), |(_, rest)| rest).to_owned()
}

/// The value of `key` in `row`, as `--set` takes it.
pub(super) fn setting(row: &SweepRow, key: Key) -> String {
    let Some(setting) = row.settings.0.iter().find(|it| it.key() == key) else {
        return "unset".into();
    };
    match setting.value().as_f64() {
        Some(number) if key.to_string().contains("confidence") => {
            Confidence::clamped(number).to_string()
        }
        _ => setting.to_string().split_once('=').map_or("", |(_, value)| value).to_owned(),
    }
}
