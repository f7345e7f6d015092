//! Chooses the kinds of risk that get a discovery phase of their own.

use std::{cmp::Reverse, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;
use serde::Serialize;

use super::ChangedFile;

const MOST_LANES: usize = 2;
const LEAST_SCORE: usize = 3;

/// A kind of risk that a change touches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Lane {
    pub id: &'static str,
    /// How strongly the change points to it.
    pub score: usize,
    /// The files that do, sorted.
    pub paths: Vec<String>,
    #[serde(skip)]
    pub(super) focus: &'static str,
}

struct Risk {
    id: &'static str,
    focus: &'static str,
    folders: &'static str,
    /// A pattern for the start of a word.
    words: &'static str,
}

const RISKS: [Risk; 5] = [
    Risk {
        id: "api-compatibility",
        focus: "existing callers, clients and configuration that this change would break",
        folders: "api|routes?|handlers?|types?|config|public|sdk",
        words: "export|interface|public|endpoint|route|request|response|header|status|config|\
                option|parameter|payload|webhook|api|version",
    },
    Risk {
        id: "auth-security",
        focus: "who may do what, where untrusted input goes, and where secrets end up",
        folders: "auth|security|permission|oauth|session|middleware",
        words: "(?:auth|authentication|authorization|oauth|permission|role|owner|member|token|\
                secret|credential|redirect|csrf|ssrf|sanitize|escape|sql|query|html|script)\\b",
    },
    Risk {
        id: "data-migration",
        focus: "data that is already stored: whether it still loads, and whether any is lost",
        folders: "(?:migration|schema|database|db|storage|model)s?",
        words: "schema|migration|migrate|serialize|deserialize|parse|decode|encode|database|\
                sqlite|column|table|delete|truncate|backfill|version",
    },
    Risk {
        id: "operations-performance",
        focus: "builds and releases, unbounded work, missing timeouts and leaked resources",
        folders: "\\.github|workflows?|scripts?|deploy|docker|wrangler|package",
        words: "workflow|deploy|release|timeout|limit|batch|paginate|loop|stream|buffer|memory|\
                latency|performance|resource|cleanup|close|dispose",
    },
    Risk {
        id: "state-concurrency",
        focus: "interleavings, retries, cancellation and state that goes stale",
        folders: "queue|cache|state|store|coordinator|worker|durable|session",
        words: "async|await|promise|abort|signal|lock|mutex|race|cache|transaction|retry|queue|\
                lease|generation|idempoten|concurren|atomic|stale",
    },
];

/// The strongest lanes for these files, at most two.
pub fn risk_lanes(files: &[ChangedFile]) -> Vec<Lane> {
    static PATTERNS: LazyLock<[[Regex; 2]; 5]> = LazyLock::new(|| {
        RISKS.map(|Risk { folders, words, .. }| {
            let patterns = [format!("(?:^|/)(?:{folders})(?:$|[./_-])"), format!(r"\b(?:{words})")];
            patterns.map(|text| Regex::new(&format!("(?-u){text}")).expect("the pattern is valid"))
        })
    });
    let lowered = |file: &ChangedFile| {
        [file.path.to_ascii_lowercase(), file.edits().join("\n").to_ascii_lowercase()]
    };
    let texts = files.iter().map(lowered).collect_vec();
    let lanes = RISKS.iter().zip(&*PATTERNS).map(|(risk, [folders, words])| {
        let scores = texts.iter().map(|[path, edits]| {
            3 * usize::from(folders.is_match(path)) + words.find_iter(edits).take(5).count()
        });
        let scored = files.iter().zip(scores).filter(|&(_, score)| score > 0).collect_vec();
        Lane {
            id: risk.id,
            score: scored.iter().map(|(_, score)| score).sum(),
            paths: scored.iter().map(|(file, _)| file.path.clone()).sorted().dedup().collect(),
            focus: risk.focus,
        }
    });
    let strong = lanes.filter(|lane| lane.score >= LEAST_SCORE);
    strong.sorted_by_key(|lane| (Reverse(lane.score), lane.id)).take(MOST_LANES).collect()
}
