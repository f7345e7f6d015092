//! Checks the findings that `[gate]` says must or must not be published.

use itertools::Itertools;
use retrial_corpus::{Case, Finding, ids::Ids, labels::Labels};

use super::{CheckResult, GateCheck, NamedFinding, Rules, run::GatedRun};
use crate::{
    cases::Evaluation,
    diff::Joined,
    outcome::{CaseOutcome, ShownFinding},
};

pub(super) fn check(rules: &Rules, run: &GatedRun) -> Vec<GateCheck> {
    let required = rules.must_find.iter().map(|wanted| check_one(wanted, true, run));
    let forbidden = rules.must_not_find.iter().map(|wanted| check_one(wanted, false, run));
    required.chain(forbidden).collect()
}

fn check_one(wanted: &NamedFinding, must_find: bool, run: &GatedRun) -> GateCheck {
    let GatedRun { evaluation, labels, outcomes, with_baseline, .. } = run;
    let rule = if must_find { "must_find" } else { "must_not_find" };
    let name = format!("{rule} {} in {}", wanted.finding, wanted.case);
    let reviewed = || outcomes.iter().filter(|case| case.lists_findings);
    let names: Ids = reviewed().map(|case| Case::name_of(&case.entry.id).to_owned()).collect();
    let case = names.find(&wanted.case).unwrap_or(&wanted.case).to_owned();
    let wanted = &NamedFinding { case, finding: wanted.finding.clone() };
    let is_named = |case: &&CaseOutcome| Case::name_of(&case.entry.id) == wanted.case;
    let key_of_row = ShownFinding::key_of_name(&wanted.finding);
    let is_wanted = |found: &ShownFinding| {
        let is_at = found
            .text
            .strip_prefix(&wanted.finding)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(':'));
        is_at
            || [&wanted.finding, &key_of_row].contains(&&found.key)
            || found.bugs.contains(&wanted.finding)
    };
    let runs = reviewed().filter(is_named).collect_vec();
    let is_known = is_known_finding(wanted, with_baseline, labels);
    // A table has no row for a case in which nothing was found.
    let found_nothing = is_known && evaluation.is_tables_only();
    let (verdict, detail) = match runs.iter().find(|case| !case.entry.status.can_pass()) {
        _ if runs.is_empty() && !found_nothing => {
            (CheckResult::NotEvaluated, "the inputs have no such case".to_owned())
        }
        Some(case) => (CheckResult::NotEvaluated, format!("the case is {}", case.entry.status)),
        None if !is_known && !can_be_told(wanted, evaluation) => (
            CheckResult::NotEvaluated,
            "it is no hash or path:line, and the labels have no such bug for this case".to_owned(),
        ),
        None => {
            let own = run.reviews().find(|case| case.name == wanted.case);
            let silent = own.map_or(0, |case| case.sides[1].without_row as usize);
            let all = (runs.len() + silent).max(1);
            let publishing = runs.iter().filter(|case| case.shown.iter().any(is_wanted)).count();
            let detail = match publishing {
                0 => "it is not published".to_owned(),
                _ if publishing == all => "it is published".to_owned(),
                _ => format!("it is published in {publishing} of {all} runs"),
            };
            (CheckResult::of(publishing == if must_find { all } else { 0 }), detail)
        }
    };
    GateCheck::rule(name, verdict, detail)
}

/// Whether a label sheet or the baseline has a finding of this id, so that it is no typing error.
fn is_known_finding(wanted: &NamedFinding, with_baseline: &Joined, labels: &Labels) -> bool {
    let key = ShownFinding::key_of_name(&wanted.finding);
    let paired = with_baseline.pairs.iter().map(|[before, _]| before);
    let mut accepted = paired.chain(&with_baseline.only_before).map(|case| &case.entry);
    labels.findings(&wanted.case).is_some_and(|judged| judged.contains_key(&wanted.finding))
        || accepted
            .any(|entry| Case::name_of(&entry.id) == wanted.case && entry.findings.contains(&key))
}

/// Whether it could be seen if this finding were published.
fn can_be_told(NamedFinding { case, finding }: &NamedFinding, evaluation: &Evaluation) -> bool {
    let is_hash = Finding::is_content_id(finding);
    let has_line = finding.split(':').skip(1).any(|part| part.parse::<u64>().is_ok());
    let labels = evaluation
        .reviews()
        .iter()
        .filter(|review| review.case.name == *case)
        .filter_map(|review| review.case.labels.as_ref());
    let mut rows = evaluation
        .tables()
        .iter()
        .filter(|table| table.case.name == *case)
        .flat_map(|table| &table.case.findings);
    is_hash
        || has_line
        || labels.flat_map(|labels| labels.known_bugs.iter().flatten()).contains(finding)
        || rows.any(|row| row.id == *finding)
}
