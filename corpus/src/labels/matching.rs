//! Finds the case and the finding that each label is about.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Conflict, Labels};
use crate::ids::{self, Ids};

/// The cases of some inputs and their findings, as the inputs spell them.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    cases: Ids,
    findings: HashMap<String, Ids>,
}

/// An id in the labels that no case or finding has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmatched {
    /// The id, as the labels have it.
    pub written: String,
    /// The ids that are like it, if it is not clear that it means one of them.
    pub candidates: Vec<String>,
}

impl Targets {
    /// From the name and the findings of each case. Several runs of a case may each have an entry.
    pub fn new(cases: Vec<(String, Vec<String>)>) -> Self {
        let runs = cases.into_iter().into_group_map().into_iter();
        let findings: HashMap<String, Ids> =
            runs.map(|(case, runs)| (case, runs.into_iter().flatten().collect())).collect();
        Self { cases: findings.keys().cloned().collect(), findings }
    }

    /// The inputs' name for `case`, or else `case` itself.
    pub fn case<'a>(&'a self, case: &'a str) -> &'a str {
        self.cases.find(case).unwrap_or(case)
    }

    /// The inputs' names for a case and one of its findings, as far as they have them.
    pub fn finding<'a>(&'a self, case: &'a str, finding: &'a str) -> (&'a str, &'a str) {
        let case = self.case(case);
        (case, self.findings.get(case).and_then(|ids| ids.find(finding)).unwrap_or(finding))
    }
}

impl Labels {
    /// These labels with every id spelt as `targets` have it, or `None` if they already are.
    pub fn respelled(&self, targets: &Targets) -> Result<Option<Self>, Conflict> {
        let lists = self.bugs.keys().counts_by(|case| targets.case(case));
        // Label corpora that list both `01` and `1` take them for two cases.
        let case_of_bugs =
            |case| Some(targets.case(case)).filter(|to| lists[to] == 1).unwrap_or(case);
        let is_exact = self.bugs.keys().all(|case| case_of_bugs(case) == case)
            && self
                .judgements()
                .all(|(case, finding, _)| targets.finding(case, finding) == (case, finding));
        if is_exact {
            return Ok(None);
        }
        let mut respelled = Self::default();
        for (case, known) in &self.bugs {
            respelled.add_bugs(case_of_bugs(case), known.clone())?;
        }
        for (case, finding, label) in self.judgements() {
            let (case, finding) = targets.finding(case, finding);
            respelled.add_finding(case, finding, label)?;
        }
        Ok(Some(respelled))
    }

    /// The cases that have known bugs or a filled-in label, and are not among `targets`.
    pub fn unmatched_cases(&self, targets: &Targets) -> Vec<Unmatched> {
        let labelled = self.cases().filter(|case| self.says_something_of(case));
        let in_order = labelled.sorted_by(|a, b| ids::natural(a, b)).dedup();
        in_order.filter_map(|case| Unmatched::among(&targets.cases, case)).collect()
    }

    /// For each case among `targets`, the filled-in labels that are about none of its findings.
    pub fn unmatched_findings(&self, targets: &Targets) -> Vec<(&str, Vec<Unmatched>)> {
        let of_cases = self.findings.iter().filter_map(|(case, labels)| {
            let ids = targets.findings.get(case)?;
            let filled = labels.iter().filter(|(_, label)| label.real.is_some());
            let unmatched =
                filled.filter_map(|(finding, _)| Unmatched::among(ids, finding)).collect_vec();
            (!unmatched.is_empty()).then_some((case.as_str(), unmatched))
        });
        of_cases.sorted_by(|a, b| ids::natural(a.0, b.0)).collect()
    }

    /// The cases among `targets` that have no label, although the labels have an id like theirs
    /// that went to another case. A spreadsheet that turns `01` into `1` leaves just this trace.
    pub fn overshadowed_cases<'a>(&self, targets: &'a Targets) -> Vec<&'a str> {
        let is_labelled = |case: &str| self.bugs(case).is_some() || self.findings(case).is_some();
        let cases = targets.findings.keys().map(String::as_str);
        let (labelled, unlabelled): (Vec<_>, Vec<_>) = cases.partition(|case| is_labelled(case));
        if unlabelled.is_empty() {
            return Vec::new();
        }
        let labelled: HashSet<_> = labelled.into_iter().map(ids::loose).collect();
        let alike = unlabelled.into_iter().filter(|case| labelled.contains(&ids::loose(case)));
        alike.sorted_by(|a, b| ids::natural(a, b)).collect()
    }

    fn says_something_of(&self, case: &str) -> bool {
        let mut labels = self.findings(case).into_iter().flatten();
        self.bugs.contains_key(case) || labels.any(|(_, label)| label.real.is_some())
    }
}

impl Unmatched {
    fn among(ids: &Ids, written: &str) -> Option<Self> {
        let candidates = ids.candidates(written);
        (candidates != [written])
            .then(|| Self { written: written.to_owned(), candidates: candidates.to_vec() })
    }
}

impl std::fmt::Display for Unmatched {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.candidates.as_slice() {
            [] => write!(f, "{}", self.written),
            alike => {
                write!(f, "{} (which could be {})", self.written, alike.iter().format(" or "))
            }
        }
    }
}
