//! The totals for every policy in a grid.

mod charts;
mod columns;

use std::ptr;

use itertools::Itertools;
use retrial_replay::{
    details::Details,
    sweep::{BestPolicy, Sweep, SweepRow},
};

use self::columns::{Column, Kind};
use super::{cases, context};
use crate::{
    Document,
    document::{Answer, Block, Section, Table, Tone},
    words::{self, number},
};

/// Up to this many policies are all listed.
const ALL_LISTED: usize = 60;
/// Of more, this many are listed beside the current and the best.
const SOME_LISTED: usize = 16;

/// What a sweep over recordings of successive heads assumes.
pub const LATER_HEADS: &str = "Loops of recorded heads assume that later heads stay as recorded, although other findings would have \
    led to other fixes. A threshold that withholds a real blocking finding makes a loop converge sooner.";

pub(crate) fn document(sweep: &Sweep, details: Option<&Details>) -> Document {
    let mut section = Section::new("");
    context::incomplete(&sweep.context, &mut section);
    let columns = columns::worth_showing(sweep);
    section.blocks.push(Block::Answers(answers(sweep, &columns)));
    if !sweep.idle_keys.is_empty() {
        section.say(format!("No case in these inputs reads {}.", words::or(&sweep.idle_keys)));
    }
    let rows = listed(sweep);
    section.blocks.push(Block::Table(table(sweep, &rows, &columns)));
    section.list(notes(sweep, &rows, &columns));
    section.charts(charts::charts(sweep));

    let inputs = context::provenance("Inputs", &sweep.context, &[]);
    context::document(
        "Sweep",
        &sweep.context,
        [section, context::skipped(&sweep.skipped), cases::table(details), inputs],
    )
}

fn current(sweep: &Sweep) -> &SweepRow {
    sweep.current_index.map_or(&sweep.current, |index| &sweep.policies[index])
}

fn marked(sweep: &Sweep) -> Vec<(&SweepRow, &'static str)> {
    match sweep.best {
        BestPolicy::Current => vec![(current(sweep), "current, best")],
        BestPolicy::Other { index } => {
            vec![(current(sweep), "current"), (&sweep.policies[index], "best")]
        }
        BestPolicy::Unknown => vec![(current(sweep), "current")],
    }
}

fn answers(sweep: &Sweep, columns: &[Column]) -> Vec<Answer> {
    let settings = |row: &SweepRow| {
        let pairs = sweep
            .keys
            .iter()
            .map(|&key| format!("{}={}", columns::short_name(key), columns::setting(row, key)));
        pairs.format(" ").to_string()
    };
    let figures = |row: &SweepRow| {
        let deciding = columns.iter().filter(|column| column.decides);
        let mut figures = deciding.map(|it| format!("{} {}", it.cell(row), it.name));
        format!("{}.", figures.join(", "))
    };
    let (verdict, tone, because) = match sweep.best {
        BestPolicy::Current => {
            ("the current policy".into(), Tone::Keep, "No other that was tried does better.".into())
        }
        BestPolicy::Other { index } => {
            let best = &sweep.policies[index];
            let because = format!(
                "{} It was picked on this data, so it may do worse on new pull requests. `retrial \
                 calibrate` gives advice that allows for that.",
                figures(best)
            );
            (settings(best), Tone::Act, because)
        }
        BestPolicy::Unknown => {
            let because = "Too few findings have a label to rank the policies. Label them with \
                           `retrial label`.";
            ("unknown".into(), Tone::Unknown, because.into())
        }
    };
    let best = Answer {
        subject: format!("Best of {} tried", sweep.policies.len()),
        verdict,
        tone,
        because,
    };
    let current = Answer {
        subject: "Current policy".into(),
        verdict: settings(&sweep.current),
        tone: Tone::Unknown,
        because: figures(&sweep.current),
    };
    vec![best, current]
}

/// Every policy, or else the marked ones and an even spread of those that no other beats.
fn listed(sweep: &Sweep) -> Vec<&SweepRow> {
    if sweep.policies.len() <= ALL_LISTED {
        let outside_the_grid = sweep.current_index.is_none().then_some(&sweep.current);
        return outside_the_grid.into_iter().chain(&sweep.policies).collect();
    }
    let marked = marked(sweep).into_iter().map(|(row, _)| row).collect_vec();
    let unbeaten = sweep.policies.iter().filter(|row| row.pareto);
    let result = |row: &&SweepRow| format!("{:?}{:?}{:?}", row.reviews, row.transcripts, row.loops);
    let distinct = marked.iter().copied().chain(unbeaten).unique_by(result);
    let others = distinct.skip(marked.len()).collect_vec();
    let places = SOME_LISTED.min(others.len());
    let spread = (0..places).map(|place| others[place * (others.len() - 1) / (places - 1).max(1)]);
    marked.into_iter().chain(spread).collect()
}

fn is_beaten(sweep: &Sweep, row: &SweepRow) -> bool {
    !row.pareto && !ptr::eq(row, current(sweep))
}

fn table(sweep: &Sweep, rows: &[&SweepRow], columns: &[Column]) -> Table {
    let keys = sweep.keys.iter().map(|&key| columns::short_name(key));
    let names = columns.iter().map(|column| column.name.to_owned());
    let mut table = Table::new([String::new()].into_iter().chain(keys).chain(names));
    let marked = marked(sweep);
    for &row in rows {
        let mark = marked.iter().find(|(it, _)| ptr::eq(*it, row)).map(|&(_, mark)| mark);
        let note = mark.unwrap_or(if is_beaten(sweep, row) { "beaten" } else { "" });
        let settings = sweep.keys.iter().map(|&key| columns::setting(row, key));
        let figures = columns.iter().map(|column| column.cell(row));
        table.add_row(mark.is_some(), [note.to_owned()].into_iter().chain(settings).chain(figures));
    }
    table
}

fn notes(sweep: &Sweep, rows: &[&SweepRow], columns: &[Column]) -> Vec<String> {
    let mut notes = Vec::new();
    let left_out = sweep.policies.len() + usize::from(sweep.current_index.is_none()) - rows.len();
    if left_out > 0 {
        notes.push(format!(
            "The table leaves out {left_out} of {} policies. After the marked rows comes an even \
             spread of those that no other beats on every count. `--format csv` has them all.",
            sweep.policies.len()
        ));
    }
    if sweep.best != BestPolicy::Unknown {
        notes.push(meaning_of_best(sweep, columns));
    }
    if rows.iter().any(|row| is_beaten(sweep, row)) {
        notes.push("Beaten: another policy is as good on every count, and better on one.".into());
    }
    notes.extend(columns.iter().filter_map(|column| column.note).unique().map(String::from));
    let has_unlabelled = |row: &&SweepRow| {
        row.reviews.is_some_and(|it| it.precision.is_some() && it.totals.findings.unlabelled > 0)
    };
    if columns.iter().any(|it| it.kind == Kind::Reviews) && rows.iter().any(has_unlabelled) {
        notes.push("Precision takes unlabelled findings as false.".into());
    }
    notes.extend(sweep.joins_heads.then(|| LATER_HEADS.into()));
    notes
}

fn meaning_of_best(sweep: &Sweep, columns: &[Column]) -> String {
    let aim = |kind| match kind {
        Kind::Reviews => format!(
            "the most true findings minus false ones, at a precision of {}% or more if any policy \
             reaches that",
            number(sweep.ranking.target_precision * 100.0, 2)
        ),
        Kind::Loops => format!(
            "the fewest rounds, counting {} more for a loop that does not converge, without missing \
             more P0 and P1 findings than now",
            number(sweep.ranking.escalation_cost, 2)
        ),
        Kind::Transcripts => "the most transcripts completed, at the least cost".to_owned(),
    };
    let mut aims = columns.iter().map(|column| column.kind).unique().map(aim);
    format!("Best means {}.", aims.join("; then "))
}
