//! Stores and full receipts as loops, one for each generation.

use std::sync::Arc;

use retrial_harness::{
    admission::{Contract, Doubt, FullReceipt, JournalRound, Transition},
    policy::{Policy, Settings},
};

use super::{
    versioned,
    worktrees::{self, Placed},
};
use crate::{
    Body, Case, InputError, Loop, LoopEnd, Origin,
    inputs::{Batch, Source},
};

pub(super) fn of_store(source: &Source) -> Result<Batch, InputError> {
    let Placed { store, folder, distinction } = worktrees::place(&source.path);
    let Some(history) = store.history()?.filter(|history| !history.journal.rounds.is_empty())
    else {
        return Ok(Batch { notes: vec!["this store has no round yet".into()], ..Batch::default() });
    };
    let (state, journal) = (&history.state, &history.journal);
    let contract = store.contract()?.filter(|contract| contract.program() == state.program);
    // An archive keeps the name of the loop that replaces it, so only its folder tells them apart.
    let is_archived = folder.starts_with(&format!("{}-archived-", state.instance_id));
    let mut name = if is_archived { folder } else { state.instance_id.clone() };
    if let Some(distinction) = distinction {
        name = format!("{name}+{distinction}");
    }
    let running = (!is_archived).then_some(journal.generation);
    let origin = origin(source, contract.as_ref())?;
    let cases = cases(&name, &journal.rounds, running, &origin);
    let interrupted = "a command was interrupted; a round that it did not confirm is left out";
    let notes = state.recovery.iter().map(|_| interrupted.into()).collect();
    Ok(Batch { cases, notes, ..Batch::default() })
}

pub(super) fn of_receipt(source: &Source) -> Result<Batch, InputError> {
    let receipt: FullReceipt = versioned(&source.name, source.bytes())?;
    let origin = origin(source, Some(&receipt.policy))?;
    let cases = cases(&receipt.instance, &receipt.rounds, None, &origin);
    let flaw = receipt.check().err().map(|flaw| format!("this receipt does not check out: {flaw}"));
    Ok(Batch { cases, notes: flaw.into_iter().collect(), ..Batch::default() })
}

fn origin(source: &Source, contract: Option<&Contract>) -> Result<Arc<Origin>, InputError> {
    let stated = contract.map(Contract::settings).transpose();
    let stated = stated.map_err(|error| InputError::new(&source.name, error).at("policy"))?;
    let policy = Policy::default().with(&stated.unwrap_or_default());
    let settings = Settings::between(&Policy::default(), &policy);
    Ok(Arc::new(Origin { settings, ..Origin::new(&source.name, source.format) }))
}

/// `running` is the generation that can still get rounds.
fn cases(
    name: &str,
    rounds: &[JournalRound],
    running: Option<u32>,
    origin: &Arc<Origin>,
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
        let older = "it ran under Boatstack's older rule, which converged on the verdict and \
                     stalled on all findings";
        let doubts = Doubt::about(&rounds[..so_far]);
        let older = last.blocking_measure.is_none().then(|| older.into());
        let notes = doubts.iter().map(Doubt::to_string).chain(older).collect();
        let rounds = generation.iter().map(|round| round.priorities.into()).collect();
        let body = Body::Loop(Loop { rounds, end, notes, ..Loop::default() });
        Case { id: format!("{name}#{}", last.generation), origin: Arc::clone(origin), body }
    };
    rounds.chunk_by(|a, b| a.generation == b.generation).map(case).collect()
}
