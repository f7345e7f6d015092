//! Tables of loops, a row for each round: `loop,round,p0,p1,p2,p3`.

use std::sync::Arc;

use itertools::Itertools;
use retrial_harness::convergence::Round;

use super::groups::Groups;
use crate::{
    InputError,
    files::{Blocks, Source},
    model::{Body, Case, Loop, LoopNote, Origin, RoundNote},
    readers::stated_outcome::{StatedOutcome, round_of_verdict},
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
    table::{Column, InputTable, TableKind, cell},
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::Loops,
    read_cases: ReadCases::EachFile(read),
    ..Reader::new("loop_table", "table of loops", Detector::TableHeader(TableKind::Loops))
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

fn read(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    use Column::{P0, P1, P2, P3, Verdict};
    let file = Source::load(blocks)?;
    let table = InputTable::open(&file.name, file.bytes())?;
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
    let origin = Arc::new(Origin { synthetic, ..READER.origin(&file.name) });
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
    match (counts, StatedOutcome::parse(verdict)) {
        (None, Some(StatedOutcome::Accepted)) => Round::Accepted,
        (None, Some(StatedOutcome::Failed)) => Round::Unreadable,
        (None, _) => round_of_verdict(verdict),
        (Some([0, 0, 0, 0]), Some(StatedOutcome::Rejected)) => Round::Rejected,
        (Some(counts @ [0, 0, 0, 0]), None) if !is_blank => Round::from(counts).unsettled(),
        (Some(counts), Some(StatedOutcome::Failed)) => Round::from(counts).unsettled(),
        (Some(counts), _) => counts.into(),
    }
}

fn assemble(table: &InputTable, id: &str, mut rows: Vec<RoundRow>) -> Result<Loop, InputError> {
    // Of two rows for one round the first is kept, so which that is must not be left to chance.
    rows.sort_by(|a, b| a.order().cmp(&b.order()));
    let mut notes = Vec::new();
    for (first, second) in rows.iter().tuple_windows().filter(|(a, b)| a.number == b.number) {
        if first.round != second.round {
            let number = second.number;
            let message = format!(
                "loop {id}: round {number} is there twice, with different counts; remove one"
            );
            return Err(table.error(first.offset.max(second.offset), message));
        }
        notes.push(LoopNote::on_round(second.number, RoundNote::ThereTwice));
    }
    rows.dedup_by_key(|row| row.number);
    notes.extend(LoopNote::on_gaps(rows.iter().map(|row| row.number)));
    let unreadable = rows.iter().filter(|row| row.round == Round::Unreadable);
    notes.extend(unreadable.map(|row| LoopNote::on_round(row.number, RoundNote::NoCounts)));
    notes.extend(rows.iter().filter_map(|row| {
        let verdict = row.overruled_by.clone()?;
        Some(LoopNote::on_round(row.number, RoundNote::OverruledByVerdict { verdict }))
    }));
    if rows.iter().any(|row| row.has_blank_count) {
        notes.push(LoopNote::BlankCounts);
    }
    let source = rows.iter().map(|row| &row.source).find(|source| !source.is_empty()).cloned();
    let reviews = rows.into_iter().map(|row| row.round.into()).collect();
    Ok(Loop { reviews, source, notes, ..Loop::default() })
}
