//! Recall and precision under one reading of all that is in doubt.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::counts::{CaseCounts, SideCounts};
use crate::stats::Ratio;

/// A figure that can be tested for non-inferiority.
#[derive(Clone, Copy, Debug, strum::Display, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum GuardedMetric {
    /// The share of known bugs that is published.
    Recall,
    /// The share of published findings that is known to be real.
    Precision,
}

/// One way to settle the doubts. The default is what reports show.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reading {
    /// The side that unlabelled findings and unknown outcomes favour. Without one, the former are
    /// not real and the latter are left out.
    pub(crate) favours: Option<usize>,
    /// Whether an unlabelled finding can only be a listed bug, in a case that has a list. A sheet
    /// is no such list: it knows of the findings that were picked for it, and not of the rest.
    pub(crate) only_listed_bugs: bool,
    /// Whether findings that do not match may be one bug in other words.
    pub(crate) fewest_bugs: bool,
    /// Whether a run without a row did not take place, rather than found nothing.
    pub(crate) only_rows: bool,
    /// Whether each run of the second side that may have been silent was.
    pub(crate) silent_if_in_doubt: bool,
}

/// One side's counts on one case, averaged over its runs.
#[derive(Clone, Copy)]
pub(crate) struct Means {
    pub(crate) published: f64,
    pub(crate) real: f64,
    pub(crate) found: f64,
    pub(crate) bugs: f64,
}

impl GuardedMetric {
    pub(crate) fn part(self, means: Means) -> Ratio {
        match self {
            Self::Recall => Ratio { top: means.found, bottom: means.bugs },
            Self::Precision => Ratio { top: means.real, bottom: means.published },
        }
    }
}

/// Sums the parts of cases by the unit that is independent.
pub(super) fn by_cluster<'a>(
    parts: impl Iterator<Item = (&'a str, [Ratio; 2])>,
) -> Vec<[Ratio; 2]> {
    let mut groups = IndexMap::<&str, [Ratio; 2]>::new();
    for (cluster, [before, after]) in parts {
        let sums = groups.entry(cluster).or_default();
        *sums = [sums[0] + before, sums[1] + after];
    }
    groups.into_values().collect()
}

/// What reading one case needs to know of the others.
struct Scale {
    /// What one real finding adds to each side's figure, up to a common factor.
    weights: [f64; 2],
    /// The most bugs that any review finds, and the most findings that any publishes. A review of
    /// unknown outcome is taken to be no better and no worse.
    most_found: f64,
    most_published: f64,
}

impl Reading {
    /// Both sides' `part` for each pull request. The doubts are settled with `figure` in mind.
    pub(crate) fn groups(
        self,
        cases: &[CaseCounts],
        figure: GuardedMetric,
        part: impl Fn(Means) -> Ratio,
    ) -> Vec<[Ratio; 2]> {
        let cases: Vec<_> =
            cases.iter().filter_map(|case| Some((case, self.runs(case)?))).collect();
        let means = |side: usize, count: fn(&SideCounts) -> u32| {
            cases.iter().map(move |(case, runs)| f64::from(count(&case.sides[side])) / runs[side])
        };
        let most = |count| means(0, count).chain(means(1, count)).fold(1.0, f64::max);
        let published = [0, 1].map(|side| means(side, |it| it.published).sum::<f64>());
        let scale = Scale {
            weights: match figure {
                GuardedMetric::Recall => [1.0; 2],
                GuardedMetric::Precision => [published[1], published[0]],
            },
            most_found: most(|it| it.found),
            most_published: most(|it| it.published),
        };
        by_cluster(
            cases.iter().map(|&(case, runs)| {
                (case.cluster, self.means(case, runs, figure, &scale).map(&part))
            }),
        )
    }

    /// The runs that each side is averaged over, unless one has none.
    fn runs(self, case: &CaseCounts) -> Option<[f64; 2]> {
        let mut runs = case.sides.map(|side| {
            let unknown = if self.favours.is_some() { side.unknown } else { 0 };
            let without_row = if self.only_rows { side.without_row } else { 0 };
            side.answered + unknown - without_row
        });
        if self.silent_if_in_doubt {
            runs[1] += case.sides[1].maybe_silent;
        }
        (!runs.contains(&0)).then(|| runs.map(f64::from))
    }

    fn means(
        self,
        case: &CaseCounts,
        runs: [f64; 2],
        figure: GuardedMetric,
        scale: &Scale,
    ) -> [Means; 2] {
        let mut taken_as_real = [0, 0];
        let mut further_bugs = 0;
        for publishers in &case.unlabelled {
            let gain = |side: usize| f64::from(publishers[side]) / runs[side] * scale.weights[side];
            if self.favours.is_some_and(|side| gain(side) > gain(1 - side)) {
                taken_as_real = [0, 1].map(|side| taken_as_real[side] + publishers[side]);
                further_bugs += 1;
            }
        }
        let known = if self.fewest_bugs { case.bugs.fewest } else { case.bugs.all };
        let only_listed_bugs = self.only_listed_bugs && case.has_list_of_bugs;
        let are_further = !self.fewest_bugs && !only_listed_bugs;
        let bugs = f64::from(known + if are_further { further_bugs } else { 0 });

        let sides = [0, 1].map(|side| {
            let counts = case.sides[side];
            let is_capped = only_listed_bugs && figure == GuardedMetric::Recall;
            let more =
                taken_as_real[side].min(if is_capped { counts.maybe_found } else { u32::MAX });
            let unknown = f64::from(counts.unknown);
            let (real_if_unknown, published_if_unknown) = match self.favours {
                None => (0.0, 0.0),
                Some(favoured) if favoured == side => {
                    let at_best = unknown * scale.most_found.max(bugs);
                    (at_best, at_best)
                }
                Some(_) => (0.0, unknown * scale.most_published),
            };
            Means {
                published: (f64::from(counts.published) + published_if_unknown) / runs[side],
                real: (f64::from(counts.real + more) + real_if_unknown) / runs[side],
                found: (f64::from(counts.found + more) + real_if_unknown) / runs[side],
                bugs,
            }
        });
        let bugs = bugs.max(sides[0].found).max(sides[1].found);
        sides.map(|means| Means { bugs, ..means })
    }
}
