//! One module for each output format.

pub mod comments;
pub mod csv;
pub mod gaston;
pub mod html;
pub mod json;
pub(crate) mod junit;
pub(crate) mod markdown;
pub mod sarif;
pub mod text;
