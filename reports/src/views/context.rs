//! Where a result comes from.

use itertools::Itertools;
use retrial_replay::{context::Context, run::SkippedRow};

use crate::{
    Document,
    document::{Block, InBrief, Section},
    words::{count, some_of},
};

/// Sources are listed one by one up to this many, and by format beyond it.
const LISTED: usize = 12;

/// A document of `sections`, marked synthetic if its data is.
pub(super) fn document(
    title: &str,
    context: &Context,
    sections: impl IntoIterator<Item = Section>,
) -> Document {
    Document { synthetic: context.synthetic, ..Document::new(title, sections) }
}

/// The inputs and policy. `more` adds facts that only some results have.
pub(super) fn provenance(heading: &str, context: &Context, more: &[String]) -> Section {
    let inputs = &context.inputs;
    let mut section = Section::new(heading);
    let has_hashes = inputs.sources.iter().any(|source| source.sha256.is_some());
    if inputs.sources.len() <= LISTED || has_hashes {
        let rows = inputs.sources.iter().map(|source| {
            let cells = [source.path.clone(), source.format.to_string(), source.cases.to_string()];
            cells
                .into_iter()
                .chain(has_hashes.then(|| source.sha256.clone().unwrap_or_default()))
                .collect_vec()
        });
        section.table(
            ["input", "read as", "cases"].into_iter().chain(has_hashes.then_some("SHA-256")),
            rows,
        );
    } else {
        let sorted = inputs.sources.iter().sorted_by_key(|source| source.format).collect_vec();
        let rows = sorted.chunk_by(|a, b| a.format == b.format).map(|sources| {
            let cases: usize = sources.iter().map(|source| source.cases).sum();
            [sources.len().to_string(), sources[0].format.to_string(), cases.to_string()]
        });
        section.table(["inputs", "read as", "cases"], rows);
    }

    let settings = match context.settings.0.as_slice() {
        [] => "the defaults".to_owned(),
        settings => format!("the defaults and {}", settings.iter().join(" ")),
    };
    let facts = [format!(
        "The policy is {settings}, with the fingerprint {}. This is retrial {}.",
        context.policy_fingerprint, context.version
    )];
    let ignored = (!inputs.ignored.is_empty()).then(|| {
        format!(
            "Ignored {} in no format that retrial reads: {}.",
            count(inputs.ignored.len(), "file"),
            some_of(&inputs.ignored)
        )
    });
    let of_files = inputs.notes.iter().map(|note| format!("{}: {}", note.file, note.message));
    let notes = ignored.into_iter().chain(of_files).collect_vec();
    let errors = inputs.errors.iter().map(|error| format!("Not read: {error}"));
    section.list(facts.into_iter().chain(more.iter().cloned()).chain(notes.clone()).chain(errors));
    if notes.is_empty() {
        return section;
    }
    let opening =
        Block::Paragraph(format!("{} on reading the inputs:", count(notes.len(), "note")));
    section.in_brief(InBrief::Instead(vec![opening, Block::Bullets(notes)]))
}

/// A warning for the top of a report whose inputs were not all read.
pub(super) fn incomplete(context: &Context, section: &mut Section) {
    if let errors @ 1.. = context.inputs.errors.len() {
        section.say(format!(
            "The inputs have {}, named at the end. This report leaves those parts out.",
            count(errors, "error")
        ));
    }
}

/// Every case that cannot be replayed, with its reason.
pub(super) fn skipped(rows: &[SkippedRow]) -> Section {
    let mut section = Section::new("Skipped");
    section.list(rows.iter().map(|row| format!("{}: {}", row.id, row.reason)));
    let Some(SkippedRow { id, reason, .. }) = rows.first() else { return section };
    let summary = match rows.len() {
        1 => format!("Skipped {id}: {reason}."),
        all => format!("Skipped {all} cases, such as {id}: {reason}."),
    };
    section.in_brief(InBrief::Instead(vec![Block::Paragraph(summary)]))
}
