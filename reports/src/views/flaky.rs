//! The bugs that are found in only some runs.

use retrial_replay::diff::FlakyBug;

use crate::{
    document::{InBrief, Section},
    words::{self, count},
};

/// `sides` name the runs, such as `before` and `after`.
pub(super) fn section(bugs: &[FlakyBug], sides: [&str; 2]) -> Section {
    let mut section = Section::new("Flaky bugs").in_brief(InBrief::Shortened);
    if bugs.is_empty() {
        return section;
    }
    section.say(format!(
        "{} found in some runs and missed in others.",
        match bugs.len() {
            1 => "1 real bug is".to_owned(),
            several => format!("{several} real bugs are"),
        }
    ));
    let line = |bug: &FlakyBug| {
        let with_runs = (0..2).filter(|&side| bug.runs[side] > 0);
        let shares = with_runs.map(|side| {
            format!("{} of {} {}", bug.found_in[side], count(bug.runs[side], "run"), sides[side])
        });
        format!("{}: {} (in {})", bug.case, bug.text, words::and(shares))
    };
    section.list(bugs.iter().map(line));
    section
}
