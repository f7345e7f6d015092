//! What version 1 of packs and JSON Lines leaves unsaid.

use retrial_harness::policy::{Policy, Settings};

use crate::{Format, Origin, recording};

/// Adds the settings that the origin's cases ran under, and that had no key then.
pub(super) fn upgrade(origin: &mut Origin) {
    let before = Policy::default().with(&origin.settings);
    let mut after = before.clone();
    match origin.format {
        Format::Recording => recording::upgrade_version_1(&mut after),
        Format::GastonArtifact | Format::GastonTranscripts | Format::CaseLines => {
            after.verification.strict = false;
        }
        _ => {}
    }
    origin.settings.0.extend(Settings::between(&before, &after).0);
}
