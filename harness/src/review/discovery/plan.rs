//! The searches of a discovery. None depends on another's answer, so all are settled first.

use itertools::Itertools;

use super::{DiscoveryState, VERIFIER_REQUESTS};
use crate::{
    agent::{Limit, Phase, PhaseName, REQUESTS_FOR_TOOLS, Stop},
    evidence::TrackerOptions,
    review::{
        ChangedFile, RunningReview,
        parts::{DiffPart, DiffParts},
        prompts::{self, Brief},
        risk_lanes,
    },
    verification::UnreadCause,
};

const LANE_OUTPUT_CEILING: u64 = 16_000;

pub(super) struct PlannedSearch<'a> {
    pub(super) phase: Phase,
    pub(super) gaps: TrackerOptions,
    pub(super) subject: Subject<'a>,
}

pub(super) enum Subject<'a> {
    /// A part of the diff, with the files that have lines in it.
    Part { files: Vec<&'a ChangedFile>, is_first: bool, is_last: bool },
    /// A second look at some files, with those whose whole patch it is shown.
    Lane { whole_paths: Vec<&'a str>, is_expendable: bool },
}

impl Subject<'_> {
    /// Whether the whole review ends where this search does.
    pub(super) fn is_fatal(&self, stop: &Stop) -> bool {
        match self {
            Self::Part { is_first, .. } => *is_first,
            Self::Lane { is_expendable: true, .. } if *stop == Stop::Exhausted(Limit::Cost) => {
                false
            }
            Self::Lane { .. } => matches!(stop, Stop::Exhausted(_)),
        }
    }
}

impl<'a> RunningReview<'a> {
    pub(super) fn plan_parts(&self, search: &mut DiscoveryState) -> Vec<PlannedSearch<'a>> {
        let DiffParts { parts, clipped } = DiffParts::of(&self.change.files);
        search.leave_unread(clipped, UnreadCause::LongLine);
        let count = parts.len();
        let first_with_tools = count - self.parts_that_can_explore(&parts, search);
        let planned = parts.into_iter().enumerate().map(|(index, DiffPart { files, diff })| {
            let number = index + 1;
            let (name, focus) = match count {
                1 => (PhaseName::new("discovery"), String::new()),
                _ => (
                    PhaseName::new(format!("discovery:{number}")),
                    prompts::part_focus(number, count),
                ),
            };
            let brief = Brief { focus, files: &files, diff: &diff, is_cut: false };
            let mut phase = self.finder_phase(name, search, &brief, u64::MAX);
            if self.policy.review.direct_discovery || index < first_with_tools {
                phase.tools = &[];
            }
            let gaps = self.gaps(&files, false);
            let subject = Subject::Part { files, is_first: index == 0, is_last: number == count };
            PlannedSearch { phase, gaps, subject }
        });
        planned.collect()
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

    pub(super) fn plan_lanes(&self, search: &DiscoveryState) -> Vec<PlannedSearch<'a>> {
        let change = self.change;
        let lanes = risk_lanes(&change.files).into_iter();
        let planned = lanes.take(self.policy.review.risk_lanes as usize).map(|lane| {
            let is_own = |file: &&ChangedFile| lane.paths.binary_search(&file.path).is_ok();
            let files = change.files.iter().filter(is_own).collect_vec();
            let diff = prompts::fit_diff(&files);
            let focus = prompts::lane_focus(lane.focus);
            let brief = Brief { focus, files: &files, diff: &diff.text, is_cut: diff.is_cut };
            let name = PhaseName::new(format!("lane:{}", lane.id));
            let mut phase = self.finder_phase(name, search, &brief, LANE_OUTPUT_CEILING);
            phase.policy.max_exploration_turns = 1;
            phase.policy.require_initial_tool_call = false;
            // Beside discovery, it begins before anyone knows whether the budget has room for it.
            let is_expendable = self.assignment.most_phases_at_once() > 1;
            phase.is_expendable = is_expendable;
            let paths = files.iter().map(|file| file.path.as_str());
            let whole_paths = paths.filter(|path| !diff.cut_paths.contains(path)).collect();
            let gaps = self.gaps(&files, diff.is_cut);
            PlannedSearch { phase, gaps, subject: Subject::Lane { whole_paths, is_expendable } }
        });
        planned.collect()
    }
}
