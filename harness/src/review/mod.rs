//! The whole review as a state machine.
