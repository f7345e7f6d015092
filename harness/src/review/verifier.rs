//! The phases that try to disprove the candidates, knowing nothing of how they were found.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use itertools::Itertools;
use serde_json::json;

use super::{
    Discovery, Protocol, Rescue, Reviewed, RunningReview, Shortfall, Stopped, prompts,
    verifier_state::VerifierState,
};
use crate::{
    agent::{AnswerFormat, Answered, Phase, PhaseEnding, PhaseName, SideBySide, ToolCall, Toolbox},
    evidence::Tool,
    finding::{CandidateId, ProposedFinding},
    model_text::ParsedVerdicts,
    verification::{ReviewRecord, Verdict},
};

/// One prompt has room for the patch around this many candidates.
const MOST_ANCHORS: usize = 12;
const OUTPUT_CEILING: u64 = 48_000;

impl RunningReview<'_> {
    pub(super) async fn verify(&mut self, discovery: Discovery) -> Result<Reviewed, Stopped> {
        let change = self.change;
        let Discovery { candidates, coverage, unchecked, .. } = discovery;
        let changed = change.changed_lines(|path| candidates.iter().any(|c| c.path == path));
        let clusters = self.clusters(&candidates);
        let record = ReviewRecord {
            candidates,
            discovery_coverage: coverage,
            changed_lines: Some(changed),
            unchecked: unchecked.map(Box::new),
            ..ReviewRecord::default()
        };
        // The verifier answers for its candidates, not for reading the whole diff.
        let toolbox = Toolbox::for_verifier(&self.gaps(&change.files.iter().collect_vec(), false));
        let mut state = VerifierState { record, toolbox, anchors: BTreeMap::new() };

        let mut rescue = Rescue::NoCandidate;
        if !clusters.is_empty() {
            self.first_pass(&mut state, &clusters).await?;
            rescue = self.rescue(&mut state).await;
            self.shortfalls.extend(unseen_citations(&state));
        }
        let verified = state.record.clone().verify();
        let publication = verified.publish(&self.policy.verification);
        Ok(Reviewed { record: state.record, verified, publication, clusters, rescue })
    }

    async fn first_pass(
        &mut self,
        state: &mut VerifierState,
        clusters: &[Vec<CandidateId>],
    ) -> Result<(), Stopped> {
        let endings = self.run_clusters(state, clusters).await;
        for (index, (phase, ending)) in endings.into_iter().enumerate() {
            match ending {
                Ok(answered) => {
                    let verdicts = self.verdicts_of(state, phase, answered);
                    state.record.verdicts.extend(verdicts);
                }
                Err(stop) if index == 0 || self.assignment.protocol == Protocol::V1 => {
                    return Err(Stopped { phase, stop });
                }
                // What was confirmed so far is worth publishing, and the rest cannot pass.
                Err(stop) => self.shortfalls.push(Shortfall::VerificationStopped { phase, stop }),
            }
        }
        state.record.verdicts.sort_by_key(|verdict| verdict.candidate_id);
        state.record.verifier_coverage = Some(state.toolbox.coverage());
        Ok(())
    }

    /// Starts a phase for each cluster, and none after one has ended without an answer.
    async fn run_clusters(
        &self,
        state: &mut VerifierState,
        clusters: &[Vec<CandidateId>],
    ) -> Vec<(PhaseName, PhaseEnding<ParsedVerdicts>)> {
        // One toolbox serves them all, so that a handle means the same in every verdict.
        let toolbox = RefCell::new(std::mem::take(&mut state.toolbox));
        let is_version_1 = self.assignment.protocol == Protocol::V1;
        if is_version_1 {
            let first = (0..state.record.candidates.len()).take(MOST_ANCHORS).map(CandidateId::at);
            self.fetch_anchors(state, &toolbox, &first.collect_vec()).await;
        }
        let mut phases = SideBySide::new(&self.port, self.assignment.most_phases_at_once());
        let mut names = Vec::new();
        for (index, cluster) in clusters.iter().enumerate() {
            phases.wait_for_a_place().await;
            if phases.stops().next().is_some() {
                break;
            }
            if !is_version_1 {
                self.fetch_anchors(state, &toolbox, cluster).await;
            }
            let name = match clusters.len() {
                1 => PhaseName::new("verification"),
                _ => PhaseName::new(format!("verification:{}", index + 1)),
            };
            let prompt = prompts::verification(self.change, state, cluster);
            let phase = self.verifier_phase(name.clone(), prompt);
            phases.wait_for_room(&phase, 0).await;
            if phases.stops().next().is_some() {
                break;
            }
            names.push(name);
            phases.start(phase, &toolbox).await;
        }
        let endings = phases.finish().await;
        state.toolbox = toolbox.into_inner();
        names.into_iter().zip(endings).collect()
    }

    /// A verifier that saw only part of its prompt may refute a real bug, so the review cannot pass.
    pub(super) fn verdicts_of(
        &mut self,
        state: &mut VerifierState,
        phase: PhaseName,
        answered: Answered<ParsedVerdicts>,
    ) -> Vec<Verdict> {
        if let Some(input_tokens) = answered.prompt_cut_to {
            let coverage = state.record.discovery_coverage.get_or_insert_default();
            self.fall_short(coverage, Shortfall::PromptCut { phase, input_tokens });
        }
        answered.answer.verdicts
    }

    async fn fetch_anchors(
        &self,
        state: &mut VerifierState,
        toolbox: &RefCell<Toolbox>,
        ids: &[CandidateId],
    ) {
        let phase = PhaseName::new("anchors");
        for &id in ids {
            let ProposedFinding { path, line, side, .. } = state.candidate(id);
            let arguments = json!({"path": path, "source_line": line, "side": side});
            let call = Rc::new(ToolCall::new(Tool::DiffForSourceLine, arguments));
            state.anchors.insert(id, Toolbox::run_shared(toolbox, &self.port, &phase, &call).await);
        }
    }

    pub(super) fn verifier_phase(&self, name: PhaseName, prompt: String) -> Phase {
        self.phase(name, AnswerFormat::Verdicts, prompt, OUTPUT_CEILING)
    }

    /// The candidates of each phase.
    fn clusters(&self, candidates: &[ProposedFinding]) -> Vec<Vec<CandidateId>> {
        let ids = (0..candidates.len()).map(CandidateId::at);
        let size = self.policy.review.cluster_size.map(|size| size.clamp(1, 12) as usize);
        if candidates.is_empty() {
            Vec::new()
        } else if let Some(size) = size.filter(|&size| size < candidates.len()) {
            let files = ids.into_group_map_by(|id| &candidates[id.index()].path).into_values();
            let files = files.sorted().collect_vec();
            files.iter().flat_map(|file| file.chunks(size)).map_into().collect()
        } else if self.assignment.protocol != Protocol::V1 && candidates.len() > MOST_ANCHORS {
            // The worst go first, in case the budget does not last.
            let worst_first = ids.sorted_by_key(|id| candidates[id.index()].severity).collect_vec();
            worst_first.chunks(MOST_ANCHORS).map_into().collect()
        } else {
            vec![ids.collect()]
        }
    }
}

/// Citations that the evidence rules accept although the verifier can only have guessed them.
fn unseen_citations(VerifierState { record, toolbox, .. }: &VerifierState) -> Vec<Shortfall> {
    let citable = record.verifier_coverage.iter().flat_map(|c| &c.completed_evidence_scopes);
    let unseen = citable.filter(|handle| toolbox.proof(handle).is_none()).collect_vec();
    let citations = record.verdicts.iter().flat_map(|verdict| {
        let handles = verdict.evidence_scopes.iter().filter(|handle| unseen.contains(handle));
        handles.filter_map(|handle| Some((verdict.candidate_id?, handle.clone())))
    });
    citations.map(|(candidate, handle)| Shortfall::UnseenCitation { candidate, handle }).collect()
}
