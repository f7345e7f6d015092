//! Version 2 of a baseline's lines. Version 1 is the same without `gists`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    model::{self, baseline},
    stored::conversion::{Stored, stored},
};

pub(super) const VERSION: u32 = 2;

/// The first line.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) retrial_baseline: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) synthetic: bool,
    pub(super) policy: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) labels: Option<String>,
}

stored! {
    #[serde(deny_unknown_fields)]
    struct Entry for baseline::BaselineEntry {
        "kind" => kind: Kind,
        "id" => id: String,
        "status" => status: Status,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        "round" => round: Option<u32>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        "requests_changes" => requests_changes: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        "findings" => findings: Vec<String>,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        "gists" => gists: BTreeMap<String, Gist>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        "score" => score: Option<Score>,
    }

    #[serde(deny_unknown_fields)]
    struct Gist for model::Gist {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        "title" => title: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        "place" => place: Option<String>,
    }

    enum Kind for baseline::CaseKind {
        "review" => Review,
        "transcript" => Transcript,
        "loop" => Loop,
    }

    enum Status for baseline::CaseStatus {
        "success" => Success,
        "neutral" => Neutral,
        "failure" => Failure,
        "completed" => Completed,
        "failed" => Failed,
        "budget_exhausted" => BudgetExhausted,
        "diverged" => Diverged,
        "skipped" => Skipped,
        "converged" => Converged,
        "escalated" => Escalated,
        "open" => Open,
        "undetermined" => Undetermined,
    }

    #[serde(deny_unknown_fields)]
    struct Score for baseline::LabelScore {
        "tp" => tp: u32,
        "fp" => fp: u32,
        "unlabelled" => unlabelled: u32,
        "found" => found: u32,
        #[serde(default, skip_serializing_if = "is_zero")]
        "maybe_found" => maybe_found: u32,
        "bugs" => bugs: u32,
    }
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
