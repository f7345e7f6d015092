//! Tables that people make themselves, of findings or of loops.

pub(crate) mod findings;
mod groups;
pub(crate) mod loops;
pub(crate) mod posted;
mod repeats;
