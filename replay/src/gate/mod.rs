//! Whether a change regressed anything: the result of `retrial gate`.

mod absent;
mod cases;
mod check;
mod expectations;
mod limits;
mod named_findings;
mod non_inferiority;
mod recall;
mod rules;
mod run;
mod unknown_rounds;
mod update;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::{
    check::{CheckResult, CheckTotals, GateCheck},
    rules::{Fraction, GuardedMetric, NamedFinding, Rules},
    run::Requirements,
    unknown_rounds::UnknownRounds,
    update::BaselineUpdate,
};
use self::{expectations::TranscriptExpectations, run::GatedRun};
use crate::{
    cases::Evaluation,
    context::Context,
    diff::{Joined, Surplus},
    outcome::CaseOutcome,
};

/// Whether a run passes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Gate {
    /// The inputs and policy.
    #[serde(flatten)]
    pub context: Context,
    /// Whether something passes and nothing stands in the way.
    pub passed: bool,
    /// Whether the baseline was written under another policy.
    pub policy_changed: bool,
    /// Whether some case differs from the baseline, is missing or is new.
    pub baseline_is_stale: bool,
    pub rule_totals: CheckTotals,
    pub case_totals: CheckTotals,
    /// The rounds of unknown result in all loops.
    pub unknown_round_count: usize,
    /// One check for each rule.
    pub rules: Vec<GateCheck>,
    /// One check for each case.
    pub cases: Vec<GateCheck>,
    /// The loops with rounds of unknown result, whatever the verdict on each.
    pub unknown_rounds: Vec<UnknownRounds>,
}

impl Gate {
    /// Holds `evaluation` to `requirements`.
    pub fn new(evaluation: &Evaluation, requirements: Requirements) -> Self {
        let context = Context::of(evaluation);
        let outcomes = CaseOutcome::all(evaluation);
        let accepted = accepted_outcomes(&requirements);
        // Rules are statistics, for which no take may be picked by its outcome.
        let surplus = if requirements.rules.is_some() { Surplus::Last } else { Surplus::Unchanged };
        let with_baseline = Joined::new(&accepted, &outcomes, surplus);
        let run = GatedRun { evaluation, outcomes: &outcomes, with_baseline };
        let mut expected = TranscriptExpectations::check(evaluation);

        let mut cases = cases::check(&run, &requirements);
        expected.fail_unmet(&mut cases);

        let mut rules = expected.file_gates;
        rules.extend(expectations::of_seed(requirements.seed, evaluation));
        rules.extend(check_gate_table(&run, &requirements));
        rules.extend(malformed_inputs(&context));
        rules.extend(nothing_checked(&rules, &cases, &outcomes));

        let unknown_rounds = UnknownRounds::all(evaluation);
        let baseline_policy = requirements.baseline.map(|baseline| &baseline.policy);
        Self {
            passed: !rules.iter().chain(&cases).any(|check| check.verdict.blocks()),
            policy_changed: baseline_policy.is_some_and(|then| *then != context.policy_fingerprint),
            baseline_is_stale: cases.iter().any(GateCheck::differs_from_baseline),
            rule_totals: CheckTotals::of(&rules),
            case_totals: CheckTotals::of(&cases),
            unknown_round_count: unknown_rounds.iter().map(|of_loop| of_loop.rounds.len()).sum(),
            context,
            rules,
            cases,
            unknown_rounds,
        }
    }
}

fn accepted_outcomes(requirements: &Requirements) -> Vec<CaseOutcome> {
    let entries = requirements.baseline.iter().flat_map(|baseline| &baseline.entries);
    entries.cloned().map(CaseOutcome::from).collect()
}

/// A check for each rule in the `[gate]` table of the policy file.
fn check_gate_table(run: &GatedRun, requirements: &Requirements) -> Vec<GateCheck> {
    let Requirements { baseline, rules, labels, fingerprint, level, .. } = *requirements;
    let Some(rules) = rules else { return Vec::new() };
    let mut checks = limits::check(rules, run);
    checks.extend(named_findings::check(rules, run, labels));

    let margin = rules.margin.map(|margin| margin.0);
    let same_labels = baseline.is_none_or(|baseline| fingerprint.matches(baseline));
    for &figure in rules.guarded() {
        checks.push(non_inferiority::check(figure, margin, &run.with_baseline, same_labels, level));
    }
    checks.push(limits::unjudged_rate(rules, run.outcomes));
    checks
}

/// A part of the inputs that could not be read may hold the regression.
fn malformed_inputs(context: &Context) -> Option<GateCheck> {
    let error = context.inputs.errors.first()?;
    Some(GateCheck::rule("the inputs are well-formed", CheckResult::Fail, error.to_string()))
}

/// A gate must not pass merely because it had nothing to judge.
fn nothing_checked(
    rules: &[GateCheck],
    cases: &[GateCheck],
    outcomes: &[CaseOutcome],
) -> Option<GateCheck> {
    let decides = |check: &GateCheck| check.verdict == CheckResult::Pass || check.verdict.blocks();
    let some_check_decides = rules.iter().chain(cases).any(decides);
    let some_case_has_a_result = outcomes.iter().any(|case| case.entry.status.can_pass());
    if some_check_decides && some_case_has_a_result {
        return None;
    }
    let why = "every case is new, failed, diverged, undetermined or skipped";
    Some(GateCheck::rule("something is checked", CheckResult::NotEvaluated, why))
}
