//! The answer for `verification.min_confidence`.

use retrial_harness::policy::Key;
use retrial_replay::{
    calibrate::{
        CalibrationOptions, ConfidenceReport, CurvePoint, NoSignalCause, TargetStanding,
        ThresholdAdvice,
    },
    cases::Basis,
    findings_change::FindingsChange,
};

use super::NOT_ENOUGH;
use crate::{
    document::{Answer, Tone},
    views::cases,
    words::{count, number, or_undefined, percent, range},
};

pub(super) fn answer(report: &ConfidenceReport, options: &CalibrationOptions) -> Option<Answer> {
    let has_no_threshold = report.reviewer.is_some();
    let current = if has_no_threshold { "none".into() } else { report.current.to_string() };
    let now = report.at(report.current)?;
    let target = format!("{}%", number(options.target_precision * 100.0, 2));
    let standing = match report.current_standing {
        TargetStanding::Meets => format!("meets the {target} target"),
        TargetStanding::Fails => format!("fails the {target} target"),
        TargetStanding::Unknown => format!("is not shown to meet or fail the {target} target"),
    };
    let in_force = if has_no_threshold { "Posting everything" } else { &current };
    let as_it_is = format!("{in_force} {standing}: {}.", precision(now));
    let (verdict, tone, because) = match report.advice {
        ThresholdAdvice::NoFindings => return None,
        ThresholdAdvice::NoLabels => {
            let collect = "Label them with `retrial label`, or pass a label corpus with --labels.";
            (
                format!("{current}, {NOT_ENOUGH}"),
                Tone::Unknown,
                format!(
                    "None of the {} has a label. {collect}",
                    count(report.unlabelled, "finding")
                ),
            )
        }
        ThresholdAdvice::Recommended { threshold, .. } if threshold == report.current => {
            (format!("keep {current}"), Tone::Keep, as_it_is)
        }
        ThresholdAdvice::Recommended {
            threshold,
            findings,
            more_neutral_verdicts,
            label_more_first,
            ..
        } => {
            let because = format!(
                "{threshold} meets the {target} target: {}. {} {as_it_is}",
                precision(report.at(threshold)?),
                effect(findings, more_neutral_verdicts)
            );
            if label_more_first {
                let open = now.totals.findings.unlabelled;
                (
                    format!("{current} -> {threshold}, or label more first"),
                    Tone::Caution,
                    format!("{because} Labelling those {open} could show that it needs no change."),
                )
            } else {
                (format!("{current} -> {threshold}"), Tone::Act, because)
            }
        }
        ThresholdAdvice::NoSignal { cause } => (
            format!("{current}, no signal"),
            Tone::Unknown,
            format!("{} {as_it_is}", no_signal(cause, report)?),
        ),
        ThresholdAdvice::OutOfReach { at, exploratory_target } => {
            let because = format!(
                "Even {at} misses {target}: {}. Anything stricter keeps under a quarter of the findings. The highest target it could \
                 certify is {}%, which is exploratory: confirm it on new data. {as_it_is}",
                precision(report.at(at)?),
                number(exploratory_target * 100.0, 0)
            );
            (format!("{current}, target out of reach"), Tone::Caution, because)
        }
        ThresholdAdvice::NotEnoughEvidence { at, unlabelled, more_pull_requests } => {
            let label = format!(
                "Label the {} at {at} or above (`retrial label`)",
                count(unlabelled, "unlabelled finding")
            );
            let collect = match (
                unlabelled,
                more_pull_requests.map(|more| count(more, "more labelled pull request")),
            ) {
                (0, Some(more)) => format!("About {more} would settle it."),
                (_, Some(more)) => format!("{label}, and collect about {more}."),
                (1.., None) => format!("{label}, or pass --labels-complete if they are false."),
                (0, None) => format!(
                    "Precision at {at} is so close to the target that only much more data, or a lower target, would settle it."
                ),
            };
            let because = format!(
                "No threshold is shown to meet the target on {}. {collect} {as_it_is}",
                count(report.cases, "labelled pull request")
            );
            (format!("{current}, {NOT_ENOUGH}"), Tone::Unknown, because)
        }
    };
    let sample = match report.basis {
        Basis::Sample => format!(" These counts are of a random sample of {}.", report.findings),
        Basis::All if report.sample_is_foreign => " The sample in the labels was drawn from other findings, or with another --seed, so it counts as plain labels.".into(),
        Basis::All => String::new(),
    };
    let subject = match &report.reviewer {
        Some(reviewer) => format!("Threshold for {reviewer}"),
        None => Key::MinConfidence.to_string(),
    };
    Some(super::answer(subject, verdict, tone, because + &sample))
}

fn precision(point: &CurvePoint) -> String {
    let found = point.totals.findings;
    let interval = range(point.precision_interval);
    match found.unlabelled {
        _ if point.published == 0 => "it publishes nothing".into(),
        0 => format!(
            "{} of {} findings are true ({}; {interval})",
            found.tp,
            point.published,
            or_undefined(point.precision, percent)
        ),
        open => format!(
            "{} of {} findings are true and {open} unlabelled ({interval})",
            found.tp, point.published
        ),
    }
}

fn effect(findings: FindingsChange, more_neutral_verdicts: i64) -> String {
    let findings = cases::findings_change(findings);
    match more_neutral_verdicts {
        0 => format!("It {findings}."),
        more @ 1.. => {
            format!("It {findings}, and turns {} neutral.", count(more, "more merge verdict"))
        }
        fewer => {
            format!("It {findings}, and leaves {} neutral.", count(-fewer, "fewer merge verdict"))
        }
    }
}

fn no_signal(cause: NoSignalCause, report: &ConfidenceReport) -> Option<String> {
    Some(match cause {
        NoSignalCause::PoorRanking => {
            let (auc, interval) = report.roc_auc.zip(report.roc_auc_interval)?;
            format!(
                "Confidence is not shown to rank true findings above false ones \
                 (AUROC {auc:.2}; {:.2} to {:.2}), so no threshold is advised.",
                interval.low, interval.high
            )
        }
        NoSignalCause::NoFalseFindings => {
            "No finding is labelled false, so there is nothing for a threshold to remove.".into()
        }
        NoSignalCause::UnlabelledFindings => {
            "Confidence is not shown to rank true findings above false and unlabelled ones, so no \
             threshold is advised. `retrial label` lists the unlabelled."
                .into()
        }
    })
}
