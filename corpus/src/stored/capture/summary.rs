//! What the lines of a capture add up to, a line at a time so that memory stays flat.

use serde::Deserialize;

use super::v1;
use crate::{
    InputError, json,
    model::{
        Findings, Review,
        capture::{CaptureEnd, CaptureHeader, CaptureLine, Exchange, ExchangeTotals, RunFolders},
    },
    stored::conversion::Stored,
};

/// A capture without its exchanges.
#[derive(Clone, Debug, Default)]
pub struct CaptureSummary {
    pub header: CaptureHeader,
    /// The folders of each start of the reviewer.
    pub folders: Vec<RunFolders>,
    pub totals: ExchangeTotals,
    /// `None` if the capture was cut off.
    pub end: Option<CaptureEnd>,
    lines: usize,
}

impl CaptureSummary {
    /// Takes the next line of `file`, with its line end, and returns the exchange in it.
    /// A last line that was cut off mid-write is left out.
    pub(super) fn add(&mut self, file: &str, line: &[u8]) -> Result<Option<Exchange>, InputError> {
        self.lines += 1;
        let place = format!("line {}", self.lines);
        if line.trim_ascii().is_empty() {
            return Ok(None);
        }
        if self.folders.is_empty() {
            self.header = header(file, line).map_err(|error| error.at(place))?;
            self.folders.push(self.header.folders.clone());
            return Ok(None);
        }
        let line = match json::value(line).map(v1::Line::restore) {
            Ok(line) => line,
            Err(_) if !line.ends_with(b"\n") => return Ok(None),
            Err(malformed) => return Err(malformed.within(file, "").at(place)),
        };
        match line {
            CaptureLine::Resumed(folders) => {
                self.folders.push(folders);
                self.end = None;
            }
            _ if self.end.is_some() => {
                let message = "the review has already ended; keep each recording in its own file";
                return Err(InputError::new(file, message).at(place));
            }
            CaptureLine::End(end) => self.end = Some(*end),
            CaptureLine::Exchange(exchange) => {
                self.totals.add(&exchange);
                return Ok(Some(exchange));
            }
        }
        Ok(None)
    }

    /// The review, with what it spent and what it is of.
    pub fn review(&self) -> Review {
        let reason = "its recording was cut off before the reviewer ended".into();
        let cut_off = Review { findings: Findings::Missing { reason }, ..Review::default() };
        Review {
            reviewer: Some(self.header.reviewer.clone()),
            run: self.header.run.clone(),
            pull_request: self.header.pull_request.clone(),
            head: self.header.head.clone(),
            usage: self.totals.usage,
            ..self.end.as_ref().map_or(cut_off, |end| end.review.clone())
        }
    }
}

fn header(file: &str, line: &[u8]) -> Result<CaptureHeader, InputError> {
    #[derive(Deserialize)]
    struct Version {
        retrial_capture: u32,
    }
    let malformed = |malformed: json::Malformed| malformed.within(file, "");
    let version = json::value::<Version>(line).map_err(malformed)?.retrial_capture;
    if version != v1::VERSION {
        let message = format!("this recording has format version {version}; upgrade retrial");
        return Err(InputError::new(file, message));
    }
    Ok(json::value::<v1::FirstLine>(line).map_err(malformed)?.header.restore())
}
