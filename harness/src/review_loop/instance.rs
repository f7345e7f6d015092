//! The name of one loop.

use std::{fmt, str::FromStr};

use itertools::Itertools;
use serde::Serialize;

/// Leaves room, within a file name, for what an archive or attestation adds.
const LONGEST: usize = 200;

/// The name of a loop, which is safe as a file name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Instance(String);

/// Text that cannot name a loop.
#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` cannot name a loop: give --delivery up to {LONGEST} letters, digits, `.`, `_` or `-`, \
     starting with a letter or digit"
)]
pub struct BadInstance(String);

impl Instance {
    pub fn of_branch(branch: &str) -> Result<Self, BadInstance> {
        let name = branch.split(|c| !is_allowed(c)).filter(|part| !part.is_empty()).join("-");
        name.trim_matches(['-', '.', '_']).parse().map_err(|_| BadInstance(branch.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Instance {
    type Err = BadInstance;

    fn from_str(name: &str) -> Result<Self, BadInstance> {
        let is_valid = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(is_allowed)
            && name.len() <= LONGEST;
        if is_valid { Ok(Self(name.into())) } else { Err(BadInstance(name.into())) }
    }
}

impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_is_made_safe_and_a_typed_name_must_be() {
        assert_eq!(Instance::of_branch("_fix/é+x-/y.").unwrap().as_str(), "fix-x--y");
        assert!(Instance::of_branch("日本語").is_err());
        for name in ["", "..", "a/b", "-a", "a b", &"a".repeat(LONGEST + 1)] {
            assert!(name.parse::<Instance>().is_err(), "{name}");
        }
    }
}
