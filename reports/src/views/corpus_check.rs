//! What `retrial corpus check` found.
