//! What a reviewer's prose holds against a change or against its own review.
//!
//! Each clause is judged alone, by the first cue in it: "prevents the crash" and "no crash" are
//! harmless, but "timed out with no findings" is not.

use regex::bytes::{Match, Regex};

use crate::pattern::pattern;

/// Why prose is not that of a clean review. The later outweighs the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Objection {
    Defect,
    Rejection,
    /// The review failed, or is not over.
    Failure,
}

/// The weightiest objection in `text`.
pub(crate) fn objection(text: &str) -> Option<Objection> {
    objections(text).map(|(objection, _)| objection).max()
}

/// The clauses of `text` that object.
pub(super) fn objections(text: &str) -> impl Iterator<Item = (Objection, &[u8])> {
    clauses(text.as_bytes()).filter_map(|clause| Some((judge(clause)?, clause)))
}

/// A conjunction stays with the clause that it opens. A bare comma may be within a list.
fn clauses(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let boundary = pattern!(
        r"(?i)\b(?:p\d|findings|issues|bugs|blockers|blocking)\W{1,8}(?:none|0)\b|",
        r"[.!?:;][*_)]*\s(?:however,)?|\n\s*(?:\n|[-*#>|]|\d+[.)])|\n(?-i:[A-Z])|\s(?:-+|\xe2\x80[\x93\x94])\s|",
        r"\s(?:and|but|however|although|though|yet|so|which|while|whereas)\b,?|",
        r",\s(?:the|it|this|there|I|one|just|only|[a-z]+ing (?:an?|the|it))\s",
    );
    // A tally such as `P1: none` is matched only to keep it whole.
    let breaks =
        boundary.find_iter(text).filter(|found| !text[found.start()].is_ascii_alphabetic());
    let ends = breaks.map(|found| found.start() + 1).chain([text.len()]);
    let clauses = ends.scan(0, move |start, end| Some(&text[std::mem::replace(start, end)..end]));
    clauses.map(|clause| {
        let end = clause.iter().rposition(|byte| !b".!?:;, \n".contains(byte));
        &clause[..end.map_or(0, |last| last + 1)]
    })
}

fn judge(clause: &[u8]) -> Option<Objection> {
    if is_unfinished(clause) {
        return Some(Objection::Failure);
    }
    if has_exception(clause) {
        return Some(Objection::Defect);
    }
    let harmless = harmless().find(clause).map_or(usize::MAX, |found| found.start());
    let settled = settled().find(clause).map_or(0, |found| found.end());
    // "The leak is fixed" excuses what comes before it, and "no leak" what comes after.
    let is_open = |cue: Match| cue.start() <= harmless && cue.end() > settled;
    let has = |cues: &Regex| cues.find_iter(clause).any(is_open);
    if has(failure()) {
        Some(Objection::Failure)
    } else if has(rejection()) {
        Some(Objection::Rejection)
    } else if (has(defect()) || warnings(clause).any(is_open)) && !is_caveat(clause) {
        Some(Objection::Defect)
    } else {
        None
    }
}

/// What a change "can" or "should" do is nearly always a fault, whatever the verb.
fn warnings(clause: &[u8]) -> impl Iterator<Item = Match<'_>> {
    let modal =
        pattern!(r"(?i)(?:\b(?:I|we) )?\b(?:can(?:not)?|could|may|might|should) \w+(?: \w+)?");
    let reassurance = pattern!(
        r"(?i)^(?:I|we) |^(?:could|should) not |^\w+ (?:now|safely|no longer|work|remain|continue|behave|",
        r"(?:still )?be (?:safe\w*|fine|behavior|behaviour|compatible|harmless|merged|identified|found)|merge|ship|proceed)\b",
    );
    modal.find_iter(clause).filter(|found| !reassurance.is_match(found.as_bytes()))
}

/// Whether a denial is taken back, as in "no issues other than the cache".
fn has_exception(clause: &[u8]) -> bool {
    pattern!(
        r"(?i)(?:^\W*|\b(?:issues?|bugs?|problems?|findings?|concerns?|nothing|good|fine|correct|lgtm)\b.*)",
        r"\b(?:except|besides|other than|apart from|aside from)\b",
    )
    .is_match(clause)
}

/// Whether the reviewer is still at work.
fn is_unfinished(clause: &[u8]) -> bool {
    pattern!(
        r"(?i)\b(?:so far|thus far|let me (?:\w+ )?(?:check|look|read|inspect|review|run|start|see)|",
        r"I(?:.{1,3}ll| will| need to|.{1,3}m going to) (?:now |first |next )?",
        r"(?:check|look|read|inspect|review|run|start|begin|continue|examine|verify|trace)|",
        r"I(?:.{1,3}m| am) (?:now |still )?(?:check|look|read|inspect|review|runn|start|examin|verify|trac)ing)\b",
    )
    .is_match(clause)
}

/// Reviews often add that the tests could not be run, which says nothing about the change.
fn is_caveat(clause: &[u8]) -> bool {
    pattern!(
        r"(?i)(?:not|n.{1,3}t|unable to|able to) (?:be )?(?:\w+ly )?(?:run|rerun|execute|start)|",
        r"\b(?:in|by) th(?:is|e) (?:[\w-]+ )?(?:sandbox|environment)\b",
    )
    .is_match(clause)
        && pattern!(r"(?i)test|suite|build|lint|check|compil|\b(?:cargo|npm|tsc|them|it)\b")
            .is_match(clause)
}

/// What denies or remedies the rest of its clause.
fn harmless() -> &'static Regex {
    pattern!(
        r"(?i)\b(?:no|none|nothing|neither|zero|0|without|free of|instead of|rather than|non-blocking|",
        r"(?:\w*not|\w+n(?:'|\xe2\x80\x99)t|never|unable to|unlikely to) (?:\w+ ){0,2}?",
        r"(?:find|found|identif\w+|see|spot\w*|detect\w*|notice\w*|observe\w*|reveal|uncover|surface|",
        r"introduce|show|cause|break|regress|affect|alter|leak|crash|expose|create|contain|indicate|have any)|",
        r"fixes|fix for|prevents|avoids|corrects|addresses|(?:guards|protects) against|covers|repairs|resolves|",
        r"closes|handles|eliminates|mitigates|exercises?|tolerates|catches|rejects|stops|now returns|",
        r"(?:to|by) (?:fix|prevent|avoid|address|handl|resolv|cover)\w*|(?:removes|clears|replaces) (?:the|a)|",
        r"correctly|properly|safely|gracefully|(?:tests?|coverage|handling) for|tests? fails? without|previously)\b|",
        r"^\W*(?:and )?(?:fixed|resolved|addressed|preventing|avoiding|fixing)\b",
    )
}

fn settled() -> &'static Regex {
    pattern!(
        r"(?i)\b(?:is|are|was|were|been|looks?|appears?|seems?) (?:(?:now|all|both|fully|correctly|properly|to be) )*",
        r"(?:fixed|resolved|addressed|handled|covered|prevented|corrected|unrelated|pre-?existing)\b|",
        r"\bno longer (?:occurs|happens|applies|exists|reproduces)|",
        r"\b(?:p\d|findings|issues|bugs|blockers|blocking)\W{1,8}(?:none|0)\b",
    )
}

fn failure() -> &'static Regex {
    pattern!(
        r"(?i)^\W*(?:(?:stream |api )?error\b\s*(?:[:(\[\d]|$)|fatal:|traceback |usage:|",
        r"(?:killed|terminated|timeout|failed|interrupted|aborted|cancell?ed|skipped)\W*$)|",
        r"\b(?:(?:hit|reached|exceeded) (?:your|its|their|the) (?:\w+ ){0,2}(?:limit|quota|cap)|",
        r"(?:limit|quota) (?:was |has been )?(?:exceeded|reached)|too many requests|out of (?:time|credits|tokens|context)|",
        r"stream disconnected|command not found|unexpected status \d+|permission denied|timed out|",
        r"(?:not logged|(?:log|sign) in again|please (?:log|sign) in)|(?:please )?try again|approval required|",
        r"(?:encountered|hit) an? (?:\w+ )?error|error occurred|went wrong|at capacity|overloaded|",
        r"connection (?:refused|reset|closed|lost)|(?:service|model) (?:is )?(?:\w+ly )?unavailable|",
        r"(?:trial|subscription|session|token) (?:has )?(?:expired|ended)|not a git repository|no such file|",
        r"sandbox (?:blocked|denied|prevented|refused) (?:every|all|any|me|the review|git)|",
        r"(?:could not|couldn.{1,3}t|unable to) (?:verify|evaluate|examine) (?:the|this|any) (?:changes?|diff|patch)$|",
        r"(?:every|all)(?: \w+)? commands? (?:failed|(?:was|were) (?:blocked|denied|rejected))|",
        r"(?:review(?:er)?|turn|codex|\w*bot) (?:was |is |has been )?",
        r"(?:interrupted|aborted|cancell?ed|failed|incomplete|skipped|paused|disabled|stopped)|",
        r"no (?:\w+ )?(?:review|diff|patch) (?:was|could be) (?:performed|done|run|provided|produced|found)|",
        r"no findings could|(?:please (?:provide|share|paste))|",
        r"(?:diff|patch|review|repository) (?:could not|couldn.{1,3}t|cannot|was not|did not) (?:be )?",
        r"(?:complete|perform|run|finish|read|load|access|inspect|review)\w*|",
        r"(?:unable to|not able to|\w+n.{1,3}t able to|could not|couldn.{1,3}t|cannot|can.{1,3}t|failed to|",
        r"(?:did|have) not|(?:did|have)n.{1,3}t|do not have|don.{1,3}t have) (?:\w+ly )?",
        r"(?:review(?:ed)?|inspect(?:ed)?|finish(?:ed)?|assess|run `?git|run any commands?|",
        r"(?:access|read|open|obtain|get|fetch|complete|perform)(?: to)? (?:the|this|any|a) ",
        r"(?:\w+ )?(?:diff|patch|changes|repo\w*|files|code|review|workspace))|",
        r"(?:unable to|could not|couldn.{1,3}t|cannot|can.{1,3}t) (?:see|find) (?:the|a) (?:diff|patch|changes|base)|",
        r"(?:nothing|no (?:\w+ ){0,3}(?:changes|diff)) to review|diff is empty|empty diff)\b",
    )
}

fn rejection() -> &'static Regex {
    pattern!(
        r"(?i)^\W*(?:reject(?:ed)?|no-go|fail|block(?:ed)?|revise)\W*$|\b(?:patch is (?:incorrect|not correct)|",
        r"needs[- _](?:attention|changes|work|revision)|request(?:ing)?[- _]changes|changes[- _](?:requested|required)|",
        r"(?:\w*not|\w+n(?:'|\xe2\x80\x99)t) (?:yet |be )?(?:lgtm|approved?|merged?|ship|ready|safe to|mergeable|look good|say)|",
        r"(?:must|should|needs? to|has to) be (?:fixed|addressed|resolved)|must[- ]fix|before (?:merging|merge|shipping))\b",
    )
}

fn defect() -> &'static Regex {
    pattern!(
        r"(?i)^\W*(?:however|(?:please )?fix (?:the|this))\b|",
        r"^\W*(?:but|yet)\b.*\b(?:can|could|may|might|will|would|still|not|never|only|leaves?|drops?|removes?|no longer)\b|",
        r"^\W*but (?:it|this|the(?: \w+){1,3}) (?:also|now|is|are) \w+(?:s|ed|en)\b|",
        r"\[p[\d?]*(?:\]|$)|\b(?:(?-i:P[0-4])|",
        // Faults by name.
        r"bugs?(?:[^\w-]+(?:[^f\W]|f[^i])\w*|\W*$)|defects?|flaws?|flawed|blockers?|problems?|vulnerab\w+|injection|xss|",
        r"(?:an?|one|two|three|four|several|some|\d+|the|these|remaining|\w+(?:al|ous|ity|ing)|major) (?:\w+ )?(?:issues?|concerns?)|",
        r"(?:one|two|three|four|several|\d+) (?:\w+ )?findings?|regress(?:es|ed|ions)|",
        r"regression$|regression (?:in|for|when|where|that|from|on|is|because)|",
        r"races?|deadlocks?|overflows?|off-by-one|null (?:pointer|deref\w*)|use-after-free|infinite loop|data[- ]loss|",
        // Faults by their effect.
        r"broken?|breaks?|crash\w*|panics|hangs|leak\w*|bypass\w*|corrupt\w*|los(?:es?|t)|fail(?:s|ing)?(?:$|[^\w-]+\w+)|failed$|",
        r"incorrect\w*|wrong\w*|unsafe|insecure|inconsistent|stale|omits|misses|forgets|silently|twice|double-\w+s|",
        r"ignores|security (?:hole|risk)|arbitrary (?:sql|code|commands?|files?)|will (?:drop|delete|overwrite|hang|panic)|",
        r"(?:removes|drops|disables|skips) (?:the )?(?:\w+ )?(?:auth\w*|permission|tls|csrf|validation|verification)|",
        r"rejects (?:\w+ )?(?:valid|legitimate)|(?:prevents|stops) (?:\w+ )?users from|never (?:terminat|return|end|run|fire)\w*|",
        r"undermin\w+|weaken\w*|conflict(?:s with|ing)|contradict\w*|violat\w+|defeats|causes|throws an? \w+error|",
        r"mis(?:handl|classif|report|lead|pars|read|comput|count|match|interpret)\w+|too (?:low|high|early|late|few|many)|",
        r"(?:is|are) never (?:read|called|used|set|reached)|",
        r"un(?:bounded|checked|handled|escaped|sanitized|authenticated|resolved|addressed|fixed)|",
        r"(?:is|are) (?:still )?(?:missing|gone|ignored|invalid|exposed|undefined)|lacks|",
        r"(?:deletes|drops|wipes|overwrites|exposes) (?:every|all|any|another|other)|",
        r"(?:any(?:one|body| user)|attackers?) (?:can|could|to)|(?:can|could|may|will) (?:cause|lead|throw|raise|result)|",
        r"(?:remains?|still) (?:open|present|outstanding|there|applies|stands?)|no other|",
        r"no (?:\w+ )?(?:validation|authentication|authorization|(?:auth|bounds|null|permission) check)|",
        r"(?:\w*not|\w+n(?:'|\xe2\x80\x99)t|never|no longer|partially|partly) (?:yet |be |been |being |\w+ly )?",
        r"(?:fix|address|resolv|handl|prevent|validat|check|sanitiz|escap|work|compil|build|pass|clos|releas|",
        r"await|enforc|guard|match|correct|safe)\w*)\b",
    )
}
