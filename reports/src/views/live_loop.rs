//! The state of a live loop.
