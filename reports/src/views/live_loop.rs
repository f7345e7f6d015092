//! The answers of `retrial loop`, for a terminal.

use retrial_harness::review_loop::{
    CandidateEvaluation, ConvergenceDoubt, JournalRound, KernelReceipt, Transition,
    answers::{
        Archived, Installed, LoopStatus, Resolved, Sealed, Shown, ShownReview, Submitted, Verified,
    },
};

use crate::{Document, document::Section, words::count};

/// What to review, and how.
pub fn resolved(answer: &Resolved) -> Document {
    let instructions = &answer.instructions;
    let mut opening = Section::new("");
    opening.say(sentence(&answer.decision.reason));
    opening.list(instructions.policy_note.as_deref().map(sentence));
    let mut how = Section::new("To review");
    let in_base = |path| format!("git show {}:{path}", short(&instructions.policy_commit));
    how.code(format!(
        "{}\n{}\ngit diff {}\n{}",
        in_base(&instructions.prompt_path),
        in_base(&instructions.output_schema_path),
        instructions.review_range,
        instructions.submit_command
    ));
    let title = format!("Loop {}: {}", answer.instance, answer.state.mode);
    Document::new(title, [opening, rounds(&answer.observation.rounds), how])
}

pub fn submitted(answer: &Submitted) -> Document {
    let why = answer.escalation_reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    let instance = &answer.instance;
    let mode = answer.mode;
    let round = answer.rounds.len();
    let title = format!("Loop {instance}: {mode}{why} after round {round}");
    Document::new(
        title,
        [rounds(&answer.rounds), warnings(&answer.warnings), next(&answer.guidance)],
    )
}

pub fn status(answer: &LoopStatus) -> Document {
    let seen = &answer.observation;
    let policy = &answer.policy;
    let blocking = crate::words::and(policy.blocking_priorities());
    let mut opening = Section::new("");
    opening.say(format!(
        "Head {} is compared with {}, whose policy blocks on {blocking}, with at most {} rounds and a \
         stall window of {}.",
        short(&seen.head_commit),
        seen.base_ref,
        count(policy.max_rounds, "round"),
        policy.stall_window
    ));
    if let Some(least) = policy.min_confidence {
        opening.say(format!("A finding with a confidence under {least} does not block."));
    }
    if seen.worktree_dirty {
        opening.say(format!("Uncommitted changes: {}.", crate::words::some_of(&seen.dirty_paths)));
    }
    let staged = seen.candidate.as_ref().map(staged).unwrap_or_default();
    let stale = if answer.program_stale { ", stale" } else { "" };
    let instance = &answer.instance;
    let mode = answer.state.mode;
    Document::new(
        format!("Loop {instance}: {mode}{stale}, generation {}", seen.generation),
        [opening, rounds(&seen.rounds), staged, warnings(&answer.warnings), next(&answer.guidance)],
    )
}

/// A round's review, and the staged one.
pub fn shown(answer: &Shown) -> Document {
    let mut sections = vec![rounds(&answer.rounds)];
    if let Some((round, review)) = answer.round.as_ref().zip(answer.review.as_ref()) {
        sections.push(with_review(Section::new(format!("Round {}", round.index)), review));
    }
    let waiting = answer.staged_candidate.iter();
    sections
        .extend(waiting.map(|waiting| with_review(staged(&waiting.evaluation), &waiting.review)));
    let Shown { instance, mode, generation, .. } = answer;
    Document::new(format!("Loop {instance}: {mode}, generation {generation}"), sections)
}

pub fn sealed(answer: &Sealed) -> Document {
    let mut files = Section::new("");
    let base_file = answer.base_file.as_ref().map(|path| format!("Base file:    {path}\n"));
    files.code(format!(
        "Attestation:  {}\n{}Full receipt: {}",
        answer.sealed,
        base_file.unwrap_or_default(),
        answer.full_receipt
    ));
    let tree = short(&answer.reviewed_tree);
    let program = short(&answer.fingerprint);
    let title = format!("Sealed tree {tree} under the policy {program}");
    Document::new(title, [files, warnings(&answer.warnings), next(&answer.guidance)])
}

pub fn verified(answer: &Verified) -> Document {
    let parts =
        [("Failed", &answer.failures), ("Passed", &answer.checks), ("Warnings", &answer.warnings)];
    let sections = parts.map(|(heading, items)| listed(heading, items));
    Document::new(if answer.verified { "Verified" } else { "Not verified" }, sections)
}

/// What `reopen` or `recover` did.
pub fn transition(receipt: &KernelReceipt) -> Document {
    let (done, guidance) = match receipt.transition_id {
        Transition::Recover => ("recovered", "if a submission was interrupted, submit it again"),
        _ => ("reopened", "review the change and submit the new generation's first round"),
    };
    Document::new(format!("Loop {}: {done}", receipt.instance_id), [next(guidance)])
}

pub fn archived(answer: &Archived) -> Document {
    Document::new(format!("Archived the loop as {}", answer.archived), [])
}

pub fn installed(answer: &Installed) -> Document {
    let guidance = "commit the prompt and the schema to the base branch, where loops read them";
    let sections = [listed("Written", &answer.written), listed("Already there", &answer.kept)];
    let title = format!("Wrote {}", count(answer.written.len(), "file"));
    Document::new(title, sections.into_iter().chain([next(guidance)]))
}

fn rounds(rounds: &[JournalRound]) -> Section {
    let row = |round: &JournalRound| {
        let blocking = crate::words::or_undefined(round.blocking_measure, |b| b.to_string());
        let mut cells = vec![round.index.to_string(), short(&round.head_commit).into()];
        cells.extend(round.priorities.map(|count| count.to_string()));
        cells.extend([blocking, round.transition.target().to_string()]);
        cells
    };
    let mut section = Section::new("Rounds");
    let columns = ["Round", "Commit", "P0", "P1", "P2", "P3", "Blocking measure", "Result"];
    section.table(columns, rounds.iter().map(row));
    section
}

fn staged(evaluation: &CandidateEvaluation) -> Section {
    let mut section = Section::new("Staged review");
    let tree = short(&evaluation.reviewed_tree);
    section.say(format!("It was submitted for tree {tree}, and is not a round."));
    section.list(evaluation.invalid_reasons.iter().map(ToString::to_string));
    section
}

fn with_review(mut section: Section, review: &ShownReview) -> Section {
    if let Some(review) = &review.candidate {
        let verdict = sentence(&review.overall_correctness.to_string());
        section.say(format!("{verdict} {}", review.overall_explanation));
        section.list(review.findings.iter().map(|finding| {
            let priority = finding.priority;
            let place = &finding.code_location;
            format!("[{priority}] {}, at {place}. {}", finding.title, finding.body)
        }));
    }
    section
}

fn warnings(doubts: &[ConvergenceDoubt]) -> Section {
    listed("Warnings", doubts)
}

fn listed(heading: &str, items: &[impl ToString]) -> Section {
    let mut section = Section::new(heading);
    section.list(items.iter().map(ToString::to_string));
    section
}

fn next(guidance: &str) -> Section {
    let mut section = Section::new("Next");
    section.say(sentence(guidance));
    section
}

fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

fn short(id: &str) -> &str {
    id.get(..12).unwrap_or(id)
}
