//! The slider that tries each threshold, and lists what it gains and loses against the current one.

use itertools::Itertools;
use retrial_replay::{
    calibrate::{ConfidenceReport, CurvePoint},
    details::{ThresholdDetails, ThresholdedFinding},
    findings_change::{FindingsChange, LabelCounts},
    precision::LabelBasis,
};

use crate::{
    chart::Chart,
    document::{Slider, SliderList, SliderStop, Table},
    views::cases,
    words::{clipped, count, or_undefined, percent, range},
};

const LONGEST_TITLE: usize = 200;

pub(super) fn slider(
    report: &ConfidenceReport,
    details: &ThresholdDetails,
    chart: Option<Chart>,
) -> Slider {
    let points = details.thresholds.iter().filter_map(|&it| report.at(it)).collect_vec();
    let changes = &details.threshold_changes;
    let stops = points.iter().zip(changes).map(|(point, &change)| SliderStop {
        value: point.threshold.to_string(),
        x: point.threshold.get(),
        effect: effect(report, point, change),
    });
    let now = current_name(report);
    let gained = List {
        name: "Gained",
        which: format!(" that {now} holds back"),
        totals: changes.iter().map(|change| change.gained).collect(),
        has: |is_published, is_published_now| is_published && !is_published_now,
    };
    let lost = List {
        name: "Lost",
        which: format!(" that {now} publishes"),
        totals: changes.iter().map(|change| change.lost).collect(),
        has: |is_published, is_published_now| !is_published && is_published_now,
    };
    let published = List {
        name: "Published",
        which: String::new(),
        totals: points.iter().map(|point| point.totals.findings.into()).collect(),
        has: |is_published, _| is_published,
    };
    Slider {
        name: "threshold",
        heading: "Try another threshold".into(),
        stops: stops.collect(),
        start: details.current_threshold,
        chart,
        lists: [gained, lost, published].map(|list| list.at_each_threshold(details)).into(),
    }
}

/// Another tool's findings have passed no threshold of ours.
fn current_name(report: &ConfidenceReport) -> String {
    match report.reviewer {
        Some(_) => "the unfiltered reviewer".into(),
        None => format!("the current {}", report.current),
    }
}

fn effect(report: &ConfidenceReport, point: &CurvePoint, change: FindingsChange) -> String {
    let mut sentences = vec![format!("publishes {}.", count(point.published, "finding"))];
    if report.quality.n > 0 && point.published > 0 {
        let interval = point.precision_interval.map(|it| format!(" ({})", range(Some(it))));
        let basis = match report.labels.basis {
            LabelBasis::All => "",
            LabelBasis::Sample => ", estimated from the labelled sample",
            LabelBasis::Judge => ", by a model's labels",
        };
        sentences.push(format!(
            "Precision is {}{} and recall {}{basis}.",
            or_undefined(point.precision, percent),
            interval.unwrap_or_default(),
            or_undefined(point.recall, percent)
        ));
    }
    sentences.push(match report.at(report.current) == Some(point) {
        true => "That is what is published now.".into(),
        false => {
            format!("Against {}, it {}.", current_name(report), cases::findings_change(change))
        }
    });
    if ![change.gained, change.lost].contains(&LabelCounts::default()) {
        sentences.push("A review has room for only so many findings, and for one of two duplicates, so one can take another's place.".into());
    }
    sentences.join(" ")
}

struct List {
    name: &'static str,
    /// What follows "3 findings".
    which: String,
    /// Its findings at each threshold, with those that the page has no room for.
    totals: Vec<LabelCounts>,
    /// Whether it has a finding, given whether a threshold publishes it and the current one does.
    has: fn(bool, bool) -> bool,
}

impl List {
    fn at_each_threshold(self, details: &ThresholdDetails) -> SliderList {
        let mut table = Table::new(["label", "confidence", "severity", "case", "finding"]);
        let mut shown_at = Vec::new();
        let true_first = details.findings.iter().sorted_by_key(|it| it.real != Some(true));
        for found in true_first {
            let published = found.published.chars().map(|digit| digit == '1').collect_vec();
            let now = published[details.current_threshold];
            let shown = published.iter().map(|&at| (self.has)(at, now)).collect_vec();
            if shown.contains(&true) {
                table.add_row(false, cells(found));
                shown_at.push(shown);
            }
        }
        let captions = self.totals.iter().enumerate().map(|(stop, &totals)| {
            self.caption(totals, shown_at.iter().filter(|shown| shown[stop]).count() as u64)
        });
        SliderList { name: self.name, captions: captions.collect(), table, shown_at }
    }

    fn caption(&self, totals: LabelCounts, listed: u64) -> String {
        let all = totals.tp + totals.fp + totals.unlabelled;
        if all == 0 {
            return String::new();
        }
        let lack_of_room = if listed < all {
            format!(" This page has room for {listed} of them.")
        } else {
            String::new()
        };
        format!(
            "{}{} ({}).{lack_of_room}",
            count(all, "finding"),
            self.which,
            cases::findings(totals)
        )
    }
}

fn cells(found: &ThresholdedFinding) -> [String; 5] {
    [
        cases::label(found.real).into(),
        found.confidence.to_string(),
        found.severity.iter().join(""),
        clipped(&found.case, LONGEST_TITLE).into(),
        clipped(&found.title, LONGEST_TITLE).into(),
    ]
}
