//! Version 1 of the history in a summary comment: every name in its JSON.

use std::collections::BTreeMap;

use retrial_harness::{
    finding::{Confidence, Fingerprint},
    ledger,
};

use crate::{
    model::posted_history,
    stored::{
        cases::v2::{Severity, Side},
        conversion::{Stored, stored},
    },
};

stored! {
    struct History for posted_history::PostedHistory {
        "rounds" => rounds: Vec<Round>,
        "ledger" => ledger: Ledger,
        "costs_usd" => costs_usd: BTreeMap<u64, f64>,
    }

    struct Round for posted_history::PostedRound {
        "head" => head: String,
        "at" => at: i64,
        "findings" => findings: Option<Vec<RoundFinding>>,
        "settled" => is_settled: bool,
    }

    struct RoundFinding for posted_history::RoundFinding {
        "finding" => finding: Finding,
        "confidence" => confidence: Confidence,
    }

    struct Finding for ledger::PublishedFinding {
        "path" => path: String,
        "line" => line: u64,
        "side" => side: Side,
        "severity" => severity: Severity,
        "title" => title: String,
    }

    struct Ledger for ledger::Ledger {
        "last_head" => last_head_sha: Option<String>,
        "entries" => findings: Vec<Entry>,
    }

    struct Entry for ledger::LedgerEntry {
        "fingerprint" => fingerprint: Fingerprint,
        "finding" => finding: Finding,
        "status" => status: Status,
        "first_head" => first_seen_head_sha: String,
        "last_head" => last_seen_head_sha: String,
        "thread" => thread_id: Option<String>,
    }

    enum Status for ledger::LedgerStatus {
        "open" => Open,
        "resolved" => Resolved,
    }
}
