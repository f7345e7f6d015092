//! The markers that open our posts on a pull request.
//!
//! A marker counts only at the very start of a post. Every workflow posts under one login, and
//! another might quote a stranger's text.

mod v1;

use std::{fmt, io::Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use retrial_harness::{
    finding::{Fingerprint, Severity},
    ledger::PublishedFinding,
};
use serde::{Serialize, de::DeserializeOwned};

use super::{cases::v2, conversion::Stored};
use crate::model::posted_history::PostedHistory;

/// The history takes at most this much of a comment's 65,536 characters.
const LONGEST_HISTORY: usize = 40_000;
const LARGEST_EXPANDED_HISTORY: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Marker {
    /// An inline comment.
    Finding(Fingerprint, Severity),
    /// A review that has inline comments for these.
    Review(Vec<Fingerprint>),
    /// A review that has this finding in its body, because GitHub refused its line.
    Unplaced(PublishedFinding),
    /// The summary. `None` if its history is damaged, or of a later version.
    Summary(Option<PostedHistory>),
}

impl Marker {
    /// The marker that opens `body`. Whose post it is is for the caller to check.
    pub fn of(body: &str) -> Option<Self> {
        let (inside, _) = body.strip_prefix("<!-- retrial-")?.split_once(" -->")?;
        let mut words = inside.split(' ');
        let fingerprint = |word: &str| Fingerprint::try_from(word.to_owned()).ok();
        match words.next()? {
            "finding:v1" => {
                let fingerprint = fingerprint(words.next()?)?;
                let severity = serde_json::from_value(words.next()?.into()).ok();
                Some(Self::Finding(fingerprint, severity.map(v2::Severity::restore)?))
            }
            "review:v1" => Some(Self::Review(words.filter_map(fingerprint).collect())),
            "unplaced:v1" => decoded::<v1::Finding>(words.next()?).map(Self::Unplaced),
            "summary:v1" => Some(Self::Summary(words.next().and_then(decoded::<v1::History>))),
            other => other.starts_with("summary:").then_some(Self::Summary(None)),
        }
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inside = match self {
            Self::Finding(fingerprint, severity) => format!("finding:v1 {fingerprint} {severity}"),
            Self::Review(fingerprints) => format!("review:v1 {}", fingerprints.iter().format(" ")),
            Self::Unplaced(finding) => {
                format!("unplaced:v1 {}", encoded::<v1::Finding>(finding.clone()))
            }
            Self::Summary(history) => {
                format!("summary:v1 {}", history.clone().map(fitted).unwrap_or_default())
            }
        };
        write!(f, "<!-- retrial-{inside} -->")
    }
}

/// The oldest rounds give up their findings first, and are then unknown. Past that, the ledger gives
/// up its last entries, which are the resolved and the least severe. Their threads still hold them.
fn fitted(mut history: PostedHistory) -> String {
    loop {
        let text = encoded::<v1::History>(history.clone());
        if text.len() <= LONGEST_HISTORY {
            return text;
        }
        let oldest = history.rounds.iter_mut().find_map(|round| round.findings.take());
        if oldest.is_none() && history.ledger.findings.pop().is_none() {
            history.rounds.drain(..history.rounds.len().div_ceil(2));
            history.costs_usd = [(0, history.costs_usd.values().sum())].into();
        }
    }
}

fn encoded<S: Stored + Serialize>(model: S::Model) -> String {
    let json = serde_json::to_vec(&S::store(model)).expect("it is plain data");
    BASE64_STANDARD.encode(zstd::bulk::compress(&json, 0).expect("it is in memory"))
}

fn decoded<S: Stored + DeserializeOwned>(text: &str) -> Option<S::Model> {
    let compressed = BASE64_STANDARD.decode(text).ok()?;
    let json = zstd::Decoder::new(&compressed[..]).ok()?.take(LARGEST_EXPANDED_HISTORY);
    serde_json::from_reader(json).ok().map(S::restore)
}

#[cfg(test)]
mod tests {
    use retrial_harness::{
        finding::{Confidence, Side},
        sha256_hex,
    };

    use super::*;
    use crate::model::posted_history::{PostedRound, RoundFinding};

    #[test]
    fn a_marker_is_read_back_only_from_the_start_of_a_post() {
        let fingerprint = Fingerprint::of("a.rs", "A bug");
        for marker in [
            Marker::Finding(fingerprint, Severity::High),
            Marker::Review(vec![fingerprint; 2]),
            Marker::Unplaced(PublishedFinding {
                path: "a --> b".into(),
                line: 1,
                side: Side::Left,
                severity: Severity::Low,
                title: "A bug".into(),
            }),
            Marker::Summary(Some(PostedHistory::default())),
            Marker::Summary(None),
        ] {
            assert_eq!(Marker::of(&format!("Someone wrote: {marker}")), None);
            assert_eq!(Marker::of(&format!("{marker}\nText")), Some(marker));
        }
    }

    #[test]
    fn a_long_history_keeps_its_newest_rounds_and_fits_a_comment() {
        let round = |number: u64| {
            let finding = |line| {
                let title = sha256_hex(format!("{number} {line}"));
                let finding = PublishedFinding {
                    path: title.clone(),
                    line,
                    side: Side::Right,
                    severity: Severity::Low,
                    title,
                };
                RoundFinding { finding, confidence: Confidence::clamped(0.9) }
            };
            PostedRound {
                head: number.to_string(),
                at: 0,
                findings: Some((0..20).map(finding).collect()),
                is_settled: true,
            }
        };
        let history =
            PostedHistory { rounds: (0..50).map(round).collect(), ..PostedHistory::default() };
        let text = Marker::Summary(Some(history.clone())).to_string();
        let Some(Marker::Summary(Some(kept))) = Marker::of(&text) else { panic!("{text}") };
        assert!(text.len() < LONGEST_HISTORY + 100 && kept.rounds[0].findings.is_none());
        assert_eq!(kept.rounds[49], history.rounds[49]);
    }
}
