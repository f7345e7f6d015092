//! Splits a corpus over the jobs of a CI matrix.

use std::str::FromStr;

use retrial_harness::sha256_hex;

/// One of several parts, written `2/8`. A case stays in its part when others are added or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u64,
    of: u64,
}

impl Shard {
    pub fn holds(self, case: &str) -> bool {
        let hash = u64::from_str_radix(&sha256_hex(case)[..16], 16).expect("a hash is hexadecimal");
        hash % self.of + 1 == self.number
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('/').and_then(|(number, of)| {
            Some(Self { number: number.trim().parse().ok()?, of: of.trim().parse().ok()? })
        });
        let valid = parsed.filter(|shard| (1..=shard.of).contains(&shard.number));
        valid.ok_or("expected I/N with I from 1 to N, such as 2/8")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_is_in_one_shard_and_the_shards_are_even() {
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        let cases = || (0..300).map(|number| format!("pr-{number}"));
        assert!(cases().all(|case| shards.iter().filter(|it| it.holds(&case)).count() == 1));
        assert!(shards.iter().all(|shard| cases().filter(|case| shard.holds(case)).count() > 75));
        assert!(["0/3", "4/3", "1/0", "2"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
