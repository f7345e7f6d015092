//! What a run that fails has lost and gained since its baseline.

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::{baseline::CaseKind, ids};
use schemars::JsonSchema;
use serde::Serialize;

use super::{GateCheck, accepted::name_of_bug, run::GatedRun};
use crate::{
    cases::Tally,
    diff::{CaseLabels, CaseRuns, FlakyBug, MatchedFinding, Trust, matched_findings, unnamed_bugs},
    findings_change::FindingsChange,
    outcome::ShownFinding,
};

/// The findings that some run of the baseline published and no run does now, and the reverse.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SinceBaseline {
    #[serde(flatten)]
    pub counts: FindingsChange,
    /// The pull requests that lost a real bug.
    pub pull_requests_with_loss: u64,
    /// The real bugs that are still found, but in a smaller share of the runs.
    pub found_less_often: u64,
    /// Whether the cases that changed only gained real bugs or dropped false findings.
    pub is_improvement: bool,
    /// The lost findings that are real, and then those that have no label.
    pub lost_findings: Vec<AbsentFindings>,
}

/// Findings of one case that the run does not publish.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AbsentFindings {
    pub case: String,
    pub real: Option<bool>,
    /// How many they are. Where more are named, a baseline's counts do not say which.
    pub count: u64,
    /// `path:line:title` of each, or its id.
    pub names: Vec<String>,
    /// The hashes of those that neither the labels nor the inputs name.
    pub hashes: Vec<String>,
}

impl AbsentFindings {
    pub(super) fn named(case: &str, real: Option<bool>, name: String) -> Self {
        Self { case: case.into(), real, count: 1, names: vec![name], hashes: Vec::new() }
    }

    fn among<'a>(
        case: &str,
        real: Option<bool>,
        count: u64,
        findings: impl Iterator<Item = &'a ShownFinding>,
        labels: &CaseLabels,
    ) -> Self {
        let all = findings.map(|found| (labels.name_of(found).to_owned(), &found.key));
        let all = all.sorted_by(|a, b| ids::natural(&a.0, &b.0));
        let (names, hashes) = all.partition_map(|(name, key)| match name == *key {
            true => itertools::Either::Right(name),
            false => itertools::Either::Left(name),
        });
        Self { case: case.into(), real, count, names, hashes }
    }

    pub(super) fn put_in_order(all: &mut [Self]) {
        all.sort_by(|a, b| {
            let first = |it: &Self| it.names.iter().chain(&it.hashes).join("\n");
            (b.real.cmp(&a.real))
                .then_with(|| a.names.is_empty().cmp(&b.names.is_empty()))
                .then_with(|| ids::natural(&a.case, &b.case))
                .then_with(|| ids::natural(first(a), first(b)))
        });
    }
}

/// One case's part of [`SinceBaseline`].
#[derive(Default)]
struct CaseFindings {
    gained: Tally,
    lost: Tally,
    absent: Vec<AbsentFindings>,
}

impl SinceBaseline {
    /// `checks` are those of the cases.
    pub(super) fn new(run: &GatedRun, checks: &[GateCheck], flaky: &[FlakyBug]) -> Self {
        let is_comparable = |case: &&CaseRuns| {
            let mut now = case.sides[1].outcomes.iter();
            case.kind != CaseKind::Transcript
                && case.sides.iter().all(|runs| runs.answered() > 0)
                && now.all(|run| run.lists_findings)
        };
        let comparable = run.cases.par_iter().filter(is_comparable);
        let cases: Vec<_> = comparable.map(|case| (case, CaseFindings::new(case, run))).collect();
        let gained: Tally = cases.iter().map(|(_, findings)| findings.gained).sum();
        let lost: Tally = cases.iter().map(|(_, findings)| findings.lost).sum();
        let with_loss = cases.iter().filter(|(_, findings)| findings.lost.tp > 0);
        let pull_requests_with_loss =
            with_loss.unique_by(|(case, _)| case.cluster()).count() as u64;
        let mut lost_findings = cases.into_iter().flat_map(|(_, it)| it.absent).collect_vec();
        AbsentFindings::put_in_order(&mut lost_findings);

        let is_rarer = |bug: &&FlakyBug| bug.change() < 0.0 && bug.found_in[1] > 0;
        let found_less_often = flaky.iter().filter(is_rarer).count() as u64;
        let only_findings_changed = |check: &GateCheck| {
            check.change.as_ref().is_some_and(|change| {
                let now = &change.after.entry;
                now.kind == CaseKind::Review
                    && now.status.can_pass()
                    && change.gained.len() + change.lost.len() > 0
            })
        };
        let is_worse = lost.tp + lost.unlabelled + gained.doubtful() + found_less_often > 0;
        let mut failed = checks.iter().filter(|check| check.verdict.blocks());
        Self {
            counts: FindingsChange { gained: gained.into(), lost: lost.into() },
            pull_requests_with_loss,
            found_less_often,
            is_improvement: !is_worse
                && gained.tp + lost.fp > 0
                && failed.all(only_findings_changed),
            lost_findings,
        }
    }
}

impl CaseFindings {
    fn new(case: &CaseRuns, run: &GatedRun) -> Self {
        let labels = CaseLabels::new(&case.names(), &[run.labels]);
        let findings = matched_findings(case, &labels, Trust::AllLabels);
        let mut own = Self::default();
        for finding in &findings {
            match finding.published_in() {
                [0, 0] => {}
                // The baseline has it, and only its label there is lost.
                [0, _] if case.sides[0].known().any(|run| run.publishes(finding.first)) => {}
                [0, _] => own.gained += Tally::of(finding.real, false),
                [_, 0] => {
                    own.lost += Tally::of(finding.real, false);
                    let only = [finding.first].into_iter();
                    let absent = AbsentFindings::among(case.name, finding.real, 1, only, &labels);
                    own.absent.extend((finding.real != Some(false)).then_some(absent));
                }
                _ => {}
            }
        }
        own.add_unnamed(case, &findings, &labels);
        own
    }

    /// Adds the findings that the baseline counts, and whose labels cannot be told one by one.
    fn add_unnamed(&mut self, case: &CaseRuns, findings: &[MatchedFinding], labels: &CaseLabels) {
        let runs = case.sides[0].outcomes.iter().enumerate();
        let counted = runs.map(|(at, run)| (u64::from(unnamed_bugs(case, findings, 0, at)), run));
        let Some((real, run)) = counted.max_by_key(|(real, run)| (*real, run.shown.len())) else {
            return;
        };
        let is_gone = |found: &&ShownFinding| {
            let mut now = case.sides[1].outcomes.iter();
            found.is_label_lost && !now.any(|run| run.publishes(found))
        };
        let gone = run.shown.iter().filter(is_gone).collect_vec();
        let still_there = run.shown.iter().filter(|it| it.is_label_lost).count() - gone.len();
        // A known bug that is found now may be one of them, in other words.
        let is_found_anew = |finding: &&MatchedFinding| {
            finding.first.credited_bug.is_some()
                && matches!(finding.published_in(), [0, now] if now > 0)
        };
        let found_anew = real.min(findings.iter().filter(is_found_anew).count() as u64);
        self.gained.tp -= found_anew;
        let lost = (real - found_anew).saturating_sub(still_there as u64);
        self.lost.tp += lost;

        let others = (gone.len() as u64).saturating_sub(lost + found_anew);
        let had_unlabelled = run.entry.score.is_none_or(|score| score.unlabelled > 0);
        let among = |real, count| {
            AbsentFindings::among(case.name, real, count, gone.iter().copied(), labels)
        };
        if lost > 0 {
            let mut absent = among(Some(true), lost);
            let missed = missed_known_bugs(findings, labels);
            if !absent.hashes.is_empty() && missed.len() as u64 >= lost {
                absent.names = missed;
                absent.hashes.clear();
            }
            self.absent.push(absent);
        }
        if others > 0 && had_unlabelled {
            self.lost.unlabelled += others;
            self.absent.push(among(None, others));
        } else {
            self.lost.fp += others;
        }
    }
}

/// The listed bugs that no finding of the run or the baseline is known to be.
pub(super) fn missed_known_bugs(findings: &[MatchedFinding], labels: &CaseLabels) -> Vec<String> {
    let published = findings.iter().filter(|finding| finding.published_in() != [0, 0]);
    let credited = published.filter_map(|it| it.first.credited_bug.as_ref()).collect_vec();
    labels.listed().filter(|bug| !credited.contains(&&bug.id)).map(name_of_bug).collect()
}
