//! What each policy of a sweep trades for what.

use itertools::Itertools;
use retrial_replay::sweep::{Sweep, SweepRow};

use crate::chart::{Chart, ChartData, Plot, Point, Scale, Series, SeriesStyle};

pub(super) fn charts(sweep: &Sweep) -> Vec<Chart> {
    /// Points beyond this many would only cover each other.
    const POINTS: usize = 1500;
    let chart = |title: &str, axes, point: &dyn Fn(&SweepRow) -> Option<(u64, u64)>| {
        let points = |front| {
            sweep
                .policies
                .iter()
                .filter(|row| row.pareto == front)
                .filter_map(point)
                .unique()
                .take(POINTS)
                .collect_vec()
        };
        let front = points(true);
        let rest = points(false);
        let marked = super::marked(sweep).into_iter();
        let marked = marked.filter_map(|(row, name)| Some((point(row)?, name))).collect_vec();
        let extent = |part: fn(&(u64, u64)) -> u64| {
            let all = front.iter().chain(&rest).chain(marked.iter().map(|(point, _)| point));
            let (low, high) = all.map(part).minmax().into_option()?;
            (low < high).then_some(Scale::Whole(low as f64, high as f64))
        };
        let dots = |name, points: &[(u64, u64)]| {
            Series::new(name, SeriesStyle::Dots, points.iter().map(|&(x, y)| (x as f64, y as f64)))
        };
        let series = [dots("beaten by another", &rest), dots("not beaten", &front)];
        let mut series: Vec<_> = series.into_iter().filter(|it| !it.points.is_empty()).collect();
        let ringed = marked.iter().map(|&((x, y), name)| Point {
            note: name.into(),
            ..Point::from((x as f64, y as f64))
        });
        series.push(Series::new("", SeriesStyle::Rings, ringed));
        let plot = Plot {
            x: extent(|p| p.0)?,
            y: extent(|p| p.1)?,
            series,
            marks: Vec::new(),
            small: false,
        };
        Some(Chart::new(title, axes, ChartData::Plot(plot)))
    };
    let charts = [
        chart(
            "True findings against the rest",
            ["false or unlabelled findings", "true findings"],
            &|row| {
                row.reviews
                    .map(|reviews| (reviews.totals.findings.doubtful(), reviews.totals.findings.tp))
            },
        ),
        chart(
            "Serious findings missed against rounds",
            ["rounds spent", "P0 and P1 findings missed"],
            &|row| row.loops.map(|loops| (loops.rounds, loops.serious_missed)),
        ),
        chart("Completed transcripts against requests", ["requests", "completed"], &|row| {
            row.transcripts.map(|all| (all.model_requests, all.completed))
        }),
    ];
    charts.into_iter().flatten().collect()
}
