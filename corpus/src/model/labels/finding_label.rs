//! What has been said of one finding, and by whom.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

/// Who made a label.
// Of several who agree, the first in this order is credited.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Labeller {
    /// A person.
    Person,
    /// A model.
    Model,
    /// The simulator, which knows the truth about its own data.
    Simulator,
    /// The file does not say.
    #[default]
    Unstated,
}

/// How `retrial label` listed a finding of the weighted random order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Draw {
    /// With no end in view, so that whoever labels may stop on seeing a result.
    Open,
    /// Among a number of findings that was chosen before any of them had a label.
    Fixed,
}

/// The labels of one finding.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FindingLabel {
    /// Whether it is real, or `None` while the row is still empty.
    pub real: Option<bool>,
    /// Who said so.
    pub by: Labeller,
    /// What a model said, where `real` is the word of someone else.
    pub model_label: Option<bool>,
    /// Whether it is in a sample of 0.1.0, in which every finding had the same chance.
    pub sampled: bool,
    pub draw: Option<Draw>,
}

impl FindingLabel {
    /// Its label, unless only a model gave one.
    pub fn checked(self) -> Option<bool> {
        self.real.filter(|_| self.by != Labeller::Model)
    }

    /// What a model said of it.
    pub fn by_model(self) -> Option<bool> {
        if self.by == Labeller::Model { self.real } else { self.model_label }
    }

    /// Both labels together. Anyone may overrule a model, and any other disagreement gives `None`.
    pub fn joined(self, other: Self) -> Option<Self> {
        let agreed = |first: Option<bool>, second: Option<bool>| match (first, second) {
            (Some(first), Some(second)) if first != second => None,
            _ => Some(first.or(second)),
        };
        let checked = agreed(self.checked(), other.checked())?;
        let by_model = agreed(self.by_model(), other.by_model())?;
        let real = checked.or(by_model);
        let stands = |label: &Self| label.real == real && label.checked() == checked;
        let labellers = [self, other].into_iter().filter(stands).map(|label| label.by);
        Some(Self {
            real,
            by: labellers.min().unwrap_or_default(),
            model_label: by_model.filter(|_| checked.is_some()),
            sampled: self.sampled || other.sampled,
            draw: self.draw.max(other.draw),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn label(real: bool, by: Labeller) -> FindingLabel {
        FindingLabel { real: Some(real), by, ..FindingLabel::default() }
    }

    #[test]
    fn anyone_overrules_a_model_in_either_order_and_both_labels_are_kept() {
        let model = label(true, Labeller::Model);
        for by in [Labeller::Person, Labeller::Unstated] {
            for real in [true, false] {
                let both = Some(FindingLabel { model_label: Some(true), ..label(real, by) });
                assert_eq!(model.joined(label(real, by)), both);
                assert_eq!(label(real, by).joined(model), both);
            }
        }
        assert_eq!(model.joined(FindingLabel::default()), Some(model));
    }

    #[test]
    fn two_people_or_two_models_must_agree() {
        let person = label(true, Labeller::Person);
        assert_eq!(person.joined(label(false, Labeller::Unstated)), None);
        let overruled = person.joined(label(false, Labeller::Model));
        assert_eq!(overruled.and_then(|it| it.joined(label(true, Labeller::Model))), None);
    }
}
