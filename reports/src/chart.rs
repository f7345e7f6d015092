//! What a chart shows, apart from how it is drawn.

#[derive(Clone, Debug)]
pub struct Chart {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub data: ChartData,
}

#[derive(Clone, Debug)]
pub enum ChartData {
    Plot(Plot),
    Bars(Vec<Bar>),
    HeatMap(HeatMap),
}

#[derive(Clone, Debug)]
pub struct Plot {
    pub x: Scale,
    pub y: Scale,
    pub series: Vec<Series>,
    /// Horizontal positions to mark with a labelled line.
    pub marks: Vec<(f64, String)>,
    pub small: bool,
}

/// The extent and unit of an axis.
#[derive(Clone, Copy, Debug)]
pub enum Scale {
    /// From 0% to 100%.
    Percent,
    Between(f64, f64),
    /// Between two whole numbers, with ticks only at whole numbers.
    Whole(f64, f64),
}

#[derive(Clone, Debug)]
pub struct Series {
    /// Its name in the legend. It gets no entry if that is empty.
    pub name: String,
    pub style: SeriesStyle,
    pub points: Vec<Point>,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeriesStyle {
    /// A line, with a band where its points have ranges.
    Line,
    /// Dots, with whiskers where they have ranges.
    Dots,
    /// A line through dots.
    Path,
    /// Rings around points of other series.
    Rings,
    /// A faint line to compare with.
    Reference,
}

#[derive(Clone, Debug, Default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The vertical range around it.
    pub range: Option<(f64, f64)>,
    /// A few characters to write beside it.
    pub note: String,
}

#[derive(Clone, Debug)]
pub struct Bar {
    /// Its category.
    pub label: String,
    /// Its length.
    pub value: f64,
    /// That in words.
    pub text: String,
    /// Whether it is the one to look at.
    pub stands_out: bool,
}

/// A shaded cell for each pair of categories.
#[derive(Clone, Debug)]
pub struct HeatMap {
    pub columns: Vec<String>,
    pub rows: Vec<String>,
    /// The cells, by row.
    pub cells: Vec<HeatMapCell>,
}

#[derive(Clone, Debug)]
pub struct HeatMapCell {
    /// Its value, which is written in it and sets its shade.
    pub value: i64,
    /// Which of the two marked cells it is: 0 for the policy in force, 1 for the advised one.
    pub mark: Option<usize>,
}

impl Chart {
    pub fn new(title: impl Into<String>, [x_label, y_label]: [&str; 2], data: ChartData) -> Self {
        Self { title: title.into(), x_label: x_label.into(), y_label: y_label.into(), data }
    }

    pub fn is_small(&self) -> bool {
        matches!(self.data, ChartData::Plot(Plot { small: true, .. }))
    }
}

impl Series {
    pub fn new<P: Into<Point>>(
        name: &str,
        style: SeriesStyle,
        points: impl IntoIterator<Item = P>,
    ) -> Self {
        Self { name: name.into(), style, points: points.into_iter().map(Into::into).collect() }
    }
}

impl From<(f64, f64)> for Point {
    fn from((x, y): (f64, f64)) -> Self {
        Self { x, y, ..Self::default() }
    }
}
