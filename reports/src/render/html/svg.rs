//! Charts as inline SVG. Colours come from the page's style sheet, so they follow its theme.

use itertools::Itertools;
use maud::{Markup, html};

use super::text;
use crate::{
    chart::{Bar, Chart, ChartData, HeatMap, Plot, Point, Scale, Series, SeriesStyle},
    document::Slider,
    words::number,
};

#[derive(Clone, Copy)]
struct DrawingArea {
    width: f64,
    height: f64,
    left: f64,
    top: f64,
}

impl DrawingArea {
    fn right(self) -> f64 {
        self.width - 14.0
    }

    fn bottom(self) -> f64 {
        self.height - 38.0
    }
}

/// A coordinate, with no more digits than a screen can show.
fn at(coordinate: f64) -> String {
    number(coordinate, 1)
}

/// A plot marks the position of `slider`, if it has one.
pub(super) fn figure(chart: &Chart, slider: Option<&Slider>) -> Markup {
    let wide = DrawingArea { width: 420.0, height: 290.0, left: 56.0, top: 26.0 };
    let area = match &chart.data {
        ChartData::Plot(Plot { small: true, .. }) => {
            DrawingArea { width: 270.0, height: 180.0, top: 8.0, ..wide }
        }
        ChartData::Plot(_) => wide,
        ChartData::Bars(bars) => {
            DrawingArea { height: 26.0 * bars.len() as f64 + 44.0, left: 150.0, top: 6.0, ..wide }
        }
        ChartData::HeatMap(map) => {
            DrawingArea { height: 32.0 * map.rows.len() as f64 + 64.0, left: 40.0, ..wide }
        }
    };
    let area = DrawingArea { height: area.height.max(170.0), ..area };
    let middle = (area.top + area.bottom()) / 2.0;
    html! {
        figure {
            figcaption { (text(&chart.title)) }
            svg role="img" viewBox={ "0 0 " (area.width) " " (area.height) } {
                title { (text(&chart.title)) }
                @match &chart.data {
                    ChartData::Plot(own) => (plot(own, area, slider)),
                    ChartData::Bars(own) => (bars(own, area)),
                    ChartData::HeatMap(own) => (heat_map(own, area)),
                }
                text x=(at((area.left + area.right()) / 2.0)) y=(area.height - 5.0) text-anchor="middle" { (chart.x_label) }
                text transform={ "translate(11 " (at(middle)) ") rotate(-90)" } text-anchor="middle" { (chart.y_label) }
            }
        }
    }
}

/// Maps an axis's values to coordinates.
#[derive(Clone, Copy)]
struct AxisMapping {
    scale: Scale,
    from: f64,
    to: f64,
}

impl AxisMapping {
    fn extent(self) -> (f64, f64) {
        match self.scale {
            Scale::Percent => (0.0, 1.0),
            Scale::Between(low, high) | Scale::Whole(low, high) => (low, high.max(low + 1e-9)),
        }
    }

    fn place(self, value: f64) -> f64 {
        let (low, high) = self.extent();
        self.from + (self.to - self.from) * ((value - low) / (high - low)).clamp(0.0, 1.0)
    }

    /// About five round values, with their coordinates and labels.
    fn ticks(self) -> impl Iterator<Item = (String, String)> {
        let (low, high) = self.extent();
        let rough = (high - low) / 5.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .map(|m| m * power)
            .into_iter()
            .find(|&step| step >= rough * 0.999)
            .unwrap_or(rough);
        let step = if matches!(self.scale, Scale::Whole(..)) { step.max(1.0) } else { step };
        let values = ((low / step - 1e-6).ceil() as i64..=(high / step + 1e-6) as i64)
            .map(move |index| index as f64 * step);
        values.map(move |value| match self.scale {
            Scale::Percent => (at(self.place(value)), format!("{}%", number(value * 100.0, 0))),
            _ => (at(self.place(value)), number(value, 3)),
        })
    }
}

fn class(index: usize, series: &Series) -> String {
    if series.style == SeriesStyle::Reference {
        "reference".into()
    } else {
        format!("series-{}", index % 2)
    }
}

fn plot(plot: &Plot, area: DrawingArea, slider: Option<&Slider>) -> Markup {
    // Marks are named in the legend, where they cannot cover the data or each other.
    let mark_rows = if plot.small { 2.0 } else { plot.marks.len().min(1) as f64 };
    let x = AxisMapping { scale: plot.x, from: area.left, to: area.right() };
    let y = AxisMapping { scale: plot.y, from: area.bottom(), to: area.top + 15.0 * mark_rows };
    let named = plot.series.iter().enumerate().filter(|(_, series)| !series.name.is_empty());
    let legend = named.scan(area.left, |next, (index, series)| {
        let width = 38.0 + 6.2 * series.name.len() as f64;
        Some((std::mem::replace(next, *next + width), index, series))
    });
    let mark = |class: &str, index: usize, value: f64, label: &str| {
        let position = at(x.place(value));
        let (left, row) = match plot.small {
            true => (area.left, 8.0 + 14.0 * index as f64),
            false => (area.left + 116.0 * index as f64, 26.0),
        };
        html! {
            line class=(class) x1=(position) x2=(position) y1=(y.to) y2=(area.bottom()) {}
            line class=(class) x1=(left) x2=(left + 18.0) y1=(row) y2=(row) {}
            text x=(left + 22.0) y=(row + 4.0) { (label) }
        }
    };
    html! {
        @for (y, label) in y.ticks() {
            line.grid x1=(area.left) x2=(area.right()) y1=(y) y2=(y) {}
            text x=(area.left - 6.0) y=(y) dy="4" text-anchor="end" { (label) }
        }
        @for (x, label) in x.ticks() { text x=(x) y=(area.bottom() + 16.0) text-anchor="middle" { (label) } }
        @for (index, own) in plot.series.iter().enumerate() { g class=(class(index, own)) { (series(own, x, y)) } }
        @if let Some(slider) = slider {
            @for (index, stop) in slider.stops.iter().enumerate() {
                g data-stop=(index) hidden[index != slider.start] {
                    (mark("cursor", plot.marks.len(), stop.x, &format!("slider {}", stop.value)))
                }
            }
        }
        @for (index, (value, label)) in plot.marks.iter().enumerate() { (mark(&format!("mark mark-{index}"), index, *value, label)) }
        @for (left, index, own) in legend {
            g class=(class(index, own)) {
                @if own.style == SeriesStyle::Dots { circle.fill cx=(at(left + 12.0)) cy="10" r="3.5" {} }
                @else { line.line x1=(at(left)) x2=(at(left + 18.0)) y1="10" y2="10" {} }
                text x=(at(left + 22.0)) y="14" { (own.name) }
            }
        }
    }
}

fn series(series: &Series, x: AxisMapping, y: AxisMapping) -> Markup {
    let pair = |(across, up): (f64, f64)| format!("{},{}", at(x.place(across)), at(y.place(up)));
    let ranged = || series.points.iter().filter_map(|point| Some((point.x, point.range?)));
    let band = ranged()
        .map(|(x, (_, high))| (x, high))
        .chain(ranged().rev().map(|(x, (low, _))| (x, low)));
    html! {
        @match series.style {
            SeriesStyle::Rings => {}
            SeriesStyle::Dots => {
                @for (across, (low, high)) in ranged() { polyline.line points={ (pair((across, low))) " " (pair((across, high))) } {} }
            }
            SeriesStyle::Line | SeriesStyle::Path | SeriesStyle::Reference => {
                @if ranged().next().is_some() { polygon.band points=(band.map(pair).join(" ")) {} }
                polyline.line points=(series.points.iter().map(|point| pair((point.x, point.y))).join(" ")) {}
            }
        }
        @for point in &series.points { (dot(point, series.style, x, y)) }
    }
}

fn dot(point: &Point, style: SeriesStyle, x: AxisMapping, y: AxisMapping) -> Markup {
    const ROOM_FOR_A_NOTE: f64 = 90.0;
    let (class, radius) = match style {
        SeriesStyle::Dots => ("fill", 3.5),
        SeriesStyle::Path => ("fill", 2.2),
        SeriesStyle::Rings => ("mark", 7.0),
        SeriesStyle::Line | SeriesStyle::Reference => return html! {},
    };
    let across = x.place(point.x);
    let up = y.place(point.y);
    let gap = radius + 2.5;
    let (note_x, anchor) = match across - x.from > ROOM_FOR_A_NOTE {
        true => (across - gap, "end"),
        false => (across + gap, "start"),
    };
    html! {
        circle class=(class) cx=(at(across)) cy=(at(up)) r=(radius) {}
        @if !point.note.is_empty() {
            text.ink.halo x=(at(note_x)) y=(at((up - 6.0).clamp(y.to + 12.0, y.from - 6.0))) text-anchor=(anchor) { (point.note) }
        }
    }
}

fn bars(bars: &[Bar], area: DrawingArea) -> Markup {
    let longest = bars.iter().map(|bar| bar.value).fold(1.0, f64::max);
    let x =
        AxisMapping { scale: Scale::Whole(0.0, longest), from: area.left, to: area.right() - 72.0 };
    html! {
        @for (x, label) in x.ticks() {
            line.grid x1=(x) x2=(x) y1=(area.top) y2=(area.bottom()) {}
            text x=(x) y=(area.bottom() + 16.0) text-anchor="middle" { (label) }
        }
        @for (index, bar) in bars.iter().enumerate() {
            @let top = area.top + 26.0 * index as f64;
            @let end = x.place(bar.value);
            g class={ "series-" (u8::from(bar.stands_out)) } font-weight=[bar.stands_out.then_some("bold")] {
                text.ink x=(area.left - 6.0) y=(top + 17.0) text-anchor="end" { (bar.label) }
                rect.fill x=(area.left) y=(top + 4.0) width=(at(end - area.left)) height="18" rx="2" {}
                text.ink.halo x=(at(end + 5.0)) y=(top + 17.0) { (bar.text) }
            }
        }
    }
}

fn heat_map(map: &HeatMap, area: DrawingArea) -> Markup {
    let width = (area.right() - area.left) / map.columns.len() as f64;
    let height = (area.bottom() - area.top) / map.rows.len() as f64;
    let largest =
        map.cells.iter().map(|cell| cell.value.unsigned_abs()).max().unwrap_or(0).max(1) as f64;
    let left = |column: usize| area.left + width * column as f64;
    let top = |row: usize| area.top + height * row as f64;
    html! {
        @for (column, label) in map.columns.iter().enumerate() {
            text x=(at(left(column) + width / 2.0)) y=(area.bottom() + 16.0) text-anchor="middle" { (label) }
        }
        @for (row, label) in map.rows.iter().enumerate() {
            text x=(area.left - 6.0) y=(at(top(row) + height / 2.0 + 4.0)) text-anchor="end" { (label) }
        }
        @for (index, cell) in map.cells.iter().enumerate() {
            @let x = left(index % map.columns.len());
            @let y = top(index / map.columns.len());
            @let shade = 0.05 + 0.45 * cell.value.unsigned_abs() as f64 / largest;
            g class={ "series-" (u8::from(cell.value < 0)) } {
                rect.fill x=(at(x + 1.0)) y=(at(y + 1.0)) width=(at(width - 2.0)) height=(at(height - 2.0)) opacity=(number(shade, 2)) {}
                text.ink x=(at(x + width / 2.0)) y=(at(y + height / 2.0 + 4.0)) text-anchor="middle" { (short(cell.value)) }
                @if let Some(mark) = cell.mark {
                    rect class={ "mark mark-" (mark) } x=(at(x + 1.0)) y=(at(y + 1.0)) width=(at(width - 2.0)) height=(at(height - 2.0)) {}
                }
            }
        }
        @for (mark, name) in ["current", "advised"].into_iter().enumerate().filter(|(mark, _)| map.cells.iter().any(|c| c.mark == Some(*mark))) {
            @let x = area.left + 80.0 * mark as f64;
            rect class={ "mark mark-" (mark) } x=(x + 1.0) y="5" width="16" height="11" {}
            text x=(x + 23.0) y="14" { (name) }
        }
    }
}

/// At most five characters, so that it fits a cell.
fn short(value: i64) -> String {
    if value.abs() < 10_000 { value.to_string() } else { format!("{}k", value / 1000) }
}
