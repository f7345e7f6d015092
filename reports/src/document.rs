//! What a report says, apart from how it is laid out.
//!
//! Every string here is plain text. Each renderer escapes all of it, so a view can pass on a
//! model's or a stranger's words as they are.

/// A whole report.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// What the report is.
    pub title: String,
    /// Whether any of its data comes from a simulator.
    pub synthetic: bool,
    /// The parts, most important first.
    pub sections: Vec<Section>,
}

/// One part of a report.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// The heading. It may be empty for the opening part.
    pub heading: String,
    /// The content.
    pub blocks: Vec<Block>,
}

/// One piece of content.
#[derive(Clone, Debug)]
pub enum Block {
    /// Prose, which a renderer may wrap.
    Paragraph(String),
    /// A list of short items.
    Bullets(Vec<String>),
    /// Rows and columns.
    Table(Table),
    /// Lines to copy as they are, such as a command or a policy.
    Code(String),
}

/// Rows and columns.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The column headings.
    pub columns: Vec<String>,
    /// The cells, by row.
    pub rows: Vec<Vec<String>>,
}

impl Document {
    /// A document of these sections, less those that are empty.
    pub fn new(title: impl Into<String>, sections: impl IntoIterator<Item = Section>) -> Self {
        let sections = sections.into_iter().filter(|section| !section.blocks.is_empty());
        Self { title: title.into(), synthetic: false, sections: sections.collect() }
    }
}

impl Section {
    /// An empty section.
    pub fn new(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), blocks: Vec::new() }
    }

    /// Adds a paragraph.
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
            self.blocks.push(Block::Table(Table { columns, rows }));
        }
    }

    /// Adds lines to copy.
    pub fn code(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Code(text.into()));
    }
}

impl Table {
    /// Whether a column holds numbers, which line up on the right.
    pub fn is_numeric(&self, column: usize) -> bool {
        let is_number = |cell: &String| {
            cell.chars().all(|c| c.is_ascii_digit() || "+-.,%$".contains(c)) || cell == "n/a"
        };
        self.rows.iter().filter_map(|row| row.get(column)).all(is_number)
    }
}
