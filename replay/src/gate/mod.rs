//! Whether a change regressed anything: the result of `retrial gate`.

mod absent;
mod accepted;
mod cases;
mod check;
mod expectations;
mod limits;
mod missed;
mod named_findings;
mod non_inferiority;
mod precision;
mod recall;
mod rules;
mod run;
mod since_baseline;
mod unknown_rounds;
mod update;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::{
    check::{CheckResult, CheckTotals, GateCheck},
    rules::{Fraction, NamedFinding, Rules},
    run::Requirements,
    since_baseline::{AbsentFindings, SinceBaseline},
    unknown_rounds::UnknownRounds,
    update::BaselineUpdate,
};
use self::{expectations::TranscriptExpectations, run::GatedRun};
use crate::{
    cases::Evaluation,
    context::Context,
    diff::{CaseRuns, DEFAULT_MARGIN, FlakyBug},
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
    /// Whether it is stale or a rule that compares with it stands in the way.
    pub can_be_accepted: bool,
    /// The most runs that the baseline and the inputs have of any review.
    pub runs: [u32; 2],
    /// What was lost and gained. Null unless the gate fails, and has rules or a case that changed.
    pub since_baseline: Option<SinceBaseline>,
    /// The known bugs that no run publishes, if `min_recall` fails.
    pub missed: Vec<AbsentFindings>,
    /// The bugs that the baseline or the inputs have in only some of their runs.
    pub flaky: Vec<FlakyBug>,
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
        let labels = requirements.labels;
        let outcomes = CaseOutcome::all(evaluation, labels);
        let hashed = accepted_outcomes(&requirements, &outcomes);
        let described;
        let mut run = GatedRun::new(evaluation, labels, &hashed, &outcomes);
        let has_words = needs_words(&run, &requirements);
        if has_words {
            described = accepted::described(&run.cases, evaluation, labels);
            run = GatedRun::new(evaluation, labels, &described, &outcomes);
        }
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
        let passed = !rules.iter().chain(&cases).any(|check| check.verdict.blocks());
        let baseline_is_stale = cases.iter().any(GateCheck::differs_from_baseline);
        let is_inferior = (rules.iter())
            .any(|rule| rule.verdict.blocks() && rule.name.starts_with(non_inferiority::NAME));
        let misses_bugs = (rules.iter())
            .any(|rule| rule.verdict == CheckResult::Fail && rule.name == limits::MIN_RECALL);
        let flaky = FlakyBug::all(&run.cases, &[labels]);
        Self {
            passed,
            can_be_accepted: baseline_is_stale || is_inferior,
            runs: [0, 1].map(|side| CaseRuns::most_runs(&run.cases, side)),
            since_baseline: (!passed && has_words && requirements.baseline.is_some())
                .then(|| SinceBaseline::new(&run, &cases, &flaky)),
            missed: if misses_bugs { missed::all(&run) } else { Vec::new() },
            flaky,
            policy_changed: baseline_policy.is_some_and(|then| *then != context.policy_fingerprint),
            baseline_is_stale,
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

fn accepted_outcomes(requirements: &Requirements, now: &[CaseOutcome]) -> Vec<CaseOutcome> {
    let entries = requirements.baseline.iter().flat_map(|baseline| &baseline.entries);
    let accepted = entries.cloned().map(CaseOutcome::from).collect();
    // Under rules, fresh runs could each lose what the others make up for.
    if requirements.rules.is_some() { accepted } else { accepted::with_runs_apart(accepted, now) }
}

/// Whether anything will look at the baseline's findings, which is slow to prepare.
fn needs_words(run: &GatedRun, requirements: &Requirements) -> bool {
    let joined = &run.with_baseline;
    requirements.rules.is_some()
        || !joined.only_before.is_empty()
        || joined.pairs.iter().any(|[accepted, now]| !accepted.entry.accepts(&now.entry))
        || run.cases.iter().any(|case| case.sides[0].count() > 1)
}

/// A check for each rule in the `[gate]` table of the policy file.
fn check_gate_table(run: &GatedRun, requirements: &Requirements) -> Vec<GateCheck> {
    let Requirements { baseline, rules, fingerprint, level, .. } = *requirements;
    let Some(rules) = rules else { return Vec::new() };
    let mut checks = limits::check(rules, run, level);
    checks.extend(named_findings::check(rules, run));

    let margin = rules.margin.map_or(DEFAULT_MARGIN, |margin| margin.0);
    let same_labels = baseline.is_none_or(|baseline| fingerprint.matches(baseline));
    for &figure in rules.guarded() {
        checks.push(non_inferiority::check(figure, margin, run, same_labels, level));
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
