//! The only URLs that may be requested: plain paths below an allowed registry.

use percent_encoding::percent_decode_str;

use super::{
    failure::Failure,
    package::{Ecosystem, LockedArchive, Package, is_version},
    registry::Registry,
};

const LONGEST_URL: usize = 1000;
const LONGEST_SEGMENT: usize = 255;

/// Where one registry would serve an archive.
pub(super) struct Location<'a> {
    pub registry: &'a Registry,
    pub archive_url: String,
    /// Where an npm registry describes that version, if the lockfile names no URL.
    pub record_url: Option<String>,
}

/// The lockfile's own URL if it is allowed. Without one, the usual place in each allowed registry.
pub(super) fn allowed<'a>(
    ecosystem: Ecosystem,
    package: &Package,
    archive: &LockedArchive,
    registries: &'a [Registry],
) -> Result<Vec<Location<'a>>, Failure> {
    if !has_plain_name(ecosystem, package) {
        return Err(Failure::OddName);
    }
    let mut registries = registries.iter().filter(|it| it.ecosystem == ecosystem).peekable();
    if registries.peek().is_none() {
        return Err(Failure::NoRegistry(ecosystem.into()));
    }
    let Some(url) = &archive.url else {
        return Ok(registries.filter_map(|registry| usual_place(registry, package)).collect());
    };
    let registry = registries.find(|registry| is_below(url, registry));
    let registry = registry.ok_or(Failure::NotAllowed(ecosystem.into()))?;
    Ok(vec![Location { registry, archive_url: url.clone(), record_url: None }])
}

fn usual_place<'a>(registry: &'a Registry, package: &Package) -> Option<Location<'a>> {
    let Package { name, version, .. } = package;
    let folder = format!("{}/{name}", registry.url());
    let (archive_url, record_url) = match registry.ecosystem {
        Ecosystem::Npm => {
            let unscoped = name.rsplit('/').next()?;
            (format!("{folder}/-/{unscoped}-{version}.tgz"), Some(format!("{folder}/{version}")))
        }
        Ecosystem::Cargo => (format!("{folder}/{version}/download"), None),
        // Its paths cannot be worked out from a name and a version.
        Ecosystem::Pypi => return None,
    };
    Some(Location { registry, archive_url, record_url })
}

fn has_plain_name(ecosystem: Ecosystem, Package { name, version, .. }: &Package) -> bool {
    let is_plain_name = match name.strip_prefix('@').and_then(|name| name.split_once('/')) {
        Some((scope, name)) => ecosystem == Ecosystem::Npm && is_plain(scope) && is_plain(name),
        None => is_plain(name),
    };
    is_plain_name && is_version(version) && is_plain(version)
}

/// The path is judged as a server would decode it. A `%` that is left over is not plain, so a
/// second decoding cannot change it.
fn is_below(url: &str, registry: &Registry) -> bool {
    let Some(path) = url.strip_prefix(&format!("{}/", registry.url())) else { return false };
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    url.len() <= LONGEST_URL && decoded.split('/').all(is_plain)
}

/// Whether `segment` can only be read as the name of one file or folder.
fn is_plain(segment: &str) -> bool {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~+!@".contains(&byte);
    let is_only_dots = segment.bytes().all(|byte| byte == b'.');
    segment.len() <= LONGEST_SEGMENT && segment.bytes().all(is_safe) && !is_only_dots
}
