//! What a reviewer's prose says of a change.
//!
//! A fault can be told in any words, so no list of them can show that prose is clean. It is clean
//! only if it says so, and nothing in it takes that back. The patterns match the lower-case text
//! that [`sentences`] gives.

use regex::bytes::Regex;
use retrial_harness::summary::{hints_at_failure, reports_failure, sentences, stated_part};

use crate::pattern::{group, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wording {
    /// It says that nothing was found, or approves.
    Clean,
    /// It says so only of a part of the change, or with a reservation.
    Qualified,
    Rejection,
    /// The review failed, is not over or had nothing to read.
    Failure,
    NoVerdict,
}

/// How much of the change a clause finds nothing wrong with.
#[derive(Clone, Copy, PartialEq)]
enum ClearedScope {
    Whole,
    /// "No issues in the affected callers" sums up what precedes it, but not what follows.
    SoFar,
    /// "No issues in the parser" leaves room for one elsewhere.
    Part,
}

pub(crate) fn judge(text: &str) -> Wording {
    if reports_failure(text) {
        return Wording::Failure;
    } else if rejects(text) {
        return Wording::Rejection;
    }
    let clauses = clauses(text);
    let scopes: Vec<_> = clauses.iter().map(|clause| cleared_scope(clause)).collect();
    if scopes.iter().all(Option::is_none) {
        return Wording::NoVerdict;
    }
    let clears_all = scopes.contains(&Some(ClearedScope::Whole));
    let last_summing_up =
        scopes.iter().rposition(|it| matches!(it, Some(ClearedScope::Whole | ClearedScope::SoFar)));
    let stands = |(index, clause): (usize, &Vec<u8>)| match scopes[index] {
        Some(_) => !makes_exception(clause),
        None if is_caveat(clause) => true,
        None if raises(clause, fault()) || opens_an_exception(clause) => false,
        None if last_summing_up.is_some_and(|last| index < last) => true,
        None if is_contrast(clause) => is_concession(clause),
        None => clears_all || is_reassuring(clause),
    };
    if clauses.iter().enumerate().all(stands) && !hints_at_failure(text) {
        Wording::Clean
    } else {
        Wording::Qualified
    }
}

/// Whether `text` gives a verdict against the change.
pub(super) fn rejects(text: &str) -> bool {
    let rejection = pattern!(
        r"(?:^|: )\W*(?:reject(?:ed)?|no-go|fail|block(?:ed)?|revise)\W*$|\b(?:patch is (?:incorrect|not correct)|",
        r"needs[- _](?:attention|changes|work|revision)|request(?:ing)?[- _]changes|changes[- _](?:requested|required)|",
        r"not (?:yet |be )?(?:lgtm|approved?|merged?|ship|ready|safe to merge|mergeable|look good)|",
        r"(?:must|should|needs? to|has to) be (?:fixed|addressed|resolved)|must[- ]fix|before (?:merging|merge|shipping))\b",
    );
    clauses(text).iter().any(|clause| raises(clause, rejection))
}

/// Whether `text` speaks of a grave finding as one that is there.
pub(super) fn mentions_grave_finding(text: &str) -> bool {
    let grave = pattern!(
        r"\bp[01]\b|\b(?:critical|severe|blocking) (?:\w+ )?(?:bug|issue|flaw|vulnerability)"
    );
    clauses(text).iter().any(|clause| raises(clause, grave))
}

/// Whether `text` says, beside its verdict, what will, may or should happen. A clean review tells
/// what the change does, and a warning or a piece of advice needs such a verb whatever its subject.
pub(super) fn warns_or_advises(text: &str) -> bool {
    let modal = pattern!(
        r"\b(?:will|would|may|might|should|must|ought|needs? to|ha(?:s|ve) to|consider|recommend|suggest)\b|",
        r"\b(?:can|could) (?:now|still|then|also)\b",
    );
    let is_aside = |clause: &&Vec<u8>| cleared_scope(clause).is_none() && !is_caveat(clause);
    clauses(text).iter().filter(is_aside).any(|clause| modal.is_match(clause))
}

/// The parts of `text` that each make one claim. A conjunction stays with the clause it opens.
fn clauses(text: &str) -> Vec<Vec<u8>> {
    let boundary = pattern!(
        r"; |\? | -+ |(?u:[—–，；])|",
        r",? (?<contrast>but|however|although|though|yet|whereas|pero|mais|aber|mas)\b|",
        r"(?:,? (?:and|so|while)|,) (?<subject>the|it|this|there|i|no|nothing|one|a|an|every|any\w+)\b",
    );
    let mut clauses = Vec::new();
    for sentence in sentences(text) {
        // The comma would part the word from its clause.
        let sentence = sentence.replace("however,", "however");
        let mut start = 0;
        for found in boundary.captures_iter(sentence.as_bytes()) {
            let next_word = found.name("contrast").or(found.name("subject"));
            clauses.push(sentence.as_bytes()[start..found.get_match().start()].to_vec());
            start = next_word.map_or(found.get_match().end(), |word| word.start());
        }
        clauses.push(sentence.as_bytes()[start..].to_vec());
    }
    clauses.retain(|clause| !clause.is_empty());
    clauses
}

/// What `clause` approves or finds no fault in.
fn cleared_scope(clause: &[u8]) -> Option<ClearedScope> {
    let claim = stated_part(clause);
    if approval().is_match(claim) {
        return Some(ClearedScope::Whole);
    }
    let found = denial().captures(claim)?;
    let kind = group(&found, "kind").unwrap_or_default().as_bytes();
    let rest = &claim[found.get_match().end()..];
    // "No check for issues" denies the check.
    if pattern!(r"\b(?:for|the|this|these|to|in|on|of|with|against|is|are|so)\b").is_match(kind) {
        return None;
    }
    let general_kind = pattern!(
        r"^(?:(?:an?|any|or|and|new|actionable|discrete|clear|clearly|concrete|definite|obvious|evident|apparent|",
        r"specific|real|material|significant|substantive|notable|meaningful|major|blocking|remaining|",
        r"outstanding|unresolved|open|high-confidence|review|code|p[0-3]|(?:\w+-)?introduced|",
        r"(?:correctness|functional|behaviou?ral|logic|breaking)(?:,? \w+)*)[,/ ]+)*$",
    );
    let place =
        pattern!(r"^(?: \w+){0,3}? (?:in|with|on|for|at|within|regarding|about) ").find(rest);
    let place = place.map(|preposition| &rest[preposition.end()..]);
    let whole_change = pattern!(
        r"^(?:all|it|them|(?:the|this|these|my) (?:(?:staged|unstaged|untracked|current|reviewed|proposed|provided|latest|recent|code|or|and),? )*",
        r"(?:changes?|diff|patch|commits?|pr|pull request|branch|review|round|(?:changed|modified|touched) (?:files|code|lines)))",
        r"(?:$|\W\W| (?:that|which|under|against|relative|compared|based|after|from|and|or|as|since|because)\b)",
    );
    let changed_part = pattern!(
        r"\b(?:affected|surrounding|updated|new|changed|modified|touched|related|added|reviewed|inspected)\b"
    );
    let is_general = general_kind.is_match(kind);
    Some(if is_general && place.is_none_or(|place| whole_change.is_match(place)) {
        ClearedScope::Whole
    } else if is_general && place.is_some_and(|place| changed_part.is_match(place))
        || place.is_none() && pattern!(r"\b(?:security|correctness|functional)\b").is_match(kind)
    {
        ClearedScope::SoFar
    } else {
        ClearedScope::Part
    })
}

fn approval() -> &'static Regex {
    pattern!(
        r"(?:^|: )\W*(?:(?:but|overall|otherwise),? )?(?:lgtm|i approve|approv(?:ed?|ing)(?:\W*$|: )|everything checks out|all good|ship it|(?:ready|safe|good|ok) to (?:merge|ship|go)|",
        r"(?:(?:it|this|everything|all|(?:the |this |these )?(?:\w+ed )?(?:changes?|patch|diff|commit|pr|pull request|code|implementation|fix|refactor)) )?",
        r"(?:(?:looks?|appears?|seems?)(?: to be)?|is|are) (?:good|fine|correct|sound|(?:ready|safe) to (?:merge|ship))",
        r"(?:\W*$| to (?:me|merge)| overall| as (?:it )?is| and (?:consistent|complete|ready|safe|well|matches|preserves)|[,:])|the (?:patch|change) (?:appears to work|works) as intended)|",
        r"(?:^|verdict|result|status)\W*(?:pass(?:ed)?|go|clean)\W*$|",
        r"\b(?:findings|issues|bugs|blockers)(?: found)?: (?:none|0)\W*$|^no changes (?:are )?(?:requested|needed|required)|",
        r"\b(?:nenhum|ning\S+n|aucun|keine)\w* (?:\S+ ){0,2}(?:probl|fehler|regress|defe)|",
        r"(?u:(?:問題|不具合|指摘).*(?:ありません|見つかりません|見当たりません|なし)|(?:未|没有)发现)",
    )
}

/// "I did not find any `kind` bugs", and its like. The verbs are those of a reviewer, so that
/// "the scanner reports no findings" is not one.
fn denial() -> &'static Regex {
    pattern!(
        r"(?:(?:^|: |, )\W*(?:(?:but|overall|otherwise) )?(?:there (?:is|are|was|were) )?(?:no|zero|nothing)|, with no|",
        r"\bthere (?:is|are|was|were) not|\b(?:none of (?:\w+ ){1,2}|nothing (?:in \w+ (?:\w+ )?|here )?)(?:(?:appears?|seems?) to )?introduces?|",
        r"\b(?:found|(?:i|we|and) (?:can |could )?(?:find|see|have)|saw|identified|spotted|noticed|observed|detected|",
        r"revealed|surfaced|turned up|introduces?|(?:diff|patch|review|inspection|changes?) (?:shows?|showed|has|have|contains?)) (?:no|zero|0|nothing)|",
        r"(?:(?:^\W*|: |\b(?:i|we|and|but) )(?:did|do|could|can|have|was|am) not|\b(?:i was|i am) unable to) (?:\w+ly |able to )?",
        r"(?:find|found|identif\w+|see|seen|have|spot\w*|detect\w*|notice\w*|observe\w*)|",
        r"\b(?:do|does|did) not (?:\w+ly |(?:appear|seem) to )?(?:break (?:\w+ ){1,2}or )?(?:introduce|reveal|uncover|surface|contain|show)|",
        r"\bwithout (?:introducing|any))",
        r"(?: (?:any |clear )?(?:evidence|signs?|indication) of)? (?<kind>(?:[\w/-]+,? ){0,6}?)",
        r"(?:in the (?:diff|patch|changes?) st(?:ands|ood) out|",
        r"issues?|bugs?|regressions?|findings?|defects?|problems?|concerns?|blockers?|flaws?|mistakes?|new$|errors(?:$| in| were| found)|breakage|",
        r"vulnerabilities|comments|feedback|suggestions|objections?|anything|incorrect|actionable(?:$| \w+ed\b| in\b)|wrong|to (?:flag|report|fix)|",
        r"(?:stands|stood) out|worth \w+ing|reason to block|that (?:\w+ ){0,7}(?:break|block|fix|change|warrant)(?:s|e?d)?)\b",
    )
}

fn makes_exception(clause: &[u8]) -> bool {
    pattern!(
        r"\b(?:except|besides|other|otherwise|else|apart from|aside from|beyond|save for|once|only if|",
        r"provided that|assuming|as long as|unless|until|after you|at first glance|(?:previous|earlier|last) review found)\b|, (?:which|if|just|only)\b|\b(?:exception|caveat)\b",
    )
    .is_match(clause)
}

fn opens_an_exception(clause: &[u8]) -> bool {
    pattern!(r"^\W*(?:except|apart from|aside from|other than|besides)\b").is_match(clause)
}

fn is_contrast(clause: &[u8]) -> bool {
    pattern!(
        r"^\W*(?:but|however|although|though|yet|whereas|",
        r"that said|still|actually|wait|(?:it|this) (?:just|merely)|nevertheless|unfortunately|pero|mais|aber|mas)\b|(?u:但|不过|然而|ただし|しかし|ですが)",
    )
    .is_match(clause)
}

/// A "but" that speaks for the change: "large but straightforward".
fn is_concession(clause: &[u8]) -> bool {
    pattern!(
        r"\b(?:is|are) (?:unrelated|pre-?existing)\b|",
        r"^\w+ (?:(?:it|this|that|they|the \w+) )?(?:(?:is|are|looks?|appears?|remains?) )?(?:\w+ly )?",
        r"(?:straightforward|consistent|harmless|intentional|unrelated|pre-?existing|preserves? (?:the )?(?:existing )?behaviou?r)\b",
    )
    .is_match(clause)
}

/// Reviews often add that the tests were not run, which says nothing about the change.
fn is_caveat(clause: &[u8]) -> bool {
    pattern!(
        r"(?:\b(?:i|we) |^\W*(?:(?:but|however|although|though) )?)(?:did|could|can|have|was|were|am) (?:not|unable to) (?:able to )?",
        r"(?:\w+ly )?(?:re-?)?(?:run|execute|test|verify|confirm|validate|exercise|build)\b|",
        r"\b(?:coverage|behaviou?r|performance) (?:\w+ ){0,4}(?:was|were) not (?:measured|exercised|verified|tested)$|",
        r"^but (?:(?:did|could|were|was) )?not (?:be )?(?:re-?)?(?:run|executed?)(?:$| (?:them|it|the|locally|here|because|due|as|since|in th(?:is|e) (?:[\w-]+ )?(?:sandbox|environment))\b)|",
        r"\b(?:\w*tests?|suite|build|checks?|lint\w*|execution|validation|verification) (?:\w+ ){0,5}",
        r"(?:(?:was|were|could|can) not (?:be )?(?:run|rerun|executed|start\w*|possible|completed?|performed)|",
        r"(?:was|were) (?:blocked|limited|unavailable|skipped)|fail(?:s|ed) to start|.*\bin th(?:is|e) (?:[\w-]+ )?(?:sandbox|environment))\b",
    )
    .is_match(clause)
}

/// What may stand beside the denial of a part: praise, checks that passed, an account of the work.
fn is_reassuring(clause: &[u8]) -> bool {
    let reassurance = pattern!(
        r"\b(?:consistent(?:ly)?|correctly|preserv\w+|match(?:es)?|align\w*|as intended|compatible|straightforward)\b|",
        r"\b(?:tests?|suite|checks?|checking|build|lint)\b.*\b(?:pass(?:e[sd])?|succeed\w*|covers?)\b|",
        r"^\W*(?:(?:i|we) (?:reviewed|inspected|checked|traced|ran|read)|after \w+ing|(?:\w+ )?(?:summary|review)\W*$)|",
        r"^(?:the|this|these) (?:changes?|patch|diff|commit) (?:only )?(?:adds?|updates?|renames?|moves?|fix(?:es)?|refactors?|(?:is|are) limited)\b",
    );
    reassurance.is_match(clause)
        && !pattern!(r"\b(?:not|never|no longer|only (?:if|because|when))\b").is_match(clause)
}

/// Plain words for a fault. They only catch prose that contradicts its own approval.
fn fault() -> &'static Regex {
    pattern!(
        r"\bp[0-3]\b|\b(?:crashes|panics|leaks|breaks|corrupts|bypasses|deadlocks|regresses|incorrectly|twice|without (?:logging in|auth\w+|check\w+|validat\w+)|",
        r"(?:is|are) (?:still )?(?:broken|wrong|incorrect|vulnerable|missing|unsafe|exposed)|tests? (?:now |still )?fails?$|",
        r"(?:an?|one|two|three|several|some|\d+) (?:\w+ )?(?:bugs?|issues?|problems?|concerns?|blockers?|flaws?|defects?|things?)|",
        r"introduces an? (?:\w+ )?regression|security hole|injection|data loss|please (?:fix|add|restore|remove)|",
        r"(?:remains?|still) (?:open|present|outstanding|unresolved|unfixed|there|appl(?:y|ies)|stands?)|",
        r"not (?:yet |been )*(?:fixed|addressed|resolved|dealt with))\b",
    )
}

/// Whether `clause` holds `cue`, and neither denies it nor says that it was put right.
fn raises(clause: &[u8], cue: &Regex) -> bool {
    let Some(found) = cue.find(clause) else { return false };
    let denial = pattern!(
        r"\b(?:no|none|nothing|neither|zero|0|without|not (?:\w+ ){0,2}(?:find|identify|see|introduce)|",
        r"fix(?:es|ed)|prevents?|avoids?|addresses|resolves|closes|handles|covers|guards|previously)\b|",
        r"(?u:未发现|没有|无)",
    );
    let remedy = pattern!(
        r"\b(?:is|are|was|were|been) (?:(?:now|all|both|fully|correctly) )*(?:fixed|resolved|addressed|handled)\b|",
        r"^\W{1,8}(?:none|0)\b|\bno longer\b|(?u:ありません|なし|已修复)",
    );
    !denial.is_match(&clause[..found.start()]) && !remedy.is_match(&clause[found.end()..])
}
