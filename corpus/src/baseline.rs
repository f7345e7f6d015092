//! The file that `retrial gate` compares against.
