//! What a user should know about a source or a loop, although it could be read.

mod of_loop;
mod of_source;

pub use self::{
    of_loop::{LoopNote, RoundNote},
    of_source::{Note, SourceNote},
};
