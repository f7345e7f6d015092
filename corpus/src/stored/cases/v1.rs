//! Version 1, from retrial 0.1.0.
//!
//! It is version 2 without the members that have a default there, so it is read with the same
//! types. What it leaves unsaid is that its reviews ran under rules that now have a policy key.

use retrial_harness::{
    policy::{IgnoredPaths, Policy, Settings},
    review::Protocol,
};

use crate::model::{Origin, recording::RecordingHeader};

/// Adds the settings that the origin's cases ran under.
pub(crate) fn upgrade_origin(origin: &mut Origin) {
    let before = origin.policy();
    let mut after = before.clone();
    match &*origin.format {
        "recording" => upgrade_policy_of_recording(&mut after),
        "gaston_artifact" | "gaston_transcripts" | "case_lines" => {
            after.verification.strict = false;
        }
        _ => {}
    }
    origin.settings.0.extend(Settings::between(&before, &after).0);
}

/// A pack of any version may hold a recording of version 1, which its protocol gives away.
pub(crate) fn upgrade_header(header: &mut RecordingHeader) {
    if header.assignment.protocol == Protocol::V1 {
        upgrade_policy_of_recording(&mut header.policy);
    }
}

fn upgrade_policy_of_recording(policy: &mut Policy) {
    policy.verification.strict = false;
    policy.review.ignore = IgnoredPaths::NONE;
}
