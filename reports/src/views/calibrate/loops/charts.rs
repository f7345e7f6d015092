//! The charts of the loops.

use itertools::Itertools;
use retrial_replay::{
    calibrate::{Calibration, ConvergedBy, GridCell, RecordingEndings},
    details::Trajectory,
    run::LoopEnding,
};

use super::mark;
use crate::chart::{
    Chart, ChartData, HeatMap, HeatMapCell, Plot, Point, Scale, Series, SeriesStyle,
};

pub(super) fn heat_maps(calibration: &Calibration) -> [Chart; 2] {
    let report = &calibration.convergence;
    let windows = report.grid.iter().map(|cell| cell.stall_window).dedup().collect_vec();
    let bounds = report.grid.iter().map(|cell| cell.max_rounds).unique().collect_vec();
    let heat_map = |title, value: fn(&GridCell) -> i64| {
        let cells = report
            .grid
            .iter()
            .map(|cell| HeatMapCell { value: value(cell), mark: mark(calibration, cell) })
            .collect();
        let [columns, rows] =
            [&bounds, &windows].map(|values| values.iter().map(ToString::to_string).collect());
        Chart::new(
            title,
            ["convergence.max_rounds", "convergence.stall_window"],
            ChartData::HeatMap(HeatMap { columns, rows, cells }),
        )
    };
    let cut_title = if report.grid.iter().any(|cell| cell.effect.maybe_cut > 0) {
        "Loops given up too soon, at worst"
    } else {
        "Loops given up too soon"
    };
    [
        heat_map("Cost saved, in rounds", |cell| cell.cost_saved.round() as i64),
        heat_map(cut_title, |cell| cell.effect.cuts() as i64),
    ]
}

pub(super) fn trajectory(course: &Trajectory) -> Chart {
    let points = (1..)
        .zip(&course.measures)
        .filter_map(|(round, measure)| Some((f64::from(round), (*measure)? as f64)));
    let highest = course.measures.iter().flatten().max().copied().unwrap_or(0).max(1);
    let mark = |policy, ending: LoopEnding| {
        Some((f64::from(ending.round?), format!("{policy}: {}", ending.outcome)))
    };
    let recommended = course
        .recommended
        .filter(|&ending| ending != course.current)
        .and_then(|ending| mark("advised", ending));
    let plot = Plot {
        x: Scale::Whole(1.0, course.measures.len() as f64),
        y: Scale::Whole(0.0, highest as f64),
        series: vec![Series::new("", SeriesStyle::Path, points.take(200))],
        marks: mark("current", course.current).into_iter().chain(recommended).collect(),
        small: true,
    };
    Chart::new(format!("Loop {}", course.id), ["round", "weighted findings"], ChartData::Plot(plot))
}

pub(super) fn converged_by_round(endings: &RecordingEndings) -> Chart {
    let line = |name, rate: fn(&ConvergedBy) -> f64| {
        Series::new(
            name,
            SeriesStyle::Path,
            endings
                .converged_by
                .iter()
                .take(200)
                .map(|by| Point::from((f64::from(by.round), rate(by)))),
        )
    };
    let last = endings.converged_by.iter().take(200).next_back().map_or(2, |by| by.round.max(2));
    let series =
        vec![line("at least", |by| by.rate_at_least), line("at most", |by| by.rate_at_most)];
    let plot = Plot {
        x: Scale::Whole(1.0, last.into()),
        y: Scale::Percent,
        series,
        marks: Vec::new(),
        small: false,
    };
    Chart::new("Loops converged by each round", ["round", "share of loops"], ChartData::Plot(plot))
}
