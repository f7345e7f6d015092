//! Keeps a spreadsheet from running a cell as a formula.

use std::borrow::Cow;

/// `text` as a cell that a spreadsheet shows and does not run. [`restore`] undoes it.
pub fn defuse(text: &str) -> Cow<'_, str> {
    if needs_apostrophe(text) { format!("'{text}").into() } else { text.into() }
}

/// The text that [`defuse`] was given.
pub fn restore(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_apostrophe(text)).unwrap_or(cell)
}

/// Text that already looks defused gets a second apostrophe, or it would lose its own.
fn needs_apostrophe(text: &str) -> bool {
    let text = text.trim_start_matches(['\'', ' ', '\n']);
    text.starts_with(['=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_formulas_change_and_all_text_comes_back() {
        for (text, cell) in [("=1+1", "'=1+1"), (" @a", "' @a"), ("'-x", "''-x"), ("'a", "'a")] {
            assert_eq!((&*defuse(text), restore(cell)), (cell, text));
        }
    }
}
