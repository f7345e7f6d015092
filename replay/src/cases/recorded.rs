//! The reviews and loops that whole-review recordings give under a policy.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::{
    Case, LoopNote, RoundNote, Usage, baseline::CaseStatus, labels::Labels, recording::Recording,
};
use retrial_harness::{
    convergence::Round,
    heads::{ReviewedHeads, counted_reviews},
    policy::Settings,
};

use super::{
    CaseLabels, Cases, LoopCase, Named, ReviewCase, ReviewNote, SkippedCase,
    order::{HasId, tell_apart},
};
use crate::recording::{self, NoReview, RecordingResult};

/// A whole review from its first request, with the labels that will apply to what it finds.
#[derive(Clone, Debug)]
pub struct RecordingCase {
    /// The recording.
    pub recording: Box<Recording>,
    pub(super) labels: Arc<Labels>,
    pub(super) labels_complete: bool,
}

/// What one recording gives: a review, or why there is none.
pub type ReviewOrSkipped = Result<Named<ReviewCase>, Box<Named<SkippedCase>>>;

impl Named<RecordingCase> {
    /// Runs the whole review under `overrides`.
    pub fn replay(&self, overrides: &Settings) -> RecordingResult {
        recording::replay(&self.case.recording, &self.policy(overrides))
    }

    /// The case that `result` makes, joined with its labels.
    pub fn to_case(&self, result: RecordingResult) -> ReviewOrSkipped {
        let name = Case::name_of(&self.id);
        let RecordingCase { recording, labels, labels_complete } = &self.case;
        let pull_request = recording.header.pull_request.clone();
        let skip = |status: CaseStatus, reason| {
            Box::new(self.with(SkippedCase {
                reason,
                status,
                pull_request: pull_request.clone(),
                usage: if status.is_unknown() { Usage::default() } else { result.usage },
                labels: CaseLabels::without_findings(name, labels),
            }))
        };
        let summaries = result.summaries().to_vec();
        let candidates =
            result.review.map_err(|why| skip(CaseStatus::from(&why), why.to_string()))?;
        let as_proposed = candidates.record.candidates.clone();
        let mut case = ReviewCase::new(name, candidates, labels, *labels_complete)
            .map_err(|clash| skip(CaseStatus::Skipped, clash))?;
        case.as_proposed = as_proposed;
        case.pull_request = pull_request;
        case.usage = result.usage;
        let account = case.account.get_or_insert_default();
        account.summaries = summaries;
        account.ignored_files = result.ignored_files;
        case.notes = result.shortfalls.into_iter().map(ReviewNote::Lost).collect();
        if result.repeats_live_run == Some(false) {
            case.notes.push(ReviewNote::DiffersFromLiveRun);
        }
        if result.unused_responses > 0 {
            case.notes.push(ReviewNote::UnusedResponses { count: result.unused_responses });
        }
        Ok(self.with(case))
    }
}

impl Cases {
    /// The reviews, skipped cases and loops that `recordings` give under `overrides`. No loop gets
    /// the id of one of `other_loops`.
    pub(crate) fn of_recordings(
        recordings: &[Named<RecordingCase>],
        overrides: &Settings,
        other_loops: &[impl HasId],
    ) -> Self {
        let run = |case: &Named<RecordingCase>| case.to_case(case.replay(overrides));
        let results = recordings.par_iter().map(run).collect();
        Self::of_results(recordings, results, overrides, other_loops)
    }

    /// Likewise, from what each of `recordings` gave.
    pub(super) fn of_results(
        recordings: &[Named<RecordingCase>],
        mut results: Vec<ReviewOrSkipped>,
        overrides: &Settings,
        other_loops: &[impl HasId],
    ) -> Self {
        let mut loops = join_heads(recordings, &mut results, overrides);
        tell_apart(&mut loops, other_loops);
        let (reviews, skipped): (_, Vec<_>) = results.into_iter().partition_result();
        let skipped = skipped.into_iter().map(|skipped| *skipped).collect();
        Self { reviews, skipped, loops, ..Self::default() }
    }
}

impl From<&NoReview> for CaseStatus {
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
/// left open. `results` has one entry for each of `recordings`.
pub(crate) fn join_heads(
    recordings: &[Named<RecordingCase>],
    results: &mut [ReviewOrSkipped],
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
        let joined = loop_of(&runs, recordings, results, overrides);
        Named { id: name.to_owned(), ..recordings[runs[0]].with(joined) }
    });
    loops.collect()
}

/// `runs` are the positions of one pull request's recordings, oldest first.
fn loop_of(
    runs: &[usize],
    recordings: &[Named<RecordingCase>],
    results: &mut [ReviewOrSkipped],
    overrides: &Settings,
) -> LoopCase {
    let head_of = |run: usize| &recordings[run].case.recording.header.head;
    let mut heads = ReviewedHeads::default();
    let mut joined = LoopCase::default();
    for (number, reruns) in (1..).zip(runs.chunk_by(|&a, &b| head_of(a) == head_of(b))) {
        let history = heads.history();
        for &run in reruns {
            let Ok(review) = &mut results[run] else { continue };
            review.case.history = match &recordings[run].case.recording.delivery {
                None => history.clone(),
                Some(earlier) => {
                    let verified = &review.case.verified;
                    let published =
                        verified.publish(&review.policy(overrides).verification).published;
                    let published = published.iter().map(|&id| verified.candidate(id).into());
                    heads.deliver(head_of(run), earlier, published.collect())
                }
            };
        }
        let is_delivered = |run: usize| recordings[run].case.recording.delivery.is_some();
        let counted = counted_reviews(
            reruns.iter().map(|&run| (results[run].as_ref().ok(), is_delivered(run))),
        );
        if reruns.len() > 1 && counted.len() < 2 {
            let note = RoundNote::FirstOfReruns { reviews: reruns.len() };
            joined.notes.push(LoopNote::on_round(number, note));
        }
        let first = reruns[0];
        let (round, rated) = if counted.is_empty() {
            let note = RoundNote::RecordingGaveNoReview { recording: recordings[first].id.clone() };
            joined.notes.push(LoopNote::on_round(number, note));
            (Round::Unreadable, Vec::new())
        } else {
            let reviews =
                counted.iter().map(|review| (&review.case.verified, review.policy(overrides)));
            heads.add(head_of(first), &reviews.collect_vec())
        };
        joined.rounds.push(round);
        joined.rated.push(rated);
    }
    if joined.rounds.len() > 1 {
        joined.notes.push(LoopNote::LaterHeadsAsRecorded);
    }
    joined
}
