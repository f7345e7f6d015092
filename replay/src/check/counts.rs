//! Counts what the cases hold.

use retrial_corpus::{Body, Case, Findings, LoopNote, Review, Usage, labels::Labels};
use retrial_harness::{convergence::Round, policy::SeverityMap};
use schemars::JsonSchema;
use serde::Serialize;

/// What the cases hold.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct CorpusCounts {
    /// Reviews with candidates and verdicts.
    pub reviews: usize,
    /// Those that recorded what they spent.
    pub reviews_with_usage: usize,
    /// Transcripts of one agent phase.
    pub transcripts: usize,
    /// Recordings of whole reviews.
    pub recordings: usize,
    /// Cases from tables of findings.
    pub table_cases: usize,
    /// Findings with a confidence, in reviews, tables and loops.
    pub findings: usize,
    /// Listed findings that have none.
    pub findings_without_confidence: usize,
    /// Reviews, recordings and table cases with known bugs or a filled-in label.
    pub labelled_cases: usize,
    /// The known bugs of the cases that are here.
    pub known_bugs: usize,
    /// Loops.
    pub loops: usize,
    /// Those with at least two rounds of counted findings, whose file names are not ambiguous.
    pub comparable_loops: usize,
    /// The rounds of all loops.
    pub rounds: usize,
    /// Those with a verdict and no counts.
    pub verdict_only_rounds: usize,
    /// Those of which nothing is known.
    pub unreadable_rounds: usize,
    /// The findings in rounds, P0 first, with severity words at their usual priorities.
    pub priorities: [u64; 4],
    /// The findings in rounds that have no severity.
    pub unrated: u64,
    /// Pull requests with a benchmark's scores.
    pub benchmark_pull_requests: usize,
    /// Cases that cannot be replayed.
    pub skipped: usize,
}

impl CorpusCounts {
    pub(super) fn add(&mut self, case: &Case, labels: &Labels) {
        let bugs = labels.bugs(case.name());
        let mut judged = labels.findings(case.name()).into_iter().flatten();
        let is_judged = judged.any(|(_, label)| label.real.is_some());
        let known_bugs = bugs.map_or(0, |known| known.bugs.len());
        self.add_listed(case.body.reviews(), is_judged);
        match &case.body {
            Body::Review(review) => match &review.findings {
                Findings::Candidates(candidates) => {
                    self.reviews += 1;
                    self.reviews_with_usage += usize::from(review.usage != Usage::default());
                    self.findings += candidates.record.candidates.len();
                    self.labelled_cases += usize::from(is_judged || bugs.is_some());
                    self.known_bugs += known_bugs;
                }
                Findings::Missing { .. } => {
                    self.skipped += 1;
                    self.known_bugs += known_bugs;
                }
                _ => {
                    self.table_cases += 1;
                    self.reviews_with_usage += usize::from(review.usage != Usage::default());
                }
            },
            Body::Recording(_) => {
                self.recordings += 1;
                self.labelled_cases += usize::from(is_judged || bugs.is_some());
                self.known_bugs += known_bugs;
            }
            Body::Reviews(_) => self.table_cases += 1,
            Body::Transcript(_) | Body::Trace(_) => self.transcripts += 1,
            Body::Loop(found) => self.add_loop(&found.rounds(), &found.notes),
            Body::Scores(_) => self.benchmark_pull_requests += 1,
        }
    }

    fn add_listed(&mut self, reviews: &[Review], is_judged: bool) {
        let mut is_listed = false;
        let mut has_own_label = false;
        for review in reviews {
            let Findings::Listed(findings) = &review.findings else { continue };
            is_listed = true;
            for finding in findings {
                has_own_label |= finding.label.is_some();
                match finding.confidence {
                    Some(_) => self.findings += 1,
                    None => self.findings_without_confidence += 1,
                }
            }
        }
        self.labelled_cases += usize::from(is_listed && is_judged || has_own_label);
    }

    fn add_loop(&mut self, rounds: &[Round], notes: &[LoopNote]) {
        let usual = SeverityMap::default();
        let mut counted = 0;
        for round in rounds {
            match round.counts(&usual) {
                Some(counts) => {
                    counted += 1;
                    self.unrated += u64::from(counts.unrated);
                    for (total, count) in self.priorities.iter_mut().zip(counts.priorities) {
                        *total += u64::from(count);
                    }
                }
                None if *round == Round::Unreadable => self.unreadable_rounds += 1,
                None => self.verdict_only_rounds += 1,
            }
        }
        self.loops += 1;
        let is_ambiguous = notes.iter().any(LoopNote::doubts_the_grouping);
        self.comparable_loops += usize::from(counted >= 2 && !is_ambiguous);
        self.rounds += rounds.len();
    }
}
