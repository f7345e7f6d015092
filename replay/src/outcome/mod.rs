//! Each case's outcome in one shape, whatever its kind, so that runs can be compared.

mod replayable;
mod shown;
mod table;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;
use retrial_corpus::{
    Case, LoopAliases, ToolScore, Usage,
    baseline::{BaselineEntry, CaseKind, CaseStatus, LabelScore},
    labels::Labels,
};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::replayable::Replayable;
pub use self::shown::ShownFinding;
use crate::cases::{Corpus, Evaluation, LoopTotals, Tally};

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
    /// The real findings that the policy does not publish.
    #[serde(skip)]
    pub(crate) withheld: Vec<ShownFinding>,
    /// The real findings of other reviewers, where this is one reviewer's part of a case.
    #[serde(skip)]
    pub(crate) found_by_others: Vec<ShownFinding>,
    /// Whether its findings are matched to known bugs, so that any other real one is a further bug.
    #[serde(skip)]
    pub(crate) matches_known_bugs: bool,
    /// Whether it is one of the runs that a table's `run` column tells apart.
    #[serde(skip)]
    pub(crate) is_named_run: bool,
    /// Whether its source says that the review found nothing, whatever the policy.
    #[serde(skip)]
    pub(crate) is_clean_on_record: bool,
}

impl CaseOutcome {
    /// Every case of `evaluation`, by kind. Each run in a table is a take of its own.
    pub fn all(evaluation: &Evaluation, labels: &Labels) -> Vec<Self> {
        let Evaluation { corpus, overrides, .. } = *evaluation;
        let mut all = Vec::new();
        all.par_extend(evaluation.reviews().par_iter().map(|case| case.outcome(overrides)));
        let tables = evaluation.tables().par_iter();
        all.par_extend(tables.flat_map_iter(|case| table::runs(case, overrides, labels)));
        all.extend(evaluation.skipped().iter().map(|case| case.outcome(overrides)));
        all.par_extend(corpus.cases.transcripts.par_iter().map(|case| case.outcome(overrides)));
        all.extend(corpus.cases.traces.iter().map(|case| case.outcome(overrides)));
        all.par_extend(evaluation.loops().par_iter().map(|case| {
            let aliases = corpus.inventory.naming.aliases_of_loop(Case::name_of(&case.id));
            Self { aliases: aliases.cloned().unwrap_or_default(), ..case.outcome(overrides) }
        }));
        number_runs(&mut all);
        all
    }

    /// What `reviewer` posted on each pull request, in each of its runs.
    pub(crate) fn of_reviewer(
        evaluation: &Evaluation,
        labels: &Labels,
        reviewer: &str,
    ) -> Vec<Self> {
        let of_case = |case| table::runs_of_reviewer(case, evaluation.overrides, labels, reviewer);
        let mut all = evaluation.posted().flat_map(of_case).collect_vec();
        number_runs(&mut all);
        all
    }

    /// A review that published nothing, of a case that has `bugs`.
    pub(crate) fn of_missed(id: &str, bugs: u64) -> Self {
        let mut outcome = Self::new(CaseKind::Review, id, CaseStatus::Completed, Vec::new());
        outcome.entry.score = Some(score(Tally::default(), bugs));
        outcome
    }

    /// The name that its takes share.
    pub(crate) fn name(&self) -> &str {
        Case::name_of(&self.entry.id)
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
        if other.entry.status.is_unknown() {
            return Vec::new();
        }
        other.lacking(self.shown.iter()).into_iter().cloned().collect()
    }

    /// Whether it publishes `found`, and not merely another finding under the same id.
    pub(crate) fn publishes(&self, found: &ShownFinding) -> bool {
        let gists = self.entry.gists.get(&found.key).zip(found.gist.as_ref());
        self.entry.findings.binary_search(&found.key).is_ok()
            && gists.is_none_or(|(own, other)| !own.contradicts(other))
    }

    /// Those of `findings` that it does not publish. Two tables may give one id to different ones.
    pub(crate) fn lacking<'a>(
        &self,
        findings: impl Iterator<Item = &'a ShownFinding>,
    ) -> Vec<&'a ShownFinding> {
        let own: HashMap<_, _> = self.shown.iter().map(|found| (&found.key, found)).collect();
        findings
            .filter(|found| own.get(&found.key).is_none_or(|it| it.contradicts(found)))
            .collect()
    }

    fn new(kind: CaseKind, id: &str, status: CaseStatus, shown: Vec<ShownFinding>) -> Self {
        let findings = shown.iter().map(|finding| finding.key.clone()).sorted().collect();
        let gists =
            shown.iter().filter_map(|it| it.gist.clone().map(|gist| (it.key.clone(), gist)));
        Self::from(BaselineEntry {
            kind,
            id: id.into(),
            status,
            round: None,
            requests_changes: false,
            findings,
            gists: gists.collect(),
            score: None,
        })
        .showing(shown)
    }

    fn showing(self, shown: Vec<ShownFinding>) -> Self {
        Self { shown, ..self }
    }
}

/// What is left of an outcome that was kept in a baseline.
impl From<BaselineEntry> for CaseOutcome {
    fn from(entry: BaselineEntry) -> Self {
        let hashed = |key: &String| ShownFinding::hashed(key, entry.gists.get(key).cloned());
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
            withheld: Vec::new(),
            found_by_others: Vec::new(),
            matches_known_bugs: false,
            is_named_run: false,
            is_clean_on_record: entry.findings.is_empty() && entry.status.can_pass(),
            entry,
        }
    }
}

/// The runs in one table start out with its id, so all but the first get that of a further take.
fn number_runs(outcomes: &mut [CaseOutcome]) {
    if !outcomes.iter().any(|case| case.is_named_run) {
        return;
    }
    let key = |case: &CaseOutcome| (case.entry.kind, case.entry.id.clone());
    let mut taken: HashSet<_> = outcomes.iter().map(key).collect();
    let mut seen = HashSet::new();
    for case in outcomes.iter_mut().filter(|case| !seen.insert(key(case))) {
        let mut ids = (2..).map(|take| Case::id_of_take(case.name(), take));
        let free = ids.find(|id| taken.insert((case.entry.kind, id.clone())));
        case.entry.id = free.expect("the takes never run out");
    }
}

fn score(tally: Tally, bugs: u64) -> LabelScore {
    let [tp, fp, unlabelled, found, bugs] =
        [tally.tp, tally.fp, tally.unlabelled, tally.bugs_found, bugs]
            .map(|n| n.try_into().unwrap_or(u32::MAX));
    LabelScore { tp, fp, unlabelled, found, maybe_found: 0, bugs }
}
