//! What the start of a file shows.

use std::path::Path;

use super::{Format, format::recognise, unknown};
use crate::{
    InputError,
    files::{Content, Extent, FIRST_BLOCK, File, Storage, limits},
    json::Outline,
    readers::{
        codex::{self, Likeness},
        github,
    },
    reading::Detector,
    stored::{
        policy_file,
        recording::{self, RecordingName},
        sheet,
    },
    table,
};

pub(super) enum Detection {
    /// With what it is of, if it is a recording.
    Known(Format, Option<RecordingName>),
    /// With what is wrong, if the file was probably meant to be read.
    Unknown(Likeness, Option<InputError>),
}

impl Detection {
    /// Whether the file at `path` is recognised as one that holds no input and was not meant to.
    pub(super) fn is_harmless(&self, path: &Path) -> bool {
        matches!(self, Self::Unknown(Likeness::Result, _))
            || path.ends_with(policy_file::DEFAULT_NAME)
            || codex::is_named_as_document(path)
    }
}

pub(super) fn detect(file: &File) -> Result<Detection, InputError> {
    let mut content = file.content(Extent::Start)?;
    let mut format = Format::detect(&content);
    let is_quick_to_check = file.size < limits::ROW.0;
    let may_hold_more = file.size > FIRST_BLOCK as u64;
    if format.is_none() && may_hold_more && (is_quick_to_check || codex::may_follow(&content)) {
        content = file.content(Extent::Sample)?;
        format = Format::detect(&content);
    }
    if format.is_none() && github::is_empty_export(&file.path, &content) {
        format = Some(Format::of(&github::READER));
    }
    let is_free_text = format.is_none_or(|format| format.storage == Storage::FreeText);
    // A report quotes findings, and its tables have some of the columns of an input.
    let is_ours = || is_result(&content) || is_part_of_report(&file.path);
    Ok(match format {
        _ if is_free_text && is_ours() => Detection::Unknown(Likeness::Result, None),
        Some(format) if format.is(&recording::READER) => {
            Detection::Known(format, RecordingName::in_start(&content))
        }
        Some(format) => Detection::Known(format, None),
        None => {
            // Only the start of a compressed file is at hand.
            let near_miss = if is_quick_to_check && file.size >= content.len() as u64 {
                unknown::near_miss(&file.name(), &content)
            } else {
                unknown::too_long_to_search(file, &content)
            };
            Detection::Unknown(Likeness::of_unknown(&content), near_miss)
        }
    })
}

/// Whether `content` is a gate's baseline or a command's JSON.
pub(super) fn is_result(content: &[u8]) -> bool {
    let outline = Outline::of(content);
    outline.has("retrial_baseline") || outline.has("command") && outline.has("version")
}

fn is_part_of_report(path: &Path) -> bool {
    let report = path.with_file_name("report.json");
    (["report.md", "report.html", "junit.xml"].iter().any(|name| path.ends_with(name))
        || path.extension().is_some_and(|end| end == "csv"))
        && report.is_file()
        && Content::open(&report, Extent::Start, recognise).is_ok_and(|content| is_result(&content))
}

/// The format of `file` as labels, if it has any.
pub(super) fn label_format(file: &File) -> Result<Option<Format>, InputError> {
    let content = file.content(Extent::Start)?;
    Ok(match Format::detect(&content) {
        Some(format) if matches!(format.detector, Detector::TableHeader(_)) => {
            table::detect_labels(&content).then(|| Format::of(&sheet::READER))
        }
        format => format.filter(|format| format.read_labels.is_some() && !format.holds_cases()),
    })
}
