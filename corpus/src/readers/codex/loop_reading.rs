//! Reads the files of a loop into its rounds.

use std::collections::BTreeSet;

use itertools::Itertools;
use retrial_harness::{convergence::Round, finding::GradeCounts};

use super::{
    Reading,
    loop_files::{LoopFiles, ReviewFile},
    parts::{self, Part},
    readings,
    verdict::{Evidence, StatedVerdict},
};
use crate::{
    InputError,
    files::{Source, limits},
    model::{Findings, Loop, LoopNote, Review, ReviewStatus, RoundNote},
};

const PART_NOT_REVIEWED: &str = "a part that was not clean in the round before has no review";
const ROUNDS_IN_A_PART: &str = "one of its parts holds several reviews";

#[derive(Default)]
pub(super) struct ReadLoop {
    pub(super) rounds: Loop,
    pub(super) errors: Vec<InputError>,
    pub(super) is_synthetic: bool,
}

/// A review, with each note on it and the file that the note is about.
struct NotedReview {
    review: Review,
    notes: Vec<(Option<String>, RoundNote)>,
}

/// The subjects of a round's parts.
#[derive(Default)]
struct Subjects {
    all: BTreeSet<String>,
    not_clean: BTreeSet<String>,
}

impl Subjects {
    /// Whether this round looks again at only some parts, and not at all that needed it.
    fn leaves_open(&self, before: &Self) -> bool {
        self.all.is_subset(&before.all) && !before.not_clean.is_subset(&self.all)
    }
}

impl ReadLoop {
    pub(super) fn of(found: &LoopFiles) -> Self {
        let mut read = Self::default();
        let numbers = found.rounds.iter().filter_map(|round| round.number);
        read.rounds.notes.clone_from(&found.notes);
        read.rounds.notes.extend(LoopNote::on_gaps(numbers));
        read.rounds.notes.extend(found.all_doubts().map(|doubt| doubt.note()));
        let mut before = Subjects::default();
        for round in &found.rounds {
            let mut subjects = Subjects::default();
            let mut of_parts = Vec::new();
            for part in parts::of_round(round) {
                let reviews = read.part(found, &part);
                if !reviews.last().is_some_and(NotedReview::is_clean) {
                    subjects.not_clean.insert(part.subject.clone());
                }
                subjects.all.insert(part.subject);
                of_parts.push(reviews);
            }
            let mut reviews =
                of_parts.into_iter().exactly_one().unwrap_or_else(|all| vec![sum(all)]);
            if subjects.leaves_open(&before) {
                reviews.iter_mut().for_each(|review| review.unsettle(PART_NOT_REVIEWED));
                subjects.not_clean.extend(before.not_clean.difference(&subjects.all).cloned());
                subjects.all = before.all;
            }
            reviews.into_iter().for_each(|review| read.add_round(review));
            before = subjects;
        }
        read
    }

    fn add_round(&mut self, NotedReview { review, notes }: NotedReview) {
        self.rounds.reviews.push(review);
        let number = self.rounds.reviews.len() as u64;
        let on_round = |(file, note)| LoopNote::Round { number, file, note };
        self.rounds.notes.extend(notes.into_iter().map(on_round));
    }

    /// The reviews of one part, of which a file may hold several.
    fn part(&mut self, found: &LoopFiles, part: &Part) -> Vec<NotedReview> {
        let forms = part.forms.iter().map(|&form| (form, self.form(form))).collect_vec();
        // Forms that disagree make a round unknown, but what one of them found must still count.
        let last_readings = forms.iter().filter_map(|(_, readings)| readings.last());
        let evidence = last_readings.map(|last| Evidence::of(&last.review())).max();
        let present = part.forms.iter().filter(|form| !form.is_missing);
        let verdict = present.filter_map(|form| form.verdict).max();

        let (form, readings) = best_of(forms);
        let name = found.short_name(&form.file);
        let noted = |reading: &Reading| NotedReview {
            review: reading.review(),
            notes: Vec::from_iter(reading.note().map(|note| (Some(name.clone()), note))),
        };
        let mut reviews = readings.iter().map(noted).collect_vec();
        if let (Some(verdict), Some(last)) = (verdict, reviews.last_mut()) {
            last.take_verdict(verdict, evidence.unwrap_or_default(), name);
        }
        reviews
    }

    fn form(&mut self, form: &ReviewFile) -> Vec<Reading> {
        if form.is_missing {
            return vec![Reading::Unreadable("the file is missing")];
        }
        match form.file.blocks().and_then(|blocks| Source::load_within(&blocks, limits::TEXT)) {
            Ok(source) => {
                self.is_synthetic |= source.bytes().starts_with(b"Synthetic review.");
                readings(source.bytes())
            }
            Err(error) => {
                self.errors.push(error);
                vec![Reading::Unreadable("the file cannot be read")]
            }
        }
    }
}

impl NotedReview {
    fn is_clean(&self) -> bool {
        self.review.status == ReviewStatus::Complete
            && Evidence::of(&self.review) == Evidence::Nothing
    }

    fn unsettle(&mut self, reason: &'static str) {
        if self.review.status == ReviewStatus::Complete {
            self.review.status = ReviewStatus::Partial;
            self.notes.insert(0, (None, RoundNote::MayHaveMoreFindings { reason }));
        }
    }

    fn take_verdict(&mut self, stated: StatedVerdict, evidence: Evidence, file: String) {
        let verdict = stated.word();
        match stated.applied_to(&self.review, evidence) {
            Some(review) => {
                self.review = review;
                self.notes = vec![(Some(file), RoundNote::VerdictFromTable { verdict })];
            }
            None => self.notes.push((Some(file), RoundNote::VerdictNotTaken { verdict })),
        }
    }
}

/// The readings of a review that may be kept in several forms, such as a log and its last message.
fn best_of(forms: Vec<(&ReviewFile, Vec<Reading>)>) -> (&ReviewFile, Vec<Reading>) {
    let mut best =
        forms.into_iter().max_set_by_key(|(_, all)| all.iter().map(Reading::certainty).max());
    let rounds = |all: &[Reading]| all.iter().map(|it| it.review().round()).collect_vec();
    if best.iter().map(|(_, all)| rounds(all)).all_equal() {
        best.swap_remove(0)
    } else {
        (best[0].0, vec![Reading::Unreadable("another file with its number says otherwise")])
    }
}

/// One round from the reviews of its parts. It is complete only if every part was counted.
fn sum(parts: impl Iterator<Item = Vec<NotedReview>>) -> NotedReview {
    let parts = parts.collect_vec();
    let has_one_review_each = parts.iter().all(|reviews| reviews.len() == 1);
    let (reviews, notes): (Vec<_>, Vec<_>) =
        parts.into_iter().flatten().map(|noted| (noted.review, noted.notes)).unzip();
    let is_counted = |it: &Review| matches!(it.round(), Round::Findings(_) | Round::Accepted);
    let review = if reviews.iter().all(is_counted) {
        Review::complete(all_findings(&reviews))
    } else if reviews.iter().map(Evidence::of).max() == Some(Evidence::Rejection) {
        Review::complete(Findings::Rejected)
    } else if reviews.iter().any(|it| Evidence::of(it) == Evidence::Findings) {
        Review::partial(all_findings(&reviews))
    } else {
        Review::unreadable()
    };
    let reviewer = reviews.iter().map(|it| &it.reviewer).all_equal_value().ok().cloned().flatten();
    let mut noted = NotedReview { review: Review { reviewer, ..review }, notes: notes.concat() };
    if !has_one_review_each {
        noted.unsettle(ROUNDS_IN_A_PART);
    }
    noted
}

fn all_findings(reviews: &[Review]) -> Findings {
    let with_findings = || reviews.iter().filter(|it| Evidence::of(it) == Evidence::Findings);
    let lists = with_findings().map(|review| match &review.findings {
        Findings::Listed(findings) => Some(findings.clone()),
        _ => None,
    });
    if let Some(lists) = lists.collect::<Option<Vec<_>>>() {
        return Findings::Listed(lists.concat());
    }
    let mut total = GradeCounts::default();
    for review in with_findings() {
        let (Round::Findings(grades) | Round::Unsettled(grades)) = review.round() else { continue };
        total = total.plus(grades);
    }
    Findings::Counted(total)
}
