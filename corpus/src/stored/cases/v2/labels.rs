//! Known bugs, and judgements of findings.

use std::collections::BTreeMap;

use retrial_harness::scoring;

use super::grade::Side;
use crate::{
    model::labels,
    stored::conversion::{Stored, stored},
};

stored! {
    /// All labels, by case.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    struct Labels for labels::Labels {
        "bugs" => bugs: BTreeMap<String, KnownBugs>,
        "findings" => findings: BTreeMap<String, BTreeMap<String, FindingLabel>>,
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
        /// Whether the finding was drawn at random.
        #[serde(default)]
        "sampled" => sampled: bool,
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
