//! What the reviewers said.

use itertools::Itertools;
use retrial_replay::{
    across_rounds::Recurrence,
    findings::{FindingList, FindingRow},
};

use super::context;
use crate::{
    Document,
    document::Section,
    words::{clipped, count},
};

const LONGEST_TITLE: usize = 100;

/// A section for each case, with a line for each finding.
pub fn document(list: &FindingList) -> Document {
    let by_case = list.findings.chunk_by(|a, b| a.case == b.case);
    let mut summary = Section::new("");
    context::incomplete(&list.context, &mut summary);
    summary.say(match list.findings.len() {
        0 => "These inputs list no finding.".to_owned(),
        all => format!("{} in {}.", count(all, "finding"), count(by_case.clone().count(), "case")),
    });
    if let Some(caveat) = not_listed(list) {
        summary.say(caveat);
    }
    let cases = by_case.map(|rows| {
        let mut section = Section::new(&rows[0].case);
        section.list(rows.iter().map(line));
        section
    });
    context::document("Findings", &list.context, [summary].into_iter().chain(cases))
}

/// Says that an empty list is no clean review, if some reviews could have more.
pub fn not_listed(list: &FindingList) -> Option<String> {
    (list.reviews_not_listed > 0).then(|| {
        format!(
            "{} may have findings that are not listed: rounds of loops that hold only counts, and reviews that failed or could not be read in full. \
             `retrial corpus check` gives the reasons.",
            count(list.reviews_not_listed, "review")
        )
    })
}

fn line(row: &FindingRow) -> String {
    let priority = row.priority.map(|priority| format!("[{priority}]"));
    let place = row.path.as_ref().map(|path| match row.line {
        Some(line) => format!("{path}:{line}"),
        None => path.clone(),
    });
    let words = row.title.as_ref().or(row.body.as_ref());
    let title =
        words.map(|it| clipped(&it.split_whitespace().join(" "), LONGEST_TITLE).into_owned());
    let facts = [
        Some(row.finding.clone()),
        row.reviewer.clone(),
        row.run.as_ref().map(|run| format!("run {run}")),
        row.round.map(|round| format!("round {round}")),
        (row.recurrence == Some(Recurrence::RaisedAgain)).then(|| "raised again".into()),
        row.confidence.map(|confidence| format!("confidence {confidence}")),
        (row.acted_on == Some(true)).then(|| "acted on".into()),
        row.label.map(|is_real| format!("labelled {is_real}")),
    ];
    let facts = format!("({})", facts.into_iter().flatten().format(", "));
    [priority, place, title, Some(facts)].into_iter().flatten().join(" ")
}
