//! Gaston's label corpora, which list the known bugs of each case.

use retrial_harness::scoring::BugLabel;
use serde::Deserialize;

use crate::{
    InputError,
    inputs::Source,
    json,
    labels::{KnownBugs, Labeller, Labels},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LabelCorpus {
    /// Our addition to the format.
    #[serde(default)]
    labelled_by: Labeller,
    cases: Vec<LabelledCase>,
}

#[derive(Deserialize)]
struct LabelledCase {
    id: json::Name,
    labels: Vec<BugLabel>,
}

pub(crate) fn read(source: &Source) -> Result<Labels, InputError> {
    let corpus: LabelCorpus = json::document(&source.name, source.bytes())?;
    let mut labels = Labels::default();
    for (index, case) in corpus.cases.into_iter().enumerate() {
        let error = |message| InputError::new(&source.name, message).at(format!("cases[{index}]"));
        if let Some(bug) = case.labels.iter().find(|bug| bug.line_start > bug.line_end) {
            return Err(error(format!("label {}: expected lineStart <= lineEnd", bug.id)));
        }
        let known = KnownBugs { bugs: case.labels, by: corpus.labelled_by };
        labels.add_bugs(&String::from(case.id), known).map_err(|clash| error(clash.to_string()))?;
    }
    Ok(labels)
}
