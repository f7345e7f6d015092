//! Repositories and pull requests, as people type them. A name that parses is safe in a path.

use std::{fmt, str::FromStr};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    pub(super) owner: String,
    pub(super) name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRequestName {
    pub(super) repository: Repository,
    pub(super) number: u32,
}

/// The parts of `OWNER/REPO`, or of the path of a URL.
fn parts(text: &str) -> Vec<&str> {
    let text = text.trim();
    let path = text.split_once("://").map_or(Some(text), |(_, rest)| Some(rest.split_once('/')?.1));
    path.unwrap_or_default().trim_end_matches('/').split(['/', '#', '?']).collect()
}

impl PullRequestName {
    pub fn new(repository: Repository, number: u32) -> Self {
        Self { repository, number }
    }

    pub fn repository(&self) -> &Repository {
        &self.repository
    }
}

impl Repository {
    pub fn new(owner: &str, name: &str) -> Option<Self> {
        let name = name.strip_suffix(".git").unwrap_or(name);
        let is_name = |part: &str| {
            part.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
                && !["", ".", ".."].contains(&part)
        };
        (is_name(owner) && is_name(name)).then(|| Self { owner: owner.into(), name: name.into() })
    }

    /// The REST path of `rest` in this repository.
    pub(super) fn path(&self, rest: impl fmt::Display) -> String {
        format!("/repos/{self}/{rest}")
    }
}

impl FromStr for Repository {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = match parts(text)[..] {
            [owner, name] => Self::new(owner, name),
            _ => None,
        };
        parsed.ok_or("expected OWNER/REPO, or the repository's URL")
    }
}

impl FromStr for PullRequestName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = match parts(text)[..] {
            [owner, name, number] | [owner, name, "pull", number, ..] => {
                Repository::new(owner, name).zip(number.parse().ok())
            }
            _ => None,
        };
        let (repository, number) =
            parsed.ok_or("expected OWNER/REPO#NUMBER, or the pull request's URL")?;
        Ok(Self { repository, number })
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

impl fmt::Display for PullRequestName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.repository, self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_or_a_url_is_taken_and_nothing_that_could_leave_a_path() {
        for text in ["acme/shop#7", "https://github.com/acme/shop/pull/7/files#diff-1"] {
            assert_eq!(text.parse::<PullRequestName>().unwrap().to_string(), "acme/shop#7");
        }
        assert_eq!("https://github.com/acme/shop.git".parse::<Repository>().unwrap().name, "shop");
        for text in ["acme/shop", "../shop#7", "acme/a b#7", "acme/shop#-1"] {
            assert!(text.parse::<PullRequestName>().is_err(), "{text}");
        }
    }
}
