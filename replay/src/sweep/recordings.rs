//! Totals for many policies over whole-review recordings.
//!
//! A recording runs once for each setting of the keys that a model could notice. Publication and
//! the loops of successive heads are worked out from that run for every policy.

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::baseline::CaseStatus;
use retrial_harness::policy::{Setting, Settings};

use crate::{
    cases::{Basis, Named, RecordingCase, TranscriptTotals, join_heads},
    recording::RecordingResult,
    run::Totals,
};

/// Adds the totals of `recordings` under `overrides` and each of `points`.
/// Here a whole review counts as one transcript.
pub(super) fn add_totals(
    recordings: &[Named<RecordingCase>],
    overrides: &Settings,
    points: &[&[&Setting]],
    totals: &mut [Totals],
) {
    let settings = |index: usize| {
        Settings(overrides.0.iter().chain(points[index].iter().copied()).cloned().collect())
    };
    let is_noticed = |setting: &&&Setting| setting.key().can_change_a_conversation();
    let as_recorded: Vec<_> =
        recordings.par_iter().map(|case| spent(&case.replay(&Settings::default()))).collect();
    let groups = (0..points.len())
        .into_group_map_by(|&index| points[index].iter().filter(is_noticed).join(" "));
    for members in groups.into_values() {
        let shared = settings(members[0]);
        let results: Vec<_> = recordings.par_iter().map(|case| case.replay(&shared)).collect();
        let runs = results.iter().zip(&as_recorded).map(|(result, &as_recorded)| {
            let status =
                result.review.as_ref().map_or_else(CaseStatus::from, |_| CaseStatus::Completed);
            TranscriptTotals::ending(
                status,
                if status.is_unknown() { as_recorded } else { spent(result) },
            )
        });
        let transcripts: TranscriptTotals = runs.sum();
        let reviews_or_skipped =
            recordings.iter().zip(results).map(|(case, result)| case.to_case(result)).collect_vec();
        let own = members.par_iter().map(|&index| {
            let settings = settings(index);
            let mut reviews_or_skipped = reviews_or_skipped.clone();
            let loops = join_heads(recordings, &mut reviews_or_skipped, &settings).into_iter().map(
                |recorded| {
                    let policy = recorded.policy(&settings);
                    recorded.case.totals(
                        &recorded.case.replay(&policy.convergence, &policy.severity),
                        &policy.severity,
                    )
                },
            );
            let reviews = reviews_or_skipped.iter().flatten().map(|review| {
                review.case.totals(
                    &review.case.verified.publish(&review.policy(&settings).verification),
                    Basis::All,
                )
            });
            Totals { reviews: reviews.sum(), transcripts, loops: loops.sum() }
        });
        members.iter().zip(own.collect::<Vec<_>>()).for_each(|(&index, own)| totals[index] += own);
    }
}

fn spent(result: &RecordingResult) -> (u64, f64) {
    (result.usage.model_requests.unwrap_or(0), result.reported_cost_usd)
}
