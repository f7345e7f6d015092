//! The steps of one case and the rule that fired at each: the result of `retrial explain`.

mod flips;

use itertools::izip;
use retrial_corpus::{Case, gaston::transcripts::Transcript};
use retrial_harness::{
    convergence::{Decision, Ending, Progress, Round},
    finding::{CandidateId, Confidence},
    policy::{ConvergencePolicy, Settings},
};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::flips::Flip;
use crate::{
    cases::{Basis, Corpus, LoopCase, Named, RecordingCase, ReviewCase, SkippedCase, TableCase},
    outcome::CaseOutcome,
    recording,
    run::{LoopRow, ReviewRow, TranscriptRow},
    transcript::{self, Step},
};

/// Why one case ends as it does.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Explanation {
    /// How it ends.
    pub outcome: CaseOutcome,
    /// How it gets there.
    pub steps: CaseSteps,
    /// For each setting that can, the smallest change that makes it end otherwise.
    pub flips: Vec<Flip>,
}

/// The steps of a case.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "of", rename_all = "snake_case")]
pub enum CaseSteps {
    /// A review.
    Review {
        /// Each candidate's rules, and the merge verdict.
        row: ReviewRow,
        /// The threshold that each candidate had to meet.
        thresholds: Vec<Confidence>,
        /// Whether each is real.
        labels: Vec<Option<bool>>,
        /// The cap.
        max_findings: u32,
        /// Verdicts that name no candidate.
        stray_verdicts: usize,
    },
    /// An agent phase.
    Transcript {
        row: TranscriptRow,
        /// Each request and tool call.
        steps: Vec<Step>,
    },
    /// A whole review, up to its candidates and verdicts.
    Recording {
        /// Each request and tool call of each phase.
        steps: Vec<Step>,
        /// The recorded and the replayed request, where they differ.
        requests: Option<(String, String)>,
    },
    /// A loop.
    Loop {
        row: LoopRow,
        policy: ConvergencePolicy,
        /// Each recorded round.
        rounds: Vec<RoundStep>,
    },
    /// One case of a findings table.
    Table {
        /// Each finding.
        findings: Vec<TableStep>,
    },
    /// A case that cannot be replayed.
    Skipped,
}

/// One finding of a table against its threshold.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TableStep {
    pub id: String,
    pub confidence: Confidence,
    /// The threshold that it had to meet.
    pub threshold: Confidence,
    /// Whether it is real.
    pub label: Option<bool>,
    pub published: bool,
}

/// One round of a loop.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RoundStep {
    /// What was recorded.
    pub recorded: Round,
    /// Its blocking measure, if that is known.
    pub measure: Option<u64>,
    /// What the rule made of it. Null once the loop has ended or a measure was unknown.
    pub decided: Option<RoundDecision>,
    /// False if the loop is sure to have ended before it.
    pub may_be_reached: bool,
}

/// The rule's view of one submission.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct RoundDecision {
    /// The measure that it had to be under to count as progress.
    pub to_beat: Option<u64>,
    /// Submissions in the run without progress, its first included.
    pub run: u32,
    /// The length at which such a run escalates the loop.
    pub window: u32,
    /// Clean submissions in a row.
    pub clean_streak: u32,
    /// How it ends the loop, if it does.
    pub ending: Option<Ending>,
}

/// A case of any kind that can be explained.
#[derive(Clone, Copy)]
pub enum Explainable<'a> {
    Review(&'a Named<ReviewCase>),
    Transcript(&'a Named<Box<Transcript>>),
    Recording(&'a Named<RecordingCase>),
    Loop(&'a Named<LoopCase>),
    Table(&'a Named<TableCase>),
    Skipped(&'a Named<SkippedCase>),
}

impl<'a> Explainable<'a> {
    /// Every case of `corpus`, with its id.
    pub fn all(corpus: &'a Corpus) -> impl Iterator<Item = (&'a str, Self)> {
        (corpus.reviews.iter().map(|case| (case.id.as_str(), Self::Review(case))))
            .chain(corpus.tables.iter().map(|case| (case.id.as_str(), Self::Table(case))))
            .chain(corpus.skipped.iter().map(|case| (case.id.as_str(), Self::Skipped(case))))
            .chain(corpus.transcripts.iter().map(|case| (case.id.as_str(), Self::Transcript(case))))
            .chain(corpus.loops.iter().map(|case| (case.id.as_str(), Self::Loop(case))))
    }

    /// Explains the case under `overrides`.
    pub fn explain(self, overrides: &Settings) -> Explanation {
        let steps = match self {
            Self::Review(review) => review_steps(review, overrides),
            Self::Transcript(case) => CaseSteps::Transcript {
                row: TranscriptRow::new(case, overrides),
                steps: transcript::steps(
                    &case.case,
                    &case.recorded_policy(),
                    &case.policy(overrides),
                ),
            },
            Self::Recording(case) => CaseSteps::Recording {
                steps: recording::steps(&case.case.recording, &case.policy(overrides)),
                requests: (case.replay(overrides).review.err())
                    .and_then(|why| why.requests().map(|(a, b)| (a.into(), b.into()))),
            },
            Self::Loop(recorded) => loop_steps(recorded, overrides),
            Self::Table(table) => table_steps(table, overrides),
            Self::Skipped(_) => CaseSteps::Skipped,
        };
        Explanation { outcome: self.outcome(overrides), steps, flips: flips::of(self, overrides) }
    }

    /// How the case ends under `overrides`.
    pub fn outcome(self, overrides: &Settings) -> CaseOutcome {
        match self {
            Self::Review(case) => {
                CaseOutcome::of_review(case, &case.policy(overrides).verification)
            }
            Self::Transcript(case) => CaseOutcome::of_transcript(&case.id, &case.replay(overrides)),
            Self::Loop(case) => CaseOutcome::of_loop(case, &case.policy(overrides)),
            Self::Table(case) => CaseOutcome::of_table(case, &case.policy(overrides).verification),
            Self::Skipped(case) => CaseOutcome::of_skipped(case),
            Self::Recording(case) => match case.to_case(case.replay(overrides)) {
                Ok(review) => Explainable::Review(&review).outcome(overrides),
                Err(skipped) => CaseOutcome::of_skipped(&skipped),
            },
        }
    }
}

/// No case has the name that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("no case is named `{name}`; {}", .nearest.as_ref().map_or("the inputs have none to explain".into(), |id| format!("the nearest is `{id}`")))]
pub struct NoSuchCase {
    name: String,
    nearest: Option<String>,
}

impl Explanation {
    /// Explains every case that is called `name`, whatever its kind.
    pub fn of(name: &str, corpus: &Corpus, overrides: &Settings) -> Result<Vec<Self>, NoSuchCase> {
        let recordings =
            corpus.recordings.iter().map(|case| (case.id.as_str(), Explainable::Recording(case)));
        let is_named = |id: &str| id == name || Case::name_of(id) == name;
        // A phase is named `case/phase`. A recording's own steps say why it gives no review.
        let mut named: Vec<_> = recordings
            .filter(|(id, _)| {
                is_named(id) || name.rsplit_once('/').is_some_and(|(case, _)| case == *id)
            })
            .collect();
        let has_recording = !named.is_empty();
        named.extend(Explainable::all(corpus).filter(|(id, case)| {
            is_named(id) && !(has_recording && matches!(case, Explainable::Skipped(_)))
        }));
        let explained: Vec<_> =
            named.into_iter().map(|(_, case)| case.explain(overrides)).collect();
        if explained.is_empty() {
            let ids = Explainable::all(corpus).map(|(id, _)| id);
            let nearest = ids.min_by_key(|id| (!id.contains(name), strsim::levenshtein(id, name)));
            return Err(NoSuchCase { name: name.into(), nearest: nearest.map(Into::into) });
        }
        Ok(explained)
    }
}

fn review_steps(review: &Named<ReviewCase>, overrides: &Settings) -> CaseSteps {
    let case = &review.case;
    let policy = review.policy(overrides).verification;
    let incomplete = case.verified.has_incomplete_evidence(&policy);
    let candidates = &case.verified.candidates;
    let label = |index| case.judge_alone(CandidateId::at(index));
    CaseSteps::Review {
        row: ReviewRow::new(review, &policy),
        thresholds: candidates.iter().map(|c| policy.threshold(c.severity, incomplete)).collect(),
        labels: (0..candidates.len()).map(label).collect(),
        max_findings: policy.max_findings,
        stray_verdicts: case.verified.stray_verdicts,
    }
}

fn table_steps(table: &Named<TableCase>, overrides: &Settings) -> CaseSteps {
    let policy = table.policy(overrides).verification;
    let findings = table.case.rows(Basis::All).map(|row| TableStep {
        id: row.id.clone(),
        confidence: row.confidence,
        threshold: TableCase::own_threshold(row, &policy).unwrap_or(policy.min_confidence),
        label: row.label,
        published: TableCase::publishes(row, &policy),
    });
    CaseSteps::Table { findings: findings.collect() }
}

fn loop_steps(recorded: &Named<LoopCase>, overrides: &Settings) -> CaseSteps {
    let case = &recorded.case;
    let policy = recorded.policy(overrides);
    let row = LoopRow::new(recorded, &policy);
    let measures = || case.measures(&policy.convergence, &policy.severity).map(|m| m.exact());
    let decisions = decisions(measures().map_while(|measure| measure), &policy.convergence);
    let rounds = izip!(0.., &case.rounds, measures()).map(|(index, round, measure)| RoundStep {
        recorded: round.clone(),
        measure,
        decided: decisions.get(index).copied(),
        may_be_reached: (index as u64) < row.totals.rounds,
    });
    CaseSteps::Loop { rounds: rounds.collect(), row, policy: policy.convergence }
}

/// What the rule makes of each of `measures`, up to the one that ends the loop.
fn decisions(
    measures: impl Iterator<Item = u64>,
    policy: &ConvergencePolicy,
) -> Vec<RoundDecision> {
    let mut progress = Progress::default();
    let mut decisions = Vec::new();
    for measure in measures {
        let to_beat = progress.to_beat();
        let decision = progress.submit(measure, policy);
        decisions.push(RoundDecision {
            to_beat,
            run: progress.run(),
            window: policy.stall_window.max(2),
            clean_streak: progress.clean_streak(),
            ending: Ending::of(decision, progress.submissions()),
        });
        if decision != Decision::Record {
            break;
        }
    }
    decisions
}
