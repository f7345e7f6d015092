//! What each threshold does, and how far the confidences can be believed.

use itertools::Itertools;
use retrial_replay::{
    calibrate::{Calibration, ConfidenceReport, CurvePoint},
    details::Details,
    precision::LabelBasis,
    stats::Interval,
};

use crate::{
    chart::{Chart, ChartData, Plot, Point, Scale, Series, SeriesStyle},
    document::{Block, Section, Slider, Table},
    views::cases,
    words::{self, count, or_undefined, percent, range},
};

const THRESHOLDS: &str = "Confidence threshold";
const RELIABILITY: &str = "Reliability of confidences";

pub(super) fn thresholds(calibration: &Calibration, details: Option<&Details>) -> Section {
    let report = &calibration.confidence;
    if report.curve.is_empty() {
        return Section::without_data(
            THRESHOLDS,
            "This needs findings with confidences: a Gaston run artifact, a recording, or a CSV with case, finding, confidence and label.",
        );
    }
    let mut section = Section::new(THRESHOLDS);
    section.charts(charts(calibration));
    table(report, &mut section);
    let remarks = [
        report.recorded_from.filter(|&least| least > report.current || least.get() > 0.5).map(|least| format!("Nothing is recorded under {least}, so no lower threshold has a row.")),
        (report.quality.n > 0).then(|| match report.labels.basis {
            LabelBasis::Judge => "True, false, precision and recall are by the judge, unchecked.",
            LabelBasis::Sample => "True and false count a person's labels. Precision and recall are estimates for all findings, from the random sample.",
            LabelBasis::All if report.quality.unlabelled > 0 => "Precision takes findings without a person's label as false, and so does the low end of its interval. The high end takes them as true.",
            LabelBasis::All => "Every finding has a label.",
        }.into()),
        (report.bugs > 0).then(|| format!("Recall is the share of all known bugs that is published. There are {}{}, and bugs that nobody found are not among them.", super::labels::about(&report.labels), report.bugs)),
        report.unseen_kind_rate.map(|rate| format!(
            "The test is approximate, and holds for this model, prompt and kind of pull request. These {} may lack a kind that makes up as much as {} of all.",
            count(report.quality.cases, "labelled pull request"), percent(rate)
        )),
        (report.quality.n > 0).then(|| format!("Intervals: {}.", report.interval_method)),
    ];
    section.list(remarks.into_iter().flatten());
    if let Some(details) = details.filter(|details| !details.findings.is_empty()) {
        section.blocks.push(Block::Slider(slider(report, details)));
        let left_out = format!(
            "The list leaves out {}. The totals count them all.",
            count(details.findings_left_out, "more finding")
        );
        section.blocks.extend((details.findings_left_out > 0).then_some(Block::Omission(left_out)));
    }
    section
}

fn table(report: &ConfidenceReport, section: &mut Section) {
    let is_round =
        |point: &CurvePoint| (point.threshold.get() * 20.0).round() / 20.0 == point.threshold.get();
    let mark = |point: &CurvePoint| {
        let marks = [
            (point.threshold == report.current, "current"),
            (Some(point.threshold) == report.recommended, "advised"),
        ];
        marks.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word).join(", ")
    };
    let points = report
        .curve
        .iter()
        .filter(|point| is_round(point) && point.threshold.get() < 1.0 || !mark(point).is_empty());
    let has_labels = report.quality.n > 0;
    let has_verdicts = report.curve[0].totals.verdicts.reviews() > 0;
    type CurveColumn = (&'static str, bool, fn(&CurvePoint) -> String);
    let columns: [CurveColumn; 11] = [
        ("threshold", true, |point| point.threshold.to_string()),
        ("published", true, |point| point.published.to_string()),
        ("true", has_labels, |point| point.totals.findings.tp.to_string()),
        ("false", has_labels, |point| point.totals.findings.fp.to_string()),
        ("precision", has_labels, |point| or_undefined(point.precision, percent)),
        ("interval", has_labels && report.labels.basis != LabelBasis::Judge, |point| {
            range(point.precision_interval)
        }),
        ("recall", has_labels, |point| or_undefined(point.recall, percent)),
        ("success", has_verdicts, |point| point.totals.verdicts.success.to_string()),
        ("neutral", has_verdicts, |point| point.totals.verdicts.neutral.to_string()),
        ("failure", has_verdicts, |point| point.totals.verdicts.failure.to_string()),
        ("unknown", report.curve.iter().any(|p| p.totals.verdicts.unknown > 0), |point| {
            point.totals.verdicts.unknown.to_string()
        }),
    ];
    let columns = columns.into_iter().filter(|(_, shown, _)| *shown).collect_vec();
    let rows = points.map(|point| {
        columns.iter().map(|(_, _, cell)| cell(point)).chain([mark(point)]).collect_vec()
    });
    section.table(columns.iter().map(|(name, ..)| *name).chain([""]), rows);
    if has_verdicts {
        section.say("Success, neutral and failure are merge verdicts. A finding that the threshold withholds turns its review neutral.");
    }
}

fn point(x: f64, y: f64, interval: Option<Interval>) -> Point {
    Point { x, y, range: interval.map(|Interval { low, high }| (low, high)), note: String::new() }
}

fn charts(calibration: &Calibration) -> Vec<Chart> {
    let report = &calibration.confidence;
    let x = Scale::Between(report.curve[0].threshold.get(), 1.0);
    let marks = [(Some(report.current), "current"), (report.recommended, "recommended")];
    let marks = marks
        .into_iter()
        .filter_map(|(at, name)| Some((at?.get(), format!("{name} {}", at?))))
        .collect_vec();
    type ValueWithInterval = (Option<f64>, Option<Interval>);
    let line = |name, value: &dyn Fn(&CurvePoint) -> ValueWithInterval| {
        Series::new(
            name,
            SeriesStyle::Line,
            report
                .curve
                .iter()
                .filter_map(|p| Some(point(p.threshold.get(), value(p).0?, value(p).1))),
        )
    };
    let chart = |title, y_label, series| {
        let plot = Plot { x, y: Scale::Percent, series, marks: marks.clone(), small: false };
        Chart::new(title, ["verification.min_confidence", y_label], ChartData::Plot(plot))
    };
    let target = calibration.options.target_precision;
    let quality = (report.quality.n > 0).then(|| {
        let series = vec![
            line("precision", &|p| (p.precision, p.precision_interval)),
            line("recall", &|p| (p.recall, p.recall_interval)),
            Series::new(
                "target",
                SeriesStyle::Reference,
                [(report.curve[0].threshold.get(), target), (1.0, target)],
            ),
        ];
        chart("Precision and recall against threshold", "share of findings, with interval", series)
    });
    let verdicts = report.curve[0].neutral_rate.is_some().then(|| {
        let series = vec![
            line("neutral", &|p| (p.neutral_rate, None)),
            line("failure", &|p| (p.failure_rate, None)),
        ];
        chart("Merge verdicts against threshold", "share of reviews", series)
    });
    quality.into_iter().chain(verdicts).collect()
}

fn slider(report: &ConfidenceReport, details: &Details) -> Slider {
    let stops =
        details.thresholds.iter().filter_map(|&threshold| report.at(threshold)).map(|point| {
            let quality = format!(
                ": {}. Precision {} ({}), recall {}",
                cases::findings(point.totals.findings),
                or_undefined(point.precision, percent),
                range(point.precision_interval),
                or_undefined(point.recall, percent)
            );
            let quality =
                if report.quality.n > 0 && point.published > 0 { quality.as_str() } else { "" };
            (
                point.threshold.to_string(),
                format!("publishes {}{quality}.", count(point.published, "finding")),
            )
        });
    let rows = details.findings.iter().map(|found| {
        vec![
            found.confidence.to_string(),
            cases::label(found.real).into(),
            found.severity.iter().join(""),
            found.case.clone(),
            found.title.clone(),
        ]
    });
    Slider {
        label: "Threshold".into(),
        stops: stops.collect(),
        start: details.thresholds.partition_point(|&threshold| threshold < report.current),
        table: Table {
            columns: ["confidence", "label", "severity", "case", "finding"]
                .map(String::from)
                .into(),
            rows: rows.collect(),
        },
        states: details.findings.iter().map(|found| found.published.clone()).collect(),
    }
}

pub(super) fn reliability(confidence: &ConfidenceReport) -> Section {
    let report = &confidence.quality;
    let Some((brier, ece)) = report.brier.zip(report.ece) else {
        return Section::without_data(
            RELIABILITY,
            "This needs findings labelled both true and false: fill in a sheet from `retrial label`, or pass --labels-complete.",
        );
    };
    let mut section = Section::new(RELIABILITY);
    let auc = report
        .roc_auc
        .zip(report.roc_auc_interval)
        .map(|(auc, i)| format!("AUROC {auc:.3} ({:.3} to {:.3})", i.low, i.high));
    let scores = [
        Some(format!("Brier {brier:.3}")),
        Some(format!("ECE {ece:.3}")),
        auc,
        report.average_precision.map(|ap| format!("average precision {ap:.3}")),
    ];
    let left_out = if report.unlabelled > 0 {
        format!(" That leaves out {} unlabelled, which may differ.", report.unlabelled)
    } else {
        String::new()
    };
    let basis = format!(
        "{} on {}",
        count(report.n, "labelled finding"),
        count(report.cases, "pull request")
    );
    let whose = match confidence.labels.basis {
        LabelBasis::All => "",
        LabelBasis::Sample => " of the random sample",
        LabelBasis::Judge => ", by the judge, unchecked",
    };
    section.say(format!(
        "{}, over {basis}{whose}.{left_out}",
        words::and(scores.into_iter().flatten())
    ));

    let low = report.reliability[0].above;
    let bins = report.reliability.iter().map(|bin| Point {
        note: format!("n={}", bin.count),
        ..point(bin.mean_confidence, bin.share_true, bin.interval)
    });
    let series = vec![
        Series::new("bins", SeriesStyle::Dots, bins),
        Series::new(
            "isotonic fit",
            SeriesStyle::Line,
            report.isotonic.iter().map(|corner| (corner.confidence, corner.share_true)),
        ),
        Series::new("perfect", SeriesStyle::Reference, [(low, low), (1.0, 1.0)]),
    ];
    let plot = Plot {
        x: Scale::Between(low, 1.0),
        y: Scale::Percent,
        series,
        marks: Vec::new(),
        small: false,
    };
    section.charts([Chart::new(
        "Reliability diagram",
        ["stated confidence", "share labelled true"],
        ChartData::Plot(plot),
    )]);
    section.table(
        ["confidence", "findings", "stated", "true", "interval"],
        report.reliability.iter().map(|bin| {
            [
                format!("{:.1} to {:.1}", bin.above, bin.up_to),
                bin.count.to_string(),
                percent(bin.mean_confidence),
                percent(bin.share_true),
                range(bin.interval),
            ]
        }),
    );
    section
}
