//! The scores of a code-review benchmark.

/// How one tool did on one pull request, as a benchmark's judge scored it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolScore {
    pub tool: String,
    /// Known bugs that it reported.
    pub tp: u32,
    /// Its comments that match no known bug.
    pub fp: u32,
    /// Known bugs that it missed.
    pub missed: u32,
}

impl ToolScore {
    /// Intervals sum the squares of these counts, which must not overflow.
    pub(crate) fn check_size(&self) -> Result<(), String> {
        const MOST: u32 = 100_000;
        if self.tp.max(self.fp).max(self.missed) > MOST {
            return Err(format!("`tp`, `fp` and `fn` of {} must be at most {MOST}", self.tool));
        }
        Ok(())
    }
}
