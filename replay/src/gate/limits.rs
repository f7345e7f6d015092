//! Checks a run against the floors and ceilings of `[gate]`.
//!
//! A figure with unknown parts is a range. It passes only if all of that range would.

use itertools::Itertools;
use retrial_corpus::{LoopEnd, Usage, baseline::CaseKind};
use retrial_harness::{convergence::LoopOutcome, number::round};

use super::{
    CheckResult, Fraction, GateCheck, Rules,
    precision::PrecisionCounts,
    recall::{BugCounts, RecallCounts},
    run::GatedRun,
};
use crate::{
    cases::Evaluation,
    outcome::CaseOutcome,
    run::LoopEnding,
    stats::{Interval, Level, quantile},
};

/// What is known of a figure.
struct FigureRange {
    low: f64,
    high: f64,
    /// The counts behind it, in words.
    basis: String,
}

/// A figure, or why there is none.
type FigureOrReason = Result<FigureRange, &'static str>;

/// The name of the rule on recall.
pub(super) const MIN_RECALL: &str = "min_recall";

pub(super) fn check(rules: &Rules, run: &GatedRun, level: Level) -> Vec<GateCheck> {
    let evaluation = run.evaluation;
    let floor = |name, limit: Option<Fraction>, figure: &dyn Fn() -> FigureOrReason| {
        let Fraction(limit) = limit?;
        // A mean over runs may fall short of the limit by a rounding error alone.
        let mut check = judge(name, figure(), "at least", limit, |value| value + 1e-12 >= limit);
        check.detail += run.caveat_on_labels();
        Some(check)
    };
    let ceiling = |name, limit: Option<f64>, figure: &dyn Fn() -> FigureOrReason| {
        limit.map(|limit| judge(name, figure(), "at most", limit, |value| value <= limit))
    };
    let whole = |limit: Option<u64>| limit.map(|limit| limit as f64);
    let limits = [
        floor("min_precision", rules.min_precision, &|| precision(run, level)),
        floor(MIN_RECALL, rules.min_recall, &|| recall(RecallCounts::count(run))),
        ceiling("max_p95_model_requests", whole(rules.max_p95_model_requests), &|| {
            p95(run, |u| whole(u.model_requests))
        }),
        ceiling("max_p95_tool_calls", whole(rules.max_p95_tool_calls), &|| {
            p95(run, |u| whole(u.tool_calls))
        }),
        ceiling("max_p95_cost_usd", rules.max_p95_cost_usd, &|| p95(run, |usage| usage.cost_usd)),
        ceiling("max_escalation_rate", rules.max_escalation_rate.map(|f| f.0), &|| {
            escalation(evaluation)
        }),
        ceiling("max_false_convergence", rules.max_false_convergence.map(|f| f.0), &|| {
            false_convergence(evaluation)
        }),
    ];
    limits.into_iter().flatten().collect()
}

/// Other rules look only at the cases that have a result, so most cases must have one.
pub(super) fn unjudged_rate(rules: &Rules, cases: &[CaseOutcome]) -> GateCheck {
    let limit = rules.max_unjudged_rate.map_or(0.05, |limit| limit.0);
    let without = cases.iter().filter(|case| !case.entry.status.can_pass()).count() as u64;
    let all = cases.len() as u64;
    let figure = share(
        without,
        0,
        all,
        format!("{without} of {all} cases have no result"),
        "there is no case",
    );
    judge("max_unjudged_rate", figure, "at most", limit, |value| value <= limit)
}

fn judge(
    name: &str,
    figure: FigureOrReason,
    relation: &str,
    limit: f64,
    holds: impl Fn(f64) -> bool,
) -> GateCheck {
    let FigureRange { low, high, basis } = match figure {
        Ok(figure) => figure,
        Err(why) => return GateCheck::rule(name, CheckResult::NotEvaluated, why),
    };
    let verdict = match (holds(low), holds(high)) {
        (true, true) => CheckResult::Pass,
        (false, false) => CheckResult::Fail,
        _ => CheckResult::NotEvaluated,
    };
    let shown = |value: f64| round(value, 4);
    let value = match high {
        _ if low == high => shown(low).to_string(),
        f64::INFINITY => format!("{} or more", shown(low)),
        _ => format!("between {} and {}", shown(low), shown(high)),
    };
    GateCheck::rule(name, verdict, format!("{value} ({basis}); it must be {relation} {limit}"))
}

fn share(
    known: u64,
    unknown: u64,
    of: u64,
    basis: String,
    if_none: &'static str,
) -> FigureOrReason {
    share_of_means(known as f64, unknown as f64, of as f64, basis).ok_or(if_none)
}

fn share_of_means(known: f64, unknown: f64, of: f64, basis: String) -> Option<FigureRange> {
    (of > 0.0).then(|| FigureRange { low: known / of, high: (known + unknown) / of, basis })
}

fn precision(run: &GatedRun, level: Level) -> FigureOrReason {
    let mut reviews = run.reviews().flat_map(|case| &case.sides[1].outcomes);
    if reviews.any(|review| review.entry.status.is_unknown()) {
        return Err("some reviews cannot be replayed, so what they would publish is unknown");
    }
    let (counts, interval) = PrecisionCounts::count(run, level);
    let PrecisionCounts { real, unlabelled, published } = counts;
    let [tp, fp, open] =
        [real, published - real - unlabelled, unlabelled].map(|mean| round(mean, 1).abs());
    let interval = interval.map_or(String::new(), |Interval { low, high }| {
        let percent = round(level.get() * 100.0, 2);
        format!("; {percent}% interval {low:.3} to {high:.3}")
    });
    let basis = format!("{tp} true, {fp} false and {open} unlabelled findings{interval}");
    share_of_means(real, unlabelled, published, basis).ok_or("no review publishes a finding")
}

fn recall(RecallCounts { listed, self_reported, may_be_split }: RecallCounts) -> FigureOrReason {
    let if_none = if self_reported.all == 0.0 {
        "there is no labelled bug; pass --labels"
    } else {
        "a table has no row for a bug that was missed, so its own labels cannot show one; \
         pass --labels with all known bugs, or --baseline"
    };
    let remedy =
        if may_be_split { "; if the tables are one run, join them in one file" } else { "" };
    let figure = |BugCounts { all, found, unknown }| {
        let [shown_found, shown_unknown] = [found, unknown].map(|mean| round(mean, 1));
        let basis =
            format!("{shown_found} of {all} labelled bugs, {shown_unknown} unknown{remedy}");
        share_of_means(found, unknown, all, basis).ok_or(if_none)
    };
    let of_listed = figure(listed)?;
    if self_reported.all == 0.0 {
        return Ok(of_listed);
    }
    // Cases that cannot show a miss must not lift the figure, but what they do lose is lost.
    let of_all = figure(listed + self_reported)?;
    Ok(FigureRange {
        low: of_listed.low.min(of_all.low),
        high: of_listed.high.max(of_all.high),
        basis: format!(
            "{}, or {} of {} without the cases that only their own rows label",
            of_all.basis,
            round(listed.found, 1),
            listed.all
        ),
    })
}

/// A whole review and a single phase are different things, so each must be within the limit.
fn p95(run: &GatedRun, amount: impl Fn(&Usage) -> Option<f64>) -> FigureOrReason {
    let of_kind = |kind| {
        let cases = run.outcomes.iter().filter(|case| case.entry.kind == kind);
        cases.map(|case| amount(&case.usage)).collect_vec()
    };
    let rounds = run.evaluation.posted().flat_map(|table| &table.case.reviews);
    let rounds = rounds.filter(|review| review.round.is_some()).map(|review| amount(&review.usage));
    // Most sources of loops say nothing of what a round spent.
    let rounds = if run.evaluation.posted_usage(true).next().is_some() {
        rounds.collect()
    } else {
        Vec::new()
    };
    let kinds = [
        ("review", of_kind(CaseKind::Review)),
        ("transcript", of_kind(CaseKind::Transcript)),
        ("round", rounds),
    ];
    let figures = kinds.into_iter().filter_map(|(kind, amounts)| {
        let tail = |unknown: f64| {
            quantile(
                &amounts
                    .iter()
                    .map(|a| a.unwrap_or(unknown))
                    .sorted_by(f64::total_cmp)
                    .collect_vec(),
                0.95,
            )
        };
        let basis =
            format!("known for {} of {} {kind}s", amounts.iter().flatten().count(), amounts.len());
        Some(FigureRange { low: tail(0.0)?, high: tail(f64::INFINITY)?, basis })
    });
    let worse = |a: FigureRange, b: FigureRange| FigureRange {
        low: a.low.max(b.low),
        high: a.high.max(b.high),
        basis: format!("{}, {}", a.basis, b.basis),
    };
    figures.reduce(worse).ok_or("there is no review or transcript")
}

/// An open loop could yet escalate, unless its change was merged.
fn escalation(evaluation: &Evaluation) -> FigureOrReason {
    let mut escalated = 0;
    let mut unknown = 0;
    let loops = evaluation.loops().len() as u64;
    for recorded in evaluation.loops().iter() {
        match LoopEnding::of(&recorded.case, &recorded.policy(evaluation.overrides)).outcome {
            LoopOutcome::Escalated => escalated += 1,
            LoopOutcome::Converged => {}
            LoopOutcome::Open if recorded.case.end == LoopEnd::Merged => {}
            LoopOutcome::Open | LoopOutcome::Undetermined => unknown += 1,
        }
    }
    share(
        escalated,
        unknown,
        loops,
        format!("{escalated} of {loops} loops, {unknown} open or undetermined"),
        "there is no loop",
    )
}

fn false_convergence(evaluation: &Evaluation) -> FigureOrReason {
    let closed = evaluation.loops().iter().filter_map(|recorded| {
        let policy = recorded.policy(evaluation.overrides);
        recorded.case.closed_too_soon(
            &recorded.case.replay(&policy.convergence, &policy.severity),
            &policy.severity,
        )
    });
    let counts = closed.counts();
    let [wrong, right, unknown] =
        [Some(true), Some(false), None].map(|key| counts.get(&key).map_or(0, |&n| n as u64));
    let closed = wrong + right + unknown;
    let basis = format!("{wrong} of {closed} loops closed before their recording ends");
    share(
        wrong,
        unknown,
        closed,
        basis,
        "no loop has a recorded round after it converges, so the rate is unknown",
    )
}
