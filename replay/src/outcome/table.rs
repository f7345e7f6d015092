//! The outcome of a pull request's rows in a table: all of them, or one run's or reviewer's.

use std::collections::HashSet;

use itertools::Itertools;
use retrial_corpus::{
    Finding, ReviewStatus, Usage,
    baseline::{CaseKind, CaseStatus, LabelScore},
    ids,
    labels::{Labeller, Labels},
};
use retrial_harness::policy::Settings;

use super::{CaseOutcome, Replayable, ShownFinding, score};
use crate::cases::{Named, PostedReview, TableCase, Tally};

/// Every row, with whether the policy publishes it.
fn rows<'a>(table: &'a Named<TableCase>, overrides: &Settings) -> Vec<(&'a Finding, bool)> {
    let policy = table.verification(overrides);
    let mut rows = table.case.findings.iter().map(|row| (row, false)).collect_vec();
    table.case.published_positions(&policy).for_each(|index| rows[index].1 = true);
    rows
}

impl Replayable for Named<TableCase> {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome {
        let rows = rows(self, overrides).into_iter();
        let findings =
            rows.map(|(row, is_published)| (ShownFinding::of_row(&self.case, row), is_published));
        let (outcome, tally) = unscored(self, &self.case.reviews.iter().collect_vec(), findings);
        let maybe_found = self.case.maybe_reworded(tally) as u32;
        let own = outcome.shown.iter().chain(&outcome.withheld);
        let repeats = own.clone().filter(|it| it.real == Some(true)).count() - distinct_bugs(own);
        scored(
            outcome,
            LabelScore { maybe_found, ..score(tally, self.case.bugs() - repeats as u64) },
        )
    }
}

/// An outcome for each run that the table tells apart.
pub(super) fn runs(
    table: &Named<TableCase>,
    overrides: &Settings,
    labels: &Labels,
) -> Vec<CaseOutcome> {
    let reviews = &table.case.reviews;
    if reviews.iter().map(|review| &review.run).all_equal() {
        return vec![table.outcome(overrides)];
    }
    Parts::new(table, overrides, labels).by_run(reviews.iter())
}

/// An outcome for each run of `reviewer`. A run has the findings of all rounds of a loop.
pub(super) fn runs_of_reviewer(
    table: &Named<TableCase>,
    overrides: &Settings,
    labels: &Labels,
    reviewer: &str,
) -> Vec<CaseOutcome> {
    let parts = Parts::new(table, overrides, labels);
    let (own, others): (Vec<_>, Vec<_>) =
        table.case.reviews.iter().partition(|review| review.reviewer_name() == reviewer);
    let of_others = others.into_iter().flat_map(|review| parts.findings(review, false));
    let real = of_others.map(|(found, _)| found).filter(|found| found.real == Some(true));
    let found_by_others = real.collect_vec();
    let mut runs = parts.by_run(own.into_iter());
    runs.iter_mut().for_each(|run| run.found_by_others.clone_from(&found_by_others));
    runs
}

/// A table's rows, to be shared out among its reviews.
struct Parts<'a> {
    table: &'a Named<TableCase>,
    rows: Vec<(&'a Finding, bool)>,
    labels: &'a Labels,
}

impl<'a> Parts<'a> {
    fn new(table: &'a Named<TableCase>, overrides: &Settings, labels: &'a Labels) -> Self {
        Self { table, rows: rows(table, overrides), labels }
    }

    fn by_run(&self, reviews: impl Iterator<Item = &'a PostedReview>) -> Vec<CaseOutcome> {
        let name = |review: &PostedReview| review.run.clone().unwrap_or_default();
        let reviews = reviews.sorted_by(|a, b| ids::natural(name(a), name(b))).collect_vec();
        let has_several_reviewers = !reviews.iter().map(|review| &review.reviewer).all_equal();
        let findings_of = |run: &[&PostedReview]| {
            let all = run.iter().flat_map(|review| self.findings(review, has_several_reviewers));
            // A later round may raise a finding again.
            all.unique_by(|(found, _)| found.key.clone()).collect_vec()
        };
        let runs = reviews.chunk_by(|a, b| a.run == b.run);
        let runs = runs.map(|run| (run, findings_of(run))).collect_vec();
        let findings = runs.iter().flat_map(|(_, findings)| findings);
        let without_row = self.bugs_in_sheet_apart_from(findings.map(|(found, _)| &found.id));
        let known = self.labels.bugs(&self.table.case.name).map_or(0, |known| known.bugs.len());
        let real = runs.iter().flat_map(|(_, findings)| findings).map(|(found, _)| found);
        let real = real.filter(|found| found.real == Some(true)).unique_by(|found| &found.key);
        let bugs = known.max(distinct_bugs(real) + without_row) as u64;

        let outcome = |(run, findings): (&[&PostedReview], Vec<_>)| {
            let (outcome, tally) = unscored(self.table, run, findings.into_iter());
            let maybe_found = tally.unlabelled.min(bugs.saturating_sub(tally.bugs_found)) as u32;
            let outcome = CaseOutcome { is_named_run: true, ..outcome };
            scored(outcome, LabelScore { maybe_found, ..score(tally, bugs) })
        };
        runs.into_iter().map(outcome).collect()
    }

    fn bugs_in_sheet_apart_from<'b>(&self, ids: impl Iterator<Item = &'b String>) -> usize {
        let of_table = self.table.case.findings.iter().map(|row| row.id.as_str());
        let mut with_row: HashSet<&str> = of_table.collect();
        ids.for_each(|id| _ = with_row.insert(id));
        let sheet = self.labels.findings(&self.table.case.name).into_iter().flatten();
        let real = sheet.filter(|(_, label)| label.real == Some(true));
        real.filter(|(id, _)| !with_row.contains(id.as_str())).count()
    }

    /// The findings of `review` under the ids that the table has. The reader puts the reviewer and
    /// the run in front of an id that recurs, which would make it another finding in each run.
    fn findings(&self, review: &PostedReview, keeps_reviewer: bool) -> Vec<(ShownFinding, bool)> {
        let prefix = [&review.reviewer, &review.run].into_iter().flatten().join("/") + "/";
        let sheet = self.labels.findings(&self.table.case.name);
        let label_of = |id: &str| sheet?.get(id).filter(|label| label.real.is_some());
        let finding = |&(row, is_published): &(&Finding, bool)| {
            let mut found = ShownFinding::of_row(&self.table.case, row);
            let Some(written) = row.id.strip_prefix(&prefix).filter(|_| review.round.is_none())
            else {
                return (found, is_published);
            };
            // As with takes in several files, a label for an id is a label for it in every run.
            let has_one_reviewer =
                self.table.case.reviews.iter().map(|it| &it.reviewer).all_equal();
            let label = label_of(written).filter(|_| {
                has_one_reviewer && !self.labels.mean_another(&self.table.case.name, written, row)
            });
            if let Some(label) = label.filter(|_| label_of(&row.id).is_none()) {
                // A conflict is with a label that stands only for want of this one.
                let label = row.labels().joined(*label).unwrap_or(*label);
                found.id = written.to_owned();
                found.real = label.real;
                found.is_labelled_by_model = label.by == Labeller::Model;
            }
            // Without a label or words, nothing says that two reviewers mean the same by one id.
            let is_apart = keeps_reviewer || !has_one_reviewer && found.real.is_none();
            let reviewer = review.reviewer.as_deref().filter(|_| is_apart);
            let name = reviewer.into_iter().chain([written]).join("/");
            found.key = ShownFinding::key_of_name(&name);
            if !found.has_words {
                found.text = name;
            }
            (found, is_published)
        };
        self.rows[review.findings.clone().unwrap_or_default()].iter().map(finding).collect()
    }
}

/// The outcome of `reviews`, and the count of what they publish.
fn unscored(
    table: &Named<TableCase>,
    reviews: &[&PostedReview],
    findings: impl Iterator<Item = (ShownFinding, bool)>,
) -> (CaseOutcome, Tally) {
    let mut shown = Vec::new();
    let mut withheld = Vec::new();
    let mut has_rows = false;
    for (found, is_published) in findings {
        has_rows = true;
        if is_published {
            shown.push(found);
        } else if found.real == Some(true) {
            withheld.push(found);
        }
    }
    let mut tally: Tally = shown.iter().map(|found| Tally::of(found.real, false)).sum();
    tally.bugs_found = distinct_bugs(shown.iter()) as u64;
    let mut outcome = CaseOutcome {
        withheld,
        is_clean_on_record: !has_rows,
        usage: usage(reviews),
        has_only_own_labels: !table.case.has_listed_bugs,
        ..CaseOutcome::new(CaseKind::Review, &table.id, CaseStatus::Completed, shown)
    };
    // A round that failed is known to have added nothing to those of a loop.
    let is_failed_round =
        |review: &PostedReview| review.round.is_some() && review.status == ReviewStatus::Failed;
    if let Some(review) = reviews.iter().find(|it| !it.is_whole() && !is_failed_round(it)) {
        outcome.entry.status = CaseStatus::Skipped;
        outcome.is_clean_on_record = false;
        outcome.cause = Some(format!("the review by {} is not whole", review.reviewer_name()));
    }
    (outcome, tally)
}

/// The real ones among `findings`, of which those with one known bug, or one place and title, count once.
fn distinct_bugs<'a>(findings: impl Iterator<Item = &'a ShownFinding>) -> usize {
    let mut credited = HashSet::new();
    let is_new = move |found: &&'a ShownFinding| {
        found.credited_bug.as_ref().is_none_or(|bug| credited.insert(bug))
    };
    let real = findings.filter(|found| found.real == Some(true)).filter(is_new);
    ShownFinding::without_repeats(real.map(|found| (found, ()))).count()
}

fn scored(mut outcome: CaseOutcome, score: LabelScore) -> CaseOutcome {
    outcome.entry.score = Some(score);
    outcome
}

/// What `reviews` spent together, as far as each of them says.
fn usage(reviews: &[&PostedReview]) -> Usage {
    if reviews.is_empty() {
        return Usage::default();
    }
    let each = || reviews.iter().map(|review| review.usage);
    Usage {
        model_requests: each().map(|usage| usage.model_requests).sum(),
        tool_calls: each().map(|usage| usage.tool_calls).sum(),
        input_tokens: each().map(|usage| usage.input_tokens).sum(),
        output_tokens: each().map(|usage| usage.output_tokens).sum(),
        cost_usd: each().map(|usage| usage.cost_usd).sum(),
    }
}
