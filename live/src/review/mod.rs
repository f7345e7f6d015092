//! Drives a review from a repository and an endpoint.
