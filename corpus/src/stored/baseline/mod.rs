//! The file that `retrial gate` compares against.
//!
//! It is JSON Lines: a header, then one case a line in sorted order, so that a change to one case
//! is a change to one line. Findings appear only as hashes, so the file holds no private prose.

mod fingerprints;
mod v2;

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

pub use self::fingerprints::{BugOrder, labels_fingerprint, policy_fingerprint};
use self::v2::{Header, VERSION};
use super::conversion::Stored;
use crate::{
    InputError,
    files::{atomic, limits, read_text},
    model::baseline::{Baseline, BaselineEntry},
};

/// Whether `content` starts as a baseline does.
fn is_baseline(content: &str) -> bool {
    content.trim_start().strip_prefix('{').is_some_and(|rest| rest.contains("\"retrial_baseline\""))
}

impl Baseline {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::parse(path, &read_text(path)?)
    }

    /// The cases that can be made out in the file at `path`, which may be damaged or not there.
    pub fn legible_entries(path: &Path) -> Vec<BaselineEntry> {
        let text = read_text(path).unwrap_or_default();
        text.lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .map(v2::Entry::restore)
            .collect()
    }

    fn parse(path: &Path, text: &str) -> Result<Self, InputError> {
        if !is_baseline(text) {
            return Err(InputError::new(
                path,
                "not a baseline; `retrial gate --update` writes one",
            ));
        }
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let header: Header = parse(path, lines.next().unwrap_or_default())?;
        if !(1..=VERSION).contains(&header.retrial_baseline) {
            let version = header.retrial_baseline;
            return Err(InputError::new(
                path,
                format!("baseline version {version} needs a newer retrial"),
            ));
        }
        let entries: Vec<v2::Entry> = lines.map(|line| parse(path, line)).try_collect()?;
        let mut entries = entries.restore();
        entries.iter_mut().for_each(|entry| entry.findings.sort());
        entries.sort_by(|a, b| a.key().cmp(&b.key()));
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].key() == pair[1].key()) {
            let (kind, id) = pair[0].key();
            return Err(InputError::new(
                path,
                format!("{kind} {id} is there twice; keep one line"),
            ));
        }
        Ok(Self {
            policy: header.policy,
            labels: header.labels,
            synthetic: header.synthetic,
            entries,
        })
    }

    /// Writes the file at `path`, unless something other than a baseline is there or
    /// [`Self::read`] could not read the result.
    pub fn write(&self, path: &Path) -> Result<(), InputError> {
        if path.exists()
            && read_text(path).map(|old| !old.trim().is_empty() && !is_baseline(&old))?
        {
            return Err(InputError::new(
                path,
                "not a baseline, so it was left alone; name another file",
            ));
        }
        let text = self.to_text();
        let flaw = if path == "-" {
            Some("`-` is read as standard input; name a file".to_owned())
        } else if limits::TEXT.is_passed_by(text.len()) {
            Some(format!("it is larger than the limit of {}; split the corpus", limits::TEXT))
        } else {
            Self::parse(path, &text).err().map(|error| error.message)
        };
        if let Some(flaw) = flaw {
            let message = format!("left alone, since the new baseline could not be read: {flaw}");
            return Err(InputError::new(path, message));
        }
        atomic::write(path, |out| out.write_all(text.as_bytes()))
    }

    fn to_text(&self) -> String {
        // The lowest version that can hold it, so that accepting an unchanged run changes no line.
        let has_gists = self.entries.iter().any(|entry| !entry.gists.is_empty());
        let header = Header {
            retrial_baseline: if has_gists { VERSION } else { 1 },
            synthetic: self.synthetic,
            policy: self.policy.clone(),
            labels: self.labels.clone(),
        };
        let entries = self.entries.iter().sorted_by_key(|entry| entry.key());
        let entries = entries.map(|entry| line(&v2::Entry::store(entry.clone())));
        std::iter::once(line(&header)).chain(entries).collect()
    }
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a baseline is plain data") + "\n"
}

fn parse<T: serde::de::DeserializeOwned>(
    path: &Path,
    (number, line): (usize, &str),
) -> Result<T, InputError> {
    crate::json::value(line.as_bytes()).map_err(|malformed| {
        let message = malformed.within("", "").message;
        let remedy = "repair the line, or write the file again with `--update`";
        InputError::new(path, format!("{message}; {remedy}")).at(format!("line {number}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_that_could_not_be_read_back_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("baseline.jsonl");
        let line = r#"{"kind":"review","id":"a","status":"failed"}"#;
        let entry = serde_json::from_str::<v2::Entry>(line).unwrap().restore();
        let with =
            |entries| Baseline { policy: "p".into(), labels: None, synthetic: false, entries };
        let good = with(vec![entry.clone()]);
        good.write(&path).unwrap();
        let refusal = with(vec![entry.clone(), entry]).write(&path).unwrap_err();
        assert!(refusal.message.contains("review a is there twice"), "{refusal}");
        assert_eq!(Baseline::read(&path).unwrap(), good);
    }
}
