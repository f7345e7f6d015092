//! The answers for the convergence policy.

use retrial_harness::policy::{ConvergencePolicy, Key};
use retrial_replay::{
    calibrate::{
        BoundsAdvice, Calibration, CalibrationOptions, ConvergenceReport, CutLoop, FEWEST_LOOPS,
        MissingEvidence, RecommendedBounds,
    },
    cases::LoopTotals,
};

use super::{NOT_ENOUGH, answer, weights};
use crate::{
    document::{Answer, Tone},
    words::{and, count, number, or_undefined, percent, range, some_of},
};

pub(super) const RECORD_PRIORITIES: &str =
    "Record each round's findings as \"priorities\": [p0, p1, p2, p3].";

pub(super) fn answers(calibration: &Calibration) -> Vec<Answer> {
    let report = &calibration.convergence;
    let policy = calibration.policy.convergence;
    if report.loops == 0 {
        return Vec::from_iter(left_out(report));
    }
    let setting = |key: Key, current: u32, advised: Option<u32>| match (advised, report.advice) {
        (Some(advised), _) if advised != current => {
            answer(key, format!("{current} -> {advised}"), Tone::Act, "")
        }
        (_, BoundsAdvice::NotEnoughEvidence { .. }) => {
            answer(key, format!("{current}, {NOT_ENOUGH}"), Tone::Unknown, "")
        }
        _ => answer(key, format!("keep {current}"), Tone::Keep, ""),
    };
    let advised = report.recommended;
    let mut window =
        setting(Key::StallWindow, policy.stall_window, advised.map(|it| it.stall_window));
    let mut bound = setting(Key::MaxRounds, policy.max_rounds, advised.map(|it| it.max_rounds));
    let reason = match (advised, report.advice) {
        (Some(bounds), _) => change(report, bounds, &calibration.options),
        (None, BoundsAdvice::NotEnoughEvidence { cause }) => not_enough(report, cause),
        (None, _) => format!(
            "{} No other window and bound that cuts at most {}% of them short would have cost less, {}.",
            at_risk(report),
            number(calibration.options.tolerance * 100.0, 2),
            price(&calibration.options)
        ),
    };
    (window.because, bound.because) = match (window.tone, bound.tone) {
        (Tone::Keep, Tone::Act) => ("No other window would have cost less.".into(), reason),
        (_, Tone::Act) => (reason, "Change both settings together.".into()),
        _ => (reason, about_the_bound(report)),
    };
    let answers = [
        left_out(report),
        Some(window),
        Some(bound),
        gave_up_too_soon(report, &policy),
        Some(weights::answer(report, &policy)),
        Some(false_convergence(report)),
        confirming_round(report),
    ];
    answers.into_iter().flatten().collect()
}

fn left_out(report: &ConvergenceReport) -> Option<Answer> {
    let ambiguous = &report.ambiguous_loops;
    if ambiguous.is_empty() {
        return None;
    }
    let all = report.loops + ambiguous.len() as u64;
    let because = format!(
        "No advice rests on a loop whose reviews may belong together in another way: {}. For files, \
         `retrial corpus check PATH --write-grouping FILE` writes a table to correct and keep among \
         the inputs. For Codex's sessions, review each change on a branch of its own.",
        some_of(ambiguous)
    );
    Some(answer("Loops left out", format!("{} of {all}", ambiguous.len()), Tone::Caution, because))
}

fn at_risk(report: &ConvergenceReport) -> String {
    format!("{} began with a blocking finding.", count(report.at_risk, "loop"))
}

fn price(options: &CalibrationOptions) -> String {
    let rounds = number(options.escalation_cost, 2);
    format!("if a loop that does not converge costs {rounds} rounds (--escalation-cost)")
}

fn change(
    report: &ConvergenceReport,
    bounds: RecommendedBounds,
    options: &CalibrationOptions,
) -> String {
    let before = report.current.totals;
    let after = bounds.effect.totals;
    let undecided = |totals: LoopTotals| totals.open + totals.undetermined;
    let undecided = match [before, after].map(undecided) {
        [0, 0] => String::new(),
        [before, after] => {
            format!(" Loops whose recordings end undecided go from {before} to {after}.")
        }
    };
    let merged = match report.endings.merged {
        0 => String::new(),
        loops => format!(
            " The {loops} that were merged unconverged pay that price too, escalated or not."
        ),
    };
    format!(
        "Rounds go from {} to {}, escalations from {} to {}, and converged loops from {} to {}.{undecided} That \
         saves the cost of {} rounds, {}, and it also holds on loops that it was not chosen on.{merged} {} \
         It gives up on {} that were still improving, and the current policy on {}.",
        before.rounds,
        after.rounds,
        before.escalated,
        after.escalated,
        before.converged,
        after.converged,
        number(bounds.cost_saved, 0),
        price(options),
        at_risk(report),
        bounds.effect.cut_short,
        report.current.cut_short,
    )
}

fn not_enough(report: &ConvergenceReport, cause: MissingEvidence) -> String {
    let recorded = report.recorded;
    let undetermined = report.current.totals.undetermined;
    let no_saving = format!("{} No other window and bound is shown to cost less.", at_risk(report));
    match cause {
        MissingEvidence::VerdictOnlyRounds => format!(
            "These inputs cannot settle a stall window: {} of {} rounds have only a verdict, which does not say whether the loop improved, \
             so {undetermined} of {} loops are undetermined. {RECORD_PRIORITIES}",
            recorded.verdict_only_rounds, recorded.rounds, report.loops
        ),
        MissingEvidence::UndeterminedLoops => format!(
            "{no_saving} {undetermined} of {} loops are undetermined, by {} and {}. Set severity.unrated, or repair those rounds.",
            report.loops,
            count(recorded.unrated_findings, "unrated finding"),
            count(recorded.uncounted_rounds, "uncounted round")
        ),
        MissingEvidence::NoLoopAtRisk => {
            "No loop began with a blocking finding, so no window or bound would change one.".into()
        }
        MissingEvidence::StoppedRecordings => format!(
            "{no_saving} Of those loops, {} may have gone on past their recordings, so the worst is \
             assumed of them. Record more loops to their end, and mark those that were merged.",
            report.current.maybe_cut
        ),
        MissingEvidence::TooFewLoops if report.at_risk < FEWEST_LOOPS => format!(
            "{} Advice takes at least {FEWEST_LOOPS} such loops, and usually about 60.",
            at_risk(report)
        ),
        MissingEvidence::TooFewLoops => format!("{no_saving} More loops would tell."),
    }
}

/// Advice deals with these loops by its cost, so they are named only where there is none.
fn gave_up_too_soon(report: &ConvergenceReport, policy: &ConvergencePolicy) -> Option<Answer> {
    let cut = report.gave_up_too_soon.as_ref().filter(|_| report.recommended.is_none())?;
    let named = |CutLoop { id, converged_at, .. }: &CutLoop| match converged_at {
        Some(round) => format!("{id} (which converged in round {round})"),
        None => id.clone(),
    };
    let settings = [
        (Key::StallWindow, policy.stall_window, cut.stall_window),
        (Key::MaxRounds, policy.max_rounds, cut.max_rounds),
    ];
    let changed = settings.into_iter().filter(|(_, now, then)| now != then);
    let because = format!(
        "The current policy escalates these while they were still improving: {}. Setting {} would \
         have kept them, for {} over all loops. That is fitted to these loops, and is no advice.",
        some_of(&cut.loops.iter().map(named).collect::<Vec<_>>()),
        and(changed.map(|(key, _, value)| format!("{key}={value}"))),
        count(cut.effect.totals.rounds.saturating_sub(report.current.totals.rounds), "more round")
    );
    Some(answer("Given up too soon", count(cut.loops.len(), "loop"), Tone::Caution, because))
}

fn confirming_round(report: &ConvergenceReport) -> Option<Answer> {
    let next = report.confirming_round;
    let found = Some(next.found_serious).filter(|found| found.of > 0)?;
    let verdict = match next.rounds_per_serious_finding {
        Some(rounds) => format!("costs {} rounds per serious finding", number(rounds, 1)),
        None => format!("found nothing serious in {}", count(found.of, "loop")),
    };
    let unknown = match next.unknown {
        0 => String::new(),
        loops => format!(" For {loops} more, the next round does not say."),
    };
    let because = format!(
        "The round after the first clean one had a P0 or P1 finding in {} of {} ({}; {}), with {} in all. \
         That is a floor on what a clean round leaves. {} had no next round.{unknown}",
        found.count,
        count(found.of, "loop"),
        or_undefined(found.rate, percent),
        range(found.interval),
        count(next.serious_findings, "such finding"),
        count(next.without_next_round, "loop")
    );
    let tone = if found.count > 0 { Tone::Caution } else { Tone::Unknown };
    Some(answer("A confirming round", verdict, tone, because))
}

fn about_the_bound(report: &ConvergenceReport) -> String {
    let endings = &report.endings;
    let slowest = endings.slowest_convergence.map_or("None converges".to_owned(), |round| {
        format!(
            "The {} that get as far as converging take at most {}",
            endings.converged,
            count(round, "round")
        )
    });
    let open = endings.unconverged;
    if endings.longest_exceeds_bound {
        format!("{slowest}, and {open} end unconverged.")
    } else if open > 0 {
        format!(
            "No loop reaches it: the longest has {}. {slowest}, and the other {open} end \
             unconverged, so how many rounds they needed is unknown.",
            count(endings.longest, "round")
        )
    } else {
        format!("No loop reaches it. {slowest}.")
    }
}

fn false_convergence(report: &ConvergenceReport) -> Answer {
    const SUBJECT: &str = "False convergence";
    let rate = report.false_convergence;
    let unknown = report.current.maybe_falsely_converged;
    if rate.of == 0 {
        let because = "No loop is known both to be closed by the policy and to go on afterwards. Run with clean_rounds = 2 for a while to measure it.";
        return answer(SUBJECT, "unknown", Tone::Unknown, because);
    }
    let unknown = if unknown > 0 {
        format!(" For {unknown} more, an unknown measure leaves it possible.")
    } else {
        String::new()
    };
    let because = format!(
        "Of the loops that go on after the policy closes them, {} ({}) have a P0 or P1 finding in a later round.{unknown}",
        or_undefined(rate.rate, percent),
        range(rate.interval)
    );
    answer(
        SUBJECT,
        format!("{} of {}", rate.count, rate.of),
        if rate.count > 0 { Tone::Caution } else { Tone::Unknown },
        because,
    )
}
