//! Says why a file is of no use, as exactly as its content allows.

use super::{content::is_binary, sighting::is_result};
use crate::{
    InputError,
    json::{self, Outline},
    table,
};

const KINDS: &str = "retrial reads Gaston and Boatstack files, review_rounds.json, Codex reviews, \
    GitHub exports, Martian evaluations, CSV and TSV tables, and its own recordings and packs";

pub(super) fn explain(file: &str, content: &[u8]) -> InputError {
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
        _ => match near_miss(file, content) {
            Some(error) => return error,
            None => format!("not a known kind of file; {KINDS}"),
        },
    };
    InputError::new(file, message)
}

/// What is wrong with a file that was probably meant to be read.
pub(super) fn near_miss(file: &str, content: &[u8]) -> Option<InputError> {
    let outline = Outline::of(content);
    let by_gh_pr_view = |key| outline.member(key).first().has("authorAssociation");
    let message = if by_gh_pr_view("reviews") || by_gh_pr_view("comments") {
        "`gh pr view` leaves out inline comments; \
         export them with `gh api --paginate repos/OWNER/REPO/pulls/N/comments`"
            .into()
    } else if outline.has("message") && outline.has("documentation_url") {
        "this is an error from GitHub's API; export it again".into()
    } else if outline.is_json() {
        return json::each_object(file, content, |_| Ok(())).err();
    } else {
        table::near_miss(content)?
    };
    Some(InputError::new(file, message))
}
