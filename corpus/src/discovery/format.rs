//! Every format that can be an input, and which of them a file is in.

use std::{borrow::Cow, cell::LazyCell, fmt, ops::Deref};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use crate::{
    files::Storage,
    json::Outline,
    readers::{
        boatstack, codex, gaston, github, martian, pr_agent, review_rounds, sarif, tables, traces,
    },
    reading::{Detector, Holds, Reader},
    stored, table,
};

/// Reports list formats in this order. Of two that a file fits equally well, the first is taken.
const READERS: &[Reader] = &[
    gaston::artifact::READER,
    gaston::transcripts::READER,
    gaston::labels::READER,
    review_rounds::READER,
    boatstack::STORE,
    boatstack::RECEIPT,
    boatstack::ATTESTATION,
    stored::recording::READER,
    stored::capture::READER,
    tables::findings::READER,
    tables::loops::READER,
    stored::sheet::READER,
    gaston::manifest::READER,
    codex::READER,
    codex::grouping::READER,
    github::READER,
    martian::READER,
    stored::pack::READER,
    stored::lines::READER,
    codex::sessions::READER,
    sarif::READER,
    tables::posted::JSON_LINES,
    pr_agent::READER,
    traces::claude_code::READER,
    traces::cassette::READER,
];

/// What a file or folder was read as.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Format {
    position: usize,
}

impl Format {
    pub(super) fn of(reader: &Reader) -> Self {
        Self::first(|listed| listed.key == reader.key).expect("every reader is listed")
    }

    /// Whether it is the format that `reader` reads.
    pub fn is(self, reader: &Reader) -> bool {
        self.key == reader.key
    }

    pub fn is_findings_table(self) -> bool {
        self.is(&tables::findings::READER) || self.is(&tables::posted::JSON_LINES)
    }

    /// The format of a file that starts with `content`.
    pub(super) fn detect(content: &[u8]) -> Option<Self> {
        let outline = LazyCell::new(|| Outline::of(content));
        let table_kind = LazyCell::new(|| table::detect(content));
        let fits = |detector: &Detector| match detector {
            Detector::Signature(is_signed) => is_signed(content),
            Detector::JsonKeys(has_keys) => has_keys(&outline),
            Detector::TableHeader(kind) => *table_kind == Some(*kind),
            Detector::Wording(is_worded) => is_worded(&outline, content),
        };
        (0..Detector::KINDS).find_map(|turn| {
            Self::first(|reader| reader.detector.turn() == turn && fits(&reader.detector))
        })
    }

    pub(super) fn holds_cases(self) -> bool {
        self.holds != Holds::NoCases
    }

    /// Whether sources of the two formats could hold the same case.
    pub(super) fn may_overlap(self, other: Self) -> bool {
        let both = [self.holds, other.holds];
        self == other || both.contains(&Holds::AnyCase) || both == [Holds::Loops; 2]
    }

    fn first(is_wanted: impl Fn(&Reader) -> bool) -> Option<Self> {
        READERS.iter().position(is_wanted).map(|position| Self { position })
    }
}

/// How content that starts like this is stored, if it is in any format.
pub(super) fn recognise(start: &[u8]) -> Option<Storage> {
    Format::detect(start).map(|format| format.storage)
}

impl Deref for Format {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &READERS[self.position]
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.key)
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.key)
    }
}

impl JsonSchema for Format {
    fn schema_name() -> Cow<'static, str> {
        "Format".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let keys: Vec<_> = READERS.iter().map(|reader| reader.key).collect();
        json_schema!({"description": "What a file or folder was read as.", "type": "string", "enum": keys})
    }
}
