//! Replays a whole review from its recording.
