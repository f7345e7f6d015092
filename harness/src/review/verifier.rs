//! The phases that try to disprove the candidates, knowing nothing of how they were found.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use serde_json::json;

use super::{Discovery, Loss, Rescue, Review, Reviewed, prompts};
use crate::{
    agent::{self, Phase, PhaseName, Stop, ToolCall},
    evidence::{Tool, ToolResult, Toolbox},
    finding::{CandidateId, Finding},
    model_text::Verdicts,
    verification::ReviewRecord,
};

const MOST_ANCHORS: usize = 12;
const OUTPUT_CEILING: u64 = 48_000;

/// What the verification phases of one review share.
pub(super) struct Bench {
    pub(super) record: ReviewRecord,
    pub(super) toolbox: Toolbox,
    /// The patch around each of the first candidates.
    anchors: Vec<Arc<ToolResult>>,
}

impl Bench {
    pub(super) fn candidate(&self, id: CandidateId) -> &Finding {
        &self.record.candidates[id.index()]
    }

    pub(super) fn anchor(&self, id: CandidateId) -> Option<&ToolResult> {
        self.anchors.get(id.index()).map(Arc::as_ref)
    }
}

impl Review<'_> {
    pub(super) async fn verify(&mut self, discovery: Discovery) -> Result<Reviewed, Stop> {
        let change = &self.assignment.change;
        let Discovery { candidates, coverage } = discovery;
        let changed = change.changed_lines(|path| candidates.iter().any(|c| c.path == path));
        let clusters = clusters(&candidates, self.policy.review.cluster_size);
        let record = ReviewRecord {
            candidates,
            discovery_coverage: coverage,
            changed_lines: Some(changed),
            ..ReviewRecord::default()
        };
        // The verifier answers for its candidates, not for reading the whole diff.
        let toolbox =
            Toolbox::for_verifier(&change.gaps(&change.files.iter().collect_vec(), false));
        let mut bench = Bench { record, toolbox, anchors: Vec::new() };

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
        &self,
        bench: &mut Bench,
        clusters: &[Vec<CandidateId>],
    ) -> Result<(), Stop> {
        let anchors = PhaseName::new("anchors");
        for Finding { path, line, side, .. } in bench.record.candidates.iter().take(MOST_ANCHORS) {
            let arguments = json!({"path": path, "source_line": line, "side": side});
            let call = Rc::new(ToolCall::new(Tool::DiffForSourceLine, arguments));
            bench.anchors.push(bench.toolbox.run(&self.port, &anchors, &call).await);
        }
        for (index, cluster) in clusters.iter().enumerate() {
            let name = match clusters.len() {
                1 => PhaseName::new("verification"),
                _ => PhaseName::new(format!("verification:{}", index + 1)),
            };
            let prompt = prompts::verification(&self.assignment.change, bench, cluster);
            let phase = self.verifier_phase(name, prompt);
            let answer: Verdicts = agent::run(&self.port, phase, &mut bench.toolbox).await?;
            bench.record.verdicts.extend(answer.verdicts);
        }
        bench.record.verdicts.sort_by_key(|verdict| verdict.candidate_id);
        bench.record.verifier_coverage = Some(bench.toolbox.coverage());
        Ok(())
    }

    pub(super) fn verifier_phase(&self, name: PhaseName, prompt: String) -> Phase {
        self.phase(name, prompts::verifier(), prompt, OUTPUT_CEILING)
    }
}

/// The candidates of each phase: all together, or by file in pieces of at most `size`.
fn clusters(candidates: &[Finding], size: Option<u32>) -> Vec<Vec<CandidateId>> {
    let ids = (0..candidates.len()).map(CandidateId::at);
    match size.map(|size| size.clamp(1, 12) as usize).filter(|&size| size < candidates.len()) {
        None if candidates.is_empty() => Vec::new(),
        None => vec![ids.collect()],
        Some(size) => {
            let files = ids.into_group_map_by(|id| &candidates[id.index()].path).into_values();
            let files = files.sorted().collect_vec();
            files.iter().flat_map(|file| file.chunks(size)).map_into().collect()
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
