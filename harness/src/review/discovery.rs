//! The phases that look for bugs.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Loss, Review, prompts, risk_lanes};
use crate::{
    agent::{self, Phase, PhaseName, Stop},
    evidence::{Coverage, Toolbox},
    finding::{Finding, Severity},
    model_text::Findings,
    verification::shortlist,
};

const LANE_OUTPUT_CEILING: u64 = 16_000;

/// What discovery and its lanes hand to the verifier.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Discovery {
    /// Each phase's shortlist, in phase order.
    pub candidates: Vec<Finding>,
    /// What the phases read, if that is known.
    pub coverage: Option<Coverage>,
}

impl Review<'_> {
    pub(super) async fn discover(&mut self) -> Result<Discovery, Stop> {
        let change = &self.assignment.change;
        let leads = self.leads().await;
        let files = change.files.iter().collect_vec();
        let (prompt, is_cut) = prompts::discovery(change, &files, &leads, None);
        let mut toolbox = Toolbox::tracked(&change.gaps(&files, is_cut));
        let mut phase =
            self.phase(PhaseName::new("discovery"), prompts::finder(), prompt, u64::MAX);
        if self.policy.review.direct_discovery && toolbox.coverage().sufficient {
            phase.tools = &[];
        }
        let (mut candidates, mut coverage) = self.search(phase, toolbox).await?;

        let lanes = risk_lanes(&change.files).into_iter();
        for lane in lanes.take(self.policy.review.risk_lanes as usize) {
            let own = files.iter().filter(|file| lane.paths.binary_search(&file.path).is_ok());
            let own = own.copied().collect_vec();
            let (prompt, is_cut) = prompts::discovery(change, &own, &leads, Some(lane.focus));
            let name = PhaseName::new(format!("lane:{}", lane.id));
            let mut phase =
                self.phase(name.clone(), prompts::finder(), prompt, LANE_OUTPUT_CEILING);
            phase.policy.max_exploration_turns = 1;
            phase.policy.require_initial_tool_call = false;
            match self.search(phase, Toolbox::tracked(&change.gaps(&own, is_cut))).await {
                Ok((found, read)) => {
                    candidates.extend(found);
                    coverage = coverage.merge(read);
                }
                Err(Stop::Failed(failure)) => {
                    self.fall_short(&mut coverage, Loss::DroppedLane { phase: name, failure });
                }
                Err(exhausted) => return Err(exhausted),
            }
        }
        let (read, files) = (coverage.inspected_changed_files, coverage.total_changed_files);
        self.losses.extend((is_cut && read < files).then_some(Loss::DiffCut { read, files }));
        Ok(Discovery { candidates, coverage: Some(coverage) })
    }

    async fn search(
        &mut self,
        phase: Phase,
        mut toolbox: Toolbox,
    ) -> Result<(Vec<Finding>, Coverage), Stop> {
        let name = phase.name.clone();
        let Findings { mut findings, dropped, .. } =
            agent::run(&self.port, phase, &mut toolbox).await?;
        let mut coverage = toolbox.coverage();
        if dropped > 0 {
            let loss = Loss::UnreadableFindings { phase: name.clone(), count: dropped };
            self.fall_short(&mut coverage, loss);
        }
        let change = &self.assignment.change;
        for finding in &mut findings {
            if let Some(file) = change.file_meant(&finding.path) {
                finding.path.clone_from(&file.path);
            }
        }
        let is_named = |path: &str| findings.iter().any(|finding| finding.path == path);
        let changed = change.changed_lines(is_named);
        let astray = findings.iter().filter(|f| !changed.contains(&f.path, f.side, f.line));
        let (serious, minor): (Vec<_>, Vec<_>) =
            astray.partition(|f| matches!(f.severity, Severity::Blocker | Severity::High));
        // Nobody has refuted these, and a wrong line does not make a bug less real.
        for finding in serious {
            let loss =
                Loss::SeriousFindingOffTheDiff { phase: name.clone(), finding: finding.key() };
            self.fall_short(&mut coverage, loss);
        }
        let count = minor.len();
        self.losses.extend((count > 0).then_some(Loss::FindingsOffTheDiff { phase: name, count }));
        Ok((shortlist(findings, &changed), coverage))
    }

    /// Notes a loss that may hide a bug, so that the review cannot come out clean.
    fn fall_short(&mut self, coverage: &mut Coverage, loss: Loss) {
        coverage.sufficient = false;
        coverage.limitations.push(loss.to_string());
        self.losses.push(loss);
    }
}
