//! Cases as JSON Lines: what `retrial corpus unpack` prints, and what any reviewer can emit.

use std::{
    borrow::Cow,
    io::{self, Write},
    sync::Arc,
};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{prose, version_1};
use crate::{
    Body, Case, Detail, Format, InputError, Inputs, Inventory, Note, Origin, ReadOptions,
    inputs::{Batch, Blocks, Emit},
    json::{self, Outline},
    labels::Labels,
    limits,
};

const VERSION: u32 = 2;
const BATCH_BYTES: usize = 4 << 20;

/// One line of a file of cases.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Line<'a> {
    /// The version of the format, which is 2, or 1 for a file from retrial 0.1.0. This line comes first.
    RetrialCases(u32),
    /// Where the cases on the lines below come from.
    Origin(Arc<Origin>),
    /// One thing to replay.
    Case {
        /// The name that reports and labels use.
        id: String,
        /// What was recorded.
        body: Body,
    },
    /// Labels for any of the cases.
    Labels(Cow<'a, Labels>),
    /// A remark to show with the results.
    Note(Note),
}

/// The JSON Schema of one line.
pub fn schema() -> schemars::Schema {
    schemars::schema_for!(Line)
}

pub(crate) fn detect(outline: &Outline) -> Option<Format> {
    let is_case = outline.member("case").has("body");
    (outline.has("retrial_cases") || is_case).then_some(Format::CaseLines)
}

/// Writes the labels, cases and notes of `inputs`.
pub fn write(
    out: &mut dyn Write,
    inputs: &Inputs,
    options: &ReadOptions,
    progress: &dyn Fn(u64),
) -> io::Result<Inventory> {
    let labels = Some(inputs.labels()).filter(|labels| !labels.is_empty());
    let labels = labels.map(|labels| Line::Labels(Cow::Borrowed(labels)));
    let mut result = put(out, [Line::RetrialCases(VERSION)].into_iter().chain(labels).collect());
    let mut last = None;
    let options = ReadOptions { detail: Detail::Prose, ..options.clone() };
    let inventory = inputs.stream(&options, progress, &mut |cases| {
        let mut lines = Vec::new();
        for Case { id, origin, body } in cases {
            if last.as_ref().is_none_or(|last| !Arc::ptr_eq(last, &origin)) {
                lines.push(Line::Origin(Arc::clone(last.insert(origin))));
            }
            lines.push(Line::Case { id, body });
        }
        if result.is_ok() {
            result = put(out, lines);
        }
    });
    result?;
    put(out, inventory.notes.iter().cloned().map(Line::Note).collect()).map(|()| inventory)
}

fn put(out: &mut dyn Write, lines: Vec<Line>) -> io::Result<()> {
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

fn parse(file: &Blocks, (number, text): Numbered) -> Result<Line<'static>, InputError> {
    let at_line = |error: InputError| {
        let path = error.place.as_ref().map(|path| format!(", {path}")).unwrap_or_default();
        error.at(format!("line {number}{path}"))
    };
    let refuse = |message: String| Err(at_line(InputError::new(&file.name, message)));
    match json::value(text).map_err(|malformed| at_line(malformed.within(&file.name, "")))? {
        Line::RetrialCases(version) if !(1..=VERSION).contains(&version) => refuse(format!(
            "this is version {version}, and this release reads up to version {VERSION}; upgrade retrial"
        )),
        Line::Case { body: Body::Scores(ref scores), .. }
            if let Err(message) = crate::martian::check(scores) =>
        {
            refuse(message)
        }
        line => Ok(line),
    }
}

pub(crate) fn labels(file: &Blocks) -> Result<Labels, InputError> {
    let mut labels = Labels::default();
    let mut has_version = false;
    let holds_labels = |text: &[u8]| text[1..].trim_ascii_start().starts_with(br#""labels""#);
    each_batch(file, |lines| {
        if let Some(&first) = lines.first().filter(|_| !has_version) {
            has_version = matches!(parse(file, first)?, Line::RetrialCases(_));
            if !has_version {
                let message = format!(r#"the first line must be {{"retrial_cases":{VERSION}}}"#);
                return Err(InputError::new(&file.name, message));
            }
        }
        for line in lines.into_iter().filter(|(_, text)| holds_labels(text)) {
            if let Line::Labels(more) = parse(file, line)? {
                let conflict =
                    |clash| InputError::new(&file.name, clash).at(format!("line {}", line.0));
                labels.merge(more.into_owned()).map_err(conflict)?;
            }
        }
        Ok(())
    })?;
    Ok(labels)
}

pub(crate) fn read(file: &Blocks, detail: Detail, emit: Emit) -> Result<(), InputError> {
    let own = Arc::new(Origin::new(&file.name, Format::CaseLines));
    let mut origin = Arc::clone(&own);
    let mut version = VERSION;
    let upgraded = |mut origin: Arc<Origin>, version: u32| {
        if version == 1 {
            version_1::upgrade(Arc::make_mut(&mut origin));
        }
        origin
    };
    each_batch(file, |lines| {
        let mut batch =
            Batch { bytes: lines.iter().map(|(_, text)| text.len()).sum(), ..Batch::default() };
        for line in lines.into_par_iter().map(|line| parse(file, line)).collect::<Vec<_>>() {
            match line {
                Ok(Line::Case { id, mut body }) => {
                    if detail == Detail::Outcomes {
                        prose::omit(&mut body);
                    }
                    batch.cases.push(Case { id, origin: Arc::clone(&origin), body });
                }
                Ok(Line::RetrialCases(stated)) => {
                    version = stated;
                    origin = upgraded(Arc::clone(&own), version);
                }
                Ok(Line::Origin(next)) => origin = upgraded(next, version),
                Ok(Line::Note(Note { file, message })) => {
                    batch.notes.push(format!("{file}: {message}"))
                }
                Ok(Line::Labels(_)) => {}
                Err(error) => batch.errors.push(error),
            }
        }
        emit(batch);
        Ok(())
    })
}
