//! The phases that look for bugs.

mod plan;
mod reading;
mod search;

use std::cell::RefCell;

use itertools::Itertools;

use self::{
    plan::{PlannedSearch, Subject},
    search::DiscoveryState,
};
use super::{Discovery, Protocol, RunningReview, Shortfall, Stopped};
use crate::{
    agent::{Failure, PhaseEnding, PhaseName, SideBySide, Stop, Toolbox},
    evidence::Coverage,
    model_text::ParsedFindings,
    verification::{UnreadCause, UnreadFile},
};

/// Discovery leaves this many requests for the verifier: a turn of tool calls, an answer and a retry.
const VERIFIER_REQUESTS: u64 = 3;

/// How a search ended and what it read, or `None` if the budget did not reach it.
type SearchEnding = Option<(PhaseEnding<ParsedFindings>, Coverage)>;

impl RunningReview<'_> {
    pub(super) async fn discover(&mut self) -> Result<Discovery, Stopped> {
        if self.change.files.is_empty() && !self.ignored.is_empty() {
            return Ok(DiscoveryState::new(String::new()).finish(self.ignored));
        }
        let mut search = DiscoveryState::new(self.leads().await);
        let unreadable = self.change.files.iter().filter(|file| file.patch.is_none());
        search.leave_unread(unreadable, UnreadCause::NoPatch);
        let lanes = self.plan_lanes(&search);
        if self.assignment.protocol == Protocol::V1 {
            let is_cut = self.read_with_cuts(&mut search).await?;
            self.search_all(&mut search, lanes).await?;
            self.account_for_cuts(&mut search, is_cut);
        } else {
            let mut planned = self.plan_parts(&mut search);
            planned.extend(lanes);
            self.search_all(&mut search, planned).await?;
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

    /// Runs the searches, and adds their answers to `search` in the order of the plan.
    async fn search_all(
        &mut self,
        search: &mut DiscoveryState,
        planned: Vec<PlannedSearch<'_>>,
    ) -> Result<(), Stopped> {
        let endings = self.run_searches(&planned).await;
        for (PlannedSearch { phase, subject, .. }, ending) in planned.into_iter().zip(endings) {
            let phase = phase.name;
            match ending {
                Some((Ok(answered), coverage)) => {
                    self.take_answer(search, &phase, answered, coverage);
                    if let Subject::Lane { whole_paths, .. } = &subject {
                        search.make_up_for_cuts(|path| whole_paths.contains(&path));
                    }
                }
                Some((Err(stop), _)) if subject.is_fatal(&stop) => {
                    return Err(Stopped { phase, stop });
                }
                Some((Err(Stop::Failed(failure)), _)) => {
                    self.note_failed(search, phase, &subject, failure);
                }
                Some((Err(Stop::Exhausted(_)), _)) | None => {
                    self.note_out_of_budget(search, phase, &subject);
                }
            }
            if matches!(subject, Subject::Part { is_last: true, .. }) {
                search.count_unread_files_as_a_limitation();
            }
        }
        Ok(())
    }

    fn note_failed(
        &mut self,
        search: &mut DiscoveryState,
        phase: PhaseName,
        subject: &Subject,
        failure: Failure,
    ) {
        match subject {
            Subject::Part { files, .. } => {
                self.shortfalls.push(Shortfall::DroppedPart { phase, failure });
                search.leave_unread(files.iter().copied(), UnreadCause::PartFailed);
            }
            Subject::Lane { .. } => {
                self.fall_short(search.coverage(), Shortfall::DroppedLane { phase, failure });
            }
        }
    }

    fn note_out_of_budget(
        &mut self,
        search: &mut DiscoveryState,
        phase: PhaseName,
        subject: &Subject,
    ) {
        match subject {
            Subject::Part { files, .. } => {
                search.leave_unread(files.iter().copied(), UnreadCause::OutOfBudget);
            }
            // A lane is a second look at lines that were read, so the verifier comes before it.
            Subject::Lane { .. } => self.shortfalls.push(Shortfall::SkippedLane { phase }),
        }
    }

    /// Starts each search in turn while the budget lasts, and none after one has failed the review.
    async fn run_searches(&self, planned: &[PlannedSearch<'_>]) -> Vec<SearchEnding> {
        let toolboxes = planned.iter().map(|each| RefCell::new(Toolbox::tracked(&each.gaps)));
        let toolboxes = toolboxes.collect_vec();
        let mut phases = SideBySide::new(&self.port, self.assignment.most_phases_at_once());
        let mut started: Vec<usize> = Vec::new();
        for (index, PlannedSearch { phase, subject, .. }) in planned.iter().enumerate() {
            phases.wait_for_room(phase, VERIFIER_REQUESTS).await;
            if phases.stops().any(|(at, stop)| planned[started[at]].subject.is_fatal(stop)) {
                break;
            }
            let is_optional = self.assignment.protocol != Protocol::V1
                && !matches!(subject, Subject::Part { is_first: true, .. });
            if !(is_optional && self.port.budget().should_wrap_up(VERIFIER_REQUESTS)) {
                started.push(index);
                phases.start(phase.clone(), &toolboxes[index]).await;
            }
        }
        let mut endings = planned.iter().map(|_| None).collect_vec();
        for (index, ending) in started.into_iter().zip(phases.finish().await) {
            endings[index] = Some((ending, toolboxes[index].borrow_mut().coverage()));
        }
        endings
    }

    /// Notes a loss that may hide a bug, so that the review cannot come out clean.
    pub(super) fn fall_short(&mut self, coverage: &mut Coverage, loss: Shortfall) {
        coverage.add_limitation(loss.to_string());
        self.shortfalls.push(loss);
    }
}
