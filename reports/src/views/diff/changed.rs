//! The cases whose outcome differs, and what is gained and lost in them.

use itertools::Itertools;
use retrial_replay::{
    diff::{CaseChange, Diff},
    findings_change::FindingsChange,
    outcome::ShownFinding,
};

use crate::{
    document::{Block, CaseGroup, InBrief, Section},
    views::cases,
    words::{and, count},
};

/// Dropping a false finding is a gain, so the sign of a line does not tell which it is.
pub(super) fn gains_and_losses(FindingsChange { gained, lost }: FindingsChange) -> String {
    let sentence = |heading: &str, parts: [(u64, &str, &str); 2]| {
        let present = parts.into_iter().filter(|&(number, ..)| number > 0);
        let words =
            and(present.map(|(number, noun, verb)| format!("{} {verb}", count(number, noun))));
        (!words.is_empty()).then(|| format!("{heading}: {words}."))
    };
    let unlabelled = "unlabelled finding";
    let sentences = [
        sentence(
            "Loss",
            [(lost.tp, "true finding", "dropped"), (gained.fp, "false finding", "added")],
        ),
        sentence(
            "Gain",
            [(gained.tp, "true finding", "added"), (lost.fp, "false finding", "dropped")],
        ),
        sentence(
            "Unknown",
            [(lost.unlabelled, unlabelled, "dropped"), (gained.unlabelled, unlabelled, "added")],
        ),
    ];
    sentences.into_iter().flatten().join(" ")
}

fn findings(change: &CaseChange) -> FindingsChange {
    let by_label = |findings: &[ShownFinding]| findings.iter().map(|found| found.real).collect();
    FindingsChange { gained: by_label(&change.gained), lost: by_label(&change.lost) }
}

/// Cases that drop a true finding come first.
pub(super) fn section(diff: &Diff) -> Section {
    let mut section = Section::new("Changed cases").in_brief(InBrief::Shortened);
    for change in diff.changed.iter().sorted_by_key(|change| findings(change).lost.tp == 0) {
        let entry = &change.after.entry;
        match gains_and_losses(findings(change)).as_str() {
            "" => section.say(format!("{} {}", entry.kind, entry.id)),
            effect => section.say(format!("{} {}. {effect}", entry.kind, entry.id)),
        }
        section.blocks.push(Block::Diff(cases::diff(change)));
    }
    section
}

pub(super) fn links(diff: &Diff) -> Option<Block> {
    let group = |name: &str, has: fn(FindingsChange) -> bool| {
        let members = diff.changed.iter().filter(|change| has(findings(change)));
        let entries = members.map(|change| &change.after.entry);
        let cases = entries.map(|entry| (entry.kind.to_string(), entry.id.clone())).collect_vec();
        let key = name.to_lowercase().replace(' ', "-");
        CaseGroup { key, name: name.into(), count: cases.len() as u64, cases }
    };
    let groups = [
        group("Changed", |_| true),
        group("Drops a true finding", |it| it.lost.tp > 0),
        group("Adds a false finding", |it| it.gained.fp > 0),
        group("Adds a true finding", |it| it.gained.tp > 0),
        group("Drops a false finding", |it| it.lost.fp > 0),
    ];
    let groups = groups.into_iter().filter(|group| group.count > 0).collect_vec();
    (!groups.is_empty()).then_some(Block::CaseLinks(groups))
}
