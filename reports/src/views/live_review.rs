//! A review that has just run.
