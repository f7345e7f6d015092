//! Version 2. Once a version is released, any change to the names here is a new version.

mod agent;
mod assignment;
mod case;
mod coverage;
mod grade;
mod labels;
mod loops;
mod origin;
mod policy;
mod posted;
mod recording;
mod review;
mod transcript;
mod verification;

pub(crate) use self::{
    case::Body,
    grade::{Severity, Side},
    labels::{BugLabel, Labels},
    origin::{Note, Origin},
    policy::Policy,
    posted::PostedReview,
    recording::{Header, Line as RecordingLine},
    transcript::TranscriptGates,
};
