//! Stores and full receipts as loops, one for each generation.

use std::sync::Arc;

use retrial_harness::{
    finding::{Grade, GradeCounts},
    policy::{Policy, Settings},
    review_loop::{CandidateFinding, SubmittedReview},
    review_loop::{Contract, ConvergenceDoubt, FullReceipt, JournalRound, Transition},
};

use super::{
    RECEIPT, STORE, Store, versioned,
    worktrees::{self, Placed},
};
use crate::{
    InputError,
    files::Source,
    json,
    model::{
        Body, Case, Comment, Finding, Findings, Loop, LoopEnd, LoopNote, Origin, Review, SourceNote,
    },
    reading::{Batch, Reader},
};

pub(super) fn of_store(source: &Source) -> Result<Batch, InputError> {
    let Placed { store, folder, distinction } = worktrees::place(&source.path);
    let Some(history) = store.history()?.filter(|history| !history.journal.rounds.is_empty())
    else {
        return Ok(Batch { notes: vec![SourceNote::EmptyStore], ..Batch::default() });
    };
    let state = &history.state;
    let journal = &history.journal;
    let contract = store.contract()?.filter(|contract| contract.program() == state.program);
    // An archive keeps the name of the loop that replaces it, so only its folder tells them apart.
    let is_archived = folder.starts_with(&format!("{}-archived-", state.instance_id));
    let mut name = if is_archived { folder } else { state.instance_id.clone() };
    if let Some(distinction) = distinction {
        name = format!("{name}+{distinction}");
    }
    let running = (!is_archived).then_some(journal.generation);
    let origin = origin(&STORE, source, contract.as_ref())?;
    let findings_of = |round: &JournalRound| listed_findings(&store, round);
    let cases = cases(&name, &journal.rounds, running, &origin, findings_of);
    let notes = state.recovery.iter().map(|_| SourceNote::InterruptedCommand).collect();
    Ok(Batch { cases, notes, ..Batch::default() })
}

pub(super) fn of_receipt(source: &Source) -> Result<Batch, InputError> {
    let receipt: FullReceipt = versioned(&source.name, source.bytes())?;
    let origin = origin(&RECEIPT, source, Some(&receipt.policy))?;
    let cases = cases(&receipt.instance, &receipt.rounds, None, &origin, |_| None);
    let flaw =
        receipt.check().err().map(|flaw| SourceNote::FlawedReceipt { flaw: flaw.to_string() });
    Ok(Batch { cases, notes: flaw.into_iter().collect(), ..Batch::default() })
}

fn origin(
    reader: &Reader,
    source: &Source,
    contract: Option<&Contract>,
) -> Result<Arc<Origin>, InputError> {
    let stated = contract.map(Contract::settings).transpose();
    let stated = stated.map_err(|error| InputError::new(&source.name, error).at("policy"))?;
    let policy = Policy::default().with(&stated.unwrap_or_default());
    let settings = Settings::between(&Policy::default(), &policy);
    Ok(Arc::new(Origin { settings, ..reader.origin(&source.name) }))
}

/// The findings of the review that made `round`, if the store still has that review unchanged.
/// The journal's counts are what the loop ran on, so they stand in for any other.
fn listed_findings(store: &Store, round: &JournalRound) -> Option<Vec<Finding>> {
    let review: SubmittedReview = json::value(&store.review(round).ok()?).ok()?;
    let findings: Vec<_> = review.findings.into_iter().map(finding).collect();
    let counts: GradeCounts = findings.iter().map(Finding::grade_or_unrated).collect();
    (counts == round.priorities.into()).then_some(findings)
}

fn finding(submitted: CandidateFinding) -> Finding {
    let tag = format!("[{}]", submitted.priority);
    let confidence = submitted.confidence();
    let comment = Comment {
        title: submitted.title.strip_prefix(&tag).unwrap_or(&submitted.title).trim().to_owned(),
        body: submitted.body,
        path: Some(submitted.code_location.absolute_file_path).filter(|path| !path.is_empty()),
        line: Some(submitted.code_location.line_range.start).filter(|&line| line > 0),
        ..Comment::default()
    };
    Finding::posted(comment, Some(Grade::Priority(submitted.priority)), confidence)
}

/// `running` is the generation that can still get rounds.
fn cases(
    name: &str,
    rounds: &[JournalRound],
    running: Option<u32>,
    origin: &Arc<Origin>,
    findings_of: impl Fn(&JournalRound) -> Option<Vec<Finding>>,
) -> Vec<Case> {
    let mut so_far = 0;
    let case = |generation: &[JournalRound]| {
        so_far += generation.len();
        let last = &rounds[so_far - 1];
        let end = match last.transition {
            Transition::Converge => LoopEnd::Converged,
            Transition::Escalate => LoopEnd::Escalated,
            _ if running == Some(last.generation) => LoopEnd::Running,
            _ => LoopEnd::Unknown,
        };
        let doubts = ConvergenceDoubt::about(&rounds[..so_far]).into_iter().map(LoopNote::Doubt);
        let older = last.blocking_measure.is_none().then_some(LoopNote::OlderBoatstackRule);
        let notes = doubts.chain(older).collect();
        let review = |round: &JournalRound| {
            // Counts have no confidences, so those that did not block would now.
            let counted = Findings::Counted(round.confident_priorities().into());
            let findings = findings_of(round).map_or(counted, Findings::Listed);
            Review { head: Some(round.head_commit.clone()), ..Review::complete(findings) }
        };
        let reviews = generation.iter().map(review).collect();
        let body = Body::Loop(Loop { reviews, end, notes, ..Loop::default() });
        Case { id: format!("{name}#{}", last.generation), origin: Arc::clone(origin), body }
    };
    rounds.chunk_by(|a, b| a.generation == b.generation).map(case).collect()
}
