//! Version 2. A change to any name here is a new version.

mod agent;
mod assignment;
mod case;
mod coverage;
mod grade;
mod labels;
mod loops;
mod origin;
mod policy;
mod recording;
mod review;
mod transcript;
mod verification;

pub(crate) use self::{
    case::Body,
    labels::{BugLabel, Labels},
    origin::{Note, Origin},
    policy::Policy,
    recording::{Header, Line as RecordingLine},
    transcript::TranscriptGates,
};
