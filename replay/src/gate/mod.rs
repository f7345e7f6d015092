//! Whether a change regressed anything: the result of `retrial gate`.

mod absent;
mod expectations;
mod limits;
mod non_inferiority;
mod recall;
mod rules;
mod unknown_rounds;
mod update;

use std::collections::HashMap;

use retrial_corpus::{
    baseline::{Baseline, Kind},
    gaston::seed::Expectation,
    labels::Labels,
};
use retrial_harness::policy::Settings;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::{
    rules::{Fraction, Guarded, Rules, Wanted},
    unknown_rounds::UnknownRounds,
    update::Update,
};
use crate::{
    cases::{Corpus, LabelsFingerprint},
    context::Context,
    diff::{Change, Joined, Surplus},
    outcome::CaseOutcome,
    stats::Level,
};

/// What a run is held to.
#[derive(Clone, Copy)]
pub struct Requirements<'a> {
    /// The accepted outcomes.
    pub baseline: Option<&'a Baseline>,
    /// Rules that replace the case-by-case comparison.
    pub rules: Option<&'a Rules>,
    /// A calibration seed's expectations.
    pub seed: &'a [Expectation],
    /// The labels that the run is scored with.
    pub labels: &'a Labels,
    /// Their fingerprint.
    pub fingerprint: &'a LabelsFingerprint<'a>,
    /// The confidence level of non-inferiority.
    pub level: Level,
}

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
    /// One check for each rule.
    pub rules: Vec<Check>,
    /// One check for each case.
    pub cases: Vec<Check>,
    /// The loops with rounds of unknown result, whatever the verdict on each.
    pub unknown_rounds: Vec<UnknownRounds>,
}

/// One case or rule.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Check {
    /// The case's id, or the rule's name.
    pub name: String,
    /// The case's kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// How it turned out.
    pub verdict: Verdict,
    /// Why.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// How the case differs from the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Box<Change>>,
}

/// How a check turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It passes.
    Pass,
    /// It fails.
    Fail,
    /// There are too few cases to tell, so it does not pass.
    Inconclusive,
    /// The inputs lack what it needs, so it does not pass.
    NotEvaluated,
    /// The baseline has the case and the inputs do not.
    Missing,
    /// The inputs have the case and the baseline does not.
    New,
    /// The case has no result to vouch for. It is no pass, and does not fail the gate by itself.
    Unjudged,
}

impl Verdict {
    fn of(passes: bool) -> Self {
        if passes { Self::Pass } else { Self::Fail }
    }

    /// Whether it fails the gate.
    pub fn blocks(self) -> bool {
        matches!(self, Self::Fail | Self::Inconclusive | Self::NotEvaluated | Self::Missing)
    }
}

impl Check {
    fn rule(name: impl Into<String>, verdict: Verdict, detail: impl Into<String>) -> Self {
        Self { name: name.into(), kind: None, verdict, detail: detail.into(), change: None }
    }

    fn case(case: &CaseOutcome, verdict: Verdict) -> Self {
        let status = case.entry.status;
        let detail = case
            .cause
            .as_ref()
            .map_or_else(|| status.to_string(), |cause| format!("{status}: {cause}"));
        let detail = if verdict == Verdict::Pass { String::new() } else { detail };
        Self { kind: Some(case.entry.kind), ..Self::rule(&case.entry.id, verdict, detail) }
    }
}

impl Gate {
    /// Holds `corpus` under `overrides` to `requirements`.
    pub fn new(corpus: &Corpus, overrides: &Settings, requirements: Requirements) -> Self {
        let Requirements { baseline, rules, seed, labels, fingerprint, level } = requirements;
        let now = CaseOutcome::all(corpus, overrides);
        let accepted = baseline.iter().flat_map(|baseline| &baseline.entries);
        let accepted: Vec<CaseOutcome> = accepted.cloned().map(Into::into).collect();
        // Rules are statistics, for which no take may be picked by its outcome.
        let surplus = if rules.is_some() { Surplus::Last } else { Surplus::Unchanged };
        let joined = Joined::new(&accepted, &now, surplus);

        let (mut checks, mut unmet) = expectations::of_transcripts(corpus, overrides);
        checks.extend(expectations::of_seed(seed, corpus, overrides));
        if let Some(rules) = rules {
            checks.extend(limits::check(rules, corpus, overrides, &now, &joined, labels));
            let margin = rules.margin.map(|margin| margin.0);
            let same_labels = baseline.is_none_or(|baseline| fingerprint.matches(baseline));
            let guard =
                |&figure| non_inferiority::check(figure, margin, &joined, same_labels, level);
            checks.extend(rules.guarded().iter().map(guard));
            checks.push(limits::results(rules, &now));
        }

        let standing = |case: &CaseOutcome| {
            if case.entry.status.can_pass() { Verdict::Pass } else { Verdict::Unjudged }
        };
        let reviews: HashMap<_, _> = corpus
            .reviews
            .iter()
            .map(|review| ((Kind::Review, review.id.as_str()), &review.case))
            .collect();
        let change = |accepted: &CaseOutcome, after: &CaseOutcome| {
            let mut before = accepted.clone();
            if let Some(review) = reviews.get(&after.entry.key()) {
                before.name_findings(review);
            }
            Some(Box::new(Change::new(&before, after)))
        };
        let compared = joined.pairs.iter().map(|[before, after]| {
            match rules.is_some() || before.entry.agrees_with(&after.entry) {
                true => Check::case(after, standing(after)),
                false => {
                    Check { change: change(before, after), ..Check::case(after, Verdict::Fail) }
                }
            }
        });
        let new = joined.only_after.iter().map(|case| {
            Check::case(case, if baseline.is_some() { Verdict::New } else { standing(case) })
        });
        let missing = absent::check(&joined.only_before, corpus, rules);
        let mut cases: Vec<_> = compared.chain(new).chain(missing).collect();
        for check in cases.iter_mut().filter(|check| check.kind == Some(Kind::Transcript)) {
            if let Some(failures) = unmet.remove(&check.name) {
                (check.verdict, check.detail) = (Verdict::Fail, failures.join("; "));
            }
        }

        let context = Context::of(corpus, overrides);
        if let Some(error) = context.inputs.errors.first() {
            checks.push(Check::rule(
                "the inputs are well-formed",
                Verdict::Fail,
                error.to_string(),
            ));
        }
        let is_decided =
            checks.iter().chain(&cases).any(|c| c.verdict == Verdict::Pass || c.verdict.blocks());
        if !is_decided || !now.iter().any(|case| case.entry.status.can_pass()) {
            let why = "every case is new, failed, diverged, undetermined or skipped";
            checks.push(Check::rule("something is checked", Verdict::NotEvaluated, why));
        }
        Self {
            passed: !checks.iter().chain(&cases).any(|check| check.verdict.blocks()),
            policy_changed: baseline
                .is_some_and(|baseline| baseline.policy != context.policy_fingerprint),
            context,
            rules: checks,
            cases,
            unknown_rounds: UnknownRounds::all(corpus, overrides),
        }
    }
}
