//! A share from a weighted sample of the trials, sharpened by a guess that every trial has.
//!
//! The guess, such as a model's label, corrects the sample for being unlike the whole. It gets as
//! much say as it earns on the sample, so a useless or lenient one adds no bias.

use derive_more::{Add, AddAssign, Sum};

use super::{Level, ShareEstimate, Stopping, estimate::EffectiveShare, few_groups_factor};

/// With fewer failures than this, the sample cannot show how good the guess is.
const FEWEST_FAILURES: f64 = 3.0;
/// The most that a guess may multiply the evidence of the sample by.
const LARGEST_GAIN: f64 = 3.0;

/// The sums over one group's trials.
#[derive(Clone, Copy, Debug, Default, Add, AddAssign, Sum)]
pub struct WeightedGroup {
    trials: u64,
    /// Trials that are guessed to succeed.
    guessed: u64,
    sampled: u64,
    /// Copies of one trial count as one between them.
    sampled_failures: f64,
    /// The sample, by its weights.
    weighted: Crosstab,
    /// The sample, by what each trial adds to the variance of sampling.
    by_variance: Crosstab,
}

#[derive(Clone, Copy, Debug, Default, Add, AddAssign, Sum)]
struct Crosstab {
    all: f64,
    successes: f64,
    guessed: f64,
    both: f64,
}

impl Crosstab {
    fn of(amount: f64, succeeds: bool, guess: bool) -> Self {
        let amount_if = |holds: bool| if holds { amount } else { 0.0 };
        Self {
            all: amount,
            successes: amount_if(succeeds),
            guessed: amount_if(guess),
            both: amount_if(succeeds && guess),
        }
    }
}

impl WeightedGroup {
    /// A trial outside the sample.
    pub fn unsampled(guess: bool) -> Self {
        Self { trials: 1, guessed: guess.into(), ..Self::default() }
    }

    /// A trial of the sample, which stands for `weight` trials. It is one of `copies` that were
    /// drawn and observed together, and so say no more than one would.
    pub fn sampled(guess: bool, weight: f64, copies: u32, succeeds: bool) -> Self {
        let copies = f64::from(copies);
        Self {
            sampled: 1,
            sampled_failures: if succeeds { 0.0 } else { 1.0 / copies },
            weighted: Crosstab::of(weight, succeeds, guess),
            by_variance: Crosstab::of(weight * (copies * weight - 1.0), succeeds, guess),
            ..Self::unsampled(guess)
        }
    }

    /// The share of all trials of `groups` that succeed.
    pub fn estimate(groups: &[Self], level: Level, stopping: Stopping) -> ShareEstimate {
        let total: Self = groups.iter().copied().sum();
        let is_perfect = total.sampled > 0 && total.sampled_failures == 0.0;
        let imperfect = is_perfect.then(|| with_one_failure(groups));
        ShareEstimate {
            share: effective_share(groups, level),
            with_one_failure: imperfect.and_then(|groups| effective_share(&groups, level)),
            groups: sampled_groups(groups),
            level,
            stopping,
        }
    }
}

fn sampled_groups(groups: &[WeightedGroup]) -> u64 {
    groups.iter().filter(|group| group.sampled > 0).count() as u64
}

/// The failure is in the group that weighs most, and the guesses are left out.
fn with_one_failure(groups: &[WeightedGroup]) -> Vec<WeightedGroup> {
    let without_guesses = |group: &WeightedGroup| WeightedGroup {
        by_variance: Crosstab { all: group.by_variance.all, ..Crosstab::default() },
        ..*group
    };
    let mut groups: Vec<_> = groups.iter().map(without_guesses).collect();
    let heaviest = groups.iter_mut().max_by(|a, b| a.weighted.all.total_cmp(&b.weighted.all));
    if let Some(group) = heaviest {
        group.weighted.successes -= group.weighted.all / group.sampled as f64;
        group.sampled_failures = 1.0;
    }
    groups
}

fn effective_share(groups: &[WeightedGroup], level: Level) -> Option<EffectiveShare> {
    let total = Some(groups.iter().copied().sum::<WeightedGroup>()).filter(|it| it.sampled > 0)?;
    let trials = total.trials as f64;
    let weight = total.weighted.all;
    let sample_rate = total.weighted.successes / weight;
    let guessed_in_sample = total.weighted.guessed / weight;
    let guessed_in_all = total.guessed as f64 / trials;
    let trust = trust_in_guess(total.by_variance, sample_rate, guessed_in_sample);
    let mut rate = (sample_rate + trust * (guessed_in_all - guessed_in_sample)).clamp(0.0, 1.0);

    let influence = |group: &WeightedGroup| {
        let Crosstab { all, successes, guessed, .. } = group.weighted;
        let of_sample = successes - sample_rate * all - trust * (guessed - guessed_in_sample * all);
        let of_all = trust * (group.guessed as f64 - guessed_in_all * group.trials as f64);
        of_sample / weight + of_all / trials
    };
    let sum_of_squares = |part: &dyn Fn(&WeightedGroup) -> f64| -> f64 {
        groups.iter().map(|group| part(group).powi(2)).sum()
    };
    let observed = sampled_groups(groups);
    if observed < 3 {
        return Some(EffectiveShare { rate: sample_rate, size: 0.0 });
    }
    let variance = observed as f64 / (observed - 2) as f64 * sum_of_squares(&influence);
    // The size of an even sample that says as much, were all trials independent.
    let sample_size = weight.powi(2) / (total.by_variance.all + weight);
    let mut size = if variance < 1e-12 {
        weight.powi(2) / sum_of_squares(&|group| group.weighted.all)
    } else {
        (rate * (1.0 - rate) / variance).min(trials).min(LARGEST_GAIN * sample_size)
    };
    if total.sampled_failures.round() < FEWEST_FAILURES {
        size = size.min(sample_size);
        rate = rate.min(sample_rate);
    }
    Some(EffectiveShare { rate, size: size * few_groups_factor(observed, level) })
}

/// The slope of success on the guess, from 0 to 1.
fn trust_in_guess(sums: Crosstab, rate: f64, guessed: f64) -> f64 {
    let covariance =
        sums.both - rate * sums.guessed - guessed * sums.successes + rate * guessed * sums.all;
    let variance = sums.guessed * (1.0 - 2.0 * guessed) + guessed.powi(2) * sums.all;
    if variance > 1e-9 { (covariance / variance).clamp(0.0, 1.0) } else { 0.0 }
}
