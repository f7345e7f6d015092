//! Drives a convergence loop from a repository.
