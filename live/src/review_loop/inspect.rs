//! The commands that leave the store as it is: `resolve`, `status` and `show`.

use std::fs;

use itertools::Itertools;
use retrial_harness::review_loop::{
    Refusal,
    answers::{
        Disposition, Instructions, LoopStatus, Prescription, Resolved, Ruling, Shown, ShownReview,
        StagedCandidate,
    },
};

use super::{Result, Session, base::POLICY_PATHS};

impl Session {
    /// What to review and how, and what the staged review would do. The change that it hands out
    /// is remembered until a round is recorded.
    pub fn resolve(&self, actor: &str) -> Result<Resolved> {
        self.handouts().add(&self.seen.scope())?;
        let history = &self.history;
        let terms = &self.base.terms;
        let observation = self.observe(self.staged().as_ref())?;
        let decision = match history.admit(&observation, terms) {
            Ok((transition, _)) => Ruling::from(transition),
            Err(refusal) => Ruling::from(&refusal),
        };
        let prescription = decision.transition.map(|transition_id| Prescription {
            id: history.prescription_id(transition_id, &observation),
            transition_id,
        });
        let admits = decision.transition;
        let reason = decision.reason.clone();
        Ok(Resolved {
            instance: observation.instance.clone(),
            program: terms.program.clone(),
            state: history.state.clone(),
            decision,
            submission_disposition: Disposition { admits, reason },
            prescription,
            observation,
            instructions: self.instructions(actor),
        })
    }

    pub fn status(&self) -> Result<LoopStatus> {
        let history = &self.history;
        let terms = &self.base.terms;
        Ok(LoopStatus {
            instance: self.seen.instance.clone(),
            program: terms.program.clone(),
            state: history.state.clone(),
            program_stale: history.state.program != terms.program,
            observation: self.observe(self.staged().as_ref())?,
            guidance: history.guidance(&self.seen.reviewed_tree, terms),
            policy: terms.contract.clone(),
            warnings: history.doubts(),
        })
    }

    /// One round's review, by default the last, and the staged one.
    pub fn show(&self, index: Option<u32>) -> Result<Shown> {
        let rounds = &self.seen.rounds;
        let round = match index {
            None => rounds.last(),
            Some(index) => {
                let round = rounds.iter().find(|round| round.index == index);
                Some(round.ok_or_else(|| self.refuse(Refusal::NoSuchRound(index)))?)
            }
        };
        let staged = self.staged();
        if round.is_none() && staged.is_none() {
            return Err(self.refuse(Refusal::NothingToShow));
        }
        let staged = self.observe(staged.as_ref())?.candidate.zip(staged);
        let review = round.map(|round| self.store.review(round)).transpose()?;
        Ok(Shown {
            instance: self.seen.instance.clone(),
            mode: self.history.state.mode,
            generation: self.seen.generation,
            rounds: rounds.clone(),
            round: round.cloned(),
            review: review.as_deref().map(ShownReview::read),
            staged_candidate: staged.map(|(evaluation, staged)| StagedCandidate {
                evaluation,
                review: ShownReview::read(&staged.review),
            }),
        })
    }

    fn instructions(&self, actor: &str) -> Instructions {
        let contract = &self.base.terms.contract;
        let seen = &self.seen;
        let root = self.git.root().to_string_lossy();
        let flags = [
            ["--repo", &root],
            ["--delivery", seen.instance.as_str()],
            ["--base", &seen.base_ref],
            ["--actor", actor],
            ["--tree", &seen.reviewed_tree],
            ["--merge-base", &seen.merge_base],
            ["--findings", "FILE"],
        ];
        let flags = shlex::try_join(flags.concat()).expect("arguments hold no NUL");
        Instructions {
            prompt_path: contract.prompt_path.clone(),
            prompt_sha256: contract.prompt_sha256.clone(),
            review_range: format!("{}..{}", seen.merge_base, seen.head_commit),
            reviewed_tree: seen.reviewed_tree.clone(),
            output_schema_path: contract.schema_path.clone(),
            output_schema_sha256: contract.schema_sha256.clone(),
            submit_command: format!("retrial loop submit {flags}"),
            policy_note: self.policy_note(),
            policy_commit: self.base.commit.to_string(),
        }
    }

    fn policy_note(&self) -> Option<String> {
        // A checkout may have changed the line endings.
        let text = |file: &[u8]| String::from_utf8_lossy(file).replace("\r\n", "\n");
        let edited = POLICY_PATHS.iter().zip(&self.base.files).filter(|(path, in_base)| {
            let path = Some(self.git.root().join(path)).filter(|path| path.is_file());
            text(&path.and_then(|path| fs::read(path).ok()).unwrap_or_default()) != text(in_base)
        });
        let edited = edited.map(|(path, _)| path).join(", ");
        let note = format!("the worktree differs from the base in {edited}; the base's applies");
        (!edited.is_empty()).then_some(note)
    }
}
