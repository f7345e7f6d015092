//! Finds the case and the finding that each label is about.

use std::collections::{BTreeSet, HashMap, HashSet};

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

/// Labels of which some have taken the inputs' spelling of an id.
#[derive(Clone, Debug, Default)]
pub struct Respelled {
    /// All of the labels.
    pub labels: Labels,
    /// The ids of cases that changed, as written and as they are now.
    pub cases: BTreeSet<[String; 2]>,
    /// Likewise for findings.
    pub findings: BTreeSet<[String; 2]>,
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
    /// These labels with their ids spelt as `targets` have them, or `None` if none changes.
    ///
    /// Labels that have an id as the inputs spell it mean something else by another spelling.
    pub fn respelled(&self, targets: &Targets) -> Result<Option<Respelled>, Conflict> {
        let lists = self.bugs.keys().counts_by(|case| targets.case(case));
        let case_of_bugs =
            |case| Some(targets.case(case)).filter(|to| lists[to] == 1).unwrap_or(case);
        let is_exact = self.bugs.keys().all(|case| case_of_bugs(case) == case)
            && self
                .judgements()
                .all(|(case, finding, _)| targets.finding(case, finding) == (case, finding));
        if is_exact {
            return Ok(None);
        }

        let mut respelled = Respelled::default();
        let change = |from: &str, to: &str| (from != to).then(|| [from, to].map(str::to_owned));
        for (case, known) in &self.bugs {
            respelled.cases.extend(change(case, case_of_bugs(case)));
            respelled.labels.add_bugs(case_of_bugs(case), known.clone())?;
        }
        let written: HashSet<_> = self
            .judgements()
            .map(|(case, finding, _)| (self.case_of_rows(case, targets), finding))
            .collect();
        for (written_case, written_finding, label) in self.judgements() {
            let case = self.case_of_rows(written_case, targets);
            let alike = targets.findings.get(case).and_then(|ids| ids.find(written_finding));
            let finding =
                alike.filter(|&id| !written.contains(&(case, id))).unwrap_or(written_finding);
            respelled.cases.extend(change(written_case, case));
            respelled.findings.extend(change(written_finding, finding));
            respelled.labels.add_finding(case, finding, label)?;
            if let Some(description) = self.description(written_case, written_finding) {
                respelled.labels.describe(case, finding, description);
            }
            for gist in self.gists(written_case, written_finding) {
                respelled.labels.add_gist(case, finding, gist.clone());
            }
        }
        let has_changed = !respelled.cases.is_empty() || !respelled.findings.is_empty();
        Ok(has_changed.then_some(respelled))
    }

    /// The case that a sheet's rows for `written` are about. As in any table, letter case does not
    /// tell cases apart.
    fn case_of_rows<'a>(&self, written: &'a str, targets: &'a Targets) -> &'a str {
        let alike = targets.case(written);
        let is_another_case = alike != written
            && self.findings.contains_key(alike)
            && alike.to_lowercase() != written.to_lowercase();
        if is_another_case { written } else { alike }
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
