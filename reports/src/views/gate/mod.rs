//! Whether a run passes.

mod losses;

use itertools::Itertools;
use retrial_replay::{
    details::Details,
    gate::{CheckResult, CheckTotals, Gate, GateCheck, UnknownRounds},
};

use super::{cases, context, flaky};
use crate::{
    Document,
    document::{Answer, Block, InBrief, Section, SectionRole, Tone},
    words,
};

pub(crate) fn verdict(verdict: CheckResult) -> &'static str {
    match verdict {
        CheckResult::Pass => "passed",
        CheckResult::Fail => "failed",
        CheckResult::Inconclusive => "inconclusive",
        CheckResult::NotEvaluated => "not evaluated",
        CheckResult::Missing => "missing",
        CheckResult::New => "new",
        CheckResult::Unjudged => "without a result",
    }
}

/// The lines of a case's change from the baseline.
pub(crate) fn change(check: &GateCheck) -> Vec<String> {
    check.change.as_deref().map(cases::diff).unwrap_or_default()
}

fn name_unknown_rounds(unknown: &UnknownRounds) -> String {
    format!("loop {}: {}", unknown.id, unknown.reasons.join("; "))
}

fn totals(totals: CheckTotals) -> String {
    words::tally([
        (totals.pass, verdict(CheckResult::Pass)),
        (totals.fail, verdict(CheckResult::Fail)),
        (totals.inconclusive, verdict(CheckResult::Inconclusive)),
        (totals.not_evaluated, verdict(CheckResult::NotEvaluated)),
        (totals.missing, verdict(CheckResult::Missing)),
        (totals.new, verdict(CheckResult::New)),
        (totals.unjudged, verdict(CheckResult::Unjudged)),
    ])
}

fn summary(gate: &Gate) -> Section {
    let counts = [("Cases", totals(gate.case_totals)), ("Rules", totals(gate.rule_totals))];
    let counts = counts.into_iter().filter(|(_, counts)| !counts.is_empty());
    let counts = counts.map(|(what, counts)| format!("{what}: {counts}."));
    let changes = gate.since_baseline.as_ref().and_then(losses::other_changes);
    let (verdict, tone) = match gate.passed {
        true => ("passed".to_owned(), Tone::Keep),
        false => (losses::headline(gate), Tone::Caution),
    };
    let mut summary = Section::new("");
    summary.blocks.push(Block::Answers(vec![Answer {
        subject: "Gate".into(),
        verdict,
        tone,
        because: changes.into_iter().chain(counts).chain(runs(gate)).join(" "),
    }]));
    if gate.unknown_round_count > 0 {
        summary.say(format!(
            "The gate cannot vouch for {} of unknown result, named below.",
            words::count(gate.unknown_round_count, "round")
        ));
    }
    summary
}

fn runs(gate: &Gate) -> Option<String> {
    let now = words::count(gate.runs[1], "run");
    match gate.runs {
        _ if gate.rules.is_empty() => None,
        [0 | 1, 0 | 1] => None,
        [0, _] => Some(format!("Counts are averages over up to {now}.")),
        [then, _] => {
            Some(format!("Counts are averages over up to {now}, and {then} in the baseline."))
        }
    }
}

fn acceptance(gate: &Gate, command: Option<&str>) -> Section {
    let mut section = Section::new("If the change is intended").with_role(SectionRole::Checks);
    if let Some(command) = command.filter(|_| gate.can_be_accepted) {
        let policy = if gate.policy_changed {
            "The baseline was written under another policy. "
        } else {
            ""
        };
        section.say(format!("{policy}To accept the cases as they are now:"));
        section.code(command);
    }
    section
}

/// A line for each real bug that was lost.
pub(crate) fn lost_bugs(gate: &Gate) -> Vec<String> {
    let lost = gate.since_baseline.iter().flat_map(|since| &since.lost_findings);
    lost.filter(|lost| lost.real == Some(true)).map(losses::line).collect()
}

/// `accept` is the command that would rewrite the baseline.
pub(crate) fn document(gate: &Gate, accept: Option<&str>, details: Option<&Details>) -> Document {
    let mut rules = Section::new("Rules").with_role(SectionRole::Checks);
    let worst_first = gate.rules.iter().sorted_by_key(|check| !check.verdict.blocks());
    rules.list(
        worst_first
            .map(|check| format!("{} {}: {}", verdict(check.verdict), check.name, check.detail)),
    );

    let named = |check: &GateCheck| format!("{} {}", check.kind.iter().format(""), check.name);
    let mut failed = Section::new("Failed cases").with_role(SectionRole::Checks);
    for check in gate.cases.iter().filter(|check| check.verdict == CheckResult::Fail) {
        failed.say(format!("{}: {}", named(check), check.detail));
        failed.blocks.extend(check.change.is_some().then(|| Block::Diff(change(check))));
    }
    let listing = |heading, of| {
        let mut section = Section::new(heading).in_brief(InBrief::Shortened);
        section.list(
            gate.cases
                .iter()
                .filter(|c| c.verdict == of)
                .map(|c| format!("{} ({})", named(c), c.detail)),
        );
        section
    };
    let mut unknown_rounds = Section::new("Rounds of unknown result").in_brief(InBrief::Shortened);
    unknown_rounds.list(gate.unknown_rounds.iter().map(name_unknown_rounds));
    let [real_bugs_lost, known_bugs_missed, unlabelled_lost] = losses::sections(gate);
    let sections = [
        summary(gate),
        real_bugs_lost,
        known_bugs_missed,
        rules,
        unlabelled_lost,
        failed,
        listing("Missing cases", CheckResult::Missing).with_role(SectionRole::Checks),
        listing("New cases", CheckResult::New),
        listing("Cases that gave no result, and so neither pass nor fail", CheckResult::Unjudged),
        unknown_rounds,
        flaky::section(&gate.flaky, ["of the baseline", "now"]),
        cases::table(details),
        context::provenance("Inputs", &gate.context, &[]),
        acceptance(gate, accept),
    ];
    context::document("Regression gate", &gate.context, sections)
}
