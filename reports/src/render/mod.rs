//! One module for each output format.

pub mod json;
pub mod text;
