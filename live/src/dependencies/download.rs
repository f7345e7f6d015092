//! Gets an archive from a registry, and checks it against the lockfile.

use std::{io::Read, thread, time::Duration};

use serde_json::Value;

use super::{
    failure::Failure, hash::Hash, location::Location, package::LockedArchive, registry::Registry,
};

pub(super) const LARGEST_DOWNLOAD: u64 = 6_000_000;
const TOO_LARGE: Failure = Failure::TooLarge(LARGEST_DOWNLOAD, "bytes to download");
const TIMEOUT: Duration = Duration::from_secs(15);
const PAUSE_BEFORE_RETRY: Duration = Duration::from_millis(500);

/// The archive from the first location that has it.
pub(super) fn archive(locked: &LockedArchive, locations: &[Location]) -> Result<Vec<u8>, Failure> {
    if locked.size.is_some_and(|size| size > LARGEST_DOWNLOAD) {
        return Err(TOO_LARGE);
    }
    let mut reported = Failure::NotFound;
    for location in locations {
        match checked(locked, location) {
            Ok(bytes) => return Ok(bytes),
            // The registry that is down may be the one that has it.
            Err(failure @ Failure::Outage(_)) => reported = failure,
            Err(failure) if matches!(reported, Failure::NotFound) => reported = failure,
            Err(_) => {}
        }
    }
    Err(reported)
}

fn checked(locked: &LockedArchive, location: &Location) -> Result<Vec<u8>, Failure> {
    if published_hash(location)?.is_some_and(|published| published != locked.hash) {
        return Err(Failure::Mismatch);
    }
    let bytes = get(location.registry, &location.archive_url)?;
    if locked.matches(&bytes) { Ok(bytes) } else { Err(Failure::Mismatch) }
}

/// Not every npm registry serves records, and those of old versions have no SHA-512.
fn published_hash(location: &Location) -> Result<Option<Hash>, Failure> {
    let Some(url) = &location.record_url else { return Ok(None) };
    let record: Value = match get(location.registry, url) {
        Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
        Err(failure @ Failure::Outage(_)) => return Err(failure),
        Err(_) => return Ok(None),
    };
    Ok(record["dist"]["integrity"].as_str().and_then(Hash::from_integrity))
}

fn get(registry: &Registry, url: &str) -> Result<Vec<u8>, Failure> {
    match get_once(registry, url) {
        Err(Failure::Outage(_)) => {
            thread::sleep(PAUSE_BEFORE_RETRY);
            get_once(registry, url)
        }
        outcome => outcome,
    }
}

fn get_once(registry: &Registry, url: &str) -> Result<Vec<u8>, Failure> {
    // The hash is of the file as it is stored.
    let request = registry.client().get(url).header("accept-encoding", "identity");
    let request = request.config().timeout_global(Some(TIMEOUT)).build();
    let response = request.call().map_err(|error| Failure::Outage(error.to_string()))?;
    match response.status().as_u16() {
        200 => {}
        300..400 => return Err(Failure::Redirected),
        404 | 410 => return Err(Failure::NotFound),
        status @ (408 | 429 | 500..) => return Err(Failure::Outage(format!("HTTP {status}"))),
        status => return Err(Failure::Refused(status)),
    }
    let mut bytes = Vec::new();
    let mut body = response.into_body().into_reader().take(LARGEST_DOWNLOAD + 1);
    body.read_to_end(&mut bytes).map_err(|error| Failure::Outage(error.to_string()))?;
    if body.limit() == 0 { Err(TOO_LARGE) } else { Ok(bytes) }
}
