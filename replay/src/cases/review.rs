//! A verified review, joined with its labels.

use std::fmt;

use itertools::Itertools;
use retrial_corpus::{
    Candidates, Finding, Recorded, Usage,
    labels::{FindingLabel, Labels},
};
use retrial_harness::{
    finding::{CandidateId, ProposedFinding},
    review::{PhaseSummary, Shortfall},
    scoring::{matching_labels, maximum_matching},
    verification::{EarlierReviews, MergeVerdict, Publication, Unchecked, VerifiedReview},
};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::{
    Basis, CandidateLabels, CaseLabels, MergeVerdicts, ReviewTotals, Tally,
    case_labels::{false_by_omission, listed_by},
};

/// A review with the evidence rules applied and its prose dropped.
#[derive(Clone, Debug)]
pub struct ReviewCase {
    /// The name that labels know it by.
    pub name: String,
    /// The pull request, if it was recorded.
    pub pull_request: Option<String>,
    /// The candidates and their states.
    pub verified: VerifiedReview,
    /// The candidates with their prose, if a recording gave them. It would have to run again for that.
    pub(crate) as_proposed: Vec<ProposedFinding>,
    /// Whether a verifier ran.
    pub has_verifier: bool,
    /// Whether candidates are taken to be on changed lines for want of a diff.
    pub anchors_assumed: bool,
    /// Its outcome at the time.
    pub recorded: Recorded,
    /// What it spent.
    pub usage: Usage,
    /// What earlier reviews of the pull request left open.
    pub history: EarlierReviews,
    /// What it said of itself, and what it left out, if it kept account of that.
    pub account: Option<Box<SelfReport>>,
    /// What a reader should know about it.
    pub notes: Vec<ReviewNote>,
    /// Its labels, if it has any.
    pub labels: Option<CaseLabels>,
}

/// What a reader should know about a review that a recording gave.
#[derive(Clone, Debug)]
pub enum ReviewNote {
    Lost(Shortfall),
    DiffersFromLiveRun,
    UnusedResponses { count: usize },
}

impl fmt::Display for ReviewNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lost(loss) => write!(f, "{loss}"),
            Self::DiffersFromLiveRun => {
                write!(f, "under its own settings it does not end as the live run did")
            }
            Self::UnusedResponses { count } => write!(f, "recorded responses left unused: {count}"),
        }
    }
}

impl Serialize for ReviewNote {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What a whole review said of itself, and what it left out.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct SelfReport {
    /// The summary of each discovery phase.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub summaries: Vec<PhaseSummary>,
    /// The changed files that `review.ignore` left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored_files: Vec<String>,
    /// What it did not read or verify, if there is any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<Unchecked>,
}

impl ReviewCase {
    /// The case of a review whose pull request and usage are not known.
    pub(super) fn new(
        name: &str,
        Candidates { record, recorded }: Candidates,
        labels: &Labels,
        complete: bool,
    ) -> Result<Self, String> {
        let known = labels.bugs(name).map_or(&[][..], |known| &known.bugs);
        let mut own = CaseLabels::without_findings(name, labels);
        if let Some(own) = &mut own {
            let bugs = record.candidates.iter().map(|finding| matching_labels(finding, known));
            own.candidates =
                bugs.map(|bugs| CandidateLabels { bugs, ..CandidateLabels::default() }).collect();
            let judged = labels.findings(name).into_iter().flatten().map(|(_, label)| *label);
            // A sheet whose rows are all still empty says nothing about the case.
            let filled = judged.filter(|label| label.real.is_some()).map(|label| label.by);
            let labellers = filled.chain(labels.bugs(name).map(|known| known.by)).collect_vec();
            if complete && !labellers.is_empty() {
                own.of_the_rest = false_by_omission(labellers);
            }
        }
        let has_verifier = record.verifier_coverage.is_some();
        let anchors_assumed = record.changed_lines.is_none() && !record.candidates.is_empty();
        let unchecked = record.unchecked.as_deref().filter(|unchecked| !unchecked.is_empty());
        let account = unchecked.map(|unchecked| {
            Box::new(SelfReport { unchecked: Some(unchecked.clone()), ..SelfReport::default() })
        });
        let verified = record.verify();

        if let Some((own, judged)) = own.as_mut().zip(labels.findings(name)) {
            for (index, (truth, candidate)) in
                own.candidates.iter_mut().zip(&verified.candidates).enumerate()
            {
                let key = candidate.content_key();
                let Some(label) = judged.get(&key) else { continue };
                if let Some(&bug) = truth.bugs.first() {
                    let bug = &known[bug].id;
                    let joined = label.joined(listed_by(own.bugs_by)).ok_or_else(|| format!(
                        "finding {key} is labelled false but matches the known bug {bug}; correct one of them"
                    ))?;
                    truth.bugs.retain(|_| joined.real == Some(true));
                }
                truth.label = *label;
                if candidate.twin.index() == index {
                    own.true_elsewhere -= u64::from(label.real == Some(true));
                }
            }
        }
        Ok(Self {
            name: name.to_owned(),
            pull_request: None,
            verified,
            as_proposed: Vec::new(),
            has_verifier,
            anchors_assumed,
            recorded,
            usage: Usage::default(),
            history: EarlierReviews::default(),
            account,
            notes: Vec::new(),
            labels: own,
        })
    }

    /// The unit that is independent of other reviews.
    pub fn cluster(&self) -> &str {
        self.pull_request.as_deref().unwrap_or(&self.name)
    }

    /// One candidate as a finding, with the label that was given to that very finding.
    pub fn finding(&self, id: CandidateId) -> Finding {
        let mut finding = Finding::from(self.verified.candidate(id));
        finding.set_labels(self.truth(id).map(|truth| truth.label).unwrap_or_default());
        finding
    }

    /// The labels of one candidate.
    pub fn truth(&self, id: CandidateId) -> Option<&CandidateLabels> {
        self.labels.as_ref().map(|labels| &labels.candidates[id.index()])
    }

    /// The ids of the known bugs that a candidate describes.
    pub fn bugs_described(&self, id: CandidateId) -> impl Iterator<Item = &str> {
        let known = self
            .labels
            .as_ref()
            .and_then(|labels| labels.known_bugs.as_deref())
            .unwrap_or_default();
        self.truth(id).into_iter().flat_map(|truth| &truth.bugs).map(|&bug| known[bug].as_str())
    }

    /// The known bug credited to each of `ids`. A bug is credited once, to the earliest that can
    /// have it, and as many bugs as possible are credited.
    pub fn credit(&self, ids: &[CandidateId]) -> Vec<Option<usize>> {
        let options = ids.iter().map(|&id| self.truth(id).map_or(&[][..], |truth| &truth.bugs));
        maximum_matching(&options.collect_vec())
    }

    /// The labels of each of `ids`, when they are published together.
    pub fn labels_of(&self, ids: &[CandidateId]) -> Vec<FindingLabel> {
        ids.iter().zip(self.credit(ids)).map(|(&id, bug)| self.label(id, bug)).collect()
    }

    /// Whether each of `ids` is real, when they are published together.
    pub fn judge(&self, ids: &[CandidateId]) -> Vec<Option<bool>> {
        self.labels_of(ids).into_iter().map(|label| label.real).collect()
    }

    /// Whether a candidate is real, whatever is published beside it.
    pub fn judge_alone(&self, id: CandidateId) -> Option<bool> {
        self.label(id, self.truth(id)?.bugs.first().copied()).real
    }

    fn label(&self, id: CandidateId, credited: Option<usize>) -> FindingLabel {
        let Some(labels) = &self.labels else { return FindingLabel::default() };
        let own = labels.candidates[id.index()].label;
        let implied = match credited {
            Some(_) => listed_by(labels.bugs_by),
            None if own.real.is_none() => labels.of_the_rest,
            None => return own,
        };
        own.joined(implied).unwrap_or(own)
    }

    /// Every labelled bug of this case, found or not.
    pub fn bugs(&self) -> u64 {
        let Some(labels) = &self.labels else { return 0 };
        let own = labels.candidates.iter().zip(&self.verified.candidates).enumerate();
        let own = own.filter(|(index, (truth, c))| truth.is_own_bug() && c.twin.index() == *index);
        labels.bugs_apart_from_findings() + own.count() as u64
    }

    /// How many of the findings that were labelled true in other runs could be among `unlabelled`
    /// findings of this one, in other words.
    pub fn maybe_reworded(&self, unlabelled: u64) -> u64 {
        self.labels.as_ref().map_or(0, |labels| labels.true_elsewhere.min(unlabelled))
    }

    /// Whether the case is labelled as having no bug.
    pub fn is_clean_control(&self) -> bool {
        self.labels.as_ref().is_some_and(|labels| labels.known_bugs.is_some()) && self.bugs() == 0
    }

    /// Counts `ids` by what their labels say.
    pub fn tally(&self, ids: &[CandidateId], basis: Basis) -> Tally {
        if self.labels.is_none() {
            return Tally { unlabelled: ids.len() as u64, ..Tally::default() };
        }
        let count = |(&id, bug): (&CandidateId, Option<usize>)| {
            let real = basis.real(self.label(id, bug));
            let is_new_bug = bug.is_some() || self.truth(id).is_some_and(|it| it.is_own_bug());
            Tally::of(real, is_new_bug && real == Some(true))
        };
        ids.iter().zip(self.credit(ids)).map(count).sum()
    }

    /// The merge verdict, or `None` if it depends on coverage that was not recorded.
    pub fn merge_verdict(&self, publication: &Publication) -> Option<MergeVerdict> {
        self.verified.conclude(publication, &self.history)
    }

    /// What this review adds to a corpus's totals.
    pub fn totals(&self, publication: &Publication, basis: Basis) -> ReviewTotals {
        let comments = !publication.published.is_empty();
        ReviewTotals {
            findings: self.tally(&publication.published, basis),
            verdicts: MergeVerdicts::of(self.merge_verdict(publication)),
            requests_changes: publication.requests_changes.into(),
            clean_controls_commented: (comments && self.is_clean_control()).into(),
        }
    }
}
