//! The reviews and loops that whole-review recordings yield under a policy.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use retrial_corpus::{
    Case, Loop, Skipped, Usage, baseline::Status, labels::Labels, recording::Recording,
};
use retrial_harness::{
    convergence::{Round, SeverityWord},
    ledger::{Ledger, Published},
    policy::Settings,
    review::doubts,
};

use super::{CaseLabels, LoopCase, Named, ReviewCase, SkippedCase};
use crate::recording::{self, NoReview, RecordingResult};

const LATER_HEADS: &str =
    "later heads stay as recorded, although other findings would have led to other fixes";

/// A whole review from its first request, with the labels that will apply to what it finds.
#[derive(Clone, Debug)]
pub struct RecordingCase {
    /// The recording.
    pub recording: Box<Recording>,
    pub(super) labels: Arc<Labels>,
    pub(super) labels_complete: bool,
}

/// What one recording yields: a review, or why there is none.
pub type Yield = Result<Named<ReviewCase>, Box<Named<SkippedCase>>>;

impl Named<RecordingCase> {
    /// Runs the whole review under `overrides`.
    pub fn replay(&self, overrides: &Settings) -> RecordingResult {
        recording::replay(&self.case.recording, &self.policy(overrides))
    }

    /// The case that `result` makes, joined with its labels.
    pub fn to_case(&self, result: RecordingResult) -> Yield {
        let (name, RecordingCase { recording, labels, labels_complete }) =
            (Case::name_of(&self.id), &self.case);
        let skip = |status: Status, reason| {
            let (failed, pull_request) =
                (!status.is_unknown(), recording.header.pull_request.clone());
            let usage = if failed { result.usage } else { Usage::default() };
            let (skipped, labels) = (
                Skipped { reason, failed, pull_request, usage },
                CaseLabels::without_findings(name, labels),
            );
            Box::new(self.with(SkippedCase { skipped, status, labels }))
        };
        let summaries = result.summaries().to_vec();
        let review = result.review.map_err(|why| skip(Status::from(&why), why.to_string()))?;
        let mut case = ReviewCase::new(name, review, labels, *labels_complete)
            .map_err(|clash| skip(Status::Skipped, clash))?;
        let account = case.account.get_or_insert_default();
        account.summaries = summaries;
        account.ignored_files = result.ignored_files;
        case.notes = result.losses.iter().map(ToString::to_string).collect();
        if result.repeats_live_run == Some(false) {
            case.notes.push("under its own settings it does not end as the live run did".into());
        }
        if result.unused_responses > 0 {
            case.notes.push(format!("recorded responses left unused: {}", result.unused_responses));
        }
        Ok(self.with(case))
    }
}

impl From<&NoReview> for Status {
    fn from(why: &NoReview) -> Self {
        match why {
            NoReview::Failed { .. } => Self::Failed,
            NoReview::BudgetExhausted { .. } => Self::BudgetExhausted,
            NoReview::Interrupted { .. } => Self::Skipped,
            NoReview::Diverged { .. } => Self::Diverged,
        }
    }
}

/// Joins the heads of each pull request into a loop, and tells each review what earlier heads
/// left open. `yields` has one entry for each of `recordings`.
pub(crate) fn join(
    recordings: &[Named<RecordingCase>],
    yields: &mut [Yield],
    overrides: &Settings,
) -> Vec<Named<LoopCase>> {
    let header = |index: usize| &recordings[index].case.recording.header;
    let mut pull_requests = IndexMap::<&str, Vec<usize>>::new();
    for index in (0..recordings.len()).sorted_by_key(|&index| header(index).started_at) {
        if let Some(name) = &header(index).pull_request {
            pull_requests.entry(name).or_default().push(index);
        }
    }
    let loops = pull_requests.into_iter().map(|(name, runs)| {
        let (mut ledger, mut recorded) = (Ledger::default(), Loop::default());
        for reruns in runs.chunk_by(|&a, &b| header(a).head == header(b).head) {
            // Reviewing an unchanged head until it comes out clean must not erase what was found.
            let counted =
                reruns.iter().copied().find(|&index| yields[index].is_ok()).unwrap_or(reruns[0]);
            let number = recorded.rounds.len() + 1;
            let outstanding =
                ledger.outstanding(&[]).iter().map(|entry| entry.fingerprint).collect_vec();
            for &index in reruns {
                if let Ok(review) = &mut yields[index] {
                    review.case.outstanding.clone_from(&outstanding);
                }
            }
            if reruns.len() > 1 {
                recorded.notes.push(format!(
                    "round {number} is the first to finish of {} reviews of one head",
                    reruns.len()
                ));
            }
            let Ok(review) = &yields[counted] else {
                recorded.rounds.push(Round::Unreadable);
                recorded.notes.push(format!(
                    "round {number} is unreadable: {} gave no review",
                    recordings[counted].id
                ));
                continue;
            };
            let verified = &review.case.verified;
            let policy = review.policy(overrides);
            let publication = verified.publish(&policy.verification);
            let published = publication.published.iter().map(|&id| verified.candidate(id));
            let round: Round =
                published.clone().map(|found| SeverityWord::from(found.severity)).collect();
            let is_settled = doubts(verified, &publication, &policy).is_empty();
            recorded.rounds.push(if is_settled { round } else { round.unsettled() });
            ledger = ledger.after(&header(counted).head, &[], published.map(Published::from));
        }
        recorded.notes.extend((recorded.rounds.len() > 1).then(|| LATER_HEADS.to_owned()));
        Named { id: name.to_owned(), ..recordings[runs[0]].with(LoopCase(recorded)) }
    });
    loops.collect()
}
