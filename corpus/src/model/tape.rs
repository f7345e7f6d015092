//! Looks up what a recording holds for each thing that a review asks for.

use std::collections::{HashMap, HashSet, VecDeque};

use itertools::Itertools;
use retrial_harness::agent::{PhaseName, Signature};

use super::recording::{Attempt, Recording, ToolRun};

/// A place in a recording. Each phase has its own, so that leaving one out disturbs no other.
pub struct Tape<'a> {
    attempts: HashMap<&'a PhaseName, VecDeque<&'a Attempt>>,
    tools: HashMap<&'a Signature, Vec<&'a ToolRun>>,
    used: HashSet<(&'a PhaseName, &'a Signature)>,
}

impl<'a> Tape<'a> {
    /// The start of `recording`.
    pub fn new(recording: &'a Recording) -> Self {
        let attempts = recording.attempts.iter().into_grouping_map_by(|attempt| &attempt.phase);
        let tools = recording.tools.iter().into_group_map_by(|run| &run.signature);
        Self { attempts: attempts.collect(), tools, used: HashSet::new() }
    }

    /// Takes the phase's next attempt.
    pub fn attempt(&mut self, phase: &PhaseName) -> Option<&'a Attempt> {
        self.attempts.get_mut(phase)?.pop_front()
    }

    /// Gives up the phase's remaining attempts.
    pub fn drop_attempts(&mut self, phase: &PhaseName) {
        self.attempts.remove(phase);
    }

    /// The run of this call, by this phase or else any: a tool's answer depends on nothing more.
    pub fn tool(&mut self, phase: &PhaseName, signature: &Signature) -> Option<&'a ToolRun> {
        let runs = self.tools.get(signature)?;
        let run = *runs.iter().find(|run| run.phase == *phase).or(runs.first())?;
        self.used.insert((&run.phase, &run.signature));
        Some(run)
    }

    /// How many attempts and tool runs of the phases that `count` have not been taken.
    pub fn unused(&self, counts: impl Fn(&PhaseName) -> bool) -> (usize, usize) {
        let attempts = self.attempts.iter().filter(|(phase, _)| counts(phase));
        let runs = self.tools.values().flatten().filter(|run| counts(&run.phase));
        let runs = runs.filter(|run| !self.used.contains(&(&run.phase, &run.signature)));
        (attempts.map(|(_, left)| left.len()).sum(), runs.count())
    }
}
