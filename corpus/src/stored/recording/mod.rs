//! Recordings of whole reviews: JSON Lines, with a header and then one line for each event.

mod writer;

use std::sync::Arc;

use retrial_harness::policy::{Policy, Settings};
use serde::Deserialize;

pub use self::writer::RecordingWriter;
use super::{
    cases::{VERSION, v1, v2},
    conversion::Stored,
};
use crate::{
    InputError,
    files::{Blocks, Source, Storage},
    json::{self, Outline},
    model::{
        Body, Case, Origin, RunIdentity,
        recording::{Recording, RecordingHeader, RecordingLine},
    },
    reading::{Batch, Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read),
    storage: Storage::Appended,
    ..Reader::new("recording", "retrial recording", Detector::JsonKeys(detect))
};

/// What a recording is of, as its first line says.
#[derive(Debug, Deserialize)]
pub struct RecordingName {
    pub case: String,
    pub pull_request: Option<String>,
}

impl RecordingName {
    /// `None` unless `start` holds the whole first line, undamaged.
    pub(crate) fn in_start(start: &[u8]) -> Option<Self> {
        serde_json::from_slice(&start[..memchr::memchr(b'\n', start)?]).ok()
    }
}

impl Recording {
    /// Reads uncompressed lines. A last line that was cut off mid-write is left out.
    fn parse(file: &str, bytes: &[u8]) -> Result<Self, InputError> {
        #[derive(Deserialize)]
        struct Version {
            retrial_recording: u32,
        }
        let at = |number: usize, error: InputError| {
            let path = error.place.as_ref().map(|path| format!(", {path}")).unwrap_or_default();
            error.at(format!("line {number}{path}"))
        };
        let ends = memchr::memchr_iter(b'\n', bytes).map(|end| end + 1).chain([bytes.len()]);
        let lines = ends.scan(0, |start, end| Some(&bytes[std::mem::replace(start, end)..end]));
        let mut lines = (1..).zip(lines).filter(|(_, line)| !line.trim_ascii().is_empty());
        let (number, first) = lines.next().unwrap_or((1, b""));
        let bad_header = |malformed: json::Malformed| at(number, malformed.within(file, ""));
        let version = json::value::<Version>(first).map_err(bad_header)?.retrial_recording;
        if !(1..=VERSION).contains(&version) {
            let message = format!("this recording has format version {version}; upgrade retrial");
            return Err(InputError::new(file, message));
        }

        let mut header = json::value::<v2::Header>(first).map_err(bad_header)?.restore();
        v1::upgrade_header(&mut header);
        let mut recording = Self { header, ..Self::default() };
        for (number, line) in lines {
            let parsed = json::value(line).map(v2::RecordingLine::restore);
            let is_cut = parsed.is_err() && !line.ends_with(b"\n");
            if recording.end.is_some()
                && !is_cut
                && !matches!(parsed, Ok(RecordingLine::Retry { .. } | RecordingLine::Delivery(_)))
            {
                let message = "the review has already ended; keep each recording in its own file";
                return Err(at(number, InputError::new(file, message)));
            }
            match parsed {
                Ok(line) => recording.push(line),
                Err(_) if is_cut => {}
                Err(malformed) => return Err(at(number, malformed.within(file, ""))),
            }
        }
        Ok(recording)
    }
}

/// The first key of a recording gives the version of its format.
fn detect(outline: &Outline) -> bool {
    outline.has("retrial_recording")
}

fn read(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let source = Source::load(blocks)?;
    let recording = Recording::parse(&source.name, source.bytes())?;
    let RecordingHeader { case, provider, prompts, synthetic, policy, .. } = &recording.header;
    let origin = Origin {
        synthetic: *synthetic,
        settings: Settings::between(&Policy::default(), policy),
        run: RunIdentity {
            model: Some(provider.model.clone()),
            corpus_sha256: None,
            harness_fingerprint: Some(prompts.clone()),
        },
        ..READER.origin(&source.name)
    };
    let case = Case {
        id: case.clone(),
        origin: Arc::new(origin),
        body: Body::Recording(Box::new(recording)),
    };
    emit(Batch { cases: vec![case], bytes: source.bytes().len(), ..Batch::default() });
    Ok(())
}
