//! Ways to shorten text that keep some of every part in view.

use std::ops::Range;

use itertools::Itertools;

use crate::{
    agent::middle_cut,
    diff::PatchLine,
    model_text::parse_json,
    review::{ChangedFile, change::annotated, tools::widest_window},
};

const LONGEST_DIFF: usize = 40_000;

/// The annotated diff, and whether it had to be cut. Then every hunk keeps a share.
pub(super) fn diff(files: &[&ChangedFile]) -> (String, bool) {
    let (mut hunks, mut whole) = (Vec::<String>::new(), String::new());
    for file in files {
        let origin = file.previous_path.as_ref().map(|old| format!(" from {old}"));
        let header = format!("=== {} ({}{})", file.path, file.status, origin.unwrap_or_default());
        whole.extend([if whole.is_empty() { "" } else { "\n" }, &header]);
        for line in file.lines() {
            if line.0 == PatchLine::Header {
                hunks.push(header.clone());
            }
            let line = annotated(line);
            hunks.last_mut().into_iter().for_each(|hunk| hunk.extend(["\n", &line]));
            if whole.len() <= LONGEST_DIFF {
                whole.extend(["\n", &line]);
            }
        }
    }
    match whole.len() <= LONGEST_DIFF {
        true => (whole, false),
        false => (share_out(&hunks, LONGEST_DIFF), true),
    }
}

/// `parts` on lines of their own within `limit` bytes. Long parts are cut to one equal length.
pub(super) fn share_out(parts: &[String], limit: usize) -> String {
    let mut room = limit;
    let mut share = usize::MAX;
    for (kept, length) in parts.iter().map(|part| part.len() + 1).sorted_unstable().enumerate() {
        if length > room / (parts.len() - kept) {
            share = (room / (parts.len() - kept)).saturating_sub(1);
            break;
        }
        room -= length;
    }
    parts.iter().map(|part| middle_cut(part, share)).filter(|part| !part.is_empty()).join("\n")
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
        let (text, is_cut) = diff(&files.iter().collect_vec());
        assert!(is_cut && (39_000..=LONGEST_DIFF).contains(&text.len()));
        assert!((0..20).all(|n| text.contains(&format!("=== f{n} "))));
        assert!(text.contains(&diff(&[&files[7]]).0));
    }
}
