//! Finds private paths and credentials in a repository.
