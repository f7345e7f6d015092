//! Replays one agent phase from its transcript.
