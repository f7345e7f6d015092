//! What was loaded from some inputs.

use retrial_corpus::{Inputs, Inventory, labels::Respelled};
use retrial_harness::policy::Settings;

use super::{Cases, LabelFit, LoadOptions};

/// Every case of the inputs, in the order of their ids. No policy has been applied to them.
#[derive(Debug, Default)]
pub struct Corpus {
    pub cases: Cases,
    /// The settings that they were recorded under.
    pub recorded: Settings,
    /// The labels that they were scored with, if some had to take the inputs' spelling of an id.
    pub respelled: Option<Respelled>,
    pub label_fit: LabelFit,
    pub inventory: Inventory,
}

impl Corpus {
    /// Reads all of `inputs`.
    pub fn load(inputs: &Inputs, options: &LoadOptions, progress: &dyn Fn(u64)) -> Self {
        let (cases, without_cases) = options.read(inputs, progress, |cases| cases, Cases::append);
        without_cases.with_cases(cases)
    }

    /// Takes `cases` as they were read.
    pub(crate) fn with_cases(self, mut cases: Cases) -> Self {
        cases.put_in_order(&self.inventory.naming);
        Self { cases, ..self }
    }
}
