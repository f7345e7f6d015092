//! The answers for the convergence policy.

use retrial_harness::policy::Key;
use retrial_replay::calibrate::{
    BoundsAdvice, Calibration, ConvergenceReport, FEWEST_REACHING, LEAST_SAVING, LoopEffect,
    MissingEvidence, RecommendedBounds,
};

use super::{NOT_ENOUGH, answer, weights};
use crate::{
    document::{Answer, Tone},
    words::{count, number, or_undefined, percent, range, some_of},
};

pub(super) const RECORD_PRIORITIES: &str =
    "Record each round's findings as \"priorities\": [p0, p1, p2, p3].";

pub(super) fn answers(calibration: &Calibration) -> Vec<Answer> {
    let report = &calibration.convergence;
    let policy = calibration.policy.convergence;
    if report.loops == 0 {
        return Vec::from_iter(left_out(report));
    }
    let tolerance = format!("{}%", number(calibration.options.tolerance * 100.0, 2));
    let settings = [
        (
            Key::StallWindow,
            policy.stall_window,
            report.recommended.map(|bounds| bounds.stall_window),
        ),
        (Key::MaxRounds, policy.max_rounds, report.recommended.map(|bounds| bounds.max_rounds)),
    ];
    let [mut window, mut bound] =
        settings.map(|(key, current, advised)| match (advised, report.advice) {
            (None, _) => answer(key, format!("{current}, {NOT_ENOUGH}"), Tone::Unknown, ""),
            (Some(advised), _) if advised == current => {
                answer(key, format!("keep {current}"), Tone::Keep, "")
            }
            (Some(advised), BoundsAdvice::Loosen) => {
                answer(key, format!("{current} -> {advised}, provisional"), Tone::Caution, "")
            }
            (Some(advised), _) => answer(key, format!("{current} -> {advised}"), Tone::Act, ""),
        });

    let reason = match (report.advice, report.recommended) {
        (BoundsAdvice::NotEnoughEvidence { more_loops, cause }, _) => {
            not_enough(report, cause, more_loops, &tolerance)
        }
        (advice, Some(bounds)) => advised(report, advice, bounds, &tolerance),
        _ => String::new(),
    };
    if window.tone == Tone::Keep && bound.tone != Tone::Keep {
        bound.because = reason;
        window.because = if report.advice == BoundsAdvice::Tighten {
            "No tighter window is shown to be safe and worth it."
        } else {
            "The bound is what cuts loops short."
        }
        .into();
    } else {
        window.because = reason;
        bound.because = if matches!(bound.tone, Tone::Keep | Tone::Unknown) {
            about_the_bound(report)
        } else {
            String::new()
        };
    }
    let answers = [window, bound, weights::answer(report, &policy), false_convergence(report)];
    left_out(report).into_iter().chain(answers).collect()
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

fn cuts(effect: LoopEffect) -> String {
    match effect.maybe_cut {
        0 if effect.cut_short == 0 => "cuts none short".into(),
        0 => format!("cuts {} short", effect.cut_short),
        maybe => format!("cuts {} short and may cut {maybe} more", effect.cut_short),
    }
}

fn as_it_is(report: &ConvergenceReport) -> String {
    let most = or_undefined(report.cut_rate.interval, |interval| percent(interval.high));
    format!(
        "Of {} that block at first, the current policy {} (the true rate may be up to {most}).",
        count(report.at_risk, "loop"),
        cuts(report.current)
    )
}

fn advised(
    report: &ConvergenceReport,
    advice: BoundsAdvice,
    bounds: RecommendedBounds,
    tolerance: &str,
) -> String {
    let rounds = bounds.rounds_saved.unsigned_abs();
    let now = as_it_is(report);
    let then = cuts(bounds.effect);
    match advice {
        BoundsAdvice::Tighten => format!(
            "{now} This {then}, still shown to be under {tolerance}, and saves {rounds} of {} rounds. The rounds it skips hold {} recorded P0 and P1 findings.",
            report.current.totals.rounds, bounds.more_serious_missed
        ),
        BoundsAdvice::Loosen => format!(
            "{now} This {then}, for {}. Provisional: it is fitted to these loops, not shown to stay under {tolerance}.",
            count(rounds, "more round")
        ),
        _ => format!(
            "{now} That is shown to be under {tolerance}, and no tighter policy is shown to be too, with {FEWEST_REACHING} loops reaching its limit and {}% of rounds saved.",
            number(LEAST_SAVING * 100.0, 2)
        ),
    }
}

fn not_enough(
    report: &ConvergenceReport,
    cause: MissingEvidence,
    more_loops: u64,
    tolerance: &str,
) -> String {
    let recorded = report.recorded;
    let undetermined = report.current.totals.undetermined;
    let collect = format!(
        "It would take at least {} that block at first, none of them cut, to show it under {tolerance}.",
        count(more_loops, "more loop")
    );
    match cause {
        MissingEvidence::VerdictOnlyRounds => format!(
            "These inputs cannot settle a stall window: {} of {} rounds have only a verdict, which does not say whether the loop improved, \
             so {undetermined} of {} loops are undetermined. {RECORD_PRIORITIES}",
            recorded.verdict_only_rounds, recorded.rounds, report.loops
        ),
        MissingEvidence::UndeterminedLoops => format!(
            "{} {undetermined} of {} loops are undetermined, by {} and {}. Set severity.unrated, or repair those rounds. {collect}",
            as_it_is(report),
            report.loops,
            count(recorded.unrated_findings, "unrated finding"),
            count(recorded.uncounted_rounds, "uncounted round")
        ),
        MissingEvidence::NoLoopAtRisk => {
            format!("No loop blocks in its first round, so none could be cut short. {collect}")
        }
        MissingEvidence::StoppedRecordings => format!(
            "{} Their recordings end where it stops them; record some under a looser policy to see how they go on.",
            as_it_is(report)
        ),
        MissingEvidence::TooFewLoops => format!("{} {collect}", as_it_is(report)),
    }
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
