//! Our own formats. What users have stored must open in every later release.
//!
//! So each version of a format has types of its own, which spell out every name in the file and
//! are converted to and from the model. Renaming a type, a field or a variant of the model
//! therefore changes no file.

mod appended;
pub mod baseline;
pub mod capture;
pub(crate) mod cases;
mod conversion;
pub mod lines;
pub(crate) mod pack;
pub mod policy_file;
pub mod posts;
pub mod recording;
pub mod sheet;
