//! Each case's outcome in one shape, whatever its kind, so that runs can be compared.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::{
    Case, LoopAliases, ToolScore, Usage,
    baseline::{Entry, Kind, Score, Status},
};
use retrial_harness::{
    convergence::LoopOutcome,
    finding::CandidateId,
    policy::{Policy, Settings, VerificationPolicy},
    sha256_hex,
    verification::MergeVerdict,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    cases::{
        Basis, Corpus, LoopCase, LoopTotals, Named, ReviewCase, SkippedCase, TableCase, Tally,
    },
    run::LoopEnding,
    transcript::{self, TranscriptResult},
};

/// One case under one policy.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct CaseOutcome {
    /// What a baseline keeps of it.
    #[serde(flatten)]
    pub entry: Entry,
    /// Its findings in words.
    pub shown: Vec<ShownFinding>,
    /// Why it has no result, if it has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// The unit that is independent of other cases.
    #[serde(skip)]
    pub cluster: String,
    /// What it spent.
    #[serde(skip)]
    pub usage: Usage,
    /// What a loop adds to the totals.
    #[serde(skip)]
    pub loop_totals: LoopTotals,
    /// The other names that a loop may have in a baseline or another run.
    #[serde(skip)]
    pub aliases: LoopAliases,
    /// Whether all that is known of its bugs is the `label` column of its own rows.
    #[serde(skip)]
    pub has_only_own_labels: bool,
}

/// A published finding.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ShownFinding {
    /// Its hash, as baselines and label sheets have it.
    pub key: String,
    /// `path:line:title`, or its name in a table.
    pub text: String,
    /// Whether it is real.
    pub real: Option<bool>,
    /// The known bugs that it describes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bugs: Vec<String>,
}

impl CaseOutcome {
    /// Every case of `corpus` under `overrides`, by kind.
    pub fn all(corpus: &Corpus, overrides: &Settings) -> Vec<Self> {
        let mut all = Vec::new();
        all.par_extend(
            corpus
                .reviews
                .par_iter()
                .map(|r| Self::of_review(r, &r.policy(overrides).verification)),
        );
        all.par_extend(
            corpus.tables.par_iter().map(|t| Self::of_table(t, &t.policy(overrides).verification)),
        );
        all.extend(corpus.skipped.iter().map(Self::of_skipped));
        all.par_extend(
            corpus.transcripts.par_iter().map(|t| Self::of_transcript(&t.id, &t.replay(overrides))),
        );
        all.par_extend(corpus.loops.par_iter().map(|recorded| {
            let aliases = corpus.inventory.naming.aliases_of_loop(Case::name_of(&recorded.id));
            Self {
                aliases: aliases.cloned().unwrap_or_default(),
                ..Self::of_loop(recorded, &recorded.policy(overrides))
            }
        }));
        all
    }

    /// A review that published nothing, of a case that has `bugs`.
    pub(crate) fn of_missed(id: &str, bugs: u64) -> Self {
        let mut outcome = Self::new(Kind::Review, id, Status::Completed, Vec::new());
        outcome.entry.score = Some(score(Tally::default(), bugs));
        outcome
    }

    /// A review of the same case that published nothing.
    pub(crate) fn with_nothing_found(&self) -> Self {
        Self { cluster: self.cluster.clone(), ..Self::of_missed(&self.entry.id, self.bugs()) }
    }

    /// Its labelled bugs, found or not.
    pub(crate) fn bugs(&self) -> u64 {
        self.entry.score.map_or(0, |score| score.bugs.into())
    }

    /// The pull requests of a benchmark that `tool` was scored on.
    pub fn of_tool(corpus: &Corpus, tool: &str) -> Vec<Self> {
        let scored = corpus.scores.iter().filter_map(|case| {
            let &ToolScore { tp, fp, missed, .. } =
                case.case.iter().find(|s| s.tool.eq_ignore_ascii_case(tool))?;
            let mut outcome = Self::new(Kind::Review, &case.id, Status::Completed, Vec::new());
            outcome.entry.score = Some(Score {
                tp,
                fp,
                unlabelled: 0,
                found: tp,
                maybe_found: 0,
                bugs: tp.saturating_add(missed),
            });
            Some(outcome)
        });
        scored.collect()
    }

    /// The findings that this outcome has and `other` has not. Against an outcome that is unknown
    /// there are none, since nothing is known to be gained or lost.
    pub(crate) fn findings_not_in(&self, other: &Self) -> Vec<ShownFinding> {
        let is_extra =
            |found: &&ShownFinding| other.entry.findings.binary_search(&found.key).is_err();
        self.shown
            .iter()
            .filter(is_extra)
            .filter(|_| !other.entry.status.is_unknown())
            .cloned()
            .collect()
    }

    /// Puts words to the hashes of a baseline, where `review` still has those candidates.
    pub(crate) fn name_findings(&mut self, review: &ReviewCase) {
        let ids: HashMap<_, _> = (0..)
            .zip(&review.verified.candidates)
            .map(|(i, c)| (c.content_key(), CandidateId::at(i)))
            .collect();
        for found in &mut self.shown {
            if let Some(&id) = ids.get(&found.key) {
                *found = ShownFinding::of(review, id, review.judge_alone(id));
            }
        }
    }

    pub(crate) fn of_review(review: &Named<ReviewCase>, policy: &VerificationPolicy) -> Self {
        let case = &review.case;
        let publication = case.verified.publish(policy);
        let judged = publication.published.iter().zip(case.judge(&publication.published));
        let shown = judged.map(|(&id, real)| ShownFinding::of(case, id, real));
        let status = match case.merge_verdict(&publication) {
            Some(MergeVerdict::Success) => Status::Success,
            Some(MergeVerdict::Neutral { .. }) => Status::Neutral,
            Some(MergeVerdict::Failure { .. }) => Status::Failure,
            None => Status::Completed,
        };
        let mut outcome = Self::new(Kind::Review, &review.id, status, shown.collect());
        outcome.entry.requests_changes = publication.requests_changes;
        let tally = case.tally(&publication.published, Basis::All);
        outcome.entry.score = Some(Score {
            maybe_found: case.maybe_reworded(tally.unlabelled) as u32,
            ..score(tally, case.bugs())
        });
        Self { cluster: case.cluster().to_owned(), usage: case.usage, ..outcome }
    }

    pub(crate) fn of_table(table: &Named<TableCase>, policy: &VerificationPolicy) -> Self {
        let shown = table
            .case
            .published(policy, Basis::All)
            .map(|row| ShownFinding::named(&row.id, row.label));
        let mut outcome = Self::new(Kind::Review, &table.id, Status::Completed, shown.collect());
        let tally = table.case.tally(policy, Basis::All);
        outcome.entry.score = Some(Score {
            maybe_found: table.case.maybe_reworded(tally) as u32,
            ..score(tally, table.case.bugs())
        });
        Self { has_only_own_labels: !table.case.has_listed_bugs, ..outcome }
    }

    pub(crate) fn of_skipped(case: &Named<SkippedCase>) -> Self {
        let &SkippedCase { ref skipped, status, ref labels } = &case.case;
        let mut outcome = Self::new(Kind::Review, &case.id, status, Vec::new());
        let bugs = labels.as_ref().map_or(0, |labels| labels.bugs_apart_from_findings());
        outcome.entry.score = Some(score(Tally::default(), bugs));
        let cluster = skipped.pull_request.clone().unwrap_or(outcome.cluster);
        Self { cluster, cause: Some(skipped.reason.clone()), usage: skipped.usage, ..outcome }
    }

    pub(crate) fn of_transcript(id: &str, result: &TranscriptResult) -> Self {
        let shown = result.findings.iter().map(|key| ShownFinding::named(key, None)).collect();
        let outcome = Self::new(Kind::Transcript, id, result.outcome.into(), shown);
        Self {
            cause: result.cause.as_ref().map(ToString::to_string),
            usage: result.usage,
            ..outcome
        }
    }

    pub(crate) fn of_loop(recorded: &Named<LoopCase>, policy: &Policy) -> Self {
        let result = recorded.case.replay(&policy.convergence, &policy.severity);
        let ending = LoopEnding::from(&result);
        let status = match ending.outcome {
            LoopOutcome::Converged => Status::Converged,
            LoopOutcome::Escalated => Status::Escalated,
            LoopOutcome::Open => Status::Open,
            LoopOutcome::Undetermined => Status::Undetermined,
        };
        let mut outcome = Self::new(Kind::Loop, &recorded.id, status, Vec::new());
        outcome.entry.round = ending.round;
        Self { loop_totals: recorded.case.totals(&result, &policy.severity), ..outcome }
    }

    fn new(kind: Kind, id: &str, status: Status, shown: Vec<ShownFinding>) -> Self {
        let findings = shown.iter().map(|finding| finding.key.clone()).sorted().collect();
        Self::from(Entry {
            kind,
            id: id.into(),
            status,
            round: None,
            requests_changes: false,
            findings,
            score: None,
        })
        .showing(shown)
    }

    fn showing(self, shown: Vec<ShownFinding>) -> Self {
        Self { shown, ..self }
    }
}

/// What is left of an outcome that was kept in a baseline.
impl From<Entry> for CaseOutcome {
    fn from(entry: Entry) -> Self {
        let hashed = |key: &String| ShownFinding {
            key: key.clone(),
            text: String::new(),
            real: None,
            bugs: Vec::new(),
        };
        Self {
            shown: entry.findings.iter().map(hashed).collect(),
            cause: None,
            cluster: Case::name_of(&entry.id).to_owned(),
            usage: Usage::default(),
            loop_totals: LoopTotals::default(),
            aliases: LoopAliases::default(),
            has_only_own_labels: false,
            entry,
        }
    }
}

impl ShownFinding {
    fn of(review: &ReviewCase, id: CandidateId, real: Option<bool>) -> Self {
        let found = review.verified.candidate(id);
        let text = format!("{}:{}:{}", found.path, found.line, found.title);
        Self {
            key: found.content_key(),
            text,
            real,
            bugs: review.bugs_described(id).sorted().map_into().collect(),
        }
    }

    /// The hash of a finding that has only a name, as in a table.
    pub(crate) fn key_of_name(name: &str) -> String {
        format!("f-{}", &sha256_hex(name)[..12])
    }

    fn named(text: &str, real: Option<bool>) -> Self {
        Self { key: Self::key_of_name(text), text: text.into(), real, bugs: Vec::new() }
    }
}

impl From<transcript::Outcome> for Status {
    fn from(outcome: transcript::Outcome) -> Self {
        match outcome {
            transcript::Outcome::Completed => Self::Completed,
            transcript::Outcome::Failed => Self::Failed,
            transcript::Outcome::BudgetExhausted => Self::BudgetExhausted,
            transcript::Outcome::Diverged => Self::Diverged,
        }
    }
}

fn score(tally: Tally, bugs: u64) -> Score {
    let [tp, fp, unlabelled, found, bugs] =
        [tally.tp, tally.fp, tally.unlabelled, tally.bugs_found, bugs]
            .map(|n| n.try_into().unwrap_or(u32::MAX));
    Score { tp, fp, unlabelled, found, maybe_found: 0, bugs }
}
