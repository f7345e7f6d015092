//! Cases as JSON Lines: what `retrial corpus unpack` prints, and what any reviewer can emit.

use std::{
    io::{self, Write},
    sync::Arc,
};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    cases::{VERSION, prose, v1, v2},
    conversion::Stored,
};
use crate::{
    InputError,
    files::{Blocks, limits},
    json::{self, Outline},
    model::{Case, Note, Origin, labels::Labels},
    reading::{Batch, Detail, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::AnyCase,
    read_cases: ReadCases::EachFile(read),
    read_labels: Some(labels),
    ..Reader::new("case_lines", "retrial cases", Detector::JsonKeys(detect))
};

const BATCH_BYTES: usize = 4 << 20;

/// One line of a file of cases.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum CaseLine {
    /// The version of the format, which is 2, or 1 for a file from retrial 0.1.0. This line comes first.
    RetrialCases(u32),
    /// Where the cases on the lines below come from.
    Origin(Box<v2::Origin>),
    /// One thing to replay.
    Case {
        /// The name that reports and labels use.
        id: String,
        /// What was recorded.
        body: v2::Body,
    },
    /// Labels for any of the cases.
    Labels(v2::Labels),
    /// A remark to show with the results.
    Note(v2::Note),
}

fn detect(outline: &Outline) -> bool {
    outline.has("retrial_cases") || outline.member("case").has("body")
}

/// Writes the labels first, then the cases a batch at a time, and then the notes.
pub(crate) struct LinesWriter<'a> {
    out: &'a mut dyn Write,
    /// That of the last case.
    origin: Option<Arc<Origin>>,
}

impl<'a> LinesWriter<'a> {
    pub(crate) fn start(out: &'a mut dyn Write, labels: &Labels) -> io::Result<Self> {
        let mut lines = vec![CaseLine::RetrialCases(VERSION)];
        if !labels.is_empty() {
            lines.push(CaseLine::Labels(Stored::store(labels.clone())));
        }
        put(out, lines)?;
        Ok(Self { out, origin: None })
    }

    pub(crate) fn add(&mut self, cases: Vec<Case>) -> io::Result<()> {
        let mut lines = Vec::new();
        for Case { id, origin, body } in cases {
            if self.origin.as_ref().is_none_or(|last| !Arc::ptr_eq(last, &origin)) {
                lines.push(CaseLine::Origin(Box::new(Stored::store(Origin::clone(&origin)))));
                self.origin = Some(origin);
            }
            lines.push(CaseLine::Case { id, body: Stored::store(body) });
        }
        put(self.out, lines)
    }

    pub(crate) fn finish(self, notes: &[Note]) -> io::Result<()> {
        put(self.out, notes.iter().map(|note| CaseLine::Note(note.into())).collect())
    }
}

fn put(out: &mut dyn Write, lines: Vec<CaseLine>) -> io::Result<()> {
    let texts: Vec<_> = lines.into_par_iter().map(|line| serde_json::to_vec(&line)).collect();
    texts.into_iter().try_for_each(|text| out.write_all(&text?).and_then(|()| out.write_all(b"\n")))
}

/// A line that is not blank, with its number.
type Numbered<'a> = (usize, &'a [u8]);

/// Visits the lines in order, a batch at a time.
fn each_batch(
    file: &Blocks,
    mut visit: impl FnMut(Vec<Numbered>) -> Result<(), InputError>,
) -> Result<(), InputError> {
    let mut start = 0;
    let mut number = 0;
    while start < file.len() {
        let mut window = file.window(start..start + BATCH_BYTES)?;
        while !window.is_last()
            && !limits::TEXT.is_passed_by(window.bytes().len())
            && memchr::memchr(b'\n', window.bytes()).is_none()
        {
            window.extend_to(window.end() + window.bytes().len())?;
        }
        let bytes = window.bytes();
        let mut lines = Vec::new();
        let mut line_start = 0;
        // A line without an end is left for the next batch, unless it is the last or too long.
        let is_cut = !window.is_last() && memchr::memchr(b'\n', bytes).is_some();
        for line_end in memchr::memchr_iter(b'\n', bytes).chain((!is_cut).then_some(bytes.len())) {
            number += 1;
            if limits::TEXT.is_passed_by(line_end - line_start) {
                let message = format!("this line is longer than the limit of {}", limits::TEXT);
                return Err(InputError::new(&file.name, message).at(format!("line {number}")));
            }
            let text = bytes[line_start..line_end].trim_ascii();
            if !text.is_empty() {
                lines.push((number, text));
            }
            line_start = line_end + 1;
        }
        visit(lines)?;
        start += line_start;
    }
    Ok(())
}

fn parse(file: &Blocks, (number, text): Numbered) -> Result<CaseLine, InputError> {
    let at_line = |error: InputError| {
        let path = error.place.as_ref().map(|path| format!(", {path}")).unwrap_or_default();
        error.at(format!("line {number}{path}"))
    };
    let refuse = |message: String| Err(at_line(InputError::new(&file.name, message)));
    match json::value(text).map_err(|malformed| at_line(malformed.within(&file.name, "")))? {
        CaseLine::RetrialCases(version) if !(1..=VERSION).contains(&version) => refuse(format!(
            "this is version {version}, and this release reads up to version {VERSION}; upgrade retrial"
        )),
        CaseLine::Case { ref body, .. } if let Err(message) = body.check() => refuse(message),
        line => Ok(line),
    }
}

fn labels(file: &Blocks) -> Result<Labels, InputError> {
    let mut labels = Labels::default();
    let mut has_version = false;
    let holds_labels = |text: &[u8]| text[1..].trim_ascii_start().starts_with(br#""labels""#);
    each_batch(file, |lines| {
        if let Some(&first) = lines.first().filter(|_| !has_version) {
            has_version = matches!(parse(file, first)?, CaseLine::RetrialCases(_));
            if !has_version {
                let message = format!(r#"the first line must be {{"retrial_cases":{VERSION}}}"#);
                return Err(InputError::new(&file.name, message));
            }
        }
        for line in lines.into_iter().filter(|(_, text)| holds_labels(text)) {
            if let CaseLine::Labels(more) = parse(file, line)? {
                let conflict =
                    |clash| InputError::new(&file.name, clash).at(format!("line {}", line.0));
                labels.merge(more.restore()).map_err(conflict)?;
            }
        }
        Ok(())
    })?;
    Ok(labels)
}

fn read(file: &Blocks, options: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let mut origin = Arc::new(READER.origin(&file.name));
    let mut version = VERSION;
    let upgraded = |mut origin: Origin, version: u32| {
        if version == 1 {
            v1::upgrade_origin(&mut origin);
        }
        Arc::new(origin)
    };
    each_batch(file, |lines| {
        let mut batch =
            Batch { bytes: lines.iter().map(|(_, text)| text.len()).sum(), ..Batch::default() };
        for line in lines.into_par_iter().map(|line| parse(file, line)).collect::<Vec<_>>() {
            match line {
                Ok(CaseLine::Case { id, body }) => {
                    let mut body = body.restore();
                    if options.detail == Detail::Outcomes {
                        prose::omit(&mut body);
                    }
                    batch.cases.push(Case { id, origin: Arc::clone(&origin), body });
                }
                Ok(CaseLine::RetrialCases(stated)) => {
                    version = stated;
                    origin = upgraded(READER.origin(&file.name), version);
                }
                Ok(CaseLine::Origin(next)) => origin = upgraded(*next.restore(), version),
                Ok(CaseLine::Note(note)) => batch.notes.push(note.into()),
                Ok(CaseLine::Labels(_)) => {}
                Err(error) => batch.errors.push(error),
            }
        }
        emit(batch);
        Ok(())
    })
}

/// Only this test derives the schema of the stored types, as its code is slow to compile.
#[cfg(test)]
mod tests {
    use std::{env, fs, path::Path};

    #[test]
    fn the_published_schema_is_current() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/schemas/case.schema.json");
        let current = format!("{:#}\n", schemars::schema_for!(super::CaseLine).as_value());
        if env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(&path, &current).unwrap();
        }
        let published = fs::read_to_string(path).unwrap();
        assert!(published == current, "run this test with UPDATE_SCHEMAS=1");
    }
}
