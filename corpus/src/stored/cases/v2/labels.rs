//! Known bugs, and judgements of findings.

use std::collections::BTreeMap;

use retrial_harness::scoring;

use super::grade::Side;
use crate::{
    model::{self, labels},
    stored::conversion::{Stored, stored},
};

stored! {
    /// All labels, by case.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    struct Labels for labels::Labels {
        "bugs" => bugs: BTreeMap<String, KnownBugs>,
        "findings" => findings: BTreeMap<String, BTreeMap<String, FindingLabel>>,
        /// The place and title of findings, by case and finding.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        "descriptions" => descriptions: BTreeMap<String, BTreeMap<String, String>>,
        /// The same as hashes, which tell when another finding has one of these ids.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        "gists" => gists: BTreeMap<String, BTreeMap<String, Vec<Gist>>>,
    }

    struct Gist for model::Gist {
        "title" => title: Option<String>,
        "place" => place: Option<String>,
    }

    /// The known bugs of one case. None at all makes it a clean control.
    struct KnownBugs for labels::KnownBugs {
        "bugs" => bugs: Vec<BugLabel>,
        /// Who listed them.
        #[serde(default)]
        "by" => by: Labeller,
    }

    /// A judgement of one finding.
    struct FindingLabel for labels::FindingLabel {
        /// Whether it is real, or null while the row is still empty.
        "real" => real: Option<bool>,
        /// Who said so.
        #[serde(default)]
        "by" => by: Labeller,
        /// What a model said, where `real` is the word of someone else.
        #[serde(skip_serializing_if = "Option::is_none")]
        "model_label" => model_label: Option<bool>,
        /// Whether the finding is in a sample in which every finding had the same chance.
        #[serde(default)]
        "sampled" => sampled: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        "draw" => draw: Option<Draw>,
    }

    /// How `retrial label` listed a finding of the weighted random order.
    enum Draw for labels::Draw {
        /// With no end in view.
        "open" => Open,
        /// Among a number of findings that was chosen beforehand.
        "fixed" => Fixed,
    }

    /// Who made a label.
    #[derive(Default)]
    enum Labeller for labels::Labeller {
        "person" => Person,
        "model" => Model,
        /// The simulator, which knows the truth about its own data.
        "simulator" => Simulator,
        /// The file does not say.
        #[default]
        "unstated" => Unstated,
    }

    /// A known bug, described so that a finding can be matched to it without a judge.
    struct BugLabel for scoring::BugLabel {
        /// A name, unique within its case.
        "id" => id: String,
        "path" => path: String,
        /// The side of the diff.
        "side" => side: Side,
        /// The first line that counts.
        "lineStart" => line_start: u64,
        "lineEnd" => line_end: u64,
        /// A finding must use a term from every group.
        #[serde(default)]
        "requiredTermGroups" => required_term_groups: Vec<Vec<String>>,
    }
}
