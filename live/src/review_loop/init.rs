//! `init`: the files that a repository needs to run loops.

use std::path::Path;

use retrial_corpus::atomic;
use retrial_harness::review_loop::{PROMPT_PATH, SCHEMA_PATH, answers::Installed};
use strum::{EnumString, VariantNames};

use super::Result;
use crate::git::Git;

const POLICY: [(&str, &str); 2] = [
    (PROMPT_PATH, include_str!("assets/prompt.md")),
    (SCHEMA_PATH, include_str!("assets/schema.json")),
];

const SKILLS: [(&str, &str); 3] = [
    ("retrial-review", include_str!("assets/retrial-review/SKILL.md")),
    ("retrial-solve", include_str!("assets/retrial-solve/SKILL.md")),
    ("retrial-open-pr", include_str!("assets/retrial-open-pr/SKILL.md")),
];

/// A coding agent that reads `SKILL.md` files.
#[derive(Clone, Copy, Debug, EnumString, VariantNames, PartialEq, Eq)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Agent {
    Claude,
    Codex,
    Cursor,
}

impl Agent {
    pub const NAMES: &[&str] = Self::VARIANTS;

    fn skill_folder(self) -> &'static str {
        match self {
            Self::Claude => ".claude/skills",
            Self::Codex => ".agents/skills",
            Self::Cursor => ".cursor/skills",
        }
    }
}

/// Writes a prompt, a schema and each agent's skills. A file that exists is kept.
pub fn init(repo: &Path, agents: &[Agent]) -> Result<Installed> {
    let git = Git::open(repo)?;
    let skills = agents.iter().flat_map(|agent| {
        SKILLS.map(|(name, text)| (format!("{}/{name}/SKILL.md", agent.skill_folder()), text))
    });
    let mut installed = Installed::default();
    for (path, text) in POLICY.map(|(path, text)| (path.into(), text)).into_iter().chain(skills) {
        let wrote = atomic::create(&git.root().join(&path), |out| out.write_all(text.as_bytes()))?;
        if wrote { &mut installed.written } else { &mut installed.kept }.push(path);
    }
    Ok(installed)
}
