//! What a chart shows, apart from how it is drawn.

/// A chart with its title.
#[derive(Clone, Debug)]
pub struct Chart {
    /// What it shows.
    pub title: String,
    /// What its horizontal axis is.
    pub x_label: String,
    /// What its vertical axis is.
    pub y_label: String,
    /// The data.
    pub shape: Shape,
}

/// The data of a chart.
#[derive(Clone, Debug)]
pub enum Shape {
    /// Lines and points on two numeric axes.
    Plot(Plot),
    /// A horizontal bar for each category.
    Bars(Vec<Bar>),
    /// A shaded cell for each pair of categories.
    HeatMap(HeatMap),
}

/// Lines and points on two numeric axes.
#[derive(Clone, Debug)]
pub struct Plot {
    /// The horizontal axis.
    pub x: Scale,
    /// The vertical axis.
    pub y: Scale,
    /// The data.
    pub series: Vec<Series>,
    /// Horizontal positions to mark with a labelled line.
    pub marks: Vec<(f64, String)>,
    /// Whether it is one of many small ones.
    pub small: bool,
}

/// The extent and unit of an axis.
#[derive(Clone, Copy, Debug)]
pub enum Scale {
    /// From 0% to 100%.
    Percent,
    /// Between two numbers.
    Between(f64, f64),
    /// Between two whole numbers, with ticks only at whole numbers.
    Whole(f64, f64),
}

/// One set of points.
#[derive(Clone, Debug)]
pub struct Series {
    /// Its name in the legend. It gets no entry if that is empty.
    pub name: String,
    /// How it is drawn.
    pub style: Style,
    /// The points.
    pub points: Vec<Point>,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A line, with a band where its points have ranges.
    Line,
    /// Dots, with whiskers where they have ranges.
    Dots,
    /// A line through dots.
    Path,
    /// A faint line to compare with.
    Reference,
}

/// One point.
#[derive(Clone, Debug, Default)]
pub struct Point {
    /// Its horizontal position.
    pub x: f64,
    /// Its vertical position.
    pub y: f64,
    /// The vertical range around it.
    pub range: Option<(f64, f64)>,
    /// A few characters to write beside it.
    pub note: String,
}

/// One bar.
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
    /// The horizontal categories.
    pub columns: Vec<String>,
    /// The vertical ones.
    pub rows: Vec<String>,
    /// The cells, by row.
    pub cells: Vec<Cell>,
}

/// One cell of a heat map.
#[derive(Clone, Debug)]
pub struct Cell {
    /// Its value, which is written in it and sets its shade.
    pub value: i64,
    /// Which of the two marked cells it is: 0 for the policy in force, 1 for the recommended one.
    pub mark: Option<usize>,
}

impl Chart {
    /// A chart with its title and the labels of its axes.
    pub fn new(title: impl Into<String>, [x_label, y_label]: [&str; 2], shape: Shape) -> Self {
        Self { title: title.into(), x_label: x_label.into(), y_label: y_label.into(), shape }
    }

    /// Whether it is one of many small ones.
    pub fn is_small(&self) -> bool {
        matches!(self.shape, Shape::Plot(Plot { small: true, .. }))
    }
}

impl Series {
    /// A series of these points.
    pub fn new<P: Into<Point>>(
        name: &str,
        style: Style,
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
