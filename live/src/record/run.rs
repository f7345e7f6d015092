//! One run of a reviewer behind the proxy, whether it is recorded, served from a recording, or both.

use std::{fs, path::Path, process::ExitStatus, sync::Arc, time::SystemTime};

use retrial_corpus::{
    Review,
    capture::{CaptureEnd, CaptureHeader, CaptureLine},
    read_text,
    stored::capture::CaptureWriter,
};

use super::{RecordError, ReviewerCommand, Spending, command::Launch, findings::Leavings};
use crate::{
    http::BaseUrl,
    proxy::{Incident, Proxy, ProxyParts, Tape, Traffic, Upstream},
};

pub(super) struct Run<'a> {
    pub(super) command: &'a ReviewerCommand,
    pub(super) folder: &'a Path,
    pub(super) header: &'a CaptureHeader,
    pub(super) upstream: Option<&'a BaseUrl>,
    pub(super) tape: Option<Tape>,
    pub(super) writer: Option<CaptureWriter>,
    /// Whether the writer adds to the tape's own file.
    pub(super) resumes: bool,
    pub(super) is_attended: bool,
    pub(super) spending: Arc<Spending>,
}

/// How a run went.
pub struct RunResult {
    pub status: ExitStatus,
    pub traffic: Traffic,
    /// What it comes to, if it was recorded.
    pub review: Option<Review>,
    /// Its standard error, unless that was shown.
    pub errors: String,
}

impl Run<'_> {
    pub(super) fn run(self) -> Result<RunResult, RecordError> {
        let Self { command, folder, header, upstream, is_attended, .. } = self;
        let findings_path = command.findings_file.as_ref().map(|file| folder.join(file));
        let written_before = findings_path.as_deref().and_then(written_at);
        let mut roots = self.tape.as_ref().map(Tape::earlier_folders).unwrap_or_default();
        roots.push(header.folders.working.clone());
        let proxy = Proxy::start(ProxyParts {
            tape: self.tape,
            upstream: upstream.cloned().map(Upstream::new),
            writer: self.writer,
            writes_served_replies: !self.resumes,
            purse: self.spending,
        });
        let proxy = proxy.map_err(RecordError::Listen)?;
        let launch = Launch { folder, base_url: proxy.base_url(), upstream, header, is_attended };
        let ended = command.run(&launch).map_err(|cause| RecordError::Start {
            program: command.program.to_string_lossy().into(),
            cause,
        })?;
        let stopped = proxy.stop()?;
        let traffic = stopped.traffic;
        let scrub = |text: &str| stopped.credentials.scrub(text);
        let mut result =
            RunResult { status: ended.status, traffic, review: None, errors: scrub(&ended.errors) };
        let Some(mut writer) = stopped.writer else { return Ok(result) };

        // A file that an earlier run left says nothing of this one.
        let findings_file = findings_path.map(|path| {
            let is_new = written_at(&path) != written_before;
            is_new.then(|| read_text(&path).ok()).flatten().map(|text| scrub(&text))
        });
        let output = ended.output.as_deref().map(scrub);
        let review = Leavings {
            output: output.as_deref(),
            findings_file: findings_file.as_ref().map(Option::as_deref),
            status: ended.status,
            traffic: &result.traffic,
            roots: &roots,
        };
        let review = review.review();
        // A run that the limit stopped has not ended, so that `--resume` goes on with it.
        if !result.traffic.incidents.contains_key(&Incident::CostLimit) {
            writer.append(CaptureLine::End(Box::new(CaptureEnd {
                exit_code: ended.status.code(),
                output: output.unwrap_or_default(),
                findings_file: findings_file.flatten(),
                review: review.clone(),
            })))?;
            writer.sync()?;
        }
        result.review = Some(Review { usage: result.traffic.totals.usage, ..review });
        Ok(result)
    }
}

fn written_at(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}
