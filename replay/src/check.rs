//! What a corpus can calibrate, and what it lacks.
