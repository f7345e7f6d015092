//! What each threshold does.

mod reliability;
mod slider;

use itertools::Itertools;
use retrial_replay::{
    calibrate::{Calibration, ConfidenceReport, CurvePoint},
    details::Details,
    precision::LabelBasis,
    stats::Interval,
};

pub(super) use self::reliability::reliability;
use crate::{
    chart::{Chart, ChartData, Plot, Point, Scale, Series, SeriesStyle},
    document::{Block, Section, Table},
    views::cases,
    words::{or_undefined, percent, range},
};

const THRESHOLDS: &str = "Confidence threshold";

pub(super) fn thresholds(calibration: &Calibration, details: Option<&Details>) -> Section {
    let report = &calibration.confidence;
    if report.curve.is_empty() {
        return Section::without_data(
            THRESHOLDS,
            "This needs findings with confidences: a Gaston run artifact, a recording, or a CSV with case, finding, confidence and label.",
        );
    }
    let mut section = Section::new(THRESHOLDS);
    let mut charts = charts(calibration).into_iter();
    if let Some(details) = details.filter(|it| !it.by_threshold.findings.is_empty()) {
        section.blocks.push(Block::Slider(slider::slider(
            report,
            &details.by_threshold,
            charts.next(),
        )));
    }
    table(report, &mut section);
    let remarks = [
        report.recorded_from.filter(|&least| least > report.current || least.get() > 0.5).map(|least| format!("Nothing is recorded under {least}, so no lower threshold has a row.")),
        (report.quality.n > 0).then(|| match report.labels.basis {
            LabelBasis::Judge => "True, false, precision and recall rest on a model's labels, which nobody has checked.",
            LabelBasis::Sample => "True and false count a person's labels. Precision and recall are estimates for all findings, from the random sample.",
            LabelBasis::All if report.quality.unlabelled > 0 => "Precision takes findings without a person's label as false, and so does the low end of its interval. The high end takes them as true.",
            LabelBasis::All => "Every finding has a label.",
        }.into()),
        (report.bugs > 0).then(|| format!("Recall is the share of the {}{} known bugs that is published. Bugs that nobody found are not counted.", super::labels::about(&report.labels), report.bugs)),
        report.unseen_kind_rate.map(|rate| format!(
            "This holds for this model and prompt, on pull requests like the {} with labels. A kind of pull request that makes up less than {} of yours may not be among them.",
            report.quality.cases, percent(rate)
        )),
        (report.quality.n > 0).then(|| "The interval is where the precision on all such pull requests is likely to lie. It is approximate, and allows for findings of one pull request being alike.".into()),
    ];
    section.list(remarks.into_iter().flatten());
    section.charts(charts);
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
        ("precision", has_labels, |point| or_undefined(point.precision, percent)),
        ("interval", has_labels && report.labels.basis != LabelBasis::Judge, |point| {
            range(point.precision_interval)
        }),
        ("recall", has_labels, |point| or_undefined(point.recall, percent)),
        ("published", true, |point| point.published.to_string()),
        ("true", has_labels, |point| point.totals.findings.tp.to_string()),
        ("false", has_labels, |point| point.totals.findings.fp.to_string()),
        ("success", has_verdicts, |point| point.totals.verdicts.success.to_string()),
        ("neutral", has_verdicts, |point| point.totals.verdicts.neutral.to_string()),
        ("failure", has_verdicts, |point| point.totals.verdicts.failure.to_string()),
        ("unknown", report.curve.iter().any(|p| p.totals.verdicts.unknown > 0), |point| {
            point.totals.verdicts.unknown.to_string()
        }),
    ];
    let columns = columns.into_iter().filter(|(_, shown, _)| *shown).collect_vec();
    let mut table = Table::new([""].into_iter().chain(columns.iter().map(|(name, ..)| *name)));
    for point in points {
        let cells = columns.iter().map(|(_, _, cell)| cell(point));
        table.add_row(!mark(point).is_empty(), [mark(point)].into_iter().chain(cells));
    }
    section.blocks.push(Block::Table(table));
    if has_verdicts {
        section.say(cases::MERGE_VERDICTS);
    }
}

fn point(x: f64, y: f64, interval: Option<Interval>) -> Point {
    Point { x, y, range: interval.map(|Interval { low, high }| (low, high)), note: String::new() }
}

fn charts(calibration: &Calibration) -> Vec<Chart> {
    let report = &calibration.confidence;
    let x = Scale::Between(report.curve[0].threshold.get(), 1.0);
    let marks = [(Some(report.current), "current"), (report.recommended, "advised")];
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
        chart("Precision and recall at each threshold", "share of findings, with interval", series)
    });
    let verdicts = report.curve[0].neutral_rate.is_some().then(|| {
        let series = vec![
            line("neutral", &|p| (p.neutral_rate, None)),
            line("failure", &|p| (p.failure_rate, None)),
        ];
        chart("Merge verdicts at each threshold", "share of reviews", series)
    });
    quality.into_iter().chain(verdicts).collect()
}
