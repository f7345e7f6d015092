//! A second verification, with the evidence that the first one said it lacked.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{
    RunningReview, Shortfall, prompts, route,
    verifier_state::{RescueAttempt, VerifierState},
};
use crate::{
    agent::{self, PhaseName},
    evidence::Tool,
    finding::{CandidateId, Severity},
    verification::{GapKind, Judgement, Verdict},
};

const MOST_RESCUED: usize = 8;

/// What became of the second verification.
#[derive(Debug)]
pub enum Rescue {
    /// The policy has it off.
    Disabled,
    /// No undecided candidate is worth it.
    NoCandidate,
    /// No tool can close any gap. This is the worst candidate's.
    Unrouteable(CandidateId, GapKind),
    /// It ran for these, worst first.
    Attempted(Vec<RescueAttempt>),
}

impl RunningReview<'_> {
    pub(super) async fn rescue(&mut self, state: &mut VerifierState) -> Rescue {
        let mut decision = self.choose(state);
        let Rescue::Attempted(attempts) = &mut decision else { return decision };
        let name = PhaseName::new("rescue");
        for attempt in attempts.iter_mut() {
            route::follow(&self.port, &name, state, attempt).await;
        }
        let prompt = prompts::rescue(self.change, state, attempts);
        let mut phase = self.verifier_phase(name.clone(), prompt);
        phase.policy.max_exploration_turns = 2;
        match agent::run(&self.port, phase, &mut state.toolbox).await {
            Ok(answered) => {
                let second = self.verdicts_of(state, name, answered);
                for &mut RescueAttempt { candidate, .. } in attempts {
                    let is_own = |verdict: &Verdict| verdict.candidate_id == Some(candidate);
                    state.record.verdicts.retain(|verdict| !is_own(verdict));
                    state.record.verdicts.extend(second.iter().filter(|v| is_own(v)).cloned());
                    if !second.iter().any(is_own) {
                        self.shortfalls.push(Shortfall::VerdictErased { candidate });
                    }
                }
            }
            Err(stop) => self.shortfalls.push(Shortfall::RescueStopped { stop }),
        }
        state.record.verifier_coverage = Some(state.toolbox.coverage());
        decision
    }

    fn choose(&mut self, state: &VerifierState) -> Rescue {
        if !self.policy.review.rescue {
            return Rescue::Disabled;
        }
        let eligible = (state.record.clone().verify().candidates.into_iter().enumerate())
            .map(|(index, candidate)| (CandidateId::at(index), candidate))
            .filter(|(_, c)| c.reason.state() == Judgement::Insufficient)
            .filter(|(_, c)| c.severity != Severity::Low)
            .sorted_by_key(|(_, c)| (c.severity, Reverse(c.confidence)))
            .collect_vec();
        let gapless = eligible.iter().filter(|(_, c)| c.gap.is_none());
        self.shortfalls.extend(
            gapless.map(|(id, c)| Shortfall::NotRescued { candidate: *id, reason: c.reason }),
        );

        let reads_dependencies = self.assignment.reads_dependencies
            && state.toolbox.has_worked(Tool::DependencySource) != Some(false);
        let is_routeable = |gap: &GapKind| match gap {
            GapKind::DependencyContract => reads_dependencies,
            GapKind::Unknown => false,
            _ => true,
        };
        let attempts = eligible.iter().filter_map(|&(candidate, ref verified)| {
            let gap = verified.gap.filter(is_routeable)?;
            let first = state.record.verdicts.iter().find(|v| v.candidate_id == Some(candidate))?;
            Some(RescueAttempt { candidate, gap, route: Vec::new(), first: first.clone() })
        });
        let attempts = attempts.take(MOST_RESCUED).collect_vec();
        match eligible.first().and_then(|(id, worst)| Some((*id, worst.gap?))) {
            _ if !attempts.is_empty() => Rescue::Attempted(attempts),
            Some((id, gap)) => Rescue::Unrouteable(id, gap),
            None => Rescue::NoCandidate,
        }
    }
}
