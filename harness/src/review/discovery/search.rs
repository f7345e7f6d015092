//! Keeps account of what the discovery phases have found and left.

use std::collections::BTreeMap;

use crate::{
    agent::{AnswerFormat, Answered, Phase, PhaseName},
    diff::ChangedLines,
    evidence::Coverage,
    finding::{ProposedFinding, Severity},
    model_text::ParsedFindings,
    review::{
        ChangedFile, Discovery, PhaseSummary, Protocol, RunningReview, Shortfall,
        prompts::{self, Brief},
    },
    summary::{hints_at_failure, reports_failure},
    verification::{
        Unchecked, UnreadCause, UnreadFile, UnverifiedCause, UnverifiedFinding, shortlist,
        worst_of_each,
    },
};

/// A discovery that is under way.
#[derive(Default)]
pub(super) struct DiscoveryState {
    leads: String,
    candidates: Vec<ProposedFinding>,
    /// `None` until a phase has answered.
    coverage: Option<Coverage>,
    unread: BTreeMap<String, UnreadCause>,
    unverified: Vec<UnverifiedFinding>,
    declined_phases: Vec<String>,
    summaries: Vec<PhaseSummary>,
}

impl DiscoveryState {
    pub(super) fn new(leads: String) -> Self {
        Self { leads, ..Self::default() }
    }

    pub(super) fn coverage(&mut self) -> &mut Coverage {
        self.coverage.get_or_insert_with(|| Coverage { sufficient: true, ..Coverage::default() })
    }

    /// Notes files that were not read in full. A file keeps its first cause.
    pub(super) fn leave_unread<'a>(
        &mut self,
        files: impl IntoIterator<Item = &'a ChangedFile>,
        cause: UnreadCause,
    ) {
        for file in files {
            self.unread.entry(file.path.clone()).or_insert(cause);
        }
    }

    /// Forgets the cuts in those files that were shown whole after all.
    pub(super) fn make_up_for_cuts(&mut self, was_shown_whole: impl Fn(&str) -> bool) {
        self.unread.retain(|path, cause| *cause != UnreadCause::DiffCut || !was_shown_whole(path));
    }

    /// Keeps a review with unread files from passing, with or without the strict rules.
    pub(super) fn count_unread_files_as_a_limitation(&mut self) {
        let unread = self.unread.len();
        let coverage = self.coverage();
        if unread > 0 {
            let all = coverage.total_changed_files;
            coverage.add_limitation(format!("Changed files not read in full: {unread} of {all}."));
        }
    }

    pub(super) fn finish(mut self, ignored: &[String]) -> Discovery {
        let coverage = Some(self.coverage().clone());
        let unread_files = self.unread.into_iter().map(|(path, cause)| UnreadFile { path, cause });
        let unchecked = Unchecked {
            unread_files: unread_files.collect(),
            unverified_findings: self.unverified,
            declined_phases: self.declined_phases,
        };
        Discovery {
            candidates: self.candidates,
            coverage,
            unchecked: Some(unchecked),
            ignored: ignored.to_vec(),
            summaries: self.summaries,
        }
    }

    /// Takes the candidates from one phase's findings, and keeps account of the others.
    fn choose_candidates(
        &mut self,
        findings: &[ProposedFinding],
        changed: &ChangedLines,
        protocol: Protocol,
    ) {
        let distinct = worst_of_each(findings, changed);
        if protocol != Protocol::V1 {
            return self.candidates.extend(distinct);
        }
        let kept = shortlist(findings, changed);
        let is_kept = |finding: &ProposedFinding| {
            kept.iter()
                .any(|k| k.identity() == finding.identity() && k.severity == finding.severity)
        };
        let dropped = distinct.iter().filter(|finding| !is_kept(finding));
        let dropped = dropped.map(|f| UnverifiedFinding::new(f, UnverifiedCause::NotShortlisted));
        self.unverified.extend(dropped);
        self.candidates.extend(kept);
    }
}

impl RunningReview<'_> {
    pub(super) fn finder_phase(
        &self,
        name: PhaseName,
        search: &DiscoveryState,
        brief: &Brief,
        ceiling: u64,
    ) -> Phase {
        let format = match self.assignment.protocol {
            Protocol::V1 => AnswerFormat::FindingsV1,
            Protocol::V2 | Protocol::V3 => AnswerFormat::Findings,
        };
        let prompt = prompts::discovery(self.change, self.ignored, &search.leads, brief);
        self.phase(name, format, prompt, ceiling)
    }

    /// Adds the answer of the phase `name`, which read what `coverage` says, to `search`.
    pub(super) fn take_answer(
        &mut self,
        search: &mut DiscoveryState,
        name: &PhaseName,
        Answered { answer, prompt_cut_to }: Answered<ParsedFindings>,
        mut coverage: Coverage,
    ) {
        if self.declines(&answer) {
            search.declined_phases.push(name.to_string());
        }
        let ParsedFindings { mut findings, dropped, whole_summary: text, .. } = answer;
        if !text.is_empty() {
            search.summaries.push(PhaseSummary { phase: name.clone(), text });
        }

        if let Some(input_tokens) = prompt_cut_to {
            self.fall_short(
                &mut coverage,
                Shortfall::PromptCut { phase: name.clone(), input_tokens },
            );
        }
        if dropped > 0 {
            let loss = Shortfall::UnreadableFindings { phase: name.clone(), count: dropped };
            self.fall_short(&mut coverage, loss);
        }
        for finding in &mut findings {
            if let Some(file) = self.change.file_meant(&finding.path) {
                finding.path.clone_from(&file.path);
            }
        }
        let is_named = |path: &str| findings.iter().any(|finding| finding.path == path);
        let changed = self.change.changed_lines(is_named);
        let astray = findings.iter().filter(|f| !changed.contains(&f.path, f.side, f.line));
        let astray: Vec<_> = astray.collect();
        self.note_findings_off_the_diff(name, &astray, &mut coverage);
        let astray = astray.iter().map(|f| UnverifiedFinding::new(f, UnverifiedCause::OffTheDiff));
        search.unverified.extend(astray);

        search.choose_candidates(&findings, &changed, self.assignment.protocol);
        search.coverage = Some(match search.coverage.take() {
            Some(earlier) => earlier.merge(coverage),
            None => coverage,
        });
    }

    fn declines(&self, answer: &ParsedFindings) -> bool {
        if answer.could_not_review == Some(true) {
            return true;
        }
        // Reading the summary is slow, and only the strict rules would use the result.
        if !self.policy.verification.strict {
            return false;
        }
        // A hint is enough where nothing else shows that a review took place.
        let shows_no_review = answer.could_not_review.is_none() && answer.findings.is_empty();
        let summary = &answer.whole_summary;
        reports_failure(summary) || shows_no_review && hints_at_failure(summary)
    }

    fn note_findings_off_the_diff(
        &mut self,
        phase: &PhaseName,
        findings: &[&ProposedFinding],
        coverage: &mut Coverage,
    ) {
        let mut minor = 0;
        for finding in findings {
            if finding.severity <= Severity::High {
                // Nobody has refuted it, and a wrong line does not make a bug less real.
                let finding = finding.key();
                let loss = Shortfall::SeriousFindingOffTheDiff { phase: phase.clone(), finding };
                self.fall_short(coverage, loss);
            } else {
                minor += 1;
            }
        }
        if minor > 0 {
            self.shortfalls
                .push(Shortfall::FindingsOffTheDiff { phase: phase.clone(), count: minor });
        }
    }
}
