//! Writes settings into a policy file, and leaves the rest of it as it was saved.

use std::{
    collections::{HashMap, VecDeque},
    fs, io,
    path::Path,
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use retrial_harness::policy::{Key, Setting, Settings};
use toml_edit::{DocumentMut, Item};

use super::PolicyFile;
use crate::{InputError, files::atomic};

/// Writes `settings` into the policy file at `path`, which need not exist yet.
/// It keeps its encoding, its permissions and all that [`updated`] keeps.
pub fn update(path: &Path, settings: &Settings) -> Result<(), InputError> {
    let saved = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        saved => saved.map_err(|error| InputError::unreadable(path, &error))?,
    };
    let (encoding, mark_length) = Encoding::for_bom(&saved).unwrap_or((UTF_8, 0));
    let (mark, content) = saved.split_at(mark_length);
    let Some(old) = encoding.decode_without_bom_handling_and_without_replacement(content) else {
        let message = "left alone, since rewriting it would damage text that is not UTF-8; \
                       save it as UTF-8";
        return Err(InputError::new(path, message));
    };
    let new = updated(&path.display().to_string(), &old, settings)?;
    atomic::write(path, |out| {
        out.write_all(mark)?;
        out.write_all(&encoded(&new, encoding))
    })
}

/// `encoding_rs` reads UTF-16 but does not write it.
fn encoded(text: &str, encoding: &Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into()
    }
}

/// `text` with `settings` written into it. Other keys, comments, layout and line ends are kept.
pub fn updated(file: &str, text: &str, settings: &Settings) -> Result<String, InputError> {
    PolicyFile::parse(file, text)?;
    let mut document: DocumentMut = text
        .parse()
        .map_err(|error: toml_edit::TomlError| InputError::new(file, error.message()))?;
    for setting in settings {
        set(document.as_item_mut(), setting);
    }
    let new = with_line_ends_of(text, &document.to_string());
    PolicyFile::parse(file, &new).map(|_| new)
}

fn set(root: &mut Item, setting: &Setting) {
    let name = setting.key().to_string();
    let mut item = root;
    for (depth, part) in name.split('.').enumerate() {
        if depth == 1 && item.is_none() {
            *item = toml_edit::table();
        }
        item = match setting.key() {
            Key::Weight(priority) if item.is_array() => &mut item[priority.index()],
            _ => &mut item[part],
        };
    }
    // JSON spells numbers, words and lists of them as TOML does.
    let new = setting.value().to_string().replace(',', ", ").parse::<toml_edit::Value>().ok();
    *item = new.map_or(Item::None, |mut new| {
        if let Some(old) = item.as_value() {
            *new.decor_mut() = old.decor().clone();
        }
        new.into()
    });
}

/// `new`, in which each line ends as it did in `old`, and an added line as the one above it.
/// `toml_edit` ends every line with a line feed.
fn with_line_ends_of(old: &str, new: &str) -> String {
    /// What a line is known by when its value changes.
    fn name(line: &str) -> &str {
        line.split('=').next().unwrap_or(line).trim()
    }
    let ending = |line: &str| if line.ends_with("\r\n") { "\r\n" } else { "\n" };

    let mut endings = HashMap::<&str, VecDeque<&str>>::new();
    for line in old.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        endings.entry(name(line)).or_default().push_back(ending(line));
    }
    let mut last_ending = old.split_inclusive('\n').next().map_or("\n", ending);
    let mut text = String::new();
    for line in new.lines() {
        let own = endings.get_mut(name(line)).and_then(VecDeque::pop_front);
        last_ending = own.unwrap_or(last_ending);
        text.extend([line, last_ending]);
    }
    if !old.is_empty() && !old.ends_with('\n') {
        text.truncate(text.len().saturating_sub(last_ending.len()));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::{super::parse_setting, *};

    fn rewritten(old: &str, arguments: &[&str]) -> String {
        let settings = arguments.iter().flat_map(|argument| parse_setting(argument).unwrap().0);
        updated("p", old, &Settings(settings.collect())).unwrap()
    }

    #[test]
    fn an_update_keeps_comments_and_other_keys() {
        let old = "# ours\n[convergence]\nstall_window = 3 # agreed\nweights = [9, 8, 7, 6]\n";
        let new = [
            "convergence.stall_window=4",
            "convergence.weights.P1=2",
            "verification.min_confidence=0.85",
        ];
        assert_eq!(
            rewritten(old, &new),
            "# ours\n[convergence]\nstall_window = 4 # agreed\nweights = [9, 2, 7, 6]\n\n\
             [verification]\nmin_confidence = 0.85\n"
        );
    }

    #[test]
    fn each_line_keeps_its_own_ending() {
        let old = "# ours\n[convergence]\r\nstall_window = 3\r\n\n# last";
        assert_eq!(
            rewritten(old, &["convergence.stall_window=4", "convergence.max_rounds=9"]),
            "# ours\n[convergence]\r\nstall_window = 4\r\nmax_rounds = 9\r\n\n# last"
        );
    }
}
