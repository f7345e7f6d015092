//! What people or models have said is true, from any number of label files.

mod finding_label;
mod matching;

use std::collections::{BTreeMap, HashMap, hash_map::Entry};

use retrial_harness::scoring::BugLabel;

pub use self::{
    finding_label::{Draw, FindingLabel, Labeller},
    matching::{Respelled, Targets, Unmatched},
};
use super::Gist;

/// The known bugs of one case. None at all makes it a clean control.
#[derive(Clone, Debug, PartialEq)]
pub struct KnownBugs {
    /// The bugs.
    pub bugs: Vec<BugLabel>,
    /// Who listed them.
    pub by: Labeller,
}

/// Two labels that cannot both hold. The message names them.
#[derive(Debug, thiserror::Error)]
#[error("{0}; correct one of them")]
pub struct Conflict(String);

/// All labels, by case.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    pub(crate) bugs: BTreeMap<String, KnownBugs>,
    pub(crate) findings: BTreeMap<String, BTreeMap<String, FindingLabel>>,
    /// The place and title that label files give for findings, by case and finding.
    pub(crate) descriptions: BTreeMap<String, BTreeMap<String, String>>,
    /// The same in a form that can be compared, for rows without a label too.
    pub(crate) gists: BTreeMap<String, BTreeMap<String, Vec<Gist>>>,
}

impl Labels {
    /// Whether there is no label.
    pub fn is_empty(&self) -> bool {
        self.bugs.is_empty() && self.findings.is_empty()
    }

    /// Whether some case has known bugs, which are matched on a finding's prose.
    pub fn needs_prose(&self) -> bool {
        self.bugs.values().any(|known| !known.bugs.is_empty())
    }

    /// The known bugs of `case`, if a label corpus covers it.
    pub fn bugs(&self, case: &str) -> Option<&KnownBugs> {
        self.bugs.get(case)
    }

    /// The judgements of the findings of `case`, by finding.
    pub fn findings(&self, case: &str) -> Option<&BTreeMap<String, FindingLabel>> {
        self.findings.get(case)
    }

    /// `path:line:title` of a finding, or as much of that as a label file gives.
    pub fn description(&self, case: &str, finding: &str) -> Option<&str> {
        self.descriptions.get(case)?.get(finding).map(String::as_str)
    }

    /// Of several descriptions, the one that is kept does not depend on their order.
    pub(crate) fn describe(&mut self, case: &str, finding: &str, description: &str) {
        let of_case = self.descriptions.entry(case.into()).or_default();
        let kept = of_case.entry(finding.into()).or_default();
        if description > kept.as_str() {
            *kept = description.to_owned();
        }
    }

    pub(crate) fn add_gist(&mut self, case: &str, id: &str, gist: Gist) {
        let in_order = self.gists.entry(case.into()).or_default().entry(id.into()).or_default();
        if let Err(position) = in_order.binary_search(&gist) {
            in_order.insert(position, gist);
        }
    }

    pub fn gists(&self, case: &str, id: &str) -> impl Iterator<Item = &Gist> {
        self.gists.get(case).and_then(|of_case| of_case.get(id)).into_iter().flatten()
    }

    /// The cases that have any label. One with both kinds comes twice.
    pub fn cases(&self) -> impl Iterator<Item = &str> {
        self.bugs.keys().chain(self.findings.keys()).map(String::as_str)
    }

    /// Every judgement, with its case and finding.
    pub fn judgements(&self) -> impl Iterator<Item = (&str, &str, FindingLabel)> {
        self.findings.iter().flat_map(|(case, labels)| {
            labels.iter().map(move |(finding, label)| (case.as_str(), finding.as_str(), *label))
        })
    }

    /// Adds known bugs. One that is already there, unchanged, is kept once.
    pub fn add_bugs(&mut self, case: &str, new: KnownBugs) -> Result<(), Conflict> {
        let empty = KnownBugs { bugs: Vec::new(), by: new.by };
        let KnownBugs { bugs: known, by } = self.bugs.entry(case.into()).or_insert(empty);
        // A list that several made is only as good as the least trusted of them.
        *by = new.by.max(*by);
        let mut positions: HashMap<_, _> = known.iter().map(|b| b.id.clone()).zip(0..).collect();
        for bug in new.bugs {
            match positions.entry(bug.id.clone()) {
                Entry::Occupied(same) if known[*same.get()] == bug => {}
                Entry::Occupied(_) => {
                    return Err(Conflict(format!("case {case} has two bugs named {}", bug.id)));
                }
                Entry::Vacant(free) => {
                    free.insert(known.len());
                    known.push(bug);
                }
            }
        }
        Ok(())
    }

    /// Adds a judgement. A filled-in label is never replaced.
    pub fn add_finding(
        &mut self,
        case: &str,
        finding: &str,
        new: FindingLabel,
    ) -> Result<(), Conflict> {
        let of_case = self.findings.entry(case.into()).or_default();
        let label = of_case.entry(finding.into()).or_default();
        *label = label.joined(new).ok_or_else(|| {
            Conflict(format!("finding {finding} of case {case} is labelled both true and false"))
        })?;
        Ok(())
    }

    /// Adds everything in `other`.
    pub fn merge(&mut self, other: Self) -> Result<(), Conflict> {
        if self.is_empty() {
            *self = other;
            return Ok(());
        }
        for (case, known) in other.bugs {
            self.add_bugs(&case, known)?;
        }
        for (case, findings) in other.findings {
            findings.iter().try_for_each(|(name, label)| self.add_finding(&case, name, *label))?;
        }
        for (case, descriptions) in other.descriptions {
            descriptions.iter().for_each(|(finding, text)| self.describe(&case, finding, text));
        }
        for (case, findings) in other.gists {
            for (finding, gists) in findings {
                gists.into_iter().for_each(|gist| self.add_gist(&case, &finding, gist));
            }
        }
        Ok(())
    }
}
