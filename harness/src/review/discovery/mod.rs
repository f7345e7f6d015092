//! The phases that look for bugs.

mod reading;
mod search;

use itertools::Itertools;

use self::search::DiscoveryState;
use super::{
    Discovery, Protocol, RunningReview, Shortfall,
    prompts::{self, Brief},
    risk_lanes,
};
use crate::{
    agent::{PhaseName, Stop},
    evidence::Coverage,
    verification::{UnreadCause, UnreadFile},
};

const LANE_OUTPUT_CEILING: u64 = 16_000;
/// Discovery leaves this many requests for the verifier: a turn of tool calls, an answer and a retry.
const VERIFIER_REQUESTS: u64 = 3;

impl RunningReview<'_> {
    pub(super) async fn discover(&mut self) -> Result<Discovery, Stop> {
        if self.change.files.is_empty() && !self.ignored.is_empty() {
            return Ok(DiscoveryState::new(String::new()).finish(self.ignored));
        }
        let mut search = DiscoveryState::new(self.leads().await);
        let unreadable = self.change.files.iter().filter(|file| file.patch.is_none());
        search.leave_unread(unreadable, UnreadCause::NoPatch);
        match self.assignment.protocol {
            Protocol::V1 => {
                let is_cut = self.read_with_cuts(&mut search).await?;
                self.search_lanes(&mut search).await?;
                self.account_for_cuts(&mut search, is_cut);
            }
            Protocol::V2 => {
                self.read_in_parts(&mut search).await?;
                self.search_lanes(&mut search).await?;
            }
        }
        Ok(search.finish(self.ignored))
    }

    /// An earlier run's discovery, which has not read what that run ignored and this one does not.
    pub(super) fn reuse(&self, earlier: &Discovery) -> Discovery {
        let mut discovery = earlier.clone();
        for file in self.change.files.iter().filter(|file| earlier.ignored.contains(&file.path)) {
            let unread = UnreadFile { path: file.path.clone(), cause: UnreadCause::IgnoredEarlier };
            discovery.unchecked.get_or_insert_default().unread_files.push(unread);
        }
        discovery
    }

    async fn search_lanes(&mut self, search: &mut DiscoveryState) -> Result<(), Stop> {
        let change = self.change;
        let lanes = risk_lanes(&change.files).into_iter();
        for lane in lanes.take(self.policy.review.risk_lanes as usize) {
            let name = PhaseName::new(format!("lane:{}", lane.id));
            // A lane is a second look at lines that were read, so the verifier comes before it.
            if self.assignment.protocol == Protocol::V2 && self.must_leave_the_rest_to_verify() {
                self.shortfalls.push(Shortfall::SkippedLane { phase: name });
                continue;
            }
            let is_own =
                |path: &str| lane.paths.binary_search_by(|own| own.as_str().cmp(path)).is_ok();
            let files = change.files.iter().filter(|file| is_own(&file.path)).collect_vec();
            let diff = prompts::fit_diff(&files);
            let focus = prompts::lane_focus(lane.focus);
            let brief = Brief { focus, files: &files, diff: &diff.text, is_cut: diff.is_cut };
            let mut phase = self.finder_phase(name.clone(), search, &brief, LANE_OUTPUT_CEILING);
            phase.policy.max_exploration_turns = 1;
            phase.policy.require_initial_tool_call = false;
            match self.search(search, phase, &brief).await {
                Ok(()) => {
                    search.make_up_for_cuts(|path| is_own(path) && !diff.cut_paths.contains(path))
                }
                Err(Stop::Failed(failure)) => {
                    let loss = Shortfall::DroppedLane { phase: name, failure };
                    self.fall_short(search.coverage(), loss);
                }
                Err(exhausted) => return Err(exhausted),
            }
        }
        Ok(())
    }

    fn must_leave_the_rest_to_verify(&self) -> bool {
        self.port.budget().should_wrap_up(VERIFIER_REQUESTS)
    }

    /// Notes a loss that may hide a bug, so that the review cannot come out clean.
    fn fall_short(&mut self, coverage: &mut Coverage, loss: Shortfall) {
        coverage.add_limitation(loss.to_string());
        self.shortfalls.push(loss);
    }
}
