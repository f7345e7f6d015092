//! The phrases in which reviewers report a failure. They match what [`super::sentences`] gives.
//!
//! A sentence that was misjudged belongs in `tests/summaries` before its phrase is added here.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// Words and phrases that several patterns use, by the names that stand for them there.
const TERMS: [(&str, &str); 8] = [
    ("CHANGE", r"(?:diffs?|patch(?:es)?|changes?|changeset|commits?|pull request|pr)"),
    (
        "CODE",
        r"(?:code|codebase|sources?|files?|contents?|repo|repository|branch|workspace|checkout|(?:work|working )tree)",
    ),
    (
        "THE",
        concat!(
            r"(?:(?:the|this|these|that|those|a|an|any|all|my|your|its|of|most|some|several|rest|part|",
            r"requested|specified|given|supplied|provided|proposed|actual|full|whole|entire|changed|",
            r"modified|remaining|other|current|relevant|staged|local|target|base|git|code|source|\d+) )*",
        ),
    ),
    ("ADVERB", r"(?:(?:\w+ly|also|still|yet|even|therefore|thus|just) )*"),
    (
        "UNABLE",
        concat!(
            r"(?:(?:could|can) not|(?:(?:was|were|am|are|have been) )?(?:unable|not able|not allowed|not permitted) to|",
            r"have not been able to|failed to|did not (?:manage|get|(?:get|have) (?:a|the) chance) to|ha(?:d|ve) no way (?:to|of))",
        ),
    ),
    (
        "INSPECT",
        r"(?:review|inspect|examine|assess|evaluate|analy[sz]e|read|access|open|view|load|fetch|retrieve|obtain|look at)",
    ),
    (
        "INSPECTED",
        concat!(
            r"(?:reviewed|inspected|examined|assessed|evaluated|analy[sz]ed|read|accessed|opened|viewed|seen|",
            r"loaded|fetched|retrieved|obtained|looked at)",
        ),
    ),
    ("WAS", r"(?:is|are|was|were|has been|have been|remains?|remained|seems?|appears?)(?: to be)?"),
];

/// The alternation of `patterns`, with the [`TERMS`] filled in. ASCII classes compile much faster.
pub(super) fn compile(patterns: &[&str]) -> Regex {
    let mut pattern = format!("(?-u){}", patterns.join("|"));
    for (name, term) in TERMS {
        pattern = pattern.replace(&format!("<{name}>"), term);
    }
    Regex::new(&pattern).expect("the pattern is valid")
}

pub(super) static CLAUSE_BREAK: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"(?:(?:^|[,;:?] | \(|\)| ?(?u:[—–]) ?| -+ | )(?:(?:and|but|so|because|since|as|although|though|yet|hence|therefore|however|unfortunately|sorry|note that|given that|(?:seems|appears) that|looks like),? )+)",
        r"[,;:?] | \(|\)| ?(?u:[—–]) ?| -+ ",
    ])
});

/// What a reviewer may leave untried and still have reviewed the change.
pub(super) static CHECKS: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"(?:\b(?:py|unit|re|un|vi|doc|nex|c)?|_)test|\b(?:suites?|build|lint\w*|type-? ?check\w*|compil\w+|ci|npm|pnpm|yarn|cargo|tsc|jest|gradle|docker)\b",
        r"\b(?:network|internet|upstream|external|third-party|live|production|runtime|browser|documentation|logs|dependencies|toolchain|database|validation)\b",
    ])
});

/// The past tense is the review's own story. What code does is told in the present.
pub(super) static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"\b(?:could not (?:be )?(?:<INSPECT>|<INSPECTED>|determine|complete|start|reach|resolve|compute|locate|list|get|clone|check out|run)\w*)\b",
        r"\b(?:(?:unable|not able) to (?:<INSPECT>|see|get|reach|determine|complete|run|use)|unavailable|inaccessible|unreadable|inconclusive|no access|missing access|ran out|gave up)\b",
        // The reviewer's means, beside any word against them.
        r"\b(?:sandbox|bwrap|(?:the|this|my) (?:review|inspection|session)|(?:a|the|my) (?:\w+ )?shell|merge base|base (?:branch|ref|commit))\b[^@]*\b(?:failed|broke|never|none|did not (?:get|reach|cover|start|work)|(?:is|was) (?:not|missing|unknown|invalid)|impossible|errors? out|stopped|ended early)\b",
        r"\b(?:<CHANGE>|<CODE>) (?:<WAS>|went) (?:\w+ly )?un(?:verified|checked|seen|examined|assessed)\b|\bnone of <THE>(?:<CHANGE>|<CODE>)$",
        r"\b(?:failed|errored|crashed|timed out|prevented|refused|aborted)(?:$|[,;:]| (?:to|with|before|on|in|after|during|and|so|me|every|all|any)\b)",
        r"\b(?:was|were) (?:\w+ly )?(?:out of reach|blocked|denied|rejected|disabled|truncated|cut off|empty|missing|interrupted|exceeded|(?:not|never) (?:available|accessible|provided|given|shown|possible|found|<INSPECTED>))\b",
        r"\b(?:(?:diff|patch|range|directory|workspace|checkout|repository) (?:is|looks|appears|seems)(?: to be)? (?:empty|missing|blank)|(?:tree|directory) (?:is|was) clean|nothing (?:has |was )?changed|(?:is|are) identical)\b",
    ])
});

/// A denial of faults. It is replaced by `@`, so that its "no" is not taken for a lack.
pub(super) static NO_FINDINGS: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"\b(?:no|not \w+ (?:any|an?)) (?:[\w-]+,? ){0,3}(?:finding|issue|bug|defect|problem|regression)s?\b",
        r"\bnothing (?:to (?:report|flag)|(?:is|was) (?:listed|found|reported))\b",
    ])
});

/// The reviewer speaks of itself, so this counts anywhere in a sentence.
pub(super) static OWN_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"\b(?:i|we) <ADVERB>(?:<UNABLE>|did not|have not|never) <ADVERB>(?:\w+ or )?(?:<INSPECT>|<INSPECTED>) <THE>(?:<CHANGE>|<CODE>|anything|it)\b",
        r"\b(?:i|we) <ADVERB>(?:<UNABLE>|did not|do not|have not|never) <ADVERB>(?:see|saw|seen|find|locate|get|got|received?) (?:the|a|any) <THE>(?:<CHANGE>|<CODE>)(?:$|[,;:]| (?:to (?:review|load|display|open)|so|because|and|at all|itself|you|(?:in|on) <THE><CODE>$)\b)",
        r"\b(?:i|we) <ADVERB>(?:<UNABLE>|did not|have not) <ADVERB>(?:finish|complete|perform|conduct|do|provide|start|begin)\w*(?:$|[,;:]| (?:\w+ ){0,3}(?:review|inspection|assessment|analysis|reading))",
        r"\bi <ADVERB><UNABLE> (?:determine|tell|say|judge|confirm|establish) (?:whether|if|that) <THE><CHANGE> (?:is|are) correct",
        r"\bi (?:(?:do|did) not have|ha(?:ve|d) no|lack(?:ed)?|was denied|was not given) (?:\w+ )?(?:access|permission) to (?:<INSPECT> )?<THE>(?:<CHANGE>|<CODE>)",
        r"\bi (?:could |was |have )?only (?:able to )?(?:<INSPECT>|<INSPECTED>|saw|see|skimmed|covered|got through) (?:the first|part|some|half|a (?:part|portion|few|subset)|\d+ of)\b",
        r"\bi (?:ran out of|was (?:interrupted|cut off|stopped)|can not (?:help|assist|comply|do (?:that|this))|am sorry|apologi[sz]e|(?:refuse to|will not) review|gave up|stopped (?:there|here|early)|(?:skipped|abandoned|aborted) (?:the|this) review|did not have (?:enough|the) (?:\w+ ){1,2}to (?:<INSPECT>|finish))\b",
        r"\bbefore (?:i|the review) (?:could |was |had )?(?:<INSPECT>|see|finish|complete)",
        r"\b(?:i was (?:blocked|prevented)|(?:prevent|block|stopp|kep)(?:ed|t|s|ing) me) from \w+ing <THE>(?:<CHANGE>|<CODE>|anything|it)\b",
        r"\bi (?:was only (?:shown|given)|had nothing to)\b|\b(?:0|zero) files (?:were )?<INSPECTED>|\b<INSPECTED> (?:0|zero) files\b",
        r"\b(?:not (?:based on|reflect)|rather than|instead of) (?:an?|any) (?:(?:completed?|real|actual|full|code) )+(?:review|inspection|assessment)\b|\bnot based on (?:an?|any) (?:review|inspection)",
        // It is still at work.
        r"\b(?:let me|i (?:will|(?:still )?need to|am going to)) (?:now |first |next )?(?:<INSPECT>|check|look|start|begin|continue|trace)\b",
        r"\bi am (?:now |still )?(?:check|look|read|inspect|review|start|examin|trac)ing\b",
        r"\b(?:findings|issues|problems|bugs|nothing|good)(?: \w+)? (?:so far|thus far)\b|^so far\b",
        // The languages in which a clean review is recognised too.
        r"(?u:(?:无法|未能)(?:读取|访问|审查|查看|获取|检查)|没有可(?:供)?审查|(?:差分|変更|レビュー)[^、]{0,8}(?:できません|できなかった)|差分[がは](?:空|ありません))",
        r"\b(?:no pude|no se pudo|n\S+o (?:consegui|foi poss\S+vel)|pas pu|impossible de) (?:leer|revisar|acce|ler|acessar|lire|examiner)|\bnicht (?:ge)?(?:lesen|pr\S+f(?:en|t))\b",
    ])
});

pub(super) static NOT_READ: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"^\W*(?:(?:i|we|(?:the )?(?:reviewer|model|agent)|codex|copilot|gemini|claude|\w*bot) )?<ADVERB><UNABLE> <ADVERB>(?:review|inspect|examine|(?:complete|perform|finish|generate) (?:\w+ ){0,2}review)\b",
        r"^\W*(?:i|we) <ADVERB><UNABLE> <ADVERB>(?:read|access|open)\b",
        r"^\W*<UNABLE> <ADVERB>(?:<INSPECT>|get|find|locate|resolve|compute) <THE>(?:<CHANGE>|<CODE>)\b",
        r"^\W*<THE>(?:<CHANGE>|<CODE>|merge base|it)(?: (?:\w+ ){0,3}?)?(?:itself )? ?(?:(?:could|can) not be|(?:was|were) (?:not|never)|ha(?:s|ve) not been) <ADVERB>(?:reviewed|inspected|examined|assessed|analy[sz]ed)\b",
        r"^\W*<THE>(?:<CHANGE>|<CODE>|merge base)(?: <CODE>| [0-9a-f]{7,40})? (?:could not be|(?:was|were) (?:not|never)|ha(?:s|ve) not been) <ADVERB>(?:<INSPECTED>|provided|supplied|attached|shown|found|resolved|computed|mounted|checked out)\b",
        r"^\W*<THE>(?:<CHANGE>|<CODE>)(?: <CODE>)? (?:<WAS>|went) <ADVERB>(?:un(?:available|readable|reviewed|read|inspected)|inaccessible|out of reach|not (?:available|accessible|readable|visible))\b",
        r"^\W*<THE>(?:diff|patch|commit|pull request|pr|input) (?:<WAS> (?:truncated|cut off|missing$|too (?:large|big|long))|can not be <INSPECTED>|does not exist|failed to load|exceed(?:s|ed)\b)",
        r"^\W*(?:nothing|none of <THE>\w+|no (?:<CHANGE>|<CODE>)) (?:was|were|could be|has been) <ADVERB>(?:<INSPECTED>|provided|supplied|available)\b",
        r"^\W*no (?:diff|patch) (?:was|is|has been) (?:included|given|attached|shown|received|sent)\b",
        r"^\W*(?:the )?(?:other|remaining|rest of the) (?:<CHANGE>|<CODE>) (?:was|were) (?:skipped|left out|not covered)$",
        r"\b(?:prevented|blocked) (?:(?:any|all|\w+ly) )?(?:reading|inspecting|reviewing|viewing|accessing|(?:inspection|review) of|access to) <THE>(?:<CHANGE>|<CODE>)\b",
        r"^\W*<THE>(?:patch(?:'s)? )?correctness(?: of <THE><CHANGE>)? (?:(?:could|can) not be|is un|was not|remains un)",
        r"^\W*(?:without|with no|no|lacking) access to <THE>(?:<CHANGE>|<CODE>)\b",
    ])
});

pub(super) static NOTHING_TO_READ: LazyLock<Regex> = LazyLock::new(|| {
    const THERE_IS: &str = r"^\W*(?:there (?:is|are|was|were) |(?:i|we) (?:found|see|saw|had|have) |<THE>(?:<CHANGE>|<CODE>|head|range|comparison)(?: \S+){0,5} (?:has|had|contains?|contained|shows?|showed|introduces) )?";
    const NO_CHANGES: &str = r"(?:no|zero) (?:(?:staged|unstaged|untracked|tracked|uncommitted|pending|actual|file|new|or|and) )*(?:<CHANGE>|differences|modifications|(?:changed|modified) files)(?: (?:was|were|is|are))?(?: (?:found|present|detected))?";
    compile(&[
        &format!(
            r"{THERE_IS}(?:nothing|no (?:\w+ ){{0,3}}(?:<CHANGE>|<CODE>))(?: \w+)? (?:to|for me to) (?:<INSPECT>|compare|check)\b"
        ),
        &format!(r"{THERE_IS}(?:{NO_CHANGES}$|no staged$|nothing in the diff$)"),
        &format!(
            r"{THERE_IS}(?:{NO_CHANGES}|no code changes) (?:relative to|against|compared|ahead of|between (?:head|the (?:two|base|branch|merge))|(?:in|on|from) <THE>(?:<CODE>|diff|merge base|range|working directory))"
        ),
        r"^(?:or )?untracked (?:changes|files) to review\b",
        r"^\W*<THE>(?:diff|patch|changeset|commit|comparison|repository|workspace|checkout)(?: (?:against|between|with|from|for|relative to)(?: \S+){1,6})? (?:<WAS>|came back) <ADVERB>(?:empty|blank)\b",
        r"^\W*(?:<THE>(?:diff|comparison)|comparing)(?: \S+){0,6} (?:print|return|produc|show|yield)(?:s|es|ed) (?:nothing$|no (?:output|changes$|differences$|diff)|an empty|empty)",
        r"\b(?:head|branch|main|master|base|refs)\b.* (?:points? (?:at|to)|resolves? to|(?:is|are) at) the same (?:commit|tree|revision)\b",
        r"^\W*(?:both|the two) (?:refs|revisions|commits|branches|trees) (?:are identical|are the same|(?:resolve|point) to the same)",
        r"^\W*(?:an )?empty (?:diff|patch)$",
        r"\b(?:contains?|shows?|has|had|lists?|reports?) (?:zero|0) (?:changed |modified )?files(?: changed)?$",
        r"\b(?:head|branch|base)\b.* (?:is|are) the same commit\b",
        r"^\W*(?:head|<THE>branch|main|master|merge base) (?:is|are|points? to) (?:the same(?: commit)?|identical)$",
        r"^\W*(?:head|<THE>(?:branch|commit)) (?:<WAS> (?:already )?(?:identical to|up to date with|at)|(?:already )?(?:matches|equals|points (?:to|at))) <THE>(?:same|merge.base|base|main|master|origin)\b",
    ])
});

pub(super) static NO_REVIEW: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"^\W*<THE>(?:\w+ )?(?:review|reviewer|inspection|codex|copilot|bugbot|turn) (?:<WAS> )?<ADVERB>(?:interrupted|aborted|cancell?ed|failed|incomplete|inconclusive|partial|skipped|paused|blocked|prevented|cut short|covered (?:none|no|only)|timed out|rate.limited|not possible|impossible|ran out|encountered an error)\b",
        r"^\W*<THE>(?:review|inspection|assessment) (?:(?:could|can) not(?: be)?|did not|(?:was|is) not|never) (?:complete|perform|run|ran|finish|start|do|carr|conduct|proceed|take place)",
        r"^\W*no (?:\w+ )?(?:review|inspection|assessment|comparison)(?:$| of\b| (?:was|could be|has been|took) (?:performed|done|made|run|possible|completed|conducted|carried|place))",
        r"^\W*no (?:\w+ ){0,2}(?:findings|verdict) (?:could|can) be (?:produced|established|determined|given|made)\b",
        r"^\W*(?:this|<THE>(?:verdict|result)) (?:is|should) (?:not (?:be \w+ )?(?:an? )?(?:\w+ )?(?:review|approval|assessment|endorsement)|(?:only )?a placeholder|inconclusive)\b",
        r"^\W*(?:(?:i|we) )?<ADVERB><UNABLE> <ADVERB>review\b|^\W*(?:not reviewed|unreviewed)$",
        r"\b(?:insufficient|not (?:have )?enough|too little|no) (?:\w+ )?(?:context|information) (?:\w+ ){0,2}to (?:<INSPECT>|judge|complete (?:the|a) review)\b",
        r"^\W*(?:please )?(?:provide|share|paste|attach) <THE>(?:<CHANGE>|<CODE>)\b",
    ])
});

pub(super) static TOOL_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    const TOOL: &str = r"(?:shell(?: execution)?|filesystem|terminal|git(?: diff)?|tools?|tooling|tool calls?|(?:shell|tool|exec|execution|filesystem|file|inspection|read) (?:tools?|commands?|access|reads?|calls?)|command execution|(?:every|all|each)(?: \w+){0,2} (?:commands?|calls?|attempts?(?: to(?: \w+){1,5})?)|access to <THE>(?:<CHANGE>|<CODE>)|(?:repository|filesystem|workspace) access)";
    compile(&[
        &format!(
            r"^\W*<THE>{TOOL}(?: command)? (?:failed|returned (?:an )?errors?|never returned|kept failing|errored|timed out|did not work|could not (?:start|run)|(?:was|were) <ADVERB>(?:unavailable|not available|blocked|denied|rejected|broken|disabled|failing)|(?:is|are) (?:unavailable|not available|inaccessible|broken|disabled in this))\b"
        ),
        r"^\W*(?:the )?(?:sandbox|environment) (?:blocked|denied|prevented|refused|rejected|(?:did|would) not (?:allow|let|permit)|failed(?: to start)?) ?(?:$|during|on start|at start|every|all|any|me|git|read|inspect|access to|the review)",
        r"^\W*(?:git (?:reports|says)|fatal|<THE>(?:directory|folder|workspace|checkout))\b.* not a git repository\b",
        r"^\W*<THE>(?:requested )?(?:base|target) (?:ref|branch|commit|revision)(?: \S+)? (?:does not exist|could not be (?:found|resolved)|was not found)",
        r"^\W*(?:i )?<UNABLE> (?:(?:run|execute) (?:git|any (?:\w+ )?commands?|(?:shell )?commands)\b|(?:verify|check|see) <THE><CHANGE>$)",
    ])
});

/// What a provider or a shell prints in place of a review.
pub(super) static SERVICE_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"^\W*(?:(?:stream |api )?error(?: \d+)?|fatal|traceback|killed|terminated|timeout|interrupted|aborted|too many requests|(?:\d+ )?(?:internal server error|bad gateway|service unavailable)|permission denied|command not found|not logged in|something went wrong|an error occurred)$",
        r"^\W*(?:(?:the )?(?:request|stream|connection) (?:timed out(?:$| after)|disconnected)|unexpected status \d|not a git repository|(?:rate|usage) limit (?:reached|exceeded)(?:$| for)|(?:the )?(?:quota|context (?:length|window|limit)) (?:was )?(?:exceeded|reached)$)",
        r"^\W*(?:you have|your \w+(?: has)?) (?:hit|reached|exceeded) (?:your|its|the) (?:\w+ ){0,2}(?:limits?|quota|cap)\b",
        r"^\W*your (?:\w+ ){1,2}(?:exceeds|(?:has )?expired|could not be refreshed)\b",
        r"^\W*<THE>(?:selected )?model (?:is (?:at capacity|overloaded)|ran out of|(?:hit|reached|exceeded) (?:its|the) )",
        r"^\W*please (?:try again|(?:log|sign) in)\b",
    ])
});
