//! The answer for `verification.min_confidence`.

use retrial_harness::{finding::Confidence, policy::Key};
use retrial_replay::{
    calibrate::{
        CalibrationOptions, ConfidenceReport, CurvePoint, FEWEST_TO_ESTIMATE, NoSignalCause,
        ThresholdAdvice,
    },
    findings_change::{FindingsChange, LabelCounts},
    precision::{LabelBasis, TargetStanding},
};

use super::{NOT_ENOUGH, labels};
use crate::{
    document::{Answer, Tone},
    views::cases,
    words::{count, number, or_undefined, percent, range},
};

pub(super) fn answer(report: &ConfidenceReport, options: &CalibrationOptions) -> Option<Answer> {
    let has_no_threshold = report.reviewer.is_some();
    let current = if has_no_threshold { "none".into() } else { report.current.to_string() };
    let in_force = if has_no_threshold { "Posting everything" } else { &current };
    let now = report.at(report.current)?;
    let target = format!("the {}% precision target", number(options.target_precision * 100.0, 2));
    let precision = |point| precision(point, report.labels.basis);
    let standing = match report.current_standing {
        TargetStanding::Meets => "meets",
        TargetStanding::Fails => "misses",
        TargetStanding::Unknown => "may or may not meet",
    };
    let as_it_is =
        format!("{in_force} {standing} {target}: {}.{}", precision(now), unrecorded(report));
    let unknown = |why: &str, because| (format!("{current}, {why}"), Tone::Unknown, because);
    let (verdict, tone, mut because) = match report.advice {
        ThresholdAdvice::NoFindings => return None,
        ThresholdAdvice::NoLabels => {
            let findings = count(report.findings, "finding");
            unknown(
                NOT_ENOUGH,
                format!("None of the {findings} has a label. {}", labels::how_to_begin()),
            )
        }
        ThresholdAdvice::Unchecked => unknown(
            "by the judge, unchecked",
            format!(
                "{in_force} may or may not meet {target}: {}. {}",
                precision(now),
                labels::unchecked()
            ),
        ),
        ThresholdAdvice::NothingToDrop => {
            let because = format!("The recorded findings meet {target}: {}.", precision(now));
            (format!("keep {current}"), Tone::Keep, because + &unrecorded(report))
        }
        ThresholdAdvice::Recommended { threshold, .. } if threshold == report.current => {
            (format!("keep {current}"), Tone::Keep, as_it_is)
        }
        ThresholdAdvice::Recommended {
            threshold,
            findings,
            break_even_false_cost,
            more_neutral_verdicts,
            label_more_first,
            ..
        } => {
            let because = format!(
                "{threshold} meets {target}: {}. It {}.{} {as_it_is}",
                precision(report.at(threshold)?),
                trade(findings, break_even_false_cost, labels::about(&report.labels)),
                neutral_verdicts(more_neutral_verdicts)
            );
            if label_more_first {
                let because = format!("{because} More labels could show that it needs no change.");
                (format!("{current} -> {threshold}, or label more first"), Tone::Caution, because)
            } else {
                (format!("{current} -> {threshold}"), Tone::Act, because)
            }
        }
        ThresholdAdvice::NoSignal { cause } => {
            unknown("no signal", format!("{} {as_it_is}", no_signal(cause, report)))
        }
        ThresholdAdvice::OutOfReach { at, exploratory_target } => {
            let because = format!(
                "Every threshold that keeps a fifth of the findings misses {target}. At {at}, {}. \
                 The highest target that it is sure to meet is {}%, which was chosen after seeing \
                 the data: confirm it on new data. {as_it_is}",
                precision(report.at(at)?),
                number(exploratory_target * 100.0, 0)
            );
            (format!("{current}, target out of reach"), Tone::Caution, because)
        }
        ThresholdAdvice::NotEnoughEvidence { at, needed } => {
            let labelled = count(report.quality.cases, "labelled pull request");
            let collect = labels::what_to_collect(needed, &report.labels, &at_or_above(at));
            let because = format!(
                "On {labelled}, no threshold is sure to meet the target. {collect} {as_it_is}"
            );
            unknown(NOT_ENOUGH, because)
        }
    };
    because += &labels::remarks(&report.labels);
    if let Some(cap) = report.offered_cap {
        because += &format!(
            " One rare pull request with dozens of false comments could still break the target. \
             A cap on findings limits that harm: try `--set {}={cap}`.",
            Key::MaxFindings
        );
    }
    let subject = match &report.reviewer {
        Some(reviewer) => format!("Threshold for {reviewer}"),
        None => Key::MinConfidence.to_string(),
    };
    Some(super::answer(subject, verdict, tone, because))
}

fn at_or_above(threshold: Confidence) -> String {
    format!(" at {threshold} or above")
}

fn unrecorded(report: &ConfidenceReport) -> String {
    let least = report.recorded_from.filter(|&it| {
        it > report.current
            && report.reviewer.is_none()
            && report.current_standing != TargetStanding::Fails
    });
    let remark = |least| {
        format!(" There is nothing recorded under {least}, so a finding there may do worse.")
    };
    least.map(remark).unwrap_or_default()
}

fn precision(point: &CurvePoint, basis: LabelBasis) -> String {
    let found = point.totals.findings;
    let interval = range(point.precision_interval);
    let rate = or_undefined(point.precision, percent);
    let counts = format!("{} of {} findings are real", found.tp, point.published);
    match basis {
        _ if point.published == 0 => "it publishes nothing".into(),
        LabelBasis::Judge => format!(
            "the judge calls {} of the {} that it labelled real",
            found.tp,
            count(found.tp + found.fp, "finding")
        ),
        LabelBasis::Sample if point.precision != point.precision_upper => {
            format!("{interval} of its {} are real", count(point.published, "finding"))
        }
        LabelBasis::Sample if point.precision.is_none() => {
            format!("the sample has none of its {}", count(point.published, "finding"))
        }
        LabelBasis::Sample => {
            format!(
                "about {rate} of its {} are real ({interval})",
                count(point.published, "finding")
            )
        }
        LabelBasis::All if found.unlabelled == 0 => format!("{counts} ({rate}; {interval})"),
        LabelBasis::All => {
            format!("{counts} and {} unlabelled (precision {interval})", found.unlabelled)
        }
    }
}

/// What a change of threshold gives up, and for what.
fn trade(change: FindingsChange, break_even: Option<f64>, about: &str) -> String {
    let FindingsChange { gained, lost } = change;
    let amount =
        |findings: u64, noun: &str| match findings < FEWEST_TO_ESTIMATE && !about.is_empty() {
            true => format!("few {noun}s"),
            false => format!("{about}{}", count(findings, noun)),
        };
    let real = |counts: LabelCounts| amount(counts.tp, "real bug");
    let wrong = |counts: LabelCounts| amount(counts.fp, "false comment");
    let worth = |opening: &str, relation: &str| {
        let cost = |cost: f64| number(cost, if cost < 0.1 { 2 } else { 1 });
        let worth = |it| {
            format!(
                "{opening} worth it if a false comment costs {relation} than {} missed bugs",
                cost(it)
            )
        };
        break_even.map(worth).unwrap_or_default()
    };
    let unlabelled = |verb: &str, counts: LabelCounts| match counts.unlabelled {
        0 => String::new(),
        more => format!(". It also {verb} {}", count(more, "unlabelled finding")),
    };
    let none = LabelCounts::default();
    if gained == none && lost.fp > 0 && lost.tp == 0 && about.is_empty() {
        format!("avoids {} and drops no real bug{}", wrong(lost), unlabelled("drops", lost))
    } else if gained == none && lost.fp > 0 {
        format!(
            "drops {} to avoid {}{}{}",
            real(lost),
            wrong(lost),
            worth(";", "more"),
            unlabelled("drops", lost)
        )
    } else if gained == none && lost.tp > 0 && lost.unlabelled > 0 {
        let open = count(lost.unlabelled, "unlabelled finding");
        format!(
            "drops {} and {open}. Suppose that those are all false{}",
            real(lost),
            worth(": it is then", "more")
        )
    } else if lost == none && gained.tp > 0 {
        format!(
            "adds {} and {}{}{}",
            real(gained),
            wrong(gained),
            worth(";", "less"),
            unlabelled("adds", gained)
        )
    } else {
        cases::findings_change(change)
    }
}

fn neutral_verdicts(more: i64) -> String {
    match more {
        0 => String::new(),
        1.. => format!(" It leaves {} in doubt (a neutral verdict).", count(more, "more review")),
        _ => format!(" It leaves {} in doubt (a neutral verdict).", count(-more, "fewer review")),
    }
}

fn no_signal(cause: NoSignalCause, report: &ConfidenceReport) -> String {
    match cause {
        NoSignalCause::PoorRanking => {
            let auc = report.quality.roc_auc.zip(report.quality.roc_auc_interval);
            let auc = auc.filter(|_| report.labels.basis == LabelBasis::All);
            let auc =
                auc.map(|(auc, it)| format!(" (AUROC {auc:.2}, where 0.5 is chance; {:.2} to {:.2})", it.low, it.high));
            format!(
                "Real findings do not clearly get a higher confidence than false ones{}, so no stricter \
                 threshold is advised.",
                auc.unwrap_or_default()
            )
        }
        NoSignalCause::NoFalseFindings => {
            "No finding is labelled false, so there is nothing for a threshold to remove.".into()
        }
        NoSignalCause::UnlabelledFindings => {
            "Real findings do not clearly get a higher confidence than false and unlabelled ones, so no \
             stricter threshold is advised. `retrial label` lists the unlabelled."
                .into()
        }
        NoSignalCause::ConfidentFindingsFail => {
            "The most confident findings miss the target, and the less confident do no worse. \
             Find out why before you set any threshold."
                .into()
        }
    }
}
