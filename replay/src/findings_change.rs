//! How the published findings differ between two policies or runs.

use schemars::JsonSchema;
use serde::Serialize;

use crate::cases::Tally;

/// The findings that a change adds and drops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FindingsChange {
    pub gained: LabelCounts,
    pub lost: LabelCounts,
}

/// Findings, by label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct LabelCounts {
    /// Labelled true.
    pub tp: u64,
    /// Labelled false.
    pub fp: u64,
    pub unlabelled: u64,
}

impl FindingsChange {
    /// Totals do not say which findings changed, so a gain and a loss with one label cancel out.
    pub fn net(before: Tally, after: Tally) -> Self {
        let excess = |ours: Tally, theirs: Tally| LabelCounts {
            tp: ours.tp.saturating_sub(theirs.tp),
            fp: ours.fp.saturating_sub(theirs.fp),
            unlabelled: ours.unlabelled.saturating_sub(theirs.unlabelled),
        };
        Self { gained: excess(after, before), lost: excess(before, after) }
    }
}

impl From<Tally> for LabelCounts {
    fn from(Tally { tp, fp, unlabelled, .. }: Tally) -> Self {
        Self { tp, fp, unlabelled }
    }
}

impl FromIterator<Option<bool>> for LabelCounts {
    fn from_iter<I: IntoIterator<Item = Option<bool>>>(labels: I) -> Self {
        labels.into_iter().map(|real| Tally::of(real, false)).sum::<Tally>().into()
    }
}
