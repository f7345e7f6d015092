//! One module for each result, which words it as a [`Document`](crate::Document).

pub mod corpus_check;
pub mod live_loop;
pub mod live_review;
pub mod privacy;
