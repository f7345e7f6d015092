//! Reaching a provider, for a review and for the proxy alike.

mod base_url;
mod client;

pub use self::base_url::{BadUrl, BaseUrl};
pub(crate) use self::client::client;
