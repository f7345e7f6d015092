//! The cap, the per-severity thresholds and the clean controls.

use itertools::Itertools;
use retrial_harness::policy::Key;
use retrial_replay::calibrate::{Calibration, HeldOut};

use super::{NOT_ENOUGH, answer};
use crate::{
    document::{Answer, Section, Tone},
    views::cases,
    words::{p_value, share},
};

pub(super) const BY_SEVERITY: &str = "verification.min_confidence_by_severity";

fn choice(fit: &HeldOut) -> String {
    let short = |setting: &retrial_harness::policy::Setting| match setting.key() {
        Key::MinConfidenceFor(severity) => format!("{severity} {}", setting.value()),
        _ => setting.value().to_string(),
    };
    fit.choice.0.iter().map(short).join(", ")
}

fn effect(fit: &HeldOut) -> String {
    cases::findings_change(fit.findings)
}

pub(super) fn answers(calibration: &Calibration) -> Vec<Answer> {
    let report = &calibration.publication;
    let policy = &calibration.policy.verification;
    let own = policy
        .min_confidence_by_severity
        .iter()
        .map(|(severity, threshold)| format!("{severity} {threshold}"))
        .join(", ");
    let settings = [
        (
            BY_SEVERITY.to_owned(),
            if own.is_empty() { "unset".into() } else { own },
            &report.by_severity,
        ),
        (Key::MaxFindings.to_string(), policy.max_findings.to_string(), &report.max_findings),
    ];
    let answers = settings.into_iter().filter_map(|(key, current, fit)| {
        let fit = fit.as_ref()?;
        Some(match fit.recommended {
            true => answer(
                key,
                format!("{current} -> {}", choice(fit)),
                Tone::Act,
                format!("On pull requests that it was not chosen on, it also {}.", effect(fit)),
            ),
            false => answer(
                key,
                format!("{current}, {NOT_ENOUGH}"),
                Tone::Unknown,
                "No other value clearly does better on pull requests that it was not chosen on.",
            ),
        })
    });
    answers.collect()
}

pub(super) fn section(calibration: &Calibration) -> Section {
    let report = &calibration.publication;
    let mut section = Section::new("Thresholds by severity, and the most findings a review posts");
    let fits =
        [("thresholds by severity", &report.by_severity), ("max_findings", &report.max_findings)];
    let fits = fits.into_iter().filter_map(|(name, fit)| Some((name, fit.as_ref()?))).collect_vec();
    section.list(fits.iter().map(|(name, fit)| match fit.choice.0.is_empty() {
        true => format!("No other {name} would do better on this data."),
        false => format!(
            "The best {name} on this data: {}. On other pull requests, such a choice {} (p-value {}), with precision {}. {}",
            choice(fit), effect(fit), p_value(fit.p_value), share(fit.precision),
            if fit.recommended { "Recommended." } else { "Not recommended." }
        ),
    }));
    if !fits.is_empty() {
        section.say("Each is chosen on four fifths of the pull requests and scored on the rest, five times over, on top of the advised threshold.");
    }
    if report.clean_controls.of > 0 {
        let advised =
            report.clean_controls_recommended.filter(|then| *then != report.clean_controls);
        let advised = advised
            .map(|then| format!(", and {} at the advised threshold", share(then)))
            .unwrap_or_default();

        section.say(format!(
            "Of the pull requests that are labelled as having no bug, {} get a comment{advised}.",
            share(report.clean_controls)
        ));
    }
    section
}
