//! `.private`, the folder for files that quote a user's code.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{self, Path},
};

const NAME: &str = ".private";

/// If `folder` lies in a `.private` folder, makes sure that git ignores all of that. A new one is
/// readable only by its owner.
pub(crate) fn protect(folder: &Path) -> io::Result<()> {
    let folder = path::absolute(folder)?;
    // A `.private` above the repository hides nothing from it.
    let mut below_repository = folder.ancestors().take_while(|path| !path.join(".git").exists());
    let is_private = |path: &&Path| path.file_name().is_some_and(|n| n.eq_ignore_ascii_case(NAME));
    let Some(private) = below_repository.find(is_private) else { return Ok(()) };

    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(private)?;

    let path = private.join(".gitignore");
    let rules = fs::read_to_string(&path).unwrap_or_default();
    if rules.lines().any(|rule| rule.trim() == "*") {
        return Ok(());
    }
    let line_break = if rules.is_empty() || rules.ends_with('\n') { "" } else { "\n" };
    let mut file = File::options().create(true).append(true).open(path)?;
    file.write_all(format!("{line_break}*\n").as_bytes())
}
