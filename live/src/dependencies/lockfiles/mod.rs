//! Reads the lockfiles at the root of a repository.

mod cargo;
mod npm;
mod pnpm;
mod uv;

use strum::VariantArray;

pub(super) use self::pnpm::patch_path_in_workspace;
use super::{
    failure::Failure,
    package::{Ecosystem, Package},
};

const LARGEST_LOCKFILE: usize = 20_000_000;

/// Reads a path at the reviewed commit, or gives `None` if there is no such file.
pub(super) type ReadFile<'a, E> = dyn FnMut(&str) -> Result<Option<Vec<u8>>, E> + 'a;

/// In the order that they are tried.
#[derive(Clone, Copy, PartialEq, Eq, VariantArray)]
pub(super) enum Format {
    Uv,
    Pnpm,
    Npm,
    Cargo,
}

impl Format {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Uv => "uv.lock",
            Self::Pnpm => "pnpm-lock.yaml",
            Self::Npm => "package-lock.json",
            Self::Cargo => "Cargo.lock",
        }
    }

    pub fn ecosystem(self) -> Ecosystem {
        match self {
            Self::Uv => Ecosystem::Pypi,
            Self::Pnpm | Self::Npm => Ecosystem::Npm,
            Self::Cargo => Ecosystem::Cargo,
        }
    }

    fn parse(self, bytes: &[u8]) -> Result<Vec<Package>, Failure> {
        let packages = text(bytes).and_then(|text| match self {
            Self::Uv => uv::packages(text).map_err(SyntaxError::Toml),
            Self::Pnpm => pnpm::packages(text).map_err(SyntaxError::Yaml),
            Self::Npm => npm::packages(text).map_err(SyntaxError::Json),
            Self::Cargo => cargo::packages(text).map_err(SyntaxError::Toml),
        });
        packages.map_err(|why| Failure::Unreadable { file: self.file_name(), why: why.to_string() })
    }
}

#[derive(Debug, thiserror::Error)]
enum SyntaxError {
    #[error("it is over the limit of {LARGEST_LOCKFILE} bytes")]
    TooLarge,
    #[error("it is not UTF-8 text")]
    NotText,
    #[error("{}", .0.message())]
    Toml(toml::de::Error),
    #[error("{0}")]
    Yaml(Box<serde_saphyr::Error>),
    #[error("{0}")]
    Json(serde_json::Error),
}

pub(super) struct Lockfile {
    pub format: Format,
    pub packages: Result<Vec<Package>, Failure>,
}

pub(super) fn read_all<E>(read_file: &mut ReadFile<E>) -> Result<Vec<Lockfile>, E> {
    let mut lockfiles = Vec::new();
    for &format in Format::VARIANTS {
        if let Some(bytes) = read_file(format.file_name())? {
            lockfiles.push(Lockfile { format, packages: format.parse(&bytes) });
        }
    }
    Ok(lockfiles)
}

fn text(bytes: &[u8]) -> Result<&str, SyntaxError> {
    if bytes.len() > LARGEST_LOCKFILE {
        return Err(SyntaxError::TooLarge);
    }
    let text = str::from_utf8(bytes).map_err(|_| SyntaxError::NotText)?;
    Ok(text.trim_start_matches('\u{feff}'))
}
