//! JUnit XML, with a test for each case and each rule of a gate.

use std::io::{self, Write};

use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use retrial_replay::gate::{CheckResult, Gate, GateCheck, UnknownRounds};

use super::text::inert;
use crate::views::gate::{change, lost_bugs, verdict};

pub(crate) fn write(out: &mut dyn Write, gate: &Gate) -> io::Result<()> {
    let synthetic = if gate.context.synthetic { " (synthetic data)" } else { "" };
    let mut report = Report::new(format!("retrial gate{synthetic}"));
    let lost = lost_bugs(gate);
    for (name, checks) in [("rules", &gate.rules), ("cases", &gate.cases)] {
        let mut suite = TestSuite::new(format!("{name}{synthetic}"));
        suite.add_test_cases(checks.iter().map(|check| test_case(check, &lost)));
        report.add_test_suite(suite);
    }
    if !gate.unknown_rounds.is_empty() {
        let mut suite = TestSuite::new(format!("rounds of unknown result{synthetic}"));
        suite.add_test_cases(gate.unknown_rounds.iter().map(skipped_rounds));
        report.add_test_suite(suite);
    }
    report.serialize(out).map_err(io::Error::other)
}

/// `lost` names the real bugs that the run lost, which a rule that fails is described by.
fn test_case(check: &GateCheck, lost: &[String]) -> TestCase {
    let mut status = match check.verdict {
        CheckResult::Pass => TestCaseStatus::success(),
        other if other.blocks() => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => TestCaseStatus::skipped(),
    };
    status.set_message(format!("{}: {}", verdict(check.verdict), xml_text(&check.detail)));
    if check.change.is_some() {
        status.set_description(change(check).iter().map(|line| xml_text(line)).join("\n"));
    } else if check.kind.is_none() && check.verdict.blocks() && !lost.is_empty() {
        let lines = lost.iter().map(|line| xml_text(line));
        status.set_description(format!("Real bugs lost:\n{}", lines.format("\n")));
    }
    let mut case = TestCase::new(xml_text(&check.name), status);
    case.set_classname(check.kind.map_or("rule".to_owned(), |kind| kind.to_string()));
    case
}

fn skipped_rounds(unknown: &UnknownRounds) -> TestCase {
    let mut status = TestCaseStatus::skipped();
    status.set_message(xml_text(&unknown.reasons.join("; ")));
    let mut case = TestCase::new(xml_text(&unknown.id), status);
    case.set_classname("round");
    case
}

/// XML 1.0 has no way to write these two characters.
fn xml_text(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
