//! Opaque names for scopes, so that a verifier can cite only what it was given.

use std::collections::{HashMap, HashSet};

use super::{Coverage, ToolResult, ToolStatus, Tracker};

/// The handles of one verification, numbered in order of first use.
#[derive(Debug, Default)]
pub(crate) struct Handles {
    proofs: Numbering,
    observations: Numbering,
    /// The proof handles that came with a result, as opposed to from a reading of the ledger.
    pub(crate) shown: HashSet<String>,
}

#[derive(Debug, Default)]
struct Numbering(HashMap<String, usize>);

impl Numbering {
    fn of(&mut self, scope: &str) -> usize {
        let next = self.0.len() + 1;
        *self.0.entry(scope.to_owned()).or_insert(next)
    }
}

impl Handles {
    /// Puts handles in place of the scopes in `result`.
    pub(crate) fn disguise(&mut self, result: &mut ToolResult) {
        let Some(evidence) = &mut result.evidence else { return };
        let is_proof = result.status == ToolStatus::Ok && evidence.complete == Some(true);
        if let Some(scope) = &mut evidence.scope {
            *scope = if is_proof { self.proof(scope) } else { self.observation(scope) };
            self.shown.extend(is_proof.then(|| scope.clone()));
        }
        if let Some(scope) = &mut evidence.resolution_scope {
            *scope = self.observation(scope);
        }
    }

    /// Gives every scope that `tracker` holds a handle.
    pub(crate) fn number(&mut self, tracker: &Tracker) {
        tracker.unresolved.iter().for_each(|entry| _ = self.observations.of(&entry.scope));
        tracker.completed.iter().for_each(|scope| _ = self.proofs.of(scope));
    }

    /// Puts handles in place of the scopes in `coverage`.
    pub(crate) fn translate(&mut self, coverage: &mut Coverage) {
        for entry in &mut coverage.unresolved_evidence {
            entry.scope = self.observation(&entry.scope);
        }
        let patches = coverage.completed_changed_patch_scopes.iter_mut().map(|p| &mut p.scope);
        for scope in coverage.completed_evidence_scopes.iter_mut().chain(patches) {
            *scope = self.proof(scope);
        }
    }

    fn proof(&mut self, scope: &str) -> String {
        format!("GASTON-EVIDENCE-{}", self.proofs.of(scope))
    }

    fn observation(&mut self, scope: &str) -> String {
        format!("GASTON-OBSERVATION-{}", self.observations.of(scope))
    }
}
