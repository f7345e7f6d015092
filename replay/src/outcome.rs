//! Each case's outcome in one shape, whatever its kind, so that runs can be compared.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::{
    Case, Finding, LoopAliases, ToolScore, Usage,
    baseline::{BaselineEntry, CaseKind, CaseStatus, LabelScore},
    transcript::Transcript,
};
use retrial_harness::{
    convergence::LoopOutcome, finding::CandidateId, policy::Settings, sha256_hex,
    verification::MergeVerdict,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    cases::{
        Basis, Corpus, Evaluation, LoopCase, LoopTotals, Named, RecordingCase, ReviewCase,
        SkippedCase, TableCase, Tally,
    },
    run::LoopEnding,
};

/// One case under one policy.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct CaseOutcome {
    /// What a baseline keeps of it.
    #[serde(flatten)]
    pub entry: BaselineEntry,
    /// Its findings in words.
    pub shown: Vec<ShownFinding>,
    /// The findings that keep a loop from converging in the round where it ends, if they are listed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<String>,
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
    /// False for a loop whose source only counts its findings.
    #[serde(skip)]
    pub lists_findings: bool,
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
    /// Every case of `evaluation`, by kind.
    pub fn all(evaluation: &Evaluation) -> Vec<Self> {
        let Evaluation { corpus, overrides, .. } = *evaluation;
        let mut all = Vec::new();
        all.par_extend(evaluation.reviews().par_iter().map(|case| case.outcome(overrides)));
        all.par_extend(evaluation.tables().par_iter().map(|case| case.outcome(overrides)));
        all.extend(evaluation.skipped().iter().map(|case| case.outcome(overrides)));
        all.par_extend(corpus.cases.transcripts.par_iter().map(|case| case.outcome(overrides)));
        all.par_extend(evaluation.loops().par_iter().map(|case| {
            let aliases = corpus.inventory.naming.aliases_of_loop(Case::name_of(&case.id));
            Self { aliases: aliases.cloned().unwrap_or_default(), ..case.outcome(overrides) }
        }));
        all
    }

    /// A review that published nothing, of a case that has `bugs`.
    pub(crate) fn of_missed(id: &str, bugs: u64) -> Self {
        let mut outcome = Self::new(CaseKind::Review, id, CaseStatus::Completed, Vec::new());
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
        let scored = corpus.cases.scores.iter().filter_map(|case| {
            let &ToolScore { tp, fp, missed, .. } =
                case.case.iter().find(|s| s.tool.eq_ignore_ascii_case(tool))?;
            let mut outcome =
                Self::new(CaseKind::Review, &case.id, CaseStatus::Completed, Vec::new());
            outcome.entry.score = Some(LabelScore {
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

    fn new(kind: CaseKind, id: &str, status: CaseStatus, shown: Vec<ShownFinding>) -> Self {
        let findings = shown.iter().map(|finding| finding.key.clone()).sorted().collect();
        Self::from(BaselineEntry {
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

/// A case that has an outcome under any settings.
pub(crate) trait Replayable: Sync {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome;
}

impl Replayable for Named<ReviewCase> {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome {
        let case = &self.case;
        let publication = case.verified.publish(&self.policy(overrides).verification);
        let judged = publication.published.iter().zip(case.judge(&publication.published));
        let shown = judged.map(|(&id, real)| ShownFinding::of(case, id, real));
        let status = match case.merge_verdict(&publication) {
            Some(MergeVerdict::Success) => CaseStatus::Success,
            Some(MergeVerdict::Neutral { .. }) => CaseStatus::Neutral,
            Some(MergeVerdict::Failure { .. }) => CaseStatus::Failure,
            None => CaseStatus::Completed,
        };
        let mut outcome = CaseOutcome::new(CaseKind::Review, &self.id, status, shown.collect());
        outcome.entry.requests_changes = publication.requests_changes;
        let tally = case.tally(&publication.published, Basis::All);
        outcome.entry.score = Some(LabelScore {
            maybe_found: case.maybe_reworded(tally.unlabelled) as u32,
            ..score(tally, case.bugs())
        });
        CaseOutcome { cluster: case.cluster().to_owned(), usage: case.usage, ..outcome }
    }
}

impl Replayable for Named<TableCase> {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome {
        let case = &self.case;
        let policy = self.verification(overrides);
        let published = case.published(&policy);
        let shown = published.map(ShownFinding::of_row);
        let mut outcome =
            CaseOutcome::new(CaseKind::Review, &self.id, CaseStatus::Completed, shown.collect());
        if let Some(review) = case.reviews.iter().find(|review| !review.is_whole()) {
            outcome.entry.status = CaseStatus::Skipped;
            outcome.cause = Some(format!("the review by {} is not whole", review.reviewer_name()));
        }
        let tally = case.tally(&policy, Basis::All);
        outcome.entry.score = Some(LabelScore {
            maybe_found: case.maybe_reworded(tally) as u32,
            ..score(tally, case.bugs())
        });
        CaseOutcome { has_only_own_labels: !case.has_listed_bugs, ..outcome }
    }
}

impl Replayable for Named<SkippedCase> {
    fn outcome(&self, _: &Settings) -> CaseOutcome {
        let case = &self.case;
        let mut outcome = CaseOutcome::new(CaseKind::Review, &self.id, case.status, Vec::new());
        let bugs = case.labels.as_ref().map_or(0, |labels| labels.bugs_apart_from_findings());
        outcome.entry.score = Some(score(Tally::default(), bugs));
        let cluster = case.pull_request.clone().unwrap_or(outcome.cluster);
        CaseOutcome { cluster, cause: Some(case.reason.clone()), usage: case.usage, ..outcome }
    }
}

impl Replayable for Named<Box<Transcript>> {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome {
        let result = self.replay(overrides);
        let shown = result.findings.iter().map(|key| ShownFinding::named(key, None)).collect();
        CaseOutcome {
            cause: result.cause.as_ref().map(ToString::to_string),
            usage: result.usage,
            ..CaseOutcome::new(CaseKind::Transcript, &self.id, result.outcome.into(), shown)
        }
    }
}

impl Replayable for Named<LoopCase> {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome {
        let policy = self.policy(overrides);
        let result = self.case.replay(&policy.convergence, &policy.severity);
        let ending = LoopEnding::from(&result);
        let status = match ending.outcome {
            LoopOutcome::Converged => CaseStatus::Converged,
            LoopOutcome::Escalated => CaseStatus::Escalated,
            LoopOutcome::Open => CaseStatus::Open,
            LoopOutcome::Undetermined => CaseStatus::Undetermined,
        };
        let posted = self.case.posted.iter().flat_map(|posted| &posted.case.findings);
        let shown = posted.unique_by(|finding| &finding.id).map(ShownFinding::of_row).collect();
        let mut outcome = CaseOutcome::new(CaseKind::Loop, &self.id, status, shown);
        outcome.lists_findings = self.case.posted.is_some();
        outcome.entry.round = ending.round;
        if let Some(round) = ending.round {
            let blocking =
                self.case.blocking_findings(round, &policy.convergence, &policy.severity);
            outcome.blocked_by = blocking.iter().map(|finding| finding.key()).collect();
        }
        CaseOutcome { loop_totals: self.case.totals(&result, &policy.severity), ..outcome }
    }
}

/// On its own, without what earlier heads left open.
impl Replayable for Named<RecordingCase> {
    fn outcome(&self, overrides: &Settings) -> CaseOutcome {
        match self.to_case(self.replay(overrides)) {
            Ok(review) => review.outcome(overrides),
            Err(skipped) => skipped.outcome(overrides),
        }
    }
}

/// What is left of an outcome that was kept in a baseline.
impl From<BaselineEntry> for CaseOutcome {
    fn from(entry: BaselineEntry) -> Self {
        let hashed = |key: &String| ShownFinding {
            key: key.clone(),
            text: String::new(),
            real: None,
            bugs: Vec::new(),
        };
        Self {
            shown: entry.findings.iter().map(hashed).collect(),
            blocked_by: Vec::new(),
            cause: None,
            cluster: Case::name_of(&entry.id).to_owned(),
            usage: Usage::default(),
            loop_totals: LoopTotals::default(),
            aliases: LoopAliases::default(),
            lists_findings: entry.kind != CaseKind::Loop,
            has_only_own_labels: false,
            entry,
        }
    }
}

impl ShownFinding {
    fn of(review: &ReviewCase, id: CandidateId, real: Option<bool>) -> Self {
        let found = review.verified.candidate(id);

        Self {
            key: found.content_key(),
            text: found.key(),
            real,
            bugs: review.bugs_described(id).sorted().map_into().collect(),
        }
    }

    /// The hash of a finding that has only a name, as in a table.
    pub(crate) fn key_of_name(name: &str) -> String {
        format!("f-{}", &sha256_hex(name)[..12])
    }

    fn of_row(row: &Finding) -> Self {
        Self { text: row.key(), ..Self::named(&row.id, row.label) }
    }

    fn named(text: &str, real: Option<bool>) -> Self {
        Self { key: Self::key_of_name(text), text: text.into(), real, bugs: Vec::new() }
    }
}

fn score(tally: Tally, bugs: u64) -> LabelScore {
    let [tp, fp, unlabelled, found, bugs] =
        [tally.tp, tally.fp, tally.unlabelled, tally.bugs_found, bugs]
            .map(|n| n.try_into().unwrap_or(u32::MAX));
    LabelScore { tp, fp, unlabelled, found, maybe_found: 0, bugs }
}
