//! One agent phase as a state machine.
