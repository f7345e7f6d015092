//! Bounds what a regex can cost, since no clock can stop a slow one.
//!
//! At worst, the time for each byte grows with the number of wildcards in the pattern once its
//! counts are written out: `.{60}` has 60.

use regex_syntax::{
    ParserBuilder,
    hir::{Hir, HirKind},
};

use super::refusal::Refusal;

/// What a compiled regex may take, in bytes.
pub(super) const LARGEST_REGEX: usize = 2 << 20;
const MOST_WILDCARDS: usize = 2000;

/// The wildcards in `patterns`, which have already compiled.
pub(super) fn wildcards<'a>(patterns: impl Iterator<Item = &'a str>) -> Result<usize, Refusal> {
    let mut total = 0_usize;
    for pattern in patterns {
        let regex = ParserBuilder::new().utf8(false).build().parse(pattern);
        total = total.saturating_add(count(&regex.map_err(Refusal::pattern)?));
    }
    if total > MOST_WILDCARDS {
        return Err(Refusal::TooMany(MOST_WILDCARDS, "wildcards and repeats in a pattern"));
    }
    Ok(total)
}

fn count(regex: &Hir) -> usize {
    match regex.kind() {
        HirKind::Class(_) => 1,
        HirKind::Repetition(repeat) => {
            let copies = repeat.max.unwrap_or(repeat.min).max(1) as usize;
            count(&repeat.sub).max(1).saturating_mul(copies)
        }
        other => other.subs().iter().map(count).fold(0, usize::saturating_add),
    }
}
