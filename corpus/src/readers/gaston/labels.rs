//! Gaston's label corpora, which list the known bugs of each case.

use retrial_harness::scoring::BugLabel;
use serde::Deserialize;

use crate::{
    InputError,
    files::{Blocks, Source},
    json::{self, Outline},
    model::labels::{KnownBugs, Labeller, Labels},
    reading::{Detector, Reader},
};

pub(crate) const READER: Reader = Reader {
    read_labels: Some(read),
    ..Reader::new("gaston_labels", "Gaston label corpus", Detector::JsonKeys(detect))
};

fn detect(outline: &Outline) -> bool {
    outline.member("cases").first().has("labels") || outline.has("cases") && outline.has("frozenAt")
}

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
    id: json::TextOrNumber,
    /// Without a list, nothing is known of the case. An empty one makes it a clean control.
    labels: Option<Vec<BugLabel>>,
}

fn read(blocks: &Blocks) -> Result<Labels, InputError> {
    let source = Source::load(blocks)?;
    let corpus: LabelCorpus = json::document(&source.name, source.bytes())?;
    let mut labels = Labels::default();
    for (index, case) in corpus.cases.into_iter().enumerate() {
        let error = |message| InputError::new(&source.name, message).at(format!("cases[{index}]"));
        let Some(bugs) = case.labels else { continue };
        if let Some(bug) = bugs.iter().find(|bug| bug.line_start > bug.line_end) {
            return Err(error(format!("label {}: expected lineStart <= lineEnd", bug.id)));
        }
        let known = KnownBugs { bugs, by: corpus.labelled_by };
        labels.add_bugs(&String::from(case.id), known).map_err(|clash| error(clash.to_string()))?;
    }
    Ok(labels)
}
