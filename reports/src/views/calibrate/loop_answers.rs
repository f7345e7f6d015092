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
    document::{Answer, Section, Tone},
    words::{and, count, number, or_undefined, percent, range, some_of},
};

pub(super) const RECORD_PRIORITIES: &str =
    "Record each round's findings as \"priorities\": [p0, p1, p2, p3].";

const WINDOW: &str =
    "A loop is escalated to a person after this many rounds with no gain from one to the next.";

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
            answer(key, format!("stays at {current}, {NOT_ENOUGH}"), Tone::Unknown, "")
        }
        _ => answer(key, format!("keep {current}"), Tone::Keep, ""),
    };
    let advised = report.recommended;
    let mut window =
        setting(Key::StallWindow, policy.stall_window, advised.map(|it| it.stall_window));
    let mut bound = setting(Key::MaxRounds, policy.max_rounds, advised.map(|it| it.max_rounds));
    let reason = match (advised, report.advice) {
        (Some(bounds), _) => change(report, bounds),
        (None, BoundsAdvice::NotEnoughEvidence { cause }) => not_enough(report, cause),
        (None, _) => format!(
            "{} No other setting that gives up too soon on at most {}% of them would have cost less, {}.",
            at_risk(report),
            number(calibration.options.tolerance * 100.0, 2),
            price(&calibration.options)
        ),
    };
    (window.because, bound.because) = match (window.tone, bound.tone) {
        (Tone::Keep, Tone::Act) => (
            "No other window would have cost less.".into(),
            format!("A loop is escalated to a person after this many rounds. {reason}"),
        ),
        (_, Tone::Act) => (
            format!("{WINDOW} {reason}"),
            "A loop is also escalated after this many rounds in all. Change both settings together.".into(),
        ),
        _ => (format!("{WINDOW} {reason}"), about_the_bound(report)),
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

fn change(report: &ConvergenceReport, bounds: RecommendedBounds) -> String {
    let before = report.current.totals;
    let after = bounds.effect.totals;
    format!(
        "With this advice, rounds go from {} to {}, escalations from {} to {}, converged loops from {} to {}, \
         and the P0 and P1 findings that come only after the stop from {} to {}. {} It gives up on {} that were still improving, and the current policy on {}.",
        before.rounds,
        after.rounds,
        before.escalated,
        after.escalated,
        before.converged,
        after.converged,
        before.serious_missed,
        after.serious_missed,
        at_risk(report),
        bounds.effect.cut_short,
        report.current.cut_short,
    )
}

/// The sums behind a change to the stall window or the most rounds.
pub(super) fn grounds(calibration: &Calibration) -> Section {
    let report = &calibration.convergence;
    let mut section = Section::new("What the advice on loops rests on");
    let Some(bounds) = report.recommended else { return section };
    let saving = format!(
        "It saves the cost of {} rounds, {}. It also holds on loops that it was not chosen on.",
        number(bounds.cost_saved, 0),
        price(&calibration.options)
    );
    let merged = (report.endings.merged > 0).then(|| {
        format!(
            "The {} that were merged before they converged pay that price too, escalated or not.",
            report.endings.merged
        )
    });
    let undecided = |totals: LoopTotals| totals.open + totals.undetermined;
    let [before, after] = [report.current.totals, bounds.effect.totals].map(undecided);
    let undecided = (before + after > 0).then(|| {
        format!("Loops whose recordings end before the policy decides go from {before} to {after}.")
    });
    section.list([saving].into_iter().chain(merged).chain(undecided));
    section
}

fn not_enough(report: &ConvergenceReport, cause: MissingEvidence) -> String {
    let recorded = report.recorded;
    let undetermined = report.current.totals.undetermined;
    let no_saving = format!("{} No other setting clearly costs less.", at_risk(report));
    match cause {
        MissingEvidence::VerdictOnlyRounds => format!(
            "These inputs cannot settle a stall window: {} of {} rounds have only a verdict, which does not say whether the loop improved, \
             so how {undetermined} of {} loops end is not known. {RECORD_PRIORITIES}",
            recorded.verdict_only_rounds, recorded.rounds, report.loops
        ),
        MissingEvidence::UndeterminedLoops => format!(
            "{no_saving} How {undetermined} of {} loops end is not known. {}",
            report.loops,
            what_to_mend(recorded.unrated_findings, recorded.uncounted_rounds)
        ),
        MissingEvidence::NoLoopAtRisk => {
            "No loop began with a blocking finding, so no setting would change one.".into()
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

fn what_to_mend(unrated_findings: u64, uncounted_rounds: u64) -> String {
    let unrated = (unrated_findings > 0).then(|| {
        let findings = count(unrated_findings, "finding");
        format!("Give the {findings} without a severity one, as with `--set severity.unrated=P2`.")
    });
    let uncounted = (uncounted_rounds > 0).then(|| {
        let rounds = count(uncounted_rounds, "round");
        format!("`retrial corpus check` names the {rounds} whose findings could not be counted.")
    });
    unrated.into_iter().chain(uncounted).collect::<Vec<_>>().join(" ")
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
         have kept them, for {} over all loops. That is promising, but too few loops show it to make it advice.",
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
        "The very next review after a clean one had a P0 or P1 finding in {} of {} ({}; {}). \
         convergence.clean_rounds = 2 asks for it.{unknown}",
        found.count,
        count(found.of, "loop"),
        or_undefined(found.rate, percent),
        range(found.interval)
    );
    let tone = if found.count > 0 { Tone::Caution } else { Tone::Unknown };
    Some(answer("A confirming round", verdict, tone, because))
}

fn about_the_bound(report: &ConvergenceReport) -> String {
    let endings = &report.endings;
    let slowest = endings.slowest_convergence.map_or("No loop converged".to_owned(), |round| {
        format!(
            "Of the {} that converged, the slowest took {}",
            count(endings.converged, "loop"),
            count(round, "round")
        )
    });
    let open = endings.unconverged;
    if endings.longest_exceeds_bound {
        format!("{slowest}, and {open} never did.")
    } else if open > 0 {
        format!(
            "No loop reaches it: the longest has {}. {slowest}, and {open} never \
             did, so how many rounds they needed is unknown.",
            count(endings.longest, "round")
        )
    } else {
        format!("No loop reaches it. {slowest}.")
    }
}

fn false_convergence(report: &ConvergenceReport) -> Answer {
    const SUBJECT: &str = "Closed too soon";
    let rate = report.false_convergence;
    let unknown = report.current.maybe_falsely_converged;
    if rate.of == 0 {
        let because = "No loop was reviewed again after a clean round, so what such a round misses is not known. Run with convergence.clean_rounds = 2 for a while to measure it.";
        return answer(SUBJECT, "unknown", Tone::Unknown, because);
    }
    let unknown = if unknown > 0 {
        format!(" For {unknown} more, a round with unknown findings leaves it possible.")
    } else {
        String::new()
    };
    let because = format!(
        "Of the loops that were reviewed again after a clean round, {} ({}) had a serious finding (P0 or P1) in some later round.{unknown}",
        or_undefined(rate.rate, percent),
        range(rate.interval)
    );
    answer(
        SUBJECT,
        format!("{} of {}", rate.count, count(rate.of, "loop")),
        if rate.count > 0 { Tone::Caution } else { Tone::Unknown },
        because,
    )
}
