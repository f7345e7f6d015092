//! Patterns of credentials.
