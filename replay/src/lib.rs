//! Cases under policies, and the results over them.

pub mod check;
pub mod recording;
pub mod stats;
pub mod transcript;
