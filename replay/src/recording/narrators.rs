//! Tells each phase's steps together, although phases side by side take theirs in turns.

use retrial_harness::agent::PhaseName;

use crate::transcript::{Divergence, NarratedStep, Narrator, StopCause};

/// A narrator for each phase, in order of their start.
#[derive(Default)]
pub(super) struct Narrators(Vec<(PhaseName, Narrator)>);

impl Narrators {
    pub(super) fn of(&mut self, phase: &PhaseName) -> &mut Narrator {
        match self.0.iter().position(|(name, _)| name == phase) {
            Some(position) => &mut self.0[position].1,
            None => &mut self.0.push_mut((phase.clone(), Narrator::of_phases())).1,
        }
    }

    pub(super) fn finish(
        mut self,
        divergence: Option<(PhaseName, Divergence)>,
    ) -> Vec<NarratedStep> {
        let divergence = divergence.map(|(phase, cause)| (phase, StopCause::Diverged(cause)));
        // A call that the rules make themselves can diverge outside any phase.
        if let Some((phase, _)) = &divergence {
            self.of(phase);
        }
        let steps = self.0.into_iter().flat_map(|(name, narrator)| {
            let own = divergence.as_ref().filter(|(phase, _)| *phase == name);
            narrator.finish(own.map(|(_, cause)| cause))
        });
        steps.collect()
    }
}
