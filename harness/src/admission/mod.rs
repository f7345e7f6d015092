//! Admitting a review into a live loop.
