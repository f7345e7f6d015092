//! Tests that a run is no worse than its baseline by more than a margin.

use itertools::Itertools;

use super::{CheckResult, GateCheck, run::GatedRun};
use crate::{
    diff::{CaseCounts, Change, Evidence, GuardedMetric},
    stats::{Difference, Level},
};

/// What the name of each such rule starts with.
pub(super) const NAME: &str = "non_inferior";

pub(super) fn check(
    figure: GuardedMetric,
    margin: f64,
    run: &GatedRun,
    same_labels: bool,
    level: Level,
) -> GateCheck {
    let name = format!("{NAME} {figure}");
    if !same_labels {
        let why = "the baseline was scored with other labels, or without those that spell an id otherwise; \
                   write it again from the accepted run, with these";
        return GateCheck::rule(name, CheckResult::NotEvaluated, why);
    }
    let accepted = run.counted().filter(|(_, counts)| counts.sides[0].answered > 0).collect_vec();
    let mut now = accepted.iter().flat_map(|(case, _)| &case.sides[1].outcomes);
    if figure == GuardedMetric::Precision && now.any(|run| run.entry.status.is_unknown()) {
        let why = "some reviews cannot be replayed, so what they would publish is unknown";
        return GateCheck::rule(name, CheckResult::NotEvaluated, why);
    }
    let cases = accepted.iter().map(|(_, counts)| at_worst(counts)).collect_vec();
    let evidence = Evidence { cases: &cases, if_silent: &[], only_listed_bugs: true };
    let change = Change::new(figure, evidence);
    let Some(change) = change.filter(|it| it.shown.groups >= 2 && it.shown.before > 0.0) else {
        let why = "it needs two or more labelled cases that are in both the baseline and the run; write the baseline with --labels";
        return GateCheck::rule(name, CheckResult::NotEvaluated, why);
    };

    let Difference { before, after, groups, .. } = change.shown;
    let worst = match change.shown.possible(change.lower_bound(level.alpha())) {
        least if least > 0.0 => format!("the gain is at least {least:.3}"),
        least if least <= -before => "the loss could be all of it".to_owned(),
        least => format!("the loss is at most {:.3}", least.abs()),
    };
    let figures = format!(
        "{before:.3} to {after:.3} on {groups} pull requests; {worst} and the margin is {margin}"
    );
    let (verdict, detail) = if change.is_within(margin, level) {
        (CheckResult::Pass, figures)
    } else if change.upper_bound(level.alpha()) < -margin {
        (CheckResult::Fail, figures)
    } else {
        (
            CheckResult::Inconclusive,
            format!("{figures}; {}", remedy(&change, &cases, margin, level)),
        )
    };
    GateCheck::rule(name, verdict, detail + run.caveat_on_labels())
}

/// What the run lacks or cannot answer is lost. What the baseline could not answer is left out.
fn at_worst<'a>(case: &CaseCounts<'a>) -> CaseCounts<'a> {
    let mut case = case.clone();
    case.sides[0].unknown = 0;
    case.sides[1].take_unknown_as_silent();
    case
}

fn remedy(change: &Change, cases: &[CaseCounts], margin: f64, level: Level) -> String {
    let to_pass = change.more_to_show_above(-margin, level.alpha());
    let unlabelled: usize = cases.iter().map(CaseCounts::unlabelled_that_differ).sum();
    let may_be_silent = cases.iter().any(|case| case.sides[1].maybe_silent > 0);
    match to_pass.or_else(|| change.more_to_show_below(-margin, level.alpha())) {
        Some(1) => "about 1 more pull request would decide it".to_owned(),
        Some(more) => format!("about {more} more pull requests would decide it"),
        None if may_be_silent && change.hangs_on_doubts(margin) => {
            "a run has rows for few pull requests, and may have been silent on the rest; give it a row for each, or leave it out".to_owned()
        }
        None if unlabelled > 0 && change.hangs_on_doubts(margin) => format!(
            "it hangs on the unlabelled findings that differ ({unlabelled}); label them, and write the baseline again"
        ),
        None => "the loss is too close to the margin for more cases to decide it".to_owned(),
    }
}
