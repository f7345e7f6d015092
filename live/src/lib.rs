//! Git and HTTP, to run the rules in `retrial-harness` for real.

pub mod dependencies;
pub mod git;
pub mod github;
pub mod http;
pub mod labelling;
pub mod privacy;
pub mod proxy;
pub mod record;
pub mod review;
pub mod review_loop;
pub mod shard;
