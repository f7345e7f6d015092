//! Sorts rows into the reviews of each case. Their order in the file makes no difference.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use itertools::Itertools;
use retrial_harness::finding::{Side, content_key};

use super::row::PostedRow;
use crate::{
    InputError, ids,
    model::{
        Body, Case, Finding, Findings, Loop, LoopNote, Origin, Review, SourceNote, labels::Labeller,
    },
    readers::tables::{groups::Groups, repeats},
    reading::{Batch, ReadOptions},
};

/// What tells the reviews of one case apart: the round, the reviewer and the run.
type ReviewKey = (Option<u32>, Option<String>, Option<String>);

/// Each reviewer of a table, with each of its runs.
type Runs = BTreeSet<(String, Option<String>)>;

pub(super) fn assemble(
    mut rows: Vec<PostedRow>,
    mut origin: Origin,
    options: &ReadOptions,
) -> Result<Batch, InputError> {
    let mut batch = Batch::default();
    let words = rows.iter().filter_map(|row| row.unknown_severity.clone());
    let words = words.sorted().dedup().collect_vec();
    batch.notes.extend((!words.is_empty()).then_some(SourceNote::UnknownSeverities { words }));
    let is_simulated = |finding: &Finding| finding.labelled_by == Labeller::Simulator;
    origin.synthetic |= rows.iter().flat_map(|row| &row.finding).any(is_simulated);
    spell_reviewers_alike(&mut rows);
    if let Some(chosen) = &options.reviewer {
        keep_only(chosen, &mut rows).map_err(|message| InputError::new(&origin.path, message))?;
    }

    let named = rows.iter().filter_map(|row| Some((row.reviewer.clone()?, row.run.clone())));
    let reviewers: Runs = named.collect();
    let mut cases = Groups::default();
    for row in rows {
        cases.of(row.case.clone()).push(row);
    }
    let origin = Arc::new(origin);
    for (id, rows) in cases.in_order {
        let fault = |message| InputError::new(&origin.path, message).at(format!("case {id}"));
        let reviews = reviews(rows, &reviewers).map_err(fault)?;
        for body in bodies(reviews).map_err(fault)? {
            batch.cases.push(Case { id: id.clone(), origin: Arc::clone(&origin), body });
        }
    }
    let reviews = batch.cases.iter().flat_map(|case| case.body.reviews());
    batch
        .notes
        .extend(SourceNote::on_labels(reviews.flat_map(Review::listed).map(Finding::labels)));
    Ok(batch)
}

/// As for cases, the spelling that is last in the order of bytes stands, which favours small letters.
fn spell_reviewers_alike(rows: &mut [PostedRow]) {
    let names: BTreeSet<_> = rows.iter().flat_map(|row| &row.reviewer).collect();
    let standing: HashMap<_, _> = names.iter().map(|&name| (ids::loose(name), name)).collect();
    let respelt: HashMap<_, _> =
        names.iter().map(|&name| (name.clone(), standing[&ids::loose(name)].clone())).collect();
    for name in rows.iter_mut().flat_map(|row| &mut row.reviewer) {
        name.clone_from(&respelt[name]);
    }
}

fn keep_only(chosen: &str, rows: &mut Vec<PostedRow>) -> Result<(), String> {
    let is_chosen = |name: &String| name.eq_ignore_ascii_case(chosen);
    let names = rows.iter().flat_map(|row| &row.reviewer).sorted().dedup().collect_vec();
    if !names.is_empty() && !names.iter().copied().any(is_chosen) {
        let names = names.iter().format(", ");
        return Err(format!("--reviewer {chosen} is not one of the reviewers here: {names}"));
    }
    let has_names = !names.is_empty();
    rows.retain(|row| match &row.reviewer {
        Some(name) => is_chosen(name),
        None => !has_names || row.finding.is_none(),
    });
    Ok(())
}

fn reviews(rows: Vec<PostedRow>, reviewers: &Runs) -> Result<Vec<Review>, String> {
    let mut by_review = BTreeMap::<ReviewKey, Vec<PostedRow>>::new();
    for row in rows {
        // A row that names neither a finding nor a reviewer says that each of them reviewed.
        if row.finding.is_none() && row.reviewer.is_none() && !reviewers.is_empty() {
            let meant = reviewers
                .iter()
                .map(|(reviewer, run)| (reviewer, row.run.as_ref().or(run.as_ref())));
            let meant = meant.unique().collect_vec();
            // One cost cannot be shared out among several reviews.
            let cost_usd = row.cost_usd.filter(|_| meant.len() == 1);
            for (reviewer, run) in meant {
                let key = (row.round, Some(reviewer.clone()), run.cloned());
                by_review.entry(key).or_default().push(PostedRow { cost_usd, ..row.clone() });
            }
        } else {
            let key = (row.round, row.reviewer.clone(), row.run.clone());
            by_review.entry(key).or_default().push(row);
        }
    }
    let mut reviews: Vec<_> = by_review.into_iter().map(review).try_collect()?;
    tell_ids_apart(&mut reviews);
    Ok(reviews)
}

fn review(((round, reviewer, run), rows): (ReviewKey, Vec<PostedRow>)) -> Result<Review, String> {
    let Ok(cost_usd) = rows.iter().filter_map(|row| row.cost_usd).dedup().at_most_one() else {
        return Err("two rows of one review differ in `cost_usd`, which is the cost of the whole \
                    review; state it once, or the same in each"
            .into());
    };
    let case = rows[0].case.clone();
    let unread_column = rows.iter().filter_map(|row| row.unread_column.clone()).min();
    let (named, unnamed): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.has_own_id);
    let mut findings = named.into_iter().filter_map(|row| row.finding).collect();
    repeats::join(&case, &mut findings)?;
    let unnamed = unnamed.into_iter().filter_map(|row| row.finding);
    // Such rows may be alike and still be different findings.
    let unnamed = unnamed.sorted_by_cached_key(order_of_content).coalesce(person_and_model);
    let unnamed = unnamed.collect_vec();
    let alike: BTreeSet<_> = unnamed.iter().map(|it| &it.id).duplicates().cloned().collect();
    for (number, mut finding) in (1..).zip(unnamed) {
        if finding.id.is_empty() {
            let whose = reviewer.as_deref().unwrap_or_default();
            finding.id = content_key("", Side::Right, number, whose);
        } else if let Some(comment) =
            finding.comment.as_ref().filter(|_| alike.contains(&finding.id))
        {
            finding.id = content_key(&finding.id, Side::Right, 0, &comment.body);
        }
        findings.push(finding);
    }
    findings.sort_by(|a, b| ids::natural(&a.id, &b.id));
    let mut review = match unread_column {
        None => Review::complete(Findings::Listed(findings)),
        Some(_) if !findings.is_empty() => Review::partial(Findings::Listed(findings)),
        Some(column) => {
            let reason = format!(
                "its row has no finding, but fills the ignored column `{column}`; rename or empty that"
            );
            Review { findings: Findings::Missing { reason }, ..Review::default() }
        }
    };
    review.usage.cost_usd = cost_usd;
    Ok(Review { reviewer, run, round_number: round, ..review })
}

/// Two rows with the same words are one finding if a model labelled one and someone else the other.
fn person_and_model(mut first: Finding, second: Finding) -> Result<Finding, (Finding, Finding)> {
    let is_by_model = |finding: &Finding| finding.labelled_by == Labeller::Model;
    let is_pair = !first.id.is_empty()
        && first.model_label.is_none()
        && is_by_model(&first) != is_by_model(&second);
    if is_pair && first.absorb(&second) { Ok(first) } else { Err((first, second)) }
}

/// Labels come last, so that adding one changes as few ids as it can.
fn order_of_content(finding: &Finding) -> impl Ord + use<> {
    let words = finding.comment.as_ref().map(|it| (it.title.clone(), it.body.clone()));
    let grade = finding.grade.map(|grade| grade.to_string());
    (words, grade, finding.confidence, finding.label, finding.labelled_by)
}

/// Each review may number its findings from 1, and one label must not stand for all of those.
fn tell_ids_apart(reviews: &mut [Review]) {
    let mut first_with_id = HashMap::<&str, &Finding>::new();
    let mut shared = BTreeSet::new();
    for finding in reviews.iter().flat_map(Review::listed) {
        match first_with_id.insert(&finding.id, finding) {
            Some(other) if !is_same_finding(other, finding) => shared.insert(finding.id.clone()),
            _ => false,
        };
    }
    for review in reviews {
        let round = review.round_number.map(|number| number.to_string());
        let prefix = [&review.reviewer, &review.run, &round].into_iter().flatten().join("/");
        let Findings::Listed(findings) = &mut review.findings else { continue };
        for finding in findings.iter_mut().filter(|finding| shared.contains(&finding.id)) {
            finding.id = format!("{prefix}/{}", finding.id);
        }
    }
}

fn is_same_finding(a: &Finding, b: &Finding) -> bool {
    let place_and_title = |finding: &Finding| {
        finding.comment.as_ref().map(|it| (it.path.clone(), it.line, it.title.to_lowercase()))
    };
    let labels_agree = a.label.zip(b.label).is_none_or(|(a, b)| a == b);
    a.comment.is_some() && place_and_title(a) == place_and_title(b) && labels_agree
}

/// Reviews with rounds make a loop for each run, and those are takes of one case.
fn bodies(mut reviews: Vec<Review>) -> Result<Vec<Body>, String> {
    let with_round = reviews.iter().filter(|review| review.round_number.is_some()).count();
    if with_round == 0 {
        return Ok(vec![reviews.into()]);
    } else if with_round < reviews.len() {
        return Err("some rows have a `round` and some have none; give each row one".into());
    }
    reviews.sort_by(|a, b| a.run.cmp(&b.run));
    let of_run = |reviews: &[Review]| {
        let numbers = reviews.iter().filter_map(|review| review.round_number).map(u64::from);
        let notes = Vec::from_iter(LoopNote::on_gaps(numbers));
        Body::Loop(Loop { reviews: reviews.into(), notes, ..Loop::default() })
    };
    Ok(reviews.chunk_by(|a, b| a.run == b.run).map(of_run).collect())
}
