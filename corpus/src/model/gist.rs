//! Tells whether two findings that have one id can be the same.

use retrial_harness::sha256_hex;

use crate::ids;

/// Short hashes of what a finding says, and where. A reviewer that numbers its findings gives `F1`
/// to another finding in each run, and these show it without keeping any prose.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gist {
    pub title: Option<String>,
    pub place: Option<String>,
}

impl Gist {
    /// `place` is a file and a line. `None` if there is neither that nor a title.
    pub(super) fn new(title: Option<&str>, place: Option<(&str, u64)>) -> Option<Self> {
        let hash = |text: &str| sha256_hex(ids::loose(text))[..8].to_owned();
        let title = title.map(hash);
        let place = place.map(|(path, line)| hash(&format!("{path}:{line}")));
        (title.is_some() || place.is_some()).then_some(Self { title, place })
    }

    /// Whether they differ in all that both have. A finding may be reworded or moved, but not both.
    pub fn contradicts(&self, other: &Self) -> bool {
        let parts = [(&self.title, &other.title), (&self.place, &other.place)];
        let differ = parts.map(|(own, other)| Some(own.as_ref()? != other.as_ref()?));
        differ.contains(&Some(true)) && !differ.contains(&Some(false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gist(title: &str, line: Option<u64>) -> Gist {
        Gist::new(Some(title).filter(|it| !it.is_empty()), line.map(|line| ("a.rs", line))).unwrap()
    }

    #[test]
    fn a_finding_may_be_reworded_or_moved_but_not_both() {
        let first = gist("Off by one", Some(1));
        assert!(!first.contradicts(&gist("The bound is wrong", Some(1))));
        assert!(!first.contradicts(&gist("off by  one", Some(9))));
        assert!(first.contradicts(&gist("Rename this", Some(9))));
        assert!(first.contradicts(&gist("Rename this", None)));
        assert!(!gist("", Some(1)).contradicts(&gist("Rename this", None)));
    }
}
