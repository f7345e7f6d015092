//! Counts of findings, merge verdicts and spending, which add up over cases.

use derive_more::{Add, AddAssign, SubAssign, Sum};
use retrial_corpus::{baseline::CaseStatus, labels::FindingLabel};
use retrial_harness::verification::MergeVerdict;
use schemars::JsonSchema;
use serde::Serialize;

use crate::transcript::{PhaseOutcome, TranscriptResult};

/// Whose labels a figure counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// Anyone's, and a model's where there is no other.
    All,
    /// Anyone's but a model's.
    Checked,
}

impl Basis {
    /// Whether a finding with these labels is real.
    pub fn real(self, label: FindingLabel) -> Option<bool> {
        match self {
            Self::All => label.real,
            Self::Checked => label.checked(),
        }
    }
}

/// Published findings, by label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Add, AddAssign, SubAssign, Sum)]
#[derive(Serialize, JsonSchema)]
pub struct Tally {
    /// Real.
    pub tp: u64,
    /// False.
    pub fp: u64,
    /// Neither, so far.
    pub unlabelled: u64,
    /// The distinct labelled bugs that the real ones report.
    pub bugs_found: u64,
}

impl Tally {
    /// One finding.
    pub fn of(real: Option<bool>, reports_new_bug: bool) -> Self {
        Self {
            tp: (real == Some(true)).into(),
            fp: (real == Some(false)).into(),
            unlabelled: real.is_none().into(),
            bugs_found: reports_new_bug.into(),
        }
    }

    /// One row of a table, which is a bug of its own if it is real.
    pub fn of_row(real: Option<bool>) -> Self {
        Self::of(real, real == Some(true))
    }

    /// All published findings.
    pub fn published(&self) -> u64 {
        self.tp + self.fp + self.unlabelled
    }

    /// Findings that are not known to be real.
    pub fn doubtful(&self) -> u64 {
        self.fp + self.unlabelled
    }
}

/// Reviews, by merge verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Add, AddAssign, SubAssign, Sum)]
#[derive(Serialize, JsonSchema)]
pub struct MergeVerdicts {
    /// Nothing is open.
    pub success: u64,
    /// The review cannot say.
    pub neutral: u64,
    /// Findings are open.
    pub failure: u64,
    /// It depends on coverage that was not recorded.
    pub unknown: u64,
}

impl MergeVerdicts {
    /// One review.
    pub fn of(verdict: Option<MergeVerdict>) -> Self {
        let mut verdicts = Self::default();
        *match verdict {
            Some(MergeVerdict::Success) => &mut verdicts.success,
            Some(MergeVerdict::Neutral { .. }) => &mut verdicts.neutral,
            Some(MergeVerdict::Failure { .. }) => &mut verdicts.failure,
            None => &mut verdicts.unknown,
        } = 1;
        verdicts
    }

    /// All reviews.
    pub fn reviews(&self) -> u64 {
        self.success + self.neutral + self.failure + self.unknown
    }
}

/// What a policy makes of some reviews.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Add, AddAssign, SubAssign, Sum)]
#[derive(Serialize, JsonSchema)]
pub struct ReviewTotals {
    /// The published findings.
    #[serde(flatten)]
    pub findings: Tally,
    /// The merge verdicts.
    pub verdicts: MergeVerdicts,
    /// Reviews that request changes.
    pub requests_changes: u64,
    /// Reviews that comment on a change labelled as having no bug.
    pub clean_controls_commented: u64,
}

impl From<Tally> for ReviewTotals {
    fn from(findings: Tally) -> Self {
        Self { findings, ..Self::default() }
    }
}

/// What a policy makes of some transcripts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Add, AddAssign, Sum, Serialize, JsonSchema)]
pub struct TranscriptTotals {
    /// Those that reach an answer.
    pub completed: u64,
    /// Those that fail.
    pub failed: u64,
    /// Those that run out of budget.
    pub budget_exhausted: u64,
    /// Those whose recording cannot answer.
    pub diverged: u64,
    /// Provider attempts.
    pub model_requests: u64,
    /// The cost that was reported.
    pub cost_usd: f64,
}

impl From<PhaseOutcome> for CaseStatus {
    fn from(outcome: PhaseOutcome) -> Self {
        match outcome {
            PhaseOutcome::Completed => Self::Completed,
            PhaseOutcome::Failed => Self::Failed,
            PhaseOutcome::BudgetExhausted => Self::BudgetExhausted,
            PhaseOutcome::Diverged => Self::Diverged,
        }
    }
}

impl TranscriptTotals {
    /// One transcript. What a diverged one would have spent is unknown, so it is charged what
    /// `as_recorded` spent and never counts as a saving.
    pub fn of(result: &TranscriptResult, as_recorded: impl FnOnce() -> (u64, f64)) -> Self {
        let is_unknown = result.outcome == PhaseOutcome::Diverged;
        Self::ending(
            result.outcome.into(),
            if is_unknown { as_recorded() } else { (result.model_requests, result.known_cost_usd) },
        )
    }

    /// One run that ends with `status` and is charged these requests and dollars.
    pub fn ending(status: CaseStatus, (model_requests, cost_usd): (u64, f64)) -> Self {
        let mut totals = Self { model_requests, cost_usd, ..Self::default() };
        *match status {
            CaseStatus::Failed => &mut totals.failed,
            CaseStatus::BudgetExhausted => &mut totals.budget_exhausted,
            _ if status.is_unknown() => &mut totals.diverged,
            _ => &mut totals.completed,
        } = 1;
        totals
    }
}
