//! The name that a finding keeps from one head to the next.

use std::{fmt, str::FromStr};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{is_space, trim};

/// A hash of path and title. It ignores the line, so it survives edits above the finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// Two 32-bit FNV-1a hashes over UTF-16 units, as Gaston writes into its comments.
    pub fn of(path: &str, title: &str) -> Self {
        let path = trim(path).to_lowercase();
        let title = title.to_lowercase();
        let words = title.split(is_space).filter(|word| !word.is_empty());
        let parts = [&path, "\n"].into_iter().chain(Itertools::intersperse(words, " "));
        let mix = |hashes: [u32; 2], unit| {
            hashes.map(|hash| (hash ^ u32::from(unit)).wrapping_mul(0x0100_0193))
        };
        let [high, low] = parts.flat_map(str::encode_utf16).fold([0x811c_9dc5, 0x9e37_79b9], mix);
        Self(u64::from(high) << 32 | u64::from(low))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.to_string()
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = <u64 as FromStr>::Err;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&hex, 16).map(Self)
    }
}
