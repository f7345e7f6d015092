//! How far the confidences can be believed.

use retrial_replay::{calibrate::ConfidenceReport, precision::LabelBasis};

use super::point;
use crate::{
    chart::{Chart, ChartData, Plot, Point, Scale, Series, SeriesStyle},
    document::Section,
    words::{count, number, percent, range},
};

const HEADING: &str = "Reliability of confidences";

pub(in crate::views::calibrate) fn reliability(confidence: &ConfidenceReport) -> Section {
    let report = &confidence.quality;
    let Some((brier, ece)) = report.brier.zip(report.ece) else {
        return Section::without_data(
            HEADING,
            "This needs findings labelled both true and false: fill in a sheet from `retrial label`, or pass --labels-complete.",
        );
    };
    let mut section = Section::new(HEADING);
    let left_out = if report.unlabelled > 0 {
        format!(" It leaves out {} without a label, which may differ.", report.unlabelled)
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
        LabelBasis::Judge => ", labelled by a model that nobody has checked",
    };
    section.say(format!(
        "The reviewer's stated confidence is off by {} points on average (ECE {ece:.3}). That is over {basis}{whose}.{left_out}",
        number(ece * 100.0, 0)
    ));

    let low = report.reliability[0].above;
    let bins = report.reliability.iter().map(|bin| Point {
        note: bin.count.to_string(),
        ..point(bin.mean_confidence, bin.share_true, bin.interval)
    });
    let series = vec![
        Series::new("findings", SeriesStyle::Dots, bins),
        Series::new(
            "trend",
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
        "How often each stated confidence is true",
        ["stated confidence", "share labelled true"],
        ChartData::Plot(plot),
    )]);
    section.table(
        ["confidence", "findings", "average stated", "labelled true", "interval"],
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
    let ranking = report.roc_auc.zip(report.roc_auc_interval).map(|(auc, interval)| {
        format!(
            "A true finding gets a higher confidence than a false one {} of the time (AUROC; {}).",
            percent(auc),
            range(Some(interval))
        )
    });
    let average = report
        .average_precision
        .map(|it| format!("Average precision over all thresholds is {}.", percent(it)));
    let error = format!(
        "The mean squared error of the confidences (Brier score) is {brier:.3}; 0 is perfect."
    );
    section.list(ranking.into_iter().chain(average).chain([error]));
    section
}
