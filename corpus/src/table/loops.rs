//! Tables of loops, a row for each round: `loop,round,p0,p1,p2,p3`.

use std::sync::Arc;

use itertools::Itertools;
use retrial_harness::convergence::Round;

use super::{cell, groups::Groups, header::Column, rows::Table};
use crate::{
    Body, Case, Format, InputError, Loop, Origin,
    grades::Outcome,
    inputs::{Batch, Emit, Source},
    review_rounds::{missing_rounds, round_of_verdict},
};

struct RoundRow {
    number: u64,
    round: Round,
    /// The verdict, if it overrules the counts.
    overruled_by: Option<String>,
    has_blank_count: bool,
    source: String,
    offset: usize,
}

impl RoundRow {
    fn order(&self) -> impl Ord {
        (
            self.number,
            self.source.is_empty(),
            &self.source,
            &self.overruled_by,
            self.has_blank_count,
        )
    }
}

pub(crate) fn read(file: &Source, emit: Emit) -> Result<(), InputError> {
    use Column::{P0, P1, P2, P3, Verdict};
    let table = Table::open(&file.name, file.bytes())?;
    let [name, number, verdict, source, priorities @ ..] =
        table.places([Column::Loop, Column::Round, Verdict, Column::Source, P0, P1, P2, P3])?;
    let mut loops = Groups::default();
    table.each(|row| {
        let [p0, p1, p2, p3] = priorities.map(|place| row.parse(place, cell::count));
        let counts = [p0?, p1?, p2?, p3?];
        let is_counted = counts != [None; 4];
        let name = row.name(name)?;
        if cell::is_total(&name) {
            return Err("this row is a total, not a round; remove it".into());
        }
        let counts_or_zero = counts.map(Option::unwrap_or_default);
        let verdict = row.text(verdict);
        let round = round(is_counted.then_some(counts_or_zero), &verdict);
        loops.of(name.into_owned()).push(RoundRow {
            number: row.parse(number, cell::round_number)?,
            overruled_by: (is_counted && round != counts_or_zero.into())
                .then(|| verdict.into_owned()),
            round,
            has_blank_count: is_counted && counts.contains(&None),
            source: row.text(source).into_owned(),
            offset: row.span.start,
        });
        Ok(())
    })?;
    let synthetic = table.is_titled_synthetic();
    let origin = Arc::new(Origin { synthetic, ..Origin::new(&file.name, Format::LoopTable) });
    let cases = loops.in_order.into_iter().map(|(id, rows)| {
        let body = Body::Loop(assemble(&table, &id, rows)?);
        Ok(Case { id, origin: Arc::clone(&origin), body })
    });
    let (cases, errors) = cases.partition_result();
    emit(Batch { cases, errors, bytes: file.bytes().len(), ..Batch::default() });
    Ok(())
}

/// A review that failed leaves zeros too, so they are clean only if the verdict agrees.
fn round(counts: Option<[u32; 4]>, verdict: &str) -> Round {
    let is_blank = matches!(verdict.trim(), "" | "-" | "N/A" | "n/a");
    match (counts, Outcome::parse(verdict)) {
        (None, Some(Outcome::Accepted)) => Round::Accepted,
        (None, Some(Outcome::Failed)) => Round::Unreadable,
        (None, _) => round_of_verdict(verdict),
        (Some([0, 0, 0, 0]), Some(Outcome::Rejected)) => Round::Rejected,
        (Some(counts @ [0, 0, 0, 0]), None) if !is_blank => Round::from(counts).unsettled(),
        (Some(counts), Some(Outcome::Failed)) => Round::from(counts).unsettled(),
        (Some(counts), _) => counts.into(),
    }
}

fn assemble(table: &Table, id: &str, mut rows: Vec<RoundRow>) -> Result<Loop, InputError> {
    // Of two rows for one round the first is kept, so which that is must not be left to chance.
    rows.sort_by(|a, b| a.order().cmp(&b.order()));
    let mut notes = Vec::new();
    for (first, second) in rows.iter().tuple_windows().filter(|(a, b)| a.number == b.number) {
        let twice = format!("round {} is there twice", second.number);
        if first.round != second.round {
            let message = format!("loop {id}: {twice}, with different counts; remove one");
            return Err(table.error(first.offset.max(second.offset), message));
        }
        notes.push(format!("{twice}, and counts once"));
    }
    rows.dedup_by_key(|row| row.number);
    notes.extend(missing_rounds(rows.iter().map(|row| row.number)));
    let unreadable = rows.iter().filter(|row| row.round == Round::Unreadable);
    notes.extend(unreadable.map(|row| format!("round {} has no counts", row.number)));
    notes.extend(rows.iter().filter_map(|row| {
        let verdict = row.overruled_by.as_ref()?;
        Some(format!("round {} is not taken as clean: its verdict is {verdict:?}", row.number))
    }));
    if rows.iter().any(|row| row.has_blank_count) {
        notes.push("empty counts beside filled ones are taken as 0".into());
    }
    let source = rows.iter().map(|row| &row.source).find(|source| !source.is_empty()).cloned();
    let rounds = rows.into_iter().map(|row| row.round).collect();
    Ok(Loop { rounds, source, notes, ..Loop::default() })
}
