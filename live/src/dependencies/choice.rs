//! Which locked package a request means.

use itertools::Itertools;

use super::{
    failure::Failure,
    location::{self, Location},
    lockfiles::{Format, Lockfile},
    package::{LockedArchive, Package, split_version},
    registry::Registry,
};

const MOST_NAMED: usize = 20;

/// A package that may be downloaded.
pub(super) struct Choice<'a> {
    pub format: Format,
    pub package: Package,
    pub archive: LockedArchive,
    pub locations: Vec<Location<'a>>,
    /// The other lockfiles that have a package of the requested name.
    pub also_in: Vec<Format>,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    format: Format,
    package: &'a Package,
}

/// Takes the first lockfile in which `requested` leads to an allowed registry. Makes no request.
pub(super) fn choose<'a>(
    lockfiles: &[Lockfile],
    requested: &str,
    registries: &'a [Registry],
) -> Result<Choice<'a>, Failure> {
    let (name, version) = split_version(requested);
    let named = candidates(lockfiles, name)?;
    let is_wanted = |it: &&Candidate| version.is_none_or(|version| it.package.version == version);
    let wanted = named.iter().filter(is_wanted).copied().collect_vec();

    let mut first_failure = None;
    for in_one_lockfile in wanted.chunk_by(|a, b| a.format == b.format) {
        match only_one(in_one_lockfile).and_then(|chosen| locate(chosen, &named, registries)) {
            Ok(choice) => return Ok(choice),
            // The model can settle this, and another lockfile's package would hide it.
            Err(failure @ Failure::Ambiguous { .. }) => return Err(failure),
            Err(failure) => first_failure = first_failure.or(Some(failure)),
        }
    }
    Err(first_failure.unwrap_or_else(|| Failure::VersionNotLocked { locked: labels(&named) }))
}

/// The packages of that name, or else the Python packages whose name starts with it.
fn candidates<'a>(lockfiles: &'a [Lockfile], name: &str) -> Result<Vec<Candidate<'a>>, Failure> {
    if lockfiles.is_empty() {
        return Err(Failure::NoLockfile);
    }
    let all = lockfiles.iter().flat_map(|Lockfile { format, packages }| {
        packages.iter().flatten().map(|package| Candidate { format: *format, package })
    });
    let exact = all.clone().filter(|candidate| candidate.is_named(name)).collect_vec();
    if !exact.is_empty() {
        return Ok(exact);
    }
    // The exact name might be in the lockfile that cannot be read.
    if let Some(failure) = lockfiles.iter().find_map(|lockfile| lockfile.packages.as_ref().err()) {
        return Err(failure.clone());
    }
    let prefixed = all.filter(|candidate| candidate.has_prefix(name)).collect_vec();
    if prefixed.is_empty() {
        let lockfiles = lockfiles.iter().map(|lockfile| lockfile.format.file_name()).join(" or ");
        return Err(Failure::NotLocked { lockfiles });
    }
    Ok(prefixed)
}

impl Candidate<'_> {
    fn is_named(&self, name: &str) -> bool {
        let ecosystem = self.format.ecosystem();
        let wanted = ecosystem.normalise(name);
        let mut names = [&self.package.name].into_iter().chain(&self.package.alias);
        names.any(|name| ecosystem.normalise(name) == wanted)
    }

    /// A Python module is often shipped under a longer name, such as `name-binary`.
    fn has_prefix(&self, name: &str) -> bool {
        let prefix = format!("{}-", self.format.ecosystem().normalise(name));
        self.format == Format::Uv
            && self.package.archive.is_ok()
            && self.package.name.starts_with(&prefix)
    }
}

/// A lockfile may list one version many times, and only some of the entries may have a hash.
fn only_one<'a>(candidates: &[Candidate<'a>]) -> Result<Candidate<'a>, Failure> {
    if !candidates.iter().map(|it| it.package.label()).all_equal() {
        return Err(Failure::Ambiguous { locked: labels(candidates) });
    }
    let archives = candidates.iter().flat_map(|it| &it.package.archive);
    if !archives.map(|archive| &archive.hash).all_equal() {
        return Err(Failure::Conflicting);
    }
    let with_archive = candidates.iter().find(|it| it.package.archive.is_ok());
    with_archive.or(candidates.first()).copied().ok_or(Failure::NoArchive)
}

fn locate<'a>(
    Candidate { format, package }: Candidate,
    named: &[Candidate],
    registries: &'a [Registry],
) -> Result<Choice<'a>, Failure> {
    let archive = package.archive.clone()?;
    let locations = location::allowed(format.ecosystem(), package, &archive, registries)?;
    let also_in = named.iter().map(|it| it.format).dedup().filter(|other| *other != format);
    Ok(Choice { format, package: package.clone(), archive, locations, also_in: also_in.collect() })
}

fn labels(candidates: &[Candidate]) -> String {
    let labels = candidates.iter().map(|it| it.package.label()).sorted().dedup().collect_vec();
    let named = labels.iter().take(MOST_NAMED).join(", ");
    match labels.len().saturating_sub(MOST_NAMED) {
        0 => named,
        others => format!("{named} and {others} more"),
    }
}
