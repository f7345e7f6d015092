//! The phases that try to disprove the candidates, knowing nothing of how they were found.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use itertools::Itertools;
use serde_json::json;

use super::{Discovery, Loss, Protocol, Rescue, Review, Reviewed, prompts};
use crate::{
    agent::{self, AnswerFormat, Phase, PhaseName, Stop, ToolCall},
    evidence::{Tool, ToolResult, Toolbox},
    finding::{CandidateId, Finding},
    model_text::Verdicts,
    verification::ReviewRecord,
};

/// One prompt has room for the patch around this many candidates.
const MOST_ANCHORS: usize = 12;
const OUTPUT_CEILING: u64 = 48_000;

/// What the verification phases of one review share.
pub(super) struct Bench {
    pub(super) record: ReviewRecord,
    pub(super) toolbox: Toolbox,
    /// The patch around each candidate that has had it fetched.
    anchors: BTreeMap<CandidateId, Arc<ToolResult>>,
}

impl Bench {
    pub(super) fn candidate(&self, id: CandidateId) -> &Finding {
        &self.record.candidates[id.index()]
    }

    pub(super) fn anchor(&self, id: CandidateId) -> Option<&ToolResult> {
        self.anchors.get(&id).map(Arc::as_ref)
    }
}

impl Review<'_> {
    pub(super) async fn verify(&mut self, discovery: Discovery) -> Result<Reviewed, Stop> {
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
        let mut bench = Bench { record, toolbox, anchors: BTreeMap::new() };

        let mut rescue = Rescue::NoCandidate;
        if !clusters.is_empty() {
            self.first_pass(&mut bench, &clusters).await?;
            rescue = self.rescue(&mut bench).await;
            self.losses.extend(unseen_citations(&bench));
        }
        let verified = bench.record.clone().verify();
        let publication = verified.publish(&self.policy.verification);
        Ok(Reviewed { record: bench.record, verified, publication, clusters, rescue })
    }

    async fn first_pass(
        &mut self,
        bench: &mut Bench,
        clusters: &[Vec<CandidateId>],
    ) -> Result<(), Stop> {
        let protocol = self.assignment.protocol;
        if protocol == Protocol::V1 {
            let first = (0..bench.record.candidates.len()).take(MOST_ANCHORS).map(CandidateId::at);
            self.fetch_anchors(bench, &first.collect_vec()).await;
        }
        for (index, cluster) in clusters.iter().enumerate() {
            if protocol == Protocol::V2 {
                self.fetch_anchors(bench, cluster).await;
            }
            let name = match clusters.len() {
                1 => PhaseName::new("verification"),
                _ => PhaseName::new(format!("verification:{}", index + 1)),
            };
            let prompt = prompts::verification(self.change, bench, cluster);
            let phase = self.verifier_phase(name.clone(), prompt);
            match agent::run(&self.port, phase, &mut bench.toolbox).await {
                Ok(Verdicts { verdicts, .. }) => bench.record.verdicts.extend(verdicts),
                Err(stop) if index == 0 || protocol == Protocol::V1 => return Err(stop),
                // What was confirmed so far is worth publishing, and the rest cannot pass.
                Err(stop) => {
                    self.losses.push(Loss::VerificationStopped { phase: name, stop });
                    break;
                }
            }
        }
        bench.record.verdicts.sort_by_key(|verdict| verdict.candidate_id);
        bench.record.verifier_coverage = Some(bench.toolbox.coverage());
        Ok(())
    }

    async fn fetch_anchors(&self, bench: &mut Bench, ids: &[CandidateId]) {
        let phase = PhaseName::new("anchors");
        for &id in ids {
            let Finding { path, line, side, .. } = bench.candidate(id);
            let arguments = json!({"path": path, "source_line": line, "side": side});
            let call = Rc::new(ToolCall::new(Tool::DiffForSourceLine, arguments));
            bench.anchors.insert(id, bench.toolbox.run(&self.port, &phase, &call).await);
        }
    }

    pub(super) fn verifier_phase(&self, name: PhaseName, prompt: String) -> Phase {
        self.phase(name, AnswerFormat::Verdicts, prompt, OUTPUT_CEILING)
    }

    /// The candidates of each phase.
    fn clusters(&self, candidates: &[Finding]) -> Vec<Vec<CandidateId>> {
        let ids = (0..candidates.len()).map(CandidateId::at);
        let size = self.policy.review.cluster_size.map(|size| size.clamp(1, 12) as usize);
        if candidates.is_empty() {
            Vec::new()
        } else if let Some(size) = size.filter(|&size| size < candidates.len()) {
            let files = ids.into_group_map_by(|id| &candidates[id.index()].path).into_values();
            let files = files.sorted().collect_vec();
            files.iter().flat_map(|file| file.chunks(size)).map_into().collect()
        } else if self.assignment.protocol == Protocol::V2 && candidates.len() > MOST_ANCHORS {
            // The worst go first, in case the budget does not last.
            let worst_first = ids.sorted_by_key(|id| candidates[id.index()].severity).collect_vec();
            worst_first.chunks(MOST_ANCHORS).map_into().collect()
        } else {
            vec![ids.collect()]
        }
    }
}

/// Citations that the evidence rules accept although the verifier can only have guessed them.
fn unseen_citations(Bench { record, toolbox, .. }: &Bench) -> Vec<Loss> {
    let citable = record.verifier_coverage.iter().flat_map(|c| &c.completed_evidence_scopes);
    let unseen = citable.filter(|handle| toolbox.proof(handle).is_none()).collect_vec();
    let citations = record.verdicts.iter().flat_map(|verdict| {
        let handles = verdict.evidence_scopes.iter().filter(|handle| unseen.contains(handle));
        handles.filter_map(|handle| Some((verdict.candidate_id?, handle.clone())))
    });
    citations.map(|(candidate, handle)| Loss::UnseenCitation { candidate, handle }).collect()
}
