//! The two ways to show a model the diff: in parts, or cut to fit one prompt.

use itertools::Itertools;

use super::{DiscoveryState, VERIFIER_REQUESTS};
use crate::{
    agent::{PhaseName, Stop, Toolbox},
    review::{
        RunningReview, Shortfall,
        parts::{DiffPart, DiffParts},
        prompts::{self, Brief},
    },
    verification::UnreadCause,
};

/// Tools usually add this many requests to a phase, and each sends the prompt again.
const REQUESTS_FOR_TOOLS: usize = 2;

impl RunningReview<'_> {
    /// Gives each part a phase while the budget lasts. Only the first can fail the review.
    pub(super) async fn read_in_parts(&mut self, search: &mut DiscoveryState) -> Result<(), Stop> {
        let DiffParts { parts, clipped } = DiffParts::of(&self.change.files);
        search.leave_unread(clipped, UnreadCause::LongLine);
        let first_with_tools = parts.len() - self.parts_that_can_explore(&parts, search);
        for (index, part) in parts.iter().enumerate() {
            let files = part.files.iter().copied();
            if index > 0 && self.must_leave_the_rest_to_verify() {
                search.leave_unread(files, UnreadCause::OutOfBudget);
                continue;
            }
            let number = index + 1;
            let (name, focus) = match parts.len() {
                1 => (PhaseName::new("discovery"), String::new()),
                count => (
                    PhaseName::new(format!("discovery:{number}")),
                    prompts::part_focus(number, count),
                ),
            };
            let brief = Brief { focus, files: &part.files, diff: &part.diff, is_cut: false };
            let mut phase = self.finder_phase(name.clone(), search, &brief, u64::MAX);
            if self.policy.review.direct_discovery || index < first_with_tools {
                phase.tools = &[];
            }
            match self.search(search, phase, &brief).await {
                Ok(()) => {}
                Err(stop) if index == 0 => return Err(stop),
                Err(Stop::Exhausted(_)) => search.leave_unread(files, UnreadCause::OutOfBudget),
                Err(Stop::Failed(failure)) => {
                    self.shortfalls.push(Shortfall::DroppedPart { phase: name, failure });
                    search.leave_unread(files, UnreadCause::PartFailed);
                }
            }
        }
        search.count_unread_files_as_a_limitation();
        Ok(())
    }

    /// How many parts, counted from the last, the budget can give tools and still read them all.
    ///
    /// It is settled before any is read, so that trying one part again changes no other's request.
    fn parts_that_can_explore(&self, parts: &[DiffPart], search: &DiscoveryState) -> usize {
        if parts.len() == 1 || self.policy.agent.require_initial_tool_call {
            return parts.len();
        }
        let nothing = Brief { focus: String::new(), files: &[], diff: "", is_cut: false };
        let empty = self.finder_phase(PhaseName::new("discovery"), search, &nothing, u64::MAX);
        let size = |part: &DiffPart| empty.system.len() + empty.prompt.len() + part.diff.len();
        let mut requests = parts.len() as u64 + VERIFIER_REQUESTS;
        let mut bytes: usize = parts.iter().map(size).sum();
        let affordable = parts.iter().rev().take_while(|part| {
            requests += REQUESTS_FOR_TOOLS as u64;
            bytes += REQUESTS_FOR_TOOLS * size(part);
            self.port.budget().has_room_for(requests, bytes)
        });
        affordable.count()
    }

    /// Shows the whole diff in one phase, as version 1 recordings did. Returns whether it was cut.
    pub(super) async fn read_with_cuts(
        &mut self,
        search: &mut DiscoveryState,
    ) -> Result<bool, Stop> {
        let files = self.change.files.iter().collect_vec();
        let diff = prompts::fit_diff(&files);
        let is_cut = diff.is_cut;
        let brief = Brief { focus: String::new(), files: &files, diff: &diff.text, is_cut };
        let mut phase = self.finder_phase(PhaseName::new("discovery"), search, &brief, u64::MAX);
        let shows_everything =
            || Toolbox::tracked(&self.gaps(&files, is_cut)).coverage().sufficient;
        if self.policy.review.direct_discovery && shows_everything() {
            phase.tools = &[];
        }
        self.search(search, phase, &brief).await?;
        let cut = files.iter().filter(|file| diff.cut_paths.contains(file.path.as_str()));
        search.leave_unread(cut.copied(), UnreadCause::DiffCut);
        Ok(is_cut)
    }

    /// Credits the patches that tools then showed in full.
    pub(super) fn account_for_cuts(&mut self, search: &mut DiscoveryState, is_cut: bool) {
        let coverage = search.coverage().clone();
        search.make_up_for_cuts(|path| coverage.inspected_changed_paths.iter().any(|p| p == path));
        let read = coverage.inspected_changed_files;
        let files = coverage.total_changed_files;
        self.shortfalls
            .extend((is_cut && read < files).then_some(Shortfall::DiffCut { read, files }));
    }
}
