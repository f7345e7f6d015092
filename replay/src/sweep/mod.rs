//! The totals for every policy in a grid: the result of `retrial sweep`.

mod best;
mod case_group;
mod grid;
mod loops;
mod pareto;
mod recordings;

use itertools::Itertools;
use retrial_harness::{
    number::round,
    policy::{Key, Policy, Setting, Settings},
};
use schemars::JsonSchema;
use serde::Serialize;

use self::case_group::CaseGroup;
pub use self::{
    best::{BestPolicy, Ranking},
    grid::{Grid, GridAxis, GridError, MAX_POLICIES},
};
use crate::{
    cases::{Evaluation, LoopTotals, ReviewTotals, TranscriptTotals},
    context::Context,
    run::{SkippedRow, Totals},
    stats::divide,
};

/// The totals for every policy in a grid.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Sweep {
    /// The inputs, and the policy that the grid varies.
    #[serde(flatten)]
    pub context: Context,
    /// The keys that vary.
    pub keys: Vec<Key>,
    /// Those that no case in the inputs reads.
    pub idle_keys: Vec<Key>,
    /// Labelled bugs, which recall is a share of. Those of skipped and absent cases are included.
    pub bugs: u64,
    /// Whether loops come from recordings of successive heads. Later heads then stay as recorded,
    /// although other findings would have led to other fixes.
    pub joins_heads: bool,
    /// Cases that cannot be replayed.
    pub skipped: Vec<SkippedRow>,
    /// One row for each policy. The last key varies fastest.
    pub policies: Vec<SweepRow>,
    /// The policy in force, whether or not the grid has it.
    pub current: SweepRow,
    /// Its index in `policies`, if the grid has it.
    pub current_index: Option<usize>,
    /// The policy that does best on this data.
    pub best: BestPolicy,
    /// What that is judged by.
    pub ranking: Ranking,
}

/// The totals for one policy.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SweepRow {
    /// Its values for the keys that vary.
    pub settings: Settings,
    /// Over reviews and findings tables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviews: Option<ReviewSummary>,
    /// Over agent phases and whole-review recordings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcripts: Option<TranscriptTotals>,
    /// Over loops.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loops: Option<LoopTotals>,
    /// Whether no other policy is as good on every count and better on one.
    pub pareto: bool,
}

/// The totals over reviews, with their ratios.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct ReviewSummary {
    pub published: u64,
    /// The findings by label, and the merge verdicts.
    #[serde(flatten)]
    pub totals: ReviewTotals,
    /// Precision with unlabelled findings taken as false. Null without any label.
    pub precision: Option<f64>,
    /// The share of labelled bugs that is published.
    pub recall: Option<f64>,
}

impl Sweep {
    /// Replays `evaluation` and each point of `grid`.
    /// `progress` is told of each share of the work that is done, out of [`Self::work`].
    pub fn new(evaluation: &Evaluation, grid: &Grid, progress: &(dyn Fn(u64) + Sync)) -> Self {
        let points = grid.points();
        let (totals, current) = totals_with_current(evaluation, grid, &points, progress);
        let policy = evaluation.policy();
        // Cases that were recorded under different settings have no one policy in force.
        let current_index = grid.index_of(&policy).filter(|&index| totals[index] == current);

        let bugs = evaluation.bugs();
        let has_labels = totals.iter().any(|t| t.reviews.findings.tp + t.reviews.findings.fp > 0);
        // What a diverged case would have done is unknown, so it cannot earn a place on the front.
        let fewest_unknown = totals.iter().map(|t| t.transcripts.diverged).min();
        let rank = |t: &Totals| {
            if Some(t.transcripts.diverged) == fewest_unknown {
                costs(t, has_labels)
            } else {
                [i64::MAX; 8]
            }
        };
        let front = pareto::front(&totals.iter().map(rank).collect_vec());
        let has = KindsPresent::of(evaluation);
        let ranking = Ranking::default();
        let best = ranking.best(&totals, &front, &current);
        let row = |settings: Vec<Setting>, totals: Totals, pareto: bool| {
            let found = totals.reviews.findings;
            let cost_usd = totals.transcripts.cost_usd;
            SweepRow {
                settings: Settings(settings),
                reviews: has.reviews.then(|| ReviewSummary {
                    published: found.published(),
                    totals: totals.reviews,
                    precision: divide(found.tp, found.published()).filter(|_| has_labels),
                    recall: divide(found.bugs_found, bugs),
                }),
                transcripts: has.transcripts.then(|| TranscriptTotals {
                    cost_usd: round(cost_usd, 8),
                    ..totals.transcripts
                }),
                loops: has.loops.then_some(totals.loops),
                pareto,
            }
        };
        let in_force = |key: Key| Setting::new(key, key.value_in(&policy)).ok();
        let in_force = grid.keys().into_iter().filter_map(in_force).collect();
        let current = row(in_force, current, current_index.is_some_and(|index| front[index]));
        let rows = itertools::izip!(points, totals, front).map(|(point, totals, pareto)| {
            row(point.into_iter().cloned().collect(), totals, pareto)
        });
        Self {
            context: Context::of(evaluation),
            keys: grid.keys(),
            idle_keys: grid.keys().into_iter().filter(|&key| !has.read(key, evaluation)).collect(),
            bugs,
            joins_heads: !evaluation.loops().of_recordings.is_empty(),
            skipped: evaluation.skipped().iter().map(SkippedRow::new).collect(),
            policies: rows.collect(),
            current,
            current_index,
            best,
            ranking,
        }
    }

    /// The total that `progress` counts towards.
    pub fn work(evaluation: &Evaluation) -> u64 {
        (evaluation.reviews().len()
            + evaluation.corpus.cases.transcripts.len()
            + evaluation.loops().len()) as u64
    }
}

/// The totals at each of `points`, and under the policy in force.
fn totals_with_current(
    evaluation: &Evaluation,
    grid: &Grid,
    points: &[Vec<&Setting>],
    progress: &(dyn Fn(u64) + Sync),
) -> (Vec<Totals>, Totals) {
    let user_sets_cap = evaluation.overrides.sets(Key::MaxFindings);
    let caps_tables = user_sets_cap || grid.keys().contains(&Key::MaxFindings);
    let no_change: &[&Setting] = &[];
    let with_current = points.iter().map(Vec::as_slice).chain([no_change]).collect_vec();
    let mut all = totals(evaluation, &with_current, caps_tables, progress);
    let mut current = all.remove(points.len());
    if caps_tables != user_sets_cap && !evaluation.tables().is_empty() {
        current = totals(evaluation, &[no_change], false, &|_| {})[0];
    }
    (all, current)
}

fn totals(
    evaluation: &Evaluation,
    points: &[&[&Setting]],
    caps_tables: bool,
    progress: &(dyn Fn(u64) + Sync),
) -> Vec<Totals> {
    let cases = &evaluation.corpus.cases;
    let mut totals = vec![Totals::default(); points.len()];
    for (own, mut group) in CaseGroup::split(cases) {
        group.caps_tables = caps_tables;
        let base = Policy::default().with(own).with(evaluation.overrides);
        let policies =
            points.iter().map(|point| base.clone().with(point.iter().copied())).collect_vec();
        group.add_totals(&Policy::default().with(own), &policies, &mut totals, progress);
    }
    if !cases.recordings.is_empty() {
        recordings::add_totals(&cases.recordings, evaluation.overrides, points, &mut totals);
    }
    totals
}

/// The kinds of totals that a corpus has.
struct KindsPresent {
    reviews: bool,
    transcripts: bool,
    loops: bool,
}

impl KindsPresent {
    fn of(evaluation: &Evaluation) -> Self {
        Self {
            reviews: evaluation.reviews().len()
                + evaluation.tables().len()
                + evaluation.corpus.cases.recordings.len()
                > 0,
            transcripts: evaluation.corpus.cases.transcripts.len()
                + evaluation.corpus.cases.recordings.len()
                > 0,
            loops: !evaluation.loops().is_empty(),
        }
    }

    fn read(&self, key: Key, evaluation: &Evaluation) -> bool {
        let applies_to_tables =
            matches!(key, Key::MinConfidence | Key::MinConfidenceFor(_) | Key::MaxFindings);
        !evaluation.corpus.cases.recordings.is_empty()
            || key.is_in("verification")
                && (!evaluation.reviews().is_empty() || self.reviews && applies_to_tables)
            || key.can_change_a_conversation() && !key.is_in("review") && self.transcripts
            || (key.is_in("convergence") || key.is_in("severity")) && self.loops
    }
}

/// What the Pareto front minimises. Without labels, publishing less is no gain.
fn costs(totals: &Totals, has_labels: bool) -> [i64; 8] {
    let Totals { reviews, transcripts, loops } = totals;
    [
        -(if has_labels { reviews.findings.tp } else { reviews.findings.published() } as i64),
        reviews.findings.doubtful() as i64,
        -(transcripts.completed as i64),
        transcripts.model_requests as i64,
        (transcripts.cost_usd * 1e8).round() as i64,
        -(loops.converged as i64),
        loops.rounds as i64,
        loops.serious_missed as i64,
    ]
}
