//! Results as terminal text, JSON, CSV, Markdown, HTML and JUnit.
//!
//! A module in [`views`] words one result as a [`Document`], and a module in [`render`] lays any
//! document out in one format. Nothing here computes a statistic.

mod brief;
pub mod chart;
pub mod document;
pub mod render;
mod report;
pub mod schema;
mod tables;
pub mod views;
pub mod words;

pub use document::Document;
pub use render::markdown::SIGNATURE as MARKDOWN_SIGNATURE;
pub use report::{CommandResult, Report, ReportFile};
