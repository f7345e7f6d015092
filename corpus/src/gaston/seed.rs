//! Gaston's calibration seeds.
