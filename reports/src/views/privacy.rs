//! What `retrial privacy` found.
