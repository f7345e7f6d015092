//! Why a search gave nothing, in words for the model.

/// No message repeats a URL from a lockfile, which might hold a secret.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("`query` must be a single line.")]
    QueryOfSeveralLines,
    #[error(
        "The repository's root has no uv.lock, pnpm-lock.yaml, package-lock.json or Cargo.lock."
    )]
    NoLockfile,
    #[error("{file} cannot be read: {why}.")]
    Unreadable { file: &'static str, why: String },
    #[error("No package of that name is in {lockfiles}.")]
    NotLocked { lockfiles: String },
    #[error("That version is not locked. Give `package` as one of these: {locked}.")]
    VersionNotLocked { locked: String },
    #[error("Several locked packages fit. Give `package` as name@version, one of these: {locked}.")]
    Ambiguous { locked: String },
    #[error("The lockfile pins different contents for this one version of the package.")]
    Conflicting,
    #[error(
        "The package has no archive in a registry. It may be local, bundled or taken from git."
    )]
    NoArchive,
    #[error("The lockfile has no {0} hash for the package, so a download could not be checked.")]
    NoHash(&'static str),
    #[error("The locked name or version is not one that a registry would use.")]
    OddName,
    #[error("No {0} registry is allowed for this review, so nothing was requested.")]
    NoRegistry(&'static str),
    #[error(
        "The lockfile puts the package outside the allowed {0} registries, so nothing was \
         requested."
    )]
    NotAllowed(&'static str),
    #[error("The package is patched, but {0}.")]
    Patch(#[from] BadPatch),
    #[error("The registry does not have that version of the package.")]
    NotFound,
    #[error("The registry answered with a redirect, and redirects are not followed.")]
    Redirected,
    #[error("The registry refused the download with HTTP {0}.")]
    Refused(u16),
    #[error("The registry is not answering ({0}). It may work later.")]
    Outage(String),
    #[error("The registry's archive does not have the locked hash and size, so it was not opened.")]
    Mismatch,
    #[error("The package is over the limit of {0} {1}.")]
    TooLarge(u64, &'static str),
    #[error("The archive is not a readable gzipped tar or zip file.")]
    BadArchive,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum BadPatch {
    #[error("neither the lockfile nor pnpm-workspace.yaml names the patch file")]
    Unnamed,
    #[error("the patch's path is not a plain path inside the repository")]
    UnsafePath,
    #[error("the patch file is missing")]
    Missing,
    #[error("the patch file is too large to search")]
    TooLarge,
    #[error("the patch file does not have the locked hash")]
    Mismatch,
}

/// What ends a search early.
pub(super) enum Stop<E> {
    Failed(Failure),
    /// The reviewed commit could not be read.
    Repository(E),
}

impl<E, F: Into<Failure>> From<F> for Stop<E> {
    fn from(failure: F) -> Self {
        Self::Failed(failure.into())
    }
}
