//! The steps of a case, and the rule that fired at each.

use itertools::izip;
use retrial_harness::{
    convergence::{Decision, LoopState, PossibleEnding, Round},
    finding::{CandidateId, Confidence},
    policy::{ConvergencePolicy, Settings},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    cases::{LoopCase, Named, ReviewCase, TableCase},
    run::{LoopRow, ReviewRow, TranscriptRow},
    transcript::NarratedStep,
};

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
        steps: Vec<NarratedStep>,
    },
    /// A whole review, up to its candidates and verdicts.
    Recording {
        /// Each request and tool call of each phase.
        steps: Vec<NarratedStep>,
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
    /// Another tool's transcript, which describes a run and cannot be replayed.
    Trace { usage: retrial_corpus::Usage },
}

/// One finding of a table against its threshold.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TableStep {
    pub id: String,
    /// `path:line:title`, or else its id.
    pub text: String,
    pub reviewer: Option<String>,
    /// One that has none is always published.
    pub confidence: Option<Confidence>,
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
    /// How many of its findings are under `convergence.min_confidence`.
    pub under_min_confidence: usize,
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
    pub ending: Option<PossibleEnding>,
}

pub(super) fn of_review(review: &Named<ReviewCase>, overrides: &Settings) -> CaseSteps {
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

pub(super) fn of_table(table: &Named<TableCase>, overrides: &Settings) -> CaseSteps {
    let policy = table.verification(overrides);
    let published: Vec<_> = table.case.published_positions(&policy).collect();
    let findings = table.case.findings.iter().enumerate().map(|(index, row)| TableStep {
        id: row.id.clone(),
        text: row.key(),
        reviewer: table.case.review_of(index).and_then(|review| review.reviewer.clone()),
        confidence: row.confidence,
        threshold: TableCase::own_threshold(row, &policy).unwrap_or(policy.min_confidence),
        label: row.label,
        published: published.binary_search(&index).is_ok(),
    });
    CaseSteps::Table { findings: findings.collect() }
}

pub(super) fn of_loop(recorded: &Named<LoopCase>, overrides: &Settings) -> CaseSteps {
    let case = &recorded.case;
    let policy = recorded.policy(overrides);
    let row = LoopRow::new(recorded, &policy);
    let measures = || case.measures(&policy.convergence, &policy.severity).map(|m| m.exact());
    let decisions = decisions(measures().map_while(|measure| measure), &policy.convergence);
    let rounds = izip!(0.., &case.rounds, measures()).map(|(index, round, measure)| RoundStep {
        recorded: round.clone(),
        under_min_confidence: case.doubtful_in(index, &policy.convergence),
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
    let mut state = LoopState::default();
    let mut decisions = Vec::new();
    for measure in measures {
        let to_beat = state.to_beat();
        let decision = state.submit(measure, policy);
        decisions.push(RoundDecision {
            to_beat,
            run: state.run(),
            window: policy.effective_stall_window(),
            clean_streak: state.clean_streak(),
            ending: PossibleEnding::of(decision, state.submissions()),
        });
        if decision != Decision::Record {
            break;
        }
    }
    decisions
}
