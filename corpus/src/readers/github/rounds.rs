//! Sorts the statements on one pull request into rounds, one for each reviewed commit.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::{post::PostKind, statement::Statement, summary::Verdict};
use crate::groups::grouped;

/// The shortest abbreviation of a commit that a bot prints.
const ABBREVIATION: usize = 7;

/// A bot posts the summary of a review within this time of its inline comments.
const ONE_REVIEW: SignedDuration = SignedDuration::from_mins(15);

#[derive(Default)]
pub(super) struct RoundPosts {
    pub(super) commit: Option<String>,
    pub(super) statements: Vec<Statement>,
    /// Reviewers with a review that names no commit, and that may be of this one.
    pub(super) doubted_by: BTreeSet<String>,
    /// Whether it names no commit, so that other reviewers' findings on that one are elsewhere.
    pub(super) may_lack_reviewers: bool,
    /// When each reviewer last posted in it.
    last_heard: HashMap<String, Option<Timestamp>>,
    start: Option<Timestamp>,
}

pub(super) struct Rounds {
    pub(super) rounds: Vec<RoundPosts>,
    /// Whether a clean review was left out because it names no commit.
    pub(super) lost_clean_review: bool,
}

pub(super) fn arrange(mut statements: Vec<Statement>) -> Rounds {
    if statements.iter().all(|it| it.time().is_some()) {
        statements.sort_by_key(|it| (it.time(), it.post.id));
    } else {
        statements.sort_by_key(|it| it.post.review.or(it.post.id));
    }
    let has_several_reviewers = !statements.iter().map(Statement::reviewer).all_equal();
    complete_commits(&mut statements);

    let (placed, unplaced): (Vec<_>, Vec<_>) =
        statements.into_iter().partition(|it| it.post.commit.is_some());
    let mut rounds =
        grouped(placed, |it| it.post.commit.clone()).into_iter().map(RoundPosts::of).collect_vec();
    put_in_order(&mut rounds);

    let (threads, summaries): (Vec<_>, Vec<_>) =
        unplaced.into_iter().partition(Statement::is_inline);
    let mut arranged = Rounds { rounds, lost_clean_review: false };
    let further = arranged.place_summaries(summaries, has_several_reviewers);
    arranged.rounds.extend(further);
    put_in_order(&mut arranged.rounds);
    arranged.add_threads_without_commit(threads);
    arranged
}

fn put_in_order(rounds: &mut [RoundPosts]) {
    if rounds.iter().all(|round| round.start.is_some()) {
        rounds.sort_by_key(|round| round.start);
    }
}

/// Spells out abbreviated commits, and gives a review and its inline comments the same one.
fn complete_commits(statements: &mut [Statement]) {
    spell_out_commits(statements);

    let inline = statements.iter().filter(|it| it.is_inline());
    let commit_of_comments: HashMap<_, _> =
        inline.filter_map(|it| Some((it.post.review?, it.post.commit.clone()?))).collect();
    for review in statements.iter_mut().filter(|it| it.post.kind == PostKind::Review) {
        if let Some(commit) = review.post.id.and_then(|id| commit_of_comments.get(&id)) {
            review.post.commit = Some(commit.clone());
        }
    }

    if statements.iter().any(|it| it.is_inline() && it.post.commit.is_none()) {
        place_threads_of_single_reviews(statements);
    }
}

fn spell_out_commits(statements: &mut [Statement]) {
    let named = statements.iter().filter_map(|it| it.post.commit.as_ref());
    let commits: BTreeSet<String> = named.dedup().cloned().collect();
    let named = statements.iter_mut().filter_map(|it| it.post.commit.as_mut());
    for commit in named.filter(|commit| commit.len() >= ABBREVIATION) {
        let from_here = commits.range::<String, _>(&*commit..);
        if let Some(full) = from_here.take_while(|it| it.starts_with(&*commit)).last() {
            commit.clone_from(full);
        }
    }
}

/// Every inline comment is part of a review, so a reviewer's only review gives their commit.
fn place_threads_of_single_reviews(statements: &mut [Statement]) {
    let reviews = statements.iter().filter(|it| it.post.kind == PostKind::Review);
    let commits = reviews.map(|it| (it.reviewer().to_owned(), it.post.commit.clone())).unique();
    let commits = commits.into_group_map();
    for thread in statements.iter_mut().filter(|it| it.is_inline() && it.post.commit.is_none()) {
        if let Some([only]) = commits.get(thread.reviewer()).map(Vec::as_slice) {
            thread.post.commit.clone_from(only);
        }
    }
}

impl RoundPosts {
    fn of(statements: Vec<Statement>) -> Self {
        let mut round = Self {
            commit: statements[0].post.commit.clone(),
            start: statements.iter().filter_map(Statement::time).min(),
            ..Self::default()
        };
        statements.iter().for_each(|statement| round.hear(statement));
        Self { statements, ..round }
    }

    fn hear(&mut self, statement: &Statement) {
        match self.last_heard.get_mut(statement.reviewer()) {
            Some(last) => *last = statement.time().max(*last),
            None => drop(self.last_heard.insert(statement.reviewer().to_owned(), statement.time())),
        }
    }

    /// Whether `summary` can be part of this round, and is not a further review by its author.
    fn has_room_for(&self, summary: &Statement) -> bool {
        match (self.last_heard.get(summary.reviewer()), summary.time()) {
            (None, _) => true,
            (Some(&Some(last)), Some(time)) => {
                // A clean comment that follows findings is the review of their fix.
                let is_further_review = summary.says(Verdict::Clean) && !summary.is_rewritten();
                !is_further_review && time.duration_since(last).abs() <= ONE_REVIEW
            }
            _ => false,
        }
    }

    fn doubt(&mut self, reviewer: &str) {
        if !self.last_heard.contains_key(reviewer) {
            self.doubted_by.insert(reviewer.to_owned());
        }
    }
}

impl Rounds {
    /// Puts each summary that names no commit in the round that is nearest in time. Gives the
    /// rounds of those that fit none.
    fn place_summaries(&mut self, summaries: Vec<Statement>, is_mixed: bool) -> Vec<RoundPosts> {
        let is_timed = self.rounds.iter().all(|round| round.start.is_some());
        let mut further = Vec::new();
        let mut doubts = Vec::new();
        let mut doubts_all = BTreeSet::new();
        for summary in summaries {
            let is_clean = summary.says(Verdict::Clean);
            let reviewer = summary.reviewer().to_owned();
            let neighbours = match summary.time().filter(|_| is_timed) {
                Some(time) => self.neighbours(time),
                None => Vec::new(),
            };
            if !is_clean && !summary.says(Verdict::Failed) {
                doubts.extend(neighbours.iter().map(|&index| (index, reviewer.clone())));
                doubts_all.extend(neighbours.is_empty().then_some(reviewer));
            }
            let nearest = neighbours.first().map(|&index| &mut self.rounds[index]);
            match nearest.filter(|round| round.has_room_for(&summary)) {
                Some(round) if is_clean && is_mixed => {
                    round.hear(&summary);
                    self.lost_clean_review = true;
                }
                Some(round) => {
                    round.hear(&summary);
                    round.statements.push(summary);
                }
                // Another bot may have found faults in the same commit.
                None if is_clean && is_mixed => self.lost_clean_review = true,
                None => further.push(RoundPosts {
                    may_lack_reviewers: is_mixed,
                    ..RoundPosts::of(vec![summary])
                }),
            }
        }
        for (index, reviewer) in doubts {
            self.rounds[index].doubt(&reviewer);
        }
        self.doubt_all(doubts_all.iter().map(String::as_str));
        further
    }

    /// The rounds that began last before `time` and first after it, the nearer one first.
    fn neighbours(&self, time: Timestamp) -> Vec<usize> {
        let next = self.rounds.partition_point(|round| round.start <= Some(time));
        let distance =
            |&index: &usize| self.rounds[index].start.map(|it| it.duration_since(time).abs());
        (next.saturating_sub(1)..self.rounds.len().min(next + 1)).sorted_by_key(distance).collect()
    }

    /// Nothing tells their rounds apart, so they are one, which no clean round may precede.
    fn add_threads_without_commit(&mut self, threads: Vec<Statement>) {
        if !threads.is_empty() {
            let reviewers: HashSet<_> = threads.iter().map(Statement::reviewer).collect();
            self.doubt_all(reviewers.into_iter());
            self.rounds.insert(0, RoundPosts::of(threads));
        }
    }

    fn doubt_all<'a>(&mut self, reviewers: impl Iterator<Item = &'a str>) {
        for reviewer in reviewers {
            self.rounds.iter_mut().for_each(|round| round.doubt(reviewer));
        }
    }
}
