//! Ways to shorten text that keep some of every part in view.

use std::{collections::BTreeSet, ops::Range};

use itertools::Itertools;

use crate::{
    agent::middle_cut,
    diff::PatchLine,
    model_text::parse_json,
    review::{ChangedFile, change::annotated, tools::widest_window},
};

/// The most bytes of diff in one prompt.
pub(crate) const LONGEST_DIFF: usize = 40_000;

/// A diff as one prompt shows it.
pub(crate) struct FittedDiff<'a> {
    pub(crate) text: String,
    pub(crate) is_cut: bool,
    /// The paths of the files that have a hunk with a cut.
    pub(crate) cut_paths: BTreeSet<&'a str>,
}

/// The annotated diff of `files`. If it is too long, every hunk keeps a share.
pub(crate) fn fit_diff<'a>(files: &[&'a ChangedFile]) -> FittedDiff<'a> {
    let mut whole = String::new();
    let mut hunks = Vec::<String>::new();
    let mut hunk_paths = Vec::new();
    for file in files {
        let heading = file.heading();
        whole.extend([if whole.is_empty() { "" } else { "\n" }, &heading]);
        for line in file.lines() {
            if line.0 == PatchLine::Header {
                hunks.push(heading.clone());
                hunk_paths.push(file.path.as_str());
            }
            let line = annotated(line);
            hunks.last_mut().into_iter().for_each(|hunk| hunk.extend(["\n", &line]));
            if whole.len() <= LONGEST_DIFF {
                whole.extend(["\n", &line]);
            }
        }
    }
    if whole.len() <= LONGEST_DIFF {
        return FittedDiff { text: whole, is_cut: false, cut_paths: BTreeSet::new() };
    }
    let share = equal_share(&hunks, LONGEST_DIFF);
    let cut = hunks.iter().zip(hunk_paths).filter(|(hunk, _)| hunk.len() > share);
    let cut_paths = cut.map(|(_, path)| path).collect();
    FittedDiff { text: share_out(&hunks, LONGEST_DIFF), is_cut: true, cut_paths }
}

/// `parts` on lines of their own within `limit` bytes. Long parts are cut to one equal length.
pub(super) fn share_out(parts: &[String], limit: usize) -> String {
    let share = equal_share(parts, limit);
    parts.iter().map(|part| middle_cut(part, share)).filter(|part| !part.is_empty()).join("\n")
}

/// The length that long parts must be cut to, if the short ones stay whole.
fn equal_share(parts: &[String], limit: usize) -> usize {
    let mut room = limit;
    for (kept, length) in parts.iter().map(|part| part.len() + 1).sorted_unstable().enumerate() {
        let share = room / (parts.len() - kept);
        if length > share {
            return share.saturating_sub(1);
        }
        room -= length;
    }
    usize::MAX
}

/// As much of a source window's patch as fits, centred on its line.
pub(super) fn anchor_window(content: &str, limit: usize) -> String {
    let window = || {
        let result = parse_json(content).ok()?;
        let centre =
            result["sourcePatchLine"].as_u64()?.checked_sub(result["patchStartLine"].as_u64()?)?;
        let lines = result["patch"].as_str()?.split('\n').collect_vec();
        let centre = Some(centre as usize).filter(|&centre| centre < lines.len())?;
        let fits = |range: Range<usize>| {
            lines[range].iter().map(|line| line.len() + 1).sum::<usize>() <= limit
        };
        Some(lines[widest_window(centre, lines.len(), fits)].join("\n"))
    };
    middle_cut(window().as_deref().unwrap_or(content), limit).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_hunk_of_a_long_diff_stays_in_view_and_a_short_one_stays_whole() {
        let file = |n: usize, lines: usize| ChangedFile {
            path: format!("f{n}"),
            patch: Some(format!("@@ -0,0 +1,{lines} @@\n{}", "+some code\n".repeat(lines))),
            ..ChangedFile::default()
        };
        let files = (0..20).map(|n| file(n, if n == 7 { 2 } else { 900 })).collect_vec();
        let FittedDiff { text, is_cut, cut_paths } = fit_diff(&files.iter().collect_vec());
        assert!(is_cut && (39_000..=LONGEST_DIFF).contains(&text.len()));
        assert!((0..20).all(|n| text.contains(&format!("=== f{n} "))));
        assert!(text.contains(&fit_diff(&[&files[7]]).text));
        assert!(cut_paths.len() == 19 && !cut_paths.contains("f7"));
    }
}
