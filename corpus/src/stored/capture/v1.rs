//! Version 1 of a capture: every name in the file.

use serde::{Deserialize, Serialize};

use crate::{
    model::capture,
    stored::{
        cases::v2::PostedReview,
        conversion::{Stored, stored},
    },
};

pub(super) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct FirstLine {
    pub(super) retrial_capture: u32,
    #[serde(flatten)]
    pub(super) header: Header,
}

stored! {
    struct Header for capture::CaptureHeader {
        "case" => case: String,
        "reviewer" => reviewer: String,
        "run" => run: Option<String>,
        "pull_request" => pull_request: Option<String>,
        "base" => base: Option<String>,
        "head" => head: Option<String>,
        "started_at" => started_at: i64,
        "folders" => folders: Folders,
    }

    struct Folders for capture::RunFolders {
        "working" => working: String,
        "others" => others: Vec<String>,
    }

    enum Line for capture::CaptureLine {
        "exchange" => Exchange(value: Exchange),
        "end" => End(value: Box<End>),
        "resumed" => Resumed(value: Folders),
    }

    struct Exchange for capture::Exchange {
        "method" => method: String,
        "path" => path: String,
        "request" => request: String,
        "status" => status: u16,
        "content_type" => content_type: Option<String>,
        "response" => response: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        "broken" => broken: Option<String>,
        "took_ms" => took_ms: u64,
        "cost_usd" => cost_usd: Option<f64>,
    }

    struct End for capture::CaptureEnd {
        "exit_code" => exit_code: Option<i32>,
        "output" => output: String,
        "findings_file" => findings_file: Option<String>,
        "review" => review: PostedReview,
    }
}
