//! Cases under policies, and the results over them.

pub mod check;
pub mod recording;
pub mod transcript;
