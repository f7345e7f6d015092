//! Whether a run passes.

use itertools::Itertools;
use retrial_replay::{
    details::Details,
    gate::{Check, CheckTotals, Gate, UnknownRounds, Verdict},
};

use super::{cases, context};
use crate::{
    Document,
    document::{Answer, Block, Section, SectionRole, Tone},
    words,
};

pub(crate) fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "passed",
        Verdict::Fail => "failed",
        Verdict::Inconclusive => "inconclusive",
        Verdict::NotEvaluated => "not evaluated",
        Verdict::Missing => "missing",
        Verdict::New => "new",
        Verdict::Unjudged => "not judged",
    }
}

/// The lines of a case's change from the baseline.
pub(crate) fn change(check: &Check) -> Vec<String> {
    check.change.as_deref().map(cases::diff).unwrap_or_default()
}

fn name_unknown_rounds(unknown: &UnknownRounds) -> String {
    format!("loop {}: {}", unknown.id, unknown.reasons.join("; "))
}

fn totals(totals: CheckTotals) -> String {
    words::tally([
        (totals.pass, verdict(Verdict::Pass)),
        (totals.fail, verdict(Verdict::Fail)),
        (totals.inconclusive, verdict(Verdict::Inconclusive)),
        (totals.not_evaluated, verdict(Verdict::NotEvaluated)),
        (totals.missing, verdict(Verdict::Missing)),
        (totals.new, verdict(Verdict::New)),
        (totals.unjudged, verdict(Verdict::Unjudged)),
    ])
}

fn summary(gate: &Gate, accept: Option<&str>) -> Section {
    let counts = [("Cases", totals(gate.case_totals)), ("Rules", totals(gate.rule_totals))];
    let counts = counts.into_iter().filter(|(_, counts)| !counts.is_empty());
    let (word, tone) = if gate.passed { ("passed", Tone::Keep) } else { ("FAILED", Tone::Caution) };
    let mut summary = Section::new("");
    summary.blocks.push(Block::Answers(vec![Answer {
        subject: "Gate".into(),
        verdict: word.into(),
        tone,
        because: counts.map(|(what, counts)| format!("{what}: {counts}.")).join(" "),
    }]));
    if gate.unknown_round_count > 0 {
        summary.say(format!(
            "The gate cannot vouch for {} of unknown result, named below.",
            words::count(gate.unknown_round_count, "round")
        ));
    }
    if let Some(command) = accept.filter(|_| gate.baseline_is_stale) {
        let policy = if gate.policy_changed {
            "The baseline was written under another policy. "
        } else {
            ""
        };
        summary.say(format!("{policy}To accept the cases as they are now:"));
        summary.code(command);
    }
    summary
}

/// `accept` is the command that would rewrite the baseline.
pub(crate) fn document(gate: &Gate, accept: Option<&str>, details: Option<&Details>) -> Document {
    let mut rules = Section::new("Rules").with_role(SectionRole::Checks);
    let worst_first = gate.rules.iter().sorted_by_key(|check| !check.verdict.blocks());
    rules.list(
        worst_first
            .map(|check| format!("{} {}: {}", verdict(check.verdict), check.name, check.detail)),
    );

    let named = |check: &Check| format!("{} {}", check.kind.iter().format(""), check.name);
    let mut failed = Section::new("Failed cases").with_role(SectionRole::Checks);
    for check in gate.cases.iter().filter(|check| check.verdict == Verdict::Fail) {
        failed.say(format!("{}: {}", named(check), check.detail));
        failed.blocks.extend(check.change.is_some().then(|| Block::Diff(change(check))));
    }
    let listing = |heading, of| {
        let mut section = Section::new(heading);
        section.list(
            gate.cases
                .iter()
                .filter(|c| c.verdict == of)
                .map(|c| format!("{} ({})", named(c), c.detail)),
        );
        section
    };
    let mut unknown_rounds = Section::new("Rounds of unknown result");
    unknown_rounds.list(gate.unknown_rounds.iter().map(name_unknown_rounds));
    let sections = [
        summary(gate, accept),
        rules,
        failed,
        listing("Missing cases", Verdict::Missing).with_role(SectionRole::Checks),
        listing("New cases", Verdict::New),
        listing("Cases with no result, which count as no pass", Verdict::Unjudged),
        unknown_rounds,
        cases::table(details),
        context::provenance("Inputs", &gate.context, &[]),
    ];
    context::document("Regression gate", &gate.context, sections)
}
