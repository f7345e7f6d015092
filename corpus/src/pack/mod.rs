//! Many cases in one compressed file.
