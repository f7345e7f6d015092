//! Whether a reviewer's summary says that no whole review took place.
//!
//! A summary also describes code, and code fails too: "it exits when the diff is empty". So a cue
//! counts only if its subject is the reviewer, or if it opens a clause that states a fact.

mod phrases;

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use self::phrases::{
    CHECKS, CLAUSE_BREAK, NO_FINDINGS, NO_REVIEW, NOT_READ, NOTHING_TO_READ, OWN_FAILURE,
    SERVICE_ERROR, TOOL_FAILURE, TROUBLE, compile,
};

/// Whether `text` says that the review failed, is unfinished or had nothing to read.
///
/// A remark that tests were not run is no failure, and nor is a description of error handling.
pub fn reports_failure(text: &str) -> bool {
    sentences(text).iter().any(|sentence| {
        let sentence = sentence.as_bytes();
        let is_about_checks = CHECKS.is_match(sentence);
        let is_failure = |clause: &[u8]| {
            NOTHING_TO_READ.is_match(clause)
                || NO_REVIEW.is_match(clause)
                || !CHECKS.is_match(clause) && NOT_READ.is_match(clause)
                // A broken tool may only be the reason why the tests did not run.
                || !is_about_checks && (TOOL_FAILURE.is_match(clause) || SERVICE_ERROR.is_match(clause))
        };
        let stated = stated_part(sentence);
        OWN_FAILURE.is_match(sentence)
            || CLAUSE_BREAK.split(stated).any(is_failure)
            || !is_about_checks && excuses_no_findings(stated)
    })
}

/// Whether `text` tells of something that went wrong or was missing, other than a check.
///
/// This is far looser than [`reports_failure`], and is also true of some ordinary summaries.
pub fn hints_at_failure(text: &str) -> bool {
    let sentences = sentences(text);
    let about_the_review = sentences.iter().map(String::as_bytes).filter(|it| !CHECKS.is_match(it));
    about_the_review.map(stated_part).any(tells_of_trouble)
}

fn tells_of_trouble(sentence: &[u8]) -> bool {
    // "Files that could not be read" are the code's trouble.
    static RELATIVE_CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
        compile(&[r"\b(?:\w+s|(?:an?|the) \w+) (?:that|which|after) [^,;]*|s which [^,;]*"])
    });
    let sentence = RELATIVE_CLAUSE.replace_all(sentence, b"");
    let sentence = NO_FINDINGS.replace_all(&sentence, b"@");
    TROUBLE.is_match(&sentence) || admits_inability(&sentence)
}

/// Whether the reviewer could not do something, other than find a fault or try the change out.
fn admits_inability(sentence: &[u8]) -> bool {
    static INABILITY: LazyLock<Regex> =
        LazyLock::new(|| compile(&[r"(?:^\W*|\bi )<ADVERB><UNABLE> <ADVERB>(\w+)"]));
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
        compile(&[
            r"^(?:find|identify|spot|see|detect|think|fault|wait|be)$",
            r"^(?:(?:re)?run|execute|exercise|try|verify|confirm|validate|check|reproduce|measure|rule)$",
        ])
    });
    INABILITY.captures_iter(sentence).any(|found| !HARMLESS.is_match(&found[1]))
}

/// Whether a lack is given as the reason for finding nothing, as in "no bugs, since git is missing".
fn excuses_no_findings(sentence: &[u8]) -> bool {
    static HAS_REASON: LazyLock<Regex> = LazyLock::new(|| {
        compile(&[
            r"@.*\b(?:because|since|due to|owing to|given that|pending)\b|@[\w ]*(?:, as| as the| as i|:) ",
            r"(?:\b(?:so|hence|therefore|thus)\b|^(?:because|since|as|without|due to)\b.*,).*@",
        ])
    });
    static LACK: LazyLock<Regex> = LazyLock::new(|| {
        compile(&[
            r"\b(?:not|never) (?:\w+ly )?(?:be )?(?:<INSPECT>|<INSPECTED>|returned|arrived|see|get|reach|let|allow|work|exist|present|available|installed|there|mounted|found)\b",
            r"\b(?:no|without|pending|lack(?:ed|ing)?(?: of)?) (?:\w+ )?(?:access|permission|diff|patch|tools?|shell|output)\b",
            r"\b(?:is|are|was|were) (?:missing|empty|blank|absent|down|offline)\b|\b(?:sandbox|(?:due to|because of|owing to) (?:an? )?timeout|(?:tool\w*|environment) (?:error|failure|restriction|limit))",
        ])
    });
    let marked = NO_FINDINGS.replace_all(sentence, b"@");
    HAS_REASON.is_match(&marked) && (LACK.is_match(&marked) || tells_of_trouble(&marked))
}

/// The sentences of `text` in lower case, without contractions, emphasis, quotations and full stops.
pub fn sentences(text: &str) -> Vec<String> {
    static QUOTATION: LazyLock<Regex> =
        LazyLock::new(|| compile(&[r#"(\w) (?:`[^`\n]* [^`\n]*`|"[^"\n]* [^"\n]*")"#]));
    static END: LazyLock<Regex> =
        LazyLock::new(|| compile(&[r"[.!]+\)?(?:\s+|$)|\n\s*(?:\n|[-+#>|]+|\d+[.)])|(?u:。)"]));
    static LINE_OF_ITS_OWN: LazyLock<Regex> = LazyLock::new(|| compile(&[r"\n *([A-Z*][^'\s])"]));
    const SPELLINGS: [(&str, &str); 11] = [
        ("cannot", "can not"),
        ("can't", "can not"),
        ("won't", "will not"),
        ("n't", " not"),
        ("'ve", " have"),
        ("'ll", " will"),
        ("i'm", "i am"),
        ("there's", "there is"),
        ("*", ""),
        ("`", ""),
        ("\"", ""),
    ];
    let text = text.replace('’', "'").replace(['“', '”'], "\"").replace('\u{a0}', " ");
    let text = LINE_OF_ITS_OWN.replace_all(text.as_bytes(), b"\n\n$1");
    let text = QUOTATION.replace_all(&text, |found: &Captures| {
        // The words in a quotation are not the reviewer's, but the kind of a command matters.
        let stand_in: &[u8] = match &found[0][2..] {
            quoted if quoted.starts_with(b"`git ") => b" git diff",
            quoted if quoted.starts_with(b"`") && CHECKS.is_match(quoted) => b" tests",
            _ => b" quotation",
        };
        [&found[1], stand_in].concat()
    });
    let mut text = String::from_utf8_lossy(&text).to_lowercase();
    for (written, plain) in SPELLINGS {
        text = text.replace(written, plain);
    }
    END.split(text.as_bytes())
        .map(|sentence| String::from_utf8_lossy(sentence.trim_ascii()))
        .map(|sentence| sentence.split_whitespace().collect::<Vec<_>>().join(" "))
        .filter(|sentence| sentence.contains(char::is_alphanumeric))
        .collect()
}

/// The start of one of the [`sentences`], up to where it turns to a condition or to the past.
pub fn stated_part(sentence: &[u8]) -> &[u8] {
    static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
        compile(&[
            r"\b(?:when|whenever|if|unless|whether|where|in case|case (?:that|of)|previously|used to|such as)\b|\bcases:",
        ])
    });
    CONDITION.find(sentence).map_or(sentence, |condition| &sentence[..condition.start()])
}
