//! The part of a document that fits one screen.

use crate::{
    Document,
    document::{Block, InBrief, Section, SectionRole},
    render::text::{self, Colour},
    words::count,
};

const SCREEN_LINES: usize = 40;
/// Lists are cut to each of these lengths in turn, until the text fits.
const LENGTHS: [usize; 4] = [25, 10, 5, 3];

impl Document {
    /// What a command prints without `--details`.
    pub fn brief(&self) -> Self {
        let mut brief = self.with_lists_of(LENGTHS[0]);
        for &length in &LENGTHS[1..] {
            if brief.lines() > SCREEN_LINES {
                brief = self.with_lists_of(length);
            }
        }
        brief
    }

    fn with_lists_of(&self, length: usize) -> Self {
        let mut has_more = false;
        let mut sections = Vec::new();
        for section in self.sections.iter().filter(|it| it.printable().next().is_some()) {
            // A log of a failed check is read to learn what failed, however long that is.
            let length = if section.role == SectionRole::Checks { LENGTHS[0] } else { length };
            let (heading, blocks, length) = match &section.in_brief {
                InBrief::LeftOut => ("", Vec::new(), 0),
                InBrief::Whole => (&*section.heading, section.printable().collect(), usize::MAX),
                InBrief::Shortened => (&*section.heading, section.printable().collect(), length),
                InBrief::Instead(blocks) => ("", blocks.iter().collect(), length),
            };
            let mut shown = Section::new(heading);
            has_more |= matches!(section.in_brief, InBrief::LeftOut | InBrief::Instead(_));
            has_more |= add_shortened(&mut shown, &blocks, length);
            sections.push(shown);
        }
        if has_more {
            let mut hint = Section::new("");
            hint.say("`--details` prints the rest.");
            // The command that mends a failure stays last.
            let is_command = |it: &Section| matches!(it.blocks.last(), Some(Block::Code(_)));
            let ends_in_command =
                sections.last().is_some_and(|it| is_command(it) && !it.heading.is_empty());
            sections.insert(sections.len() - usize::from(ends_in_command), hint);
        }
        Self { synthetic: self.synthetic, ..Self::new(&self.title, sections) }
    }

    fn lines(&self) -> usize {
        let mut printed = Vec::new();
        _ = text::write(&mut printed, self, Colour::Off);
        printed.iter().filter(|&&byte| byte == b'\n').count()
    }
}

/// Returns whether it left anything out.
fn add_shortened(section: &mut Section, blocks: &[&Block], length: usize) -> bool {
    // A line that says "and 1 more" could as well be that one.
    let excess = |all: usize| Some(all.saturating_sub(length)).filter(|&excess| excess > 1);
    let mut is_cut = false;
    let mut diffs = 0;
    for (position, &block) in blocks.iter().enumerate() {
        match block {
            Block::Bullets(items) if let Some(more) = excess(items.len()) => {
                section.list(items[..length].iter().cloned().chain([format!("and {more} more")]));
                is_cut = true;
            }
            Block::Table(table) if let Some(more) = excess(table.rows.len()) => {
                section.table(&table.columns, table.rows[..length].iter().cloned());
                section.say(format!("The table has {}.", count(more, "more row")));
                is_cut = true;
            }
            _ => section.blocks.push(block.clone()),
        }
        // A diff takes many lines, so a list of them ends sooner.
        diffs += usize::from(matches!(block, Block::Diff(_)));
        if diffs > length / 5 && position + 1 < blocks.len() {
            section.say("There are more like these.");
            return true;
        }
    }
    is_cut
}
