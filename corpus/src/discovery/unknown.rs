//! Says why a file is of no use, as exactly as its content allows.

use super::detection::is_result;
use crate::{
    InputError,
    files::{Extent, File, is_binary, limits},
    json::{self, Outline},
    readers::codex,
    table,
};

const KINDS: &str = "retrial reads Gaston and Boatstack files, review_rounds.json, Codex reviews \
    and sessions, GitHub exports, SARIF, PR-Agent's JSON, Claude Code transcripts, VCR cassettes, \
    Martian evaluations, tables as CSV, TSV or JSON Lines, and \
    its own recordings and packs";

/// Fails if the file cannot be read.
pub(super) fn explain(file: &File) -> Result<InputError, InputError> {
    let is_long = file.size > limits::TEXT.0;
    let content: &[u8] = &file.content(if is_long { Extent::Start } else { Extent::Whole })?;
    let message = match content.trim_ascii_start() {
        [] => "the file is empty".into(),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            "this is a workbook or an archive; save the sheet as CSV, or unpack the archive".into()
        }
        [0x1f, 0x8b, ..] => "this is gzip; decompress it, or compress it with zstd".into(),
        [b'`', b'`', b'`', ..] | [b'/', b'/', ..] => {
            "it starts with a code fence or a comment; leave only the JSON".into()
        }
        _ if is_result(content) => {
            "this is a result of retrial; name the files that it was made from".into()
        }
        _ if is_binary(content) => {
            "this is not text in UTF-8, nor in UTF-16 with a byte order mark".into()
        }
        _ => {
            let cause = match is_long {
                true => too_long_to_search(file, content),
                false => near_miss(&file.name(), content),
            };
            if let Some(error) = cause {
                return Ok(error);
            }
            unrecognised(content)
        }
    };
    Ok(InputError::new(&file.path, message))
}

/// Names the limit that may have kept a known kind of file from being recognised.
fn unrecognised(content: &[u8]) -> String {
    const LINES_TO_SEARCH: usize = 1000;
    let mut lines = content.split(|&byte| byte == b'\n').take(LINES_TO_SEARCH);
    if Outline::of(content).is_json() && limits::KEYS.is_passed_by(content.len()) {
        format!(
            "no key of a known kind of file is within the limit of the first {}; {KINDS}",
            limits::KEYS
        )
    } else if let Some(index) = lines.position(|line| table::detect(line).is_some()) {
        format!(
            "line {} is the header of a table, but the limit is 20 lines of title within 64 KiB; \
             remove the lines above it",
            index + 1
        )
    } else {
        format!("not a known kind of file; {KINDS}")
    }
}

/// A log whose review is in neither of its ends must not be passed over in silence.
pub(super) fn too_long_to_search(file: &File, start: &[u8]) -> Option<InputError> {
    (file.size > limits::TEXT.0 && codex::may_follow(start)).then(|| {
        let message = format!(
            "it is larger than the limit of {} for a Codex review or log, \
             and is of no other known kind; split it",
            limits::TEXT
        );
        InputError::new(&file.path, message)
    })
}

/// What is wrong with a file that was probably meant to be read.
pub(super) fn near_miss(file: &str, content: &[u8]) -> Option<InputError> {
    let outline = Outline::of(content);
    let message = if outline.has("message") && outline.has("documentation_url") {
        "this is an error from GitHub's API; export it again".into()
    } else if outline.is_json() {
        return json::each_object(file, content, |_| Ok(())).err();
    } else {
        table::near_miss(content)?
    };
    Some(InputError::new(file, message))
}
