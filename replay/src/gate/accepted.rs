//! Gives the findings of a baseline back their words and labels.
//!
//! A baseline keeps only hashes and counts, so the rest has to come from the labels and the inputs.

use std::{collections::HashMap, sync::LazyLock};

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::{
    Case,
    labels::{Labeller, Labels},
};
use retrial_harness::{
    finding::{CandidateId, finding_key},
    scoring::BugLabel,
};

use crate::{
    cases::{Evaluation, ReviewCase, TableCase},
    diff::{CaseLabels, CaseRuns},
    outcome::{CaseOutcome, ShownFinding},
};

/// Where a case's findings are, whether or not they are published.
#[derive(Clone, Copy)]
enum Source<'a> {
    Review(&'a ReviewCase),
    Table(&'a TableCase),
}

/// The baseline's outcomes among `cases`, in the baseline's order, with what can be told of them.
pub(super) fn described(
    cases: &[CaseRuns],
    evaluation: &Evaluation,
    labels: &Labels,
) -> Vec<CaseOutcome> {
    let reviews = evaluation.reviews().iter().map(|it| (&it.id, Source::Review(&it.case)));
    let in_loops = evaluation.loops().iter().filter_map(|it| it.case.posted.as_deref());
    let tables = evaluation.tables().iter().chain(in_loops);
    let tables = tables.map(|it| (&it.id, Source::Table(&it.case)));
    let sources = reviews.chain(tables).map(|(id, source)| (Case::name_of(id), source));
    let sources = sources.into_group_map();
    // The hash of a row is that of its id, which another case may use too.
    let ids = LazyLock::new(|| {
        let runs = cases.iter().flat_map(|case| &case.sides[1].outcomes);
        let rows = runs.flat_map(|run| &run.shown).filter(|found| found.id != found.key);
        let ids = rows.map(|found| if found.has_words { &found.id } else { &found.text });
        HashMap::<_, _>::from_iter(ids.unique().map(|id| (ShownFinding::key_of_name(id), id)))
    });

    let of_case = |case: &CaseRuns| {
        let known = known_findings(case, sources.get(case.name).map_or(&[], Vec::as_slice), labels);
        let case_labels = CaseLabels::new(&case.names(), &[labels]);
        let is_table = case.sides[1].without_row > 0
            || case.sides[1]
                .known()
                .any(|run| run.entry.status.can_pass() && !run.matches_known_bugs);
        let describe = |&accepted: &&CaseOutcome| {
            let mut run = accepted.clone();
            for found in &mut run.shown {
                let with_key = known.get(&found.key).map_or(&[][..], Vec::as_slice);
                let same = with_key.iter().find(|it| !it.says_otherwise(found));
                let renumbered = || {
                    let all = case.sides[1].outcomes.iter().flat_map(|run| &run.shown);
                    all.filter(|_| found.gist.is_some()).find(|it| it.gist == found.gist)
                };
                if let Some(known) = same.or_else(renumbered) {
                    *found = known.clone();
                } else if let Some(reused) = with_key.first() {
                    // Its id now names another finding, which must not stand in for it.
                    found.text = format!("the finding that was {}", reused.id);
                    found.key =
                        ShownFinding::key_of_name(&format!("{}{:?}", found.key, found.gist));
                } else if let Some(id) = ids.get(&found.key) {
                    found.id.clone_from(id);
                    found.text.clone_from(id);
                }
            }
            infer_labels(&mut run, &case_labels.listed().filter(|_| !is_table).collect_vec());
            run
        };
        case.sides[0].outcomes.iter().map(describe).collect_vec()
    };
    let mut all: Vec<_> = cases.par_iter().flat_map_iter(of_case).collect();
    all.sort_by(|a, b| a.entry.key().cmp(&b.entry.key()));
    all
}

/// The findings that the run or the labels have for `case`, by hash, the surest first.
fn known_findings(
    case: &CaseRuns,
    sources: &[Source],
    labels: &Labels,
) -> HashMap<String, Vec<ShownFinding>> {
    let runs = &case.sides[1].outcomes;
    let mut known = HashMap::<_, Vec<_>>::new();
    let mut learn = |found: ShownFinding| known.entry(found.key.clone()).or_default().push(found);
    runs.iter().flat_map(|run| run.shown.iter().chain(&run.withheld)).cloned().for_each(&mut learn);
    let mut accepted = case.sides[0].outcomes.iter().flat_map(|run| &run.shown);
    if accepted.all(|found| runs.iter().any(|run| run.publishes(found))) {
        return known;
    }
    for source in sources {
        match source {
            Source::Table(table) => table
                .findings
                .iter()
                .map(|row| ShownFinding::of_row(table, row))
                .for_each(&mut learn),
            Source::Review(review) => (0..review.verified.candidates.len())
                .map(|index| ShownFinding::of_lone_candidate(review, CandidateId::at(index)))
                .for_each(&mut learn),
        }
    }
    for name in case.names() {
        for (id, label) in labels.findings(name).into_iter().flatten() {
            let mut found = ShownFinding::named(id);
            found.real = label.real;
            found.is_labelled_by_model = label.real.is_some() && label.by == Labeller::Model;
            found.text = labels.description(name, id).unwrap_or(id).to_owned();
            found.gist = labels.gists(name, id).next().cloned();
            // The id of a candidate is its hash already.
            learn(ShownFinding { key: id.clone(), ..found.clone() });
            learn(found);
        }
    }
    known
}

/// Works out from the counts of `run` what the labels were that nothing else gives.
/// `listed` are the known bugs that its real findings were matched to.
fn infer_labels(run: &mut CaseOutcome, listed: &[&BugLabel]) {
    let Some(score) = run.entry.score else { return };
    let left = |shown: &[ShownFinding], label, counted: u32| {
        let named = shown.iter().filter(|found| !found.is_label_lost && found.real == label);
        i64::from(counted) - named.count() as i64
    };
    // The baseline had labels for findings that have none now.
    if left(&run.shown, None, score.unlabelled) < 0 {
        let without_label = run.shown.iter_mut().filter(|found| found.real.is_none());
        without_label.for_each(|found| found.is_label_lost = true);
    }
    let counts = [(Some(true), score.tp), (Some(false), score.fp), (None, score.unlabelled)];
    let open = counts.map(|(label, counted)| (label, left(&run.shown, label, counted)));
    let Ok((label, count)) = open.into_iter().filter(|&(_, left)| left != 0).exactly_one() else {
        return;
    };
    let is_credited =
        |bug: &BugLabel| run.shown.iter().any(|it| it.credited_bug.as_ref() == Some(&bug.id));
    let bugs = listed.iter().filter(|bug| label == Some(true) && !is_credited(bug)).collect_vec();
    if !bugs.is_empty() && bugs.len() as i64 != count {
        return;
    }
    let mut bugs = bugs.into_iter();
    for found in run.shown.iter_mut().filter(|found| found.is_label_lost) {
        found.real = label;
        found.is_label_lost = false;
        if let Some(bug) = bugs.next() {
            found.text = name_of_bug(bug);
            found.credited_bug = Some(bug.id.clone());
        }
    }
}

/// `path:line:id`.
pub(super) fn name_of_bug(bug: &BugLabel) -> String {
    finding_key(&bug.path, bug.line_start, &bug.id)
}

/// A baseline of 0.1.0 has all of a table's runs in one line. If every such line is what the runs
/// publish between them, the table is unchanged, and its runs take the place of those lines.
pub(super) fn with_runs_apart(accepted: Vec<CaseOutcome>, now: &[CaseOutcome]) -> Vec<CaseOutcome> {
    let runs = now.iter().filter(|run| run.is_named_run).into_group_map_by(|run| run.name());
    let is_of_runs = |case: &&CaseOutcome| {
        runs.get(case.name()).is_some_and(|runs| runs[0].entry.kind == case.entry.kind)
    };
    let is_all_runs = |case: &CaseOutcome| {
        let findings = runs[case.name()].iter().flat_map(|run| &run.entry.findings);
        case.entry.id == case.name() && findings.sorted().dedup().eq(&case.entry.findings)
    };
    if runs.is_empty() || !accepted.iter().filter(is_of_runs).all(is_all_runs) {
        return accepted;
    }
    let apart = accepted.iter().flat_map(|case| match is_of_runs(&case) {
        true => runs[case.name()].iter().map(|run| run.entry.clone().into()).collect(),
        false => vec![case.clone()],
    });
    apart.collect()
}
