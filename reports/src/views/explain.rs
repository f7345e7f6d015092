//! The steps of one case.

use itertools::{Itertools, izip};
use retrial_harness::{
    convergence::{EscalationReason, LoopOutcome, Round},
    finding::GradeCounts,
    finding::{Confidence, Priority},
    policy::{ConvergencePolicy, StallRule},
    verification::PublicationReason,
};
use retrial_replay::{
    across_rounds::RoundFindings,
    context::Context,
    explain::{CaseSteps, Explanation, Flip, RoundDecision, RoundStep},
    run::{CandidateOutcome, LoopRow, ReviewRow, TranscriptRow},
};

use super::{cases, context, remarks, traces, verifier};
use crate::{
    Document,
    document::{Answer, Block, Section, Tone},
    words::{self, count, dollars},
};

/// The explanations of every case with one name.
pub fn document(explanations: &[Explanation], context: &Context) -> Document {
    let sections =
        explanations.iter().map(section).chain([context::provenance("Inputs", context, &[])]);
    context::document("Explanation", context, sections)
}

pub(super) fn section(Explanation { outcome, steps, flips }: &Explanation) -> Section {
    let mut section = Section::new(format!(
        "{} {}: {}",
        outcome.entry.kind,
        outcome.entry.id,
        cases::outcome(&outcome.entry)
    ));
    match steps {
        CaseSteps::Review { row, thresholds, labels, max_findings, stray_verdicts } => {
            let candidates = izip!(&row.fates, thresholds, labels);
            let candidates = candidates
                .map(|(fate, &threshold, &real)| candidate(fate, threshold, real, *max_findings))
                .collect_vec();
            section.blocks.extend((!candidates.is_empty()).then_some(Block::Answers(candidates)));
            review_end(row, *stray_verdicts, &mut section);
        }
        CaseSteps::Transcript { row, steps } => {
            section.list(steps.iter().map(|step| format!("{}: {}", step.what, step.rule)));
            transcript_end(row, &mut section);
        }
        CaseSteps::Recording { steps, requests } => {
            section.heading = section.heading.replacen("review", "recording", 1);
            section.list(steps.iter().map(|step| format!("{}: {}", step.what, step.rule)));
            section.blocks.extend(requests.as_ref().map(cases::request_diff));
        }
        CaseSteps::Loop { row, policy, rounds } => {
            section.table(
                ["round", "findings", "score", "what the policy does"],
                (1..).zip(rounds).map(|(number, step)| round(number, step, policy)),
            );
            section.say("A round's score adds up its blocking findings by convergence.weights.");
            if let Some(findings) = &row.findings {
                section.list(findings.rounds.iter().flat_map(findings_of_round));
            }
            loop_end(row, &mut section);
        }
        CaseSteps::Table { findings } => section.table(
            ["finding", "confidence", "threshold", "label", "result"],
            findings.iter().map(|row| {
                let result = if row.published { "published" } else { "under the threshold" };
                [
                    row.reviewer.iter().chain([&row.text]).join(": "),
                    words::or_undefined(row.confidence, |it| it.to_string()),
                    row.threshold.to_string(),
                    cases::label(row.label).into(),
                    result.into(),
                ]
            }),
        ),
        CaseSteps::Trace { usage } => section.table(traces::COLUMNS, [traces::cells(*usage)]),
        CaseSteps::Skipped => {
            section.say(format!(
                "It cannot be replayed: {}. No setting changes that.",
                outcome.cause.as_deref().unwrap_or_default()
            ));
            return section;
        }
    }

    section.say(if flips.is_empty() {
        "No change to one setting gives another outcome."
    } else {
        "The smallest changes that give another outcome:"
    });
    section.list(flips.iter().map(|Flip { setting, outcome, gained, lost }| {
        let changes =
            [("publishes", gained), ("drops", lost)].into_iter().filter(|(_, all)| !all.is_empty());
        let changes = changes.map(|(verb, all)| {
            format!("; {verb} {}", words::some_of(&all.iter().map(cases::finding).collect_vec()))
        });
        let unknown =
            if outcome.status.is_unknown() { " (the recording cannot answer)" } else { "" };
        format!("{setting}: {}{unknown}{}", cases::outcome(outcome), changes.format(""))
    }));
    section
}

fn candidate(
    fate: &CandidateOutcome,
    threshold: Confidence,
    real: Option<bool>,
    cap: u32,
) -> Answer {
    let verification = verifier::reason(fate.verification);
    let confidence = fate.confidence;
    let publication = match fate.publication {
        PublicationReason::NotConfirmed => {
            fate.gap.map(|gap| format!(" without {}", verifier::gap(gap))).unwrap_or_default()
        }
        PublicationReason::BelowConfidence => {
            format!(", but its confidence of {confidence} is under {threshold}")
        }
        PublicationReason::InvalidChangedLine => ", but the diff does not change this line".into(),
        PublicationReason::Duplicate => format!(
            ", but {} has the same line and title, and was kept in its place",
            fate.duplicate_of.iter().map(|id| format!("candidate {}", id.index() + 1)).format("")
        ),
        PublicationReason::FindingCap => {
            format!(", but max_findings is {cap} and others rank above it")
        }
        PublicationReason::Published => {
            format!(", with confidence {confidence} where {threshold} is needed")
        }
    };
    let verdict = verifier::fate(fate.verification, fate.publication).into();
    let tone = match fate.publication {
        PublicationReason::NotConfirmed => Tone::Unknown,
        PublicationReason::Published => Tone::Act,
        _ => Tone::Caution,
    };
    let label = real.map(|real| format!(", labelled {real}")).unwrap_or_default();
    let because =
        format!("{} ({}{label}): {verification}{publication}.", fate.key(), fate.severity);
    Answer { subject: format!("Candidate {}", fate.candidate.index() + 1), verdict, tone, because }
}

fn review_end(row: &ReviewRow, stray_verdicts: usize, section: &mut Section) {
    let facts = [
        (row.fates.is_empty(), "The reviewer found nothing.".to_owned()),
        (true, format!("The merge verdict is {}.", cases::merge_verdict(row.merge_verdict))),
        (
            stray_verdicts > 0,
            format!("It has {} for no known candidate.", count(stray_verdicts, "verdict")),
        ),
        (
            row.anchors_assumed,
            "The recording has no diff, so every finding is taken to be on a changed line.".into(),
        ),
        (
            true,
            Some(remarks::of_review(row))
                .filter(|remarks| !remarks.is_empty())
                .map(|remarks| format!("Note: {remarks}."))
                .unwrap_or_default(),
        ),
    ];
    section.say(
        facts
            .into_iter()
            .filter(|(holds, fact)| *holds && !fact.is_empty())
            .map(|(_, fact)| fact)
            .join(" "),
    );
}

fn transcript_end(row: &TranscriptRow, section: &mut Section) {
    let result = &row.result;
    let spent = [
        count(result.model_requests, "request"),
        count(result.tool_calls, "tool call"),
        result
            .usage
            .output_tokens
            .map_or("an unknown number of output tokens".into(), |n| count(n, "output token")),
    ];
    let cost = if result.cost_complete { "" } else { "at least " };
    let remarks = remarks::of_transcript(row).into_iter().map(|remark| format!("; {remark}"));
    section.say(format!(
        "It spends {}, and costs {cost}{}{}.",
        words::and(spent),
        dollars(result.known_cost_usd),
        remarks.format("")
    ));
    section.list(result.findings.iter().map(|key| format!("Finds {key}")));
}

fn round(number: u32, step: &RoundStep, policy: &ConvergencePolicy) -> [String; 4] {
    let findings = match &step.recorded {
        Round::Findings(grades) | Round::Unsettled(grades) => {
            let GradeCounts { priorities, words } = grades;
            let graded = Priority::ALL.iter().map(ToString::to_string).zip(priorities);
            let all = graded.chain(words.iter().map(|(word, count)| (word.to_string(), count)));
            let listed = all
                .filter(|(_, count)| **count > 0)
                .map(|(grade, count)| format!("{count} {grade}"))
                .join(", ");
            let unsettled = if matches!(step.recorded, Round::Unsettled { .. }) {
                " (the review is incomplete)"
            } else {
                ""
            };
            let doubtful = match step.under_min_confidence {
                0 => String::new(),
                count => format!(" ({count} too doubtful to block)"),
            };
            format!("{}{doubtful}{unsettled}", if listed.is_empty() { "none" } else { &listed })
        }
        Round::Accepted => "verdict only: correct".into(),
        Round::Rejected => "verdict only: incorrect".into(),
        Round::Unreadable => "unreadable".into(),
    };
    let rule = match step.decided {
        Some(decided) => decision(decided, policy),
        None if step.may_be_reached => "depends on a score that was not recorded".into(),
        None => "not reached".into(),
    };
    [
        number.to_string(),
        findings,
        words::or_undefined(step.measure, |measure| measure.to_string()),
        rule,
    ]
}

fn decision(
    RoundDecision { to_beat, run, window, clean_streak, ending }: RoundDecision,
    policy: &ConvergencePolicy,
) -> String {
    let reference = if policy.stall_rule == StallRule::Best { "the best" } else { "the last" };
    let stalled = format!(
        "no better than {reference} score, {}; {} without a gain, where the limit is {}",
        to_beat.unwrap_or(0),
        count(run.saturating_sub(1), "round"),
        window.saturating_sub(1)
    );
    match ending.map(|ending| (ending.outcome, ending.reason)) {
        Some((LoopOutcome::Converged, _)) => "converged: nothing blocks".into(),
        Some((_, Some(EscalationReason::RoundBound))) => {
            format!("escalated: it still blocks after max_rounds, which is {}", policy.max_rounds)
        }
        Some(_) => format!("escalated: {stalled}"),
        None if clean_streak > 0 => {
            format!("goes on: clean round {clean_streak} of the {} needed", policy.clean_rounds)
        }
        None if run > 1 => format!("goes on: {stalled}"),
        None if to_beat.is_some() => "goes on: it is improving".into(),
        None => "goes on: a finding blocks".into(),
    }
}

/// A line for each finding that a round raises or drops, and one for what it spent.
fn findings_of_round(findings: &RoundFindings) -> Vec<String> {
    let round = findings.round;
    let kinds = [
        ("new", &findings.new),
        ("raised again", &findings.raised_again),
        ("gone", &findings.gone),
    ];
    let named = kinds.into_iter().flat_map(|(kind, keys)| {
        keys.iter().map(move |key| format!("Round {round}, {kind}: {key}"))
    });
    let spent = [
        findings.input_tokens.map(|tokens| format!("{tokens} tokens in")),
        findings.output_tokens.map(|tokens| format!("{tokens} tokens out")),
        findings.cost_usd.map(crate::words::dollars),
    ];
    let spent = spent.into_iter().flatten().join(", ");
    named.chain((!spent.is_empty()).then(|| format!("Round {round} spent {spent}."))).collect()
}

fn loop_end(row: &LoopRow, section: &mut Section) {
    let remarks = remarks::of_loop(row);
    if !remarks.is_empty() {
        section.say(format!("Note: {}.", remarks.join("; ")));
    }
    if row.has_bare_verdict {
        section.say(remarks::BARE_VERDICTS);
    }
}
