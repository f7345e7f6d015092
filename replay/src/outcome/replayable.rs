//! The outcome of each kind of case.

use itertools::Itertools;
use retrial_corpus::{
    Usage,
    baseline::{CaseKind, CaseStatus, LabelScore},
    transcript::Transcript,
};
use retrial_harness::{
    convergence::LoopOutcome, finding::CandidateId, policy::Settings, verification::MergeVerdict,
};

use super::{CaseOutcome, ShownFinding, score};
use crate::{
    cases::{Basis, LoopCase, Named, RecordingCase, ReviewCase, SkippedCase, Tally},
    run::LoopEnding,
};

/// A case that has an outcome under any settings.
pub(crate) trait Replayable: Sync {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome;
}

impl Replayable for Named<ReviewCase> {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome {
        let case = &self.case;
        let publication = case.verified.publish(&self.policy(overrides).verification);
        let judged = publication.published.iter().zip(case.judge(&publication.published));
        let shown = judged
            .zip(case.credit(&publication.published))
            .map(|((&id, real), bug)| ShownFinding::of_candidate(case, id, real, bug));
        let status = match case.merge_verdict(&publication) {
            Some(MergeVerdict::Success) => CaseStatus::Success,
            Some(MergeVerdict::Neutral { .. }) => CaseStatus::Neutral,
            Some(MergeVerdict::Failure { .. }) => CaseStatus::Failure,
            None => CaseStatus::Completed,
        };
        let mut outcome = CaseOutcome::new(CaseKind::Review, &self.id, status, shown.collect());
        outcome.entry.requests_changes = publication.requests_changes;
        let tally = case.tally(&publication.published, Basis::All);
        outcome.entry.score = Some(LabelScore {
            maybe_found: case.maybe_reworded(tally.unlabelled) as u32,
            ..score(tally, case.bugs())
        });
        let withheld = (0..case.verified.candidates.len())
            .map(CandidateId::at)
            .filter(|&id| case.judge_alone(id) == Some(true))
            .filter(|id| !publication.published.contains(id));
        CaseOutcome {
            withheld: withheld.map(|id| ShownFinding::of_lone_candidate(case, id)).collect(),
            matches_known_bugs: true,
            cluster: case.cluster().to_owned(),
            usage: case.usage,
            ..outcome
        }
    }
}

impl Replayable for Named<SkippedCase> {
    fn outcome(&self, _: &Settings) -> CaseOutcome {
        let case = &self.case;
        let mut outcome = CaseOutcome::new(CaseKind::Review, &self.id, case.status, Vec::new());
        let bugs = case.labels.as_ref().map_or(0, |labels| labels.bugs_apart_from_findings());
        outcome.entry.score = Some(score(Tally::default(), bugs));
        let cluster = case.pull_request.clone().unwrap_or(outcome.cluster);
        CaseOutcome { cluster, cause: Some(case.reason.clone()), usage: case.usage, ..outcome }
    }
}

impl Replayable for Named<Box<Transcript>> {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome {
        let result = self.replay(overrides);
        let shown = result.findings.iter().map(|key| ShownFinding::named(key)).collect();
        CaseOutcome {
            cause: result.cause.as_ref().map(ToString::to_string),
            usage: result.usage,
            ..CaseOutcome::new(CaseKind::Transcript, &self.id, result.outcome.into(), shown)
        }
    }
}

/// No setting changes what another tool spent.
impl Replayable for Named<Usage> {
    fn outcome(&self, _: &Settings) -> CaseOutcome {
        let kind = CaseKind::Transcript;
        CaseOutcome {
            usage: self.case,
            ..CaseOutcome::new(kind, &self.id, CaseStatus::Completed, Vec::new())
        }
    }
}

impl Replayable for Named<LoopCase> {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome {
        let policy = self.policy(overrides);
        let result = self.case.replay(&policy.convergence, &policy.severity);
        let ending = LoopEnding::from(&result);
        let status = match ending.outcome {
            LoopOutcome::Converged => CaseStatus::Converged,
            LoopOutcome::Escalated => CaseStatus::Escalated,
            LoopOutcome::Open => CaseStatus::Open,
            LoopOutcome::Undetermined => CaseStatus::Undetermined,
        };
        let tables = self.case.posted.iter().map(|posted| &posted.case);
        let posted = tables
            .flat_map(|table| table.findings.iter().map(|row| ShownFinding::of_row(table, row)));
        let shown = posted.unique_by(|found| found.id.clone()).collect();
        let mut outcome = CaseOutcome::new(CaseKind::Loop, &self.id, status, shown);
        outcome.lists_findings = self.case.posted.is_some();
        outcome.entry.round = ending.round;
        if let Some(round) = ending.round {
            let blocking =
                self.case.blocking_findings(round, &policy.convergence, &policy.severity);
            outcome.blocked_by = blocking.iter().map(|finding| finding.key()).collect();
        }
        CaseOutcome { loop_totals: self.case.totals(&result, &policy.severity), ..outcome }
    }
}

/// On its own, without what earlier heads left open.
impl Replayable for Named<RecordingCase> {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome {
        match self.to_case(self.replay(overrides)) {
            Ok(review) => review.outcome(overrides),
            Err(skipped) => skipped.outcome(overrides),
        }
    }
}
