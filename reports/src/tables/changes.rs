//! The tables of a diff and of a gate.

use retrial_replay::{diff::Diff, gate::Gate};

use super::{Tidy, ends, tidy};

pub(crate) fn diff(diff: &Diff) -> Vec<Tidy> {
    let figures = diff.comparisons.iter().map(|c| {
        let head = cells![
            c.measure,
            c.difference.groups,
            c.difference.before,
            c.difference.after,
            c.difference.change()
        ];
        [
            head,
            ends(c.interval),
            cells![c.test.map(|test| test.two_sided), c.adjusted_p, c.significant, c.detectable],
        ]
        .concat()
    });
    let cases = diff.changed.iter().map(|change| {
        let (before, after) = (&change.before.entry, &change.after.entry);
        cells![
            after.kind,
            after.id,
            before.status,
            after.status,
            before.round,
            after.round,
            change.gained.len(),
            change.lost.len()
        ]
    });
    let findings = diff.changed.iter().flat_map(|change| {
        let all = change
            .gained
            .iter()
            .map(|f| ("gained", f))
            .chain(change.lost.iter().map(|f| ("lost", f)));
        all.map(|(way, found)| {
            cells![change.after.entry.id, way, found.key, found.real, found.text]
        })
    });
    vec![
        tidy(
            "differences",
            "measure groups before after change change_low change_high p adjusted_p significant detectable",
            figures,
        ),
        tidy(
            "changed_cases",
            "kind case status_before status_after round_before round_after gained lost",
            cases,
        ),
        tidy("changed_findings", "case change hash is_real text", findings),
    ]
}

pub(crate) fn gate(gate: &Gate) -> Vec<Tidy> {
    let checks = gate.rules.iter().chain(&gate.cases).map(|c| {
        cells![c.kind.map_or("rule".into(), |kind| kind.to_string()), c.name, c.verdict, c.detail]
    });
    vec![tidy("checks", "kind name verdict detail", checks)]
}
