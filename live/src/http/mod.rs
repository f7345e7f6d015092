//! Reaching a provider, GitHub or a package registry.

mod base_url;
mod client;

pub use self::base_url::{BadUrl, BaseUrl};
pub(crate) use self::client::client;
