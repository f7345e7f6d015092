//! Takes the prose out of reviews and puts it back.

use retrial_harness::text::Prose;

use crate::model::Body;

/// Ends each text. Neither byte occurs in UTF-8.
const END: u8 = 0xff;
/// Stands for text that the source did not keep.
const NOT_KEPT: &[u8] = &[0xfe];

/// The prose of `body` that is not empty. The order is part of the format.
fn fields(body: &mut Body) -> impl Iterator<Item = &mut Prose> {
    let record = match body {
        Body::Review(review) => review.record_mut(),
        _ => None,
    };
    let all = record.into_iter().flat_map(|record| {
        let found = record
            .candidates
            .iter_mut()
            .map(|f| [&mut f.why, &mut f.evidence, &mut f.suggested_fix]);
        let judged = record
            .verdicts
            .iter_mut()
            .map(|v| [&mut v.rationale, &mut v.evidence, &mut v.missing_evidence]);
        found.chain(judged).flatten()
    });
    all.filter(|prose| !prose.is_empty())
}

pub(crate) fn omit(body: &mut Body) {
    fields(body).for_each(Prose::omit);
}

/// Moves the prose of `body` to the end of `texts`.
pub(crate) fn take(body: &mut Body, texts: &mut Vec<u8>) {
    for prose in fields(body) {
        texts.extend(if *prose == Prose::OMITTED { NOT_KEPT } else { prose.as_str().as_bytes() });
        texts.push(END);
        prose.omit();
    }
}

/// Moves the prose of `body` back from the start of `texts`. `None` if it is not there.
pub(crate) fn restore(body: &mut Body, texts: &mut &[u8]) -> Option<()> {
    for prose in fields(body) {
        let (text, rest) = texts.split_at(memchr::memchr(END, texts)?);
        if text != NOT_KEPT {
            *prose = str::from_utf8(text).ok()?.into();
        }
        *texts = &rest[1..];
    }
    Some(())
}
