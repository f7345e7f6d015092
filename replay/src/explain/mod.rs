//! The steps of one case and the rule that fired at each: the result of `retrial explain`.

mod flips;
mod kinds;
mod scope;
mod steps;

use retrial_corpus::{Case, Origin};
use retrial_harness::policy::Settings;
use schemars::JsonSchema;
use serde::Serialize;

use self::flips::FlipSearch;
pub use self::{
    flips::Flip,
    steps::{CaseSteps, RoundDecision, RoundStep, TableStep},
};
use crate::{
    cases::{Cases, Evaluation, Named},
    outcome::{CaseOutcome, Replayable},
};

/// Why one case ends as it does.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Explanation {
    /// How it ends.
    pub outcome: CaseOutcome,
    /// How it gets there.
    pub steps: CaseSteps,
    /// For each setting that can, the smallest change that makes it end otherwise.
    pub flips: Vec<Flip>,
}

/// A case that can say how it gets to its outcome, and which settings could change that.
pub(crate) trait Explainable: Replayable {
    fn steps(&self, overrides: &Settings) -> CaseSteps;

    fn search_flips(&self, search: &mut FlipSearch);

    /// Whether finding its flips runs a conversation again, about a hundred times.
    fn is_slow_to_explain(&self) -> bool {
        false
    }
}

/// A case of any kind, with its id.
#[derive(Clone, Copy)]
pub(crate) struct AnyCase<'a> {
    pub(crate) id: &'a str,
    origin: &'a Origin,
    case: &'a dyn Explainable,
}

impl<'a> AnyCase<'a> {
    /// The cases of each kind that has outcomes of its own. A recording's are those of its review.
    pub(crate) fn by_kind(evaluation: &'a Evaluation) -> [Vec<Self>; 6] {
        let Cases {
            reviews: _,
            tables,
            skipped: _,
            loops: _,
            transcripts,
            traces,
            recordings: _,
            scores: _,
        } = &evaluation.corpus.cases;
        [
            Self::each(evaluation.reviews().iter()),
            Self::each(tables),
            Self::each(evaluation.skipped().iter()),
            Self::each(transcripts),
            Self::each(traces),
            Self::each(evaluation.loops().iter()),
        ]
    }

    pub(crate) fn is_slow_to_explain(self) -> bool {
        self.case.is_slow_to_explain()
    }

    fn each<T: 'a>(cases: impl IntoIterator<Item = &'a Named<T>>) -> Vec<Self>
    where
        Named<T>: Explainable,
    {
        cases.into_iter().map(|case| Self { id: &case.id, origin: &case.origin, case }).collect()
    }

    pub(crate) fn explain(self, overrides: &Settings) -> Explanation {
        let policy = self.origin.policy().with(overrides);
        let mut search = FlipSearch::new(self.case, overrides, policy);
        self.case.search_flips(&mut search);
        let (outcome, flips) = search.finish();
        Explanation { outcome, steps: self.case.steps(overrides), flips }
    }
}

/// No case has the name that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("no case is named `{name}`; {}", .nearest.as_ref().map_or("the inputs have none to explain".into(), |id| format!("the nearest is `{id}`")))]
pub struct NoSuchCase {
    name: String,
    nearest: Option<String>,
}

impl Explanation {
    /// Explains every case that is called `name`, whatever its kind.
    pub fn of(name: &str, evaluation: &Evaluation) -> Result<Vec<Self>, NoSuchCase> {
        let is_named = |case: &AnyCase| case.id == name || Case::name_of(case.id) == name;
        // A phase is named `case/phase`.
        let has_phase = |case: &AnyCase| name.rsplit_once('/').is_some_and(|(id, _)| id == case.id);
        let mut named = AnyCase::each(&evaluation.corpus.cases.recordings);
        named.retain(|case| is_named(case) || has_phase(case));

        let has_recording = !named.is_empty();
        let others = AnyCase::by_kind(evaluation).concat();
        named.extend(others.iter().copied().filter(is_named));

        if named.is_empty() {
            let ids = others.iter().map(|case| case.id);
            let nearest = ids.min_by_key(|id| (!id.contains(name), strsim::levenshtein(id, name)));
            return Err(NoSuchCase { name: name.into(), nearest: nearest.map(Into::into) });
        }
        let explained = named.into_iter().map(|case| case.explain(evaluation.overrides));
        // A recording's own steps say why it gives no review.
        let is_redundant = |it: &Self| has_recording && matches!(it.steps, CaseSteps::Skipped);
        Ok(explained.filter(|it| !is_redundant(it)).collect())
    }
}
