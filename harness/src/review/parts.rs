//! Divides a diff into parts that each fit a prompt, and between them show every line.

use super::{ChangedFile, change::annotated, prompts::LONGEST_DIFF};
use crate::{agent::middle_cut, diff::PatchLine};

/// A line must fit a part, under a heading with two long paths.
const LONGEST_LINE: usize = LONGEST_DIFF - 10_000;
/// What is shown of a longer line.
const CLIPPED_LINE: usize = 1500;
/// A file that does not fit in less room than this starts the next part, and is not divided.
const LEAST_USEFUL_ROOM: usize = LONGEST_DIFF / 4;

/// A diff in parts.
#[derive(Default)]
pub(super) struct DiffParts<'a> {
    pub(super) parts: Vec<DiffPart<'a>>,
    /// The files with a changed line that no part has room for.
    pub(super) clipped: Vec<&'a ChangedFile>,
}

/// What one phase is shown.
#[derive(Default)]
pub(super) struct DiffPart<'a> {
    /// The files that have lines in it.
    pub(super) files: Vec<&'a ChangedFile>,
    pub(super) diff: String,
}

impl<'a> DiffParts<'a> {
    pub(super) fn of(files: &'a [ChangedFile]) -> Self {
        let mut all = Self::default();
        let mut part = DiffPart::default();
        for file in files {
            let heading = file.heading();
            let lines = all.lines_to_show(file);
            let size = heading.len() + lines.iter().map(|line| line.len() + 1).sum::<usize>();
            if size >= part.room() && part.room() < LEAST_USEFUL_ROOM {
                all.parts.push(std::mem::take(&mut part));
            }
            part.begin(file, &heading);
            for line in &lines {
                if line.len() >= part.room() {
                    all.parts.push(std::mem::take(&mut part));
                    part.begin(file, &format!("{heading}, continued"));
                }
                part.diff.extend(["\n", line]);
            }
        }
        all.parts.push(part);
        all
    }

    fn lines_to_show(&mut self, file: &'a ChangedFile) -> Vec<String> {
        let mut lines = Vec::new();
        let mut has_clipped_change = false;
        for (kind, text) in file.lines() {
            let mut line = annotated((kind, text));
            if line.len() > LONGEST_LINE {
                has_clipped_change |= matches!(kind, PatchLine::Added(_) | PatchLine::Removed(_));
                line = middle_cut(&line, CLIPPED_LINE).into_owned();
            }
            lines.push(line);
        }
        if has_clipped_change {
            self.clipped.push(file);
        }
        lines
    }
}

impl<'a> DiffPart<'a> {
    fn room(&self) -> usize {
        LONGEST_DIFF.saturating_sub(self.diff.len())
    }

    fn begin(&mut self, file: &'a ChangedFile, heading: &str) {
        if !self.diff.is_empty() {
            self.diff.push('\n');
        }
        self.diff.push_str(heading);
        self.files.push(file);
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn added_file(number: usize, line_lengths: &[usize]) -> ChangedFile {
        let lines =
            line_lengths.iter().map(|&length| format!("\n+{}", "x".repeat(length))).join("");
        let patch = format!("@@ -0,0 +1,{} @@{lines}", line_lengths.len());
        ChangedFile { path: format!("f{number}"), patch: Some(patch), ..ChangedFile::default() }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_changed_line_is_whole_in_a_part_that_fits_or_else_its_file_is_named(
            shapes in prop::collection::vec(
                prop::collection::vec(prop_oneof![60 => 0..600usize, 1 => 20_000..50_000usize], 1..80),
                1..12,
            )
        ) {
            let files = shapes.iter().enumerate().map(|(n, lengths)| added_file(n, lengths));
            let files = files.collect_vec();
            let DiffParts { parts, clipped } = DiffParts::of(&files);
            let mut shown = Vec::new();
            for part in &parts {
                prop_assert!(part.diff.len() <= LONGEST_DIFF);
                let mut path = "";
                for line in part.diff.lines() {
                    match line.strip_prefix("=== ") {
                        Some(heading) => path = heading.split(' ').next().unwrap(),
                        None => shown.push((path, line)),
                    }
                    prop_assert!(part.files.iter().any(|file| file.path == path));
                }
            }
            for file in &files {
                let is_whole = file.lines().all(|line| shown.contains(&(&file.path, &annotated(line))));
                prop_assert_eq!(is_whole, !clipped.contains(&file), "{}", file.path);
            }
        }
    }
}
