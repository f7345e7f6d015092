//! Why a gate fails, and what the run lost.

use itertools::Itertools;
use retrial_replay::{
    findings_change::{FindingsChange, LabelCounts},
    gate::{AbsentFindings, CheckResult, Gate, GateCheck, SinceBaseline},
};

use crate::{
    document::{Section, SectionRole},
    views::cases,
    words::{self, count},
};

/// What stands in the way, and then what was lost.
pub(super) fn headline(gate: &Gate) -> String {
    const MOST_RULES: usize = 3;
    let name = |rule: &GateCheck| match rule.verdict {
        CheckResult::Fail => rule.name.clone(),
        other => format!("{} ({})", rule.name, super::verdict(other)),
    };
    let rules = gate.rules.iter().filter(|rule| rule.verdict.blocks());
    let mut causes = rules.clone().take(MOST_RULES).map(name).collect_vec();
    if let more @ 1.. = rules.count() - causes.len() {
        causes.push(count(more, "more rule"));
    }
    let totals = gate.case_totals;
    let changed = gate.cases.iter().filter(|check| check.change.is_some()).count() as u64;
    let cases = [
        (changed, "changed case"),
        (totals.fail - changed, "failed expectation"),
        (totals.missing, "missing case"),
    ];
    causes.extend(cases.iter().filter(|it| it.0 > 0).map(|&(cases, noun)| count(cases, noun)));
    let effect = gate.since_baseline.as_ref().and_then(effect).or_else(|| {
        let cases = gate.missed.iter().unique_by(|bug| &bug.case).count();
        let bugs = count(gate.missed.len(), "known bug");
        (cases > 0).then(|| format!("missed {bugs} in {}", count(cases, "pull request")))
    });
    let effect = effect.map(|effect| format!(": {effect}")).unwrap_or_default();
    format!("FAILED on {}{effect}", words::and(causes))
}

fn effect(since: &SinceBaseline) -> Option<String> {
    let FindingsChange { gained, lost } = since.counts;
    if since.is_improvement {
        Some(format!("an improvement, which {}", cases::findings_change(since.counts)))
    } else if lost.tp > 0 {
        let pull_requests = count(since.pull_requests_with_loss, "pull request");
        let but = if gained.tp > 0 { format!(", and gained {}", gained.tp) } else { String::new() };
        Some(format!("lost {} in {pull_requests}{but}", count(lost.tp, "real bug")))
    } else if since.found_less_often > 0 {
        Some(format!("finds {} less often", count(since.found_less_often, "real bug")))
    } else {
        let has_changed = [gained, lost] != [LabelCounts::default(); 2];
        has_changed.then(|| format!("the run {}", cases::findings_change(since.counts)))
    }
}

/// The rest of the change, where the headline has room only for the real bugs.
pub(super) fn other_changes(since: &SinceBaseline) -> Option<String> {
    let FindingsChange { gained, lost } = since.counts;
    if lost.tp == 0 {
        return None;
    }
    let others = FindingsChange {
        gained: LabelCounts { tp: 0, ..gained },
        lost: LabelCounts { tp: 0, ..lost },
    };
    let sentences = [
        (since.found_less_often > 0)
            .then(|| format!("It finds {} less often.", count(since.found_less_often, "more bug"))),
        ([others.gained, others.lost] != [LabelCounts::default(); 2])
            .then(|| format!("It also {}.", cases::findings_change(others))),
        (gained.tp + gained.unlabelled > 0)
            .then(|| "A new finding may be a lost one in other words.".to_owned()),
    ];
    Some(sentences.into_iter().flatten().join(" ")).filter(|text| !text.is_empty())
}

/// Real bugs first.
pub(super) fn sections(gate: &Gate) -> [Section; 3] {
    let lost = gate.since_baseline.iter().flat_map(|since| &since.lost_findings);
    let (real, unlabelled): (Vec<_>, Vec<_>) = lost.partition(|lost| lost.real == Some(true));
    let missed = gate.missed.iter().filter(|_| real.is_empty()).collect_vec();
    [("Real bugs lost", real), ("Known bugs missed", missed), ("Unlabelled findings lost", unlabelled)]
        .map(|(heading, findings)| {
            let mut section = Section::new(heading).with_role(SectionRole::Checks);
            section.list(findings.iter().copied().map(line));
            if findings.iter().any(|it| !it.hashes.is_empty()) {
                section.say(
                    "A baseline keeps only hashes. To see the titles, write it with --labels and a \
                     sheet or table that has them, or run `retrial diff` on the accepted run and this one.",
                );
            }
            section
        })
}

pub(super) fn line(absent: &AbsentFindings) -> String {
    let hashes = absent.hashes.iter().map(|hash| cases::only_in_baseline(hash));
    let all = absent.names.iter().cloned().chain(hashes).collect_vec();
    let case = &absent.case;
    match absent.count as usize {
        _ if all.is_empty() => {
            format!("{case}: {} that the baseline counts", count(absent.count, "finding"))
        }
        some if some < all.len() => format!("{case}: {some} of these: {}", all.join("; ")),
        _ => format!("{case}: {}", all.join("; ")),
    }
}
