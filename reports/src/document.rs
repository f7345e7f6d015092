//! What a report says, apart from how it is laid out.
//!
//! Every string here is plain text. Each renderer escapes all of it, so a view can pass on a
//! model's or a stranger's words as they are.

use std::collections::BTreeMap;

use crate::chart::Chart;

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub title: String,
    /// Whether any of its data comes from a simulator.
    pub synthetic: bool,
    /// The parts, most important first.
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, Default)]
pub struct Section {
    /// The heading. It may be empty for the opening part.
    pub heading: String,
    pub role: SectionRole,
    pub in_brief: InBrief,
    pub blocks: Vec<Block>,
}

/// What becomes of a section in the text that is printed by default.
#[derive(Clone, Debug, Default)]
pub enum InBrief {
    #[default]
    LeftOut,
    Whole,
    /// Its lists are cut as far as one screen needs.
    Shortened,
    /// These stand for it, without its heading. Their lists are cut likewise.
    Instead(Vec<Block>),
}

/// What a section is to its reader, so that a format that folds sections knows which to leave open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SectionRole {
    /// The grounds for an answer, which may need a click.
    #[default]
    Grounds,
    /// Checks that can fail a command. A failure must not need a click.
    Checks,
}

#[derive(Clone, Debug)]
pub enum Block {
    /// Prose, which a renderer may wrap.
    Paragraph(String),
    Bullets(Vec<String>),
    Table(Table),
    /// Lines to copy as they are, such as a command or a policy.
    Code(String),
    /// Decisions, each with its reason.
    Answers(Vec<Answer>),
    /// Lines that start with `-`, `+` or a space.
    Diff(Vec<String>),
    /// Charts that belong side by side. Only a page shows them.
    Charts(Vec<Chart>),
    /// What is not shown, and how to get it. Only a page shows it.
    Omission(String),
    /// Rows that a slider switches on and off. Only a page shows it.
    Slider(Slider),
    /// Cases that open to their explanations. Only a page shows them.
    Cases(Vec<CaseEntry>),
    /// Counts that lead to their cases. Only a page shows them.
    CaseLinks(Vec<CaseGroup>),
    /// Other pages. Only a page shows them.
    Links(Vec<Link>),
    /// A finding in its author's own words. Only a page shows it.
    Finding(FindingInFull),
    /// Only a page of the dashboard shows it.
    Choice(Choice),
    /// The patch of each file of a change. Only a page shows them.
    Patches(Vec<Patch>),
}

#[derive(Clone, Debug)]
pub struct Link {
    /// A path on the same site.
    pub path: String,
    pub name: String,
    pub description: String,
    pub status: String,
}

#[derive(Clone, Debug)]
pub struct FindingInFull {
    pub heading: String,
    /// Each fact's name and text.
    pub facts: Vec<(&'static str, String)>,
    /// The end of its hunk.
    pub code: Option<String>,
}

/// Buttons that post a form.
#[derive(Clone, Debug)]
pub struct Choice {
    /// A path on the same site.
    pub action: &'static str,
    /// What is posted beside the button's value, by name.
    pub fields: Vec<(&'static str, String)>,
    pub question: String,
    /// The value and the words of each.
    pub buttons: Vec<(&'static str, &'static str)>,
    /// The value that is in force.
    pub chosen: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Patch {
    pub heading: String,
    pub hunks: String,
}

#[derive(Clone, Debug)]
pub struct Answer {
    /// The setting or question.
    pub subject: String,
    /// The answer in a few words.
    pub verdict: String,
    pub tone: Tone,
    /// The reason and the expected effect.
    pub because: String,
}

/// How to take an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// Make this change.
    Act,
    /// All is well as it is.
    Keep,
    /// Something is wrong, or the advice has no guarantee.
    Caution,
    /// The data cannot tell.
    Unknown,
}

/// A chart and lists that follow the position of a slider.
#[derive(Clone, Debug)]
pub struct Slider {
    /// What the slider sets, in one word. It is also its name in the page's address.
    pub name: &'static str,
    pub heading: String,
    pub stops: Vec<SliderStop>,
    /// The position that a page opens at, and keeps without JavaScript.
    pub start: usize,
    pub chart: Option<Chart>,
    pub lists: Vec<SliderList>,
}

#[derive(Clone, Debug)]
pub struct SliderStop {
    pub value: String,
    /// Where that is on the chart's horizontal axis.
    pub x: f64,
    /// What it does.
    pub effect: String,
}

#[derive(Clone, Debug)]
pub struct SliderList {
    pub name: &'static str,
    /// For each position, what the rows are. It is empty where there is nothing to say.
    pub captions: Vec<String>,
    pub table: Table,
    /// For each row, whether each position shows it.
    pub shown_at: Vec<Vec<bool>>,
}

/// The cases behind a count. A page can filter its cases by any group that it links to.
#[derive(Clone, Debug)]
pub struct CaseGroup {
    /// Its name in the page's address: letters, digits and hyphens.
    pub key: String,
    pub name: String,
    pub count: u64,
    /// The kind and id of each, or of the first of many.
    pub cases: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct CaseEntry {
    pub id: String,
    pub kind: String,
    /// Its outcome, in one word.
    pub status: String,
    /// The rest of its outcome.
    pub summary: String,
    /// Its explanation.
    pub blocks: Vec<Block>,
}

impl Block {
    /// Whether only an HTML page can show it.
    pub fn needs_page(&self) -> bool {
        matches!(
            self,
            Self::Charts(_)
                | Self::Omission(_)
                | Self::Slider(_)
                | Self::Cases(_)
                | Self::CaseLinks(_)
                | Self::Links(_)
                | Self::Finding(_)
                | Self::Choice(_)
                | Self::Patches(_)
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub columns: Vec<String>,
    /// The cells, by row.
    pub rows: Vec<Vec<String>>,
    /// The rows to look at first. One of their cells says why.
    pub marked: Vec<usize>,
    /// The cases that a cell counts, by its row and column.
    pub links: BTreeMap<(usize, usize), CaseGroup>,
}

/// A cell of a [`Table`], and the cases that it counts.
#[derive(Clone, Debug)]
pub struct Cell {
    pub text: String,
    pub cases: Option<CaseGroup>,
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, cases: None }
    }
}

impl Document {
    /// A document of these sections, less those that are empty.
    pub fn new(title: impl Into<String>, sections: impl IntoIterator<Item = Section>) -> Self {
        let sections = sections.into_iter().filter(|section| !section.blocks.is_empty());
        Self { title: title.into(), synthetic: false, sections: sections.collect() }
    }
}

impl Section {
    /// A section with no data, and the input that would fill it.
    pub fn without_data(heading: impl Into<String>, input: impl Into<String>) -> Self {
        Self { blocks: vec![Block::Omission(input.into())], ..Self::new(heading) }
    }

    /// The blocks that plain text and Markdown can show.
    pub fn printable(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| !block.needs_page())
    }

    pub fn charts(&mut self, charts: impl IntoIterator<Item = Chart>) {
        let charts: Vec<_> = charts.into_iter().collect();
        if !charts.is_empty() {
            self.blocks.push(Block::Charts(charts));
        }
    }

    pub fn new(heading: impl Into<String>) -> Self {
        let heading = heading.into();
        let in_brief = if heading.is_empty() { InBrief::Whole } else { InBrief::LeftOut };
        Self { heading, in_brief, ..Self::default() }
    }

    pub fn with_role(self, role: SectionRole) -> Self {
        Self { role, ..self.in_brief(InBrief::Shortened) }
    }

    pub fn in_brief(self, in_brief: InBrief) -> Self {
        Self { in_brief, ..self }
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    /// Adds a list, unless it is empty.
    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        let items: Vec<_> = items.into_iter().collect();
        if !items.is_empty() {
            self.blocks.push(Block::Bullets(items));
        }
    }

    /// Adds a table, unless it has no rows.
    pub fn table<C: ToString, R: Into<Vec<String>>>(
        &mut self,
        columns: impl IntoIterator<Item = C>,
        rows: impl IntoIterator<Item = R>,
    ) {
        let columns = columns.into_iter().map(|column| column.to_string()).collect();
        let rows: Vec<_> = rows.into_iter().map(Into::into).collect();
        if !rows.is_empty() {
            self.blocks.push(Block::Table(Table { columns, rows, ..Table::default() }));
        }
    }

    /// Adds lines to copy.
    pub fn code(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Code(text.into()));
    }
}

impl Table {
    pub fn new<C: ToString>(columns: impl IntoIterator<Item = C>) -> Self {
        let columns = columns.into_iter().map(|column| column.to_string()).collect();
        Self { columns, ..Self::default() }
    }

    pub fn add_row<C: Into<Cell>>(&mut self, is_marked: bool, cells: impl IntoIterator<Item = C>) {
        let row = self.rows.len();
        let mut texts = Vec::new();
        for (column, Cell { text, cases }) in cells.into_iter().map(Into::into).enumerate() {
            texts.push(text);
            self.links.extend(cases.map(|cases| ((row, column), cases)));
        }
        self.rows.push(texts);
        self.marked.extend(is_marked.then_some(row));
    }

    /// Whether a column holds numbers, which line up on the right.
    pub fn is_numeric(&self, column: usize) -> bool {
        let is_number = |cell: &String| {
            cell.chars().all(|c| c.is_ascii_digit() || "+-.,%$<".contains(c)) || cell == "n/a"
        };
        self.rows.iter().filter_map(|row| row.get(column)).all(is_number)
    }
}
