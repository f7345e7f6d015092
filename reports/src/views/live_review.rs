//! A review that has just run, for the person who asked for it.

use itertools::Itertools;
use retrial_corpus::recording::RecordingHeader;
use retrial_harness::{
    agent::Adapted,
    finding::CandidateId,
    verification::{
        MergeVerdict, NeutralCause, Publication, PublicationReason, ReviewRecord, VerifiedReview,
    },
};
use retrial_replay::recording::{Conclusion, NoReview, RecordingResult};

use super::verifier;
use crate::{
    Document,
    document::Section,
    words::{count, dollars, or_undefined},
};

/// The outcome, each published finding, and then all that was not published or not read.
pub fn document(
    header: &RecordingHeader,
    result: &RecordingResult,
    conclusion: Result<&Conclusion, &NoReview>,
) -> Document {
    let mut opening = Section::new("");
    opening.say(match conclusion {
        Ok(conclusion) => headline(conclusion),
        Err(reason) => format!("No review, so nothing is known to be clean: {reason}."),
    });
    opening.list(summaries(result));
    let mut sections = vec![opening];
    if let Ok(Conclusion { record, verified, publication, .. }) = conclusion {
        sections.extend(publication.published.iter().map(|&id| finding(record, verified, id)));
        sections.push(unpublished(verified, publication));
        let mut unread = Section::new("Not read");
        unread.list(record.limitations());
        sections.push(unread);
    }
    let mut ignored = Section::new("Left out by review.ignore");
    if !result.ignored_files.is_empty() {
        ignored.say(result.ignored_files.join(", "));
    }
    let mut shortfalls = Section::new("Lost on the way");
    shortfalls.list(result.shortfalls.iter().map(ToString::to_string));
    let mut adapted = Section::new("Changed at the provider's request");
    adapted.list(adaptations(result.adapted));
    sections.extend([ignored, shortfalls, adapted, spending(result)]);
    Document::new(format!("Review of {} by {}", header.case, header.provider.model), sections)
}

/// What [`document`] says beside the findings, a line each, for the formats that programs read.
pub fn remarks(result: &RecordingResult) -> Vec<String> {
    let mut remarks: Vec<_> = summaries(result).collect();
    if !result.ignored_files.is_empty() {
        remarks.push(format!("Left out by review.ignore: {}", result.ignored_files.join(", ")));
    }
    remarks.extend(result.review.iter().flat_map(|review| review.record.limitations()));
    remarks.extend(result.shortfalls.iter().map(|loss| format!("Lost on the way: {loss}.")));
    remarks.extend(adaptations(result.adapted));
    remarks
}

fn adaptations(adapted: Adapted) -> impl Iterator<Item = String> {
    let renamed = "The provider refused the name of the output limit, so the other one was used \
                   (max_completion_tokens or max_tokens).";
    let lowered = adapted.highest_output_limit.map(|tokens| {
        format!(
            "The model writes at most {tokens} tokens, so the output limit was lowered to that."
        )
    });
    adapted.renames_output_limit.then(|| renamed.to_owned()).into_iter().chain(lowered)
}

pub(super) fn summaries(result: &RecordingResult) -> impl Iterator<Item = String> {
    result.summaries().iter().map(|summary| {
        let text = summary.text.split_whitespace().join(" ");
        format!("Summary from {}: {text}", summary.phase)
    })
}

pub(crate) fn headline(Conclusion { verified, publication, verdict, .. }: &Conclusion) -> String {
    let verdict = match *verdict {
        None => "unknown, because discovery's coverage was not recorded".to_owned(),
        Some(MergeVerdict::Neutral { cause }) => format!("neutral, because {}", reason(cause)),
        Some(verdict) => verdict.to_string(),
    };
    format!(
        "{} published, of {}. Merge verdict: {verdict}.{}",
        count(publication.published.len(), "finding"),
        count(verified.candidates.len(), "candidate"),
        if publication.requests_changes { " It requests changes." } else { "" },
    )
}

/// Without a cause, it is the coverage that is unknown.
pub(crate) fn doubt(cause: Option<NeutralCause>) -> &'static str {
    cause.map_or("what was read is not known", reason)
}

fn reason(cause: NeutralCause) -> &'static str {
    match cause {
        NeutralCause::UndecidedCandidate => "the verifier left a candidate undecided",
        NeutralCause::InsufficientCoverage => "not all of the change was reviewed",
        NeutralCause::WithheldFinding => "a confirmed finding was withheld",
        NeutralCause::UnverifiedFinding => "a finding never reached the verifier",
        NeutralCause::ThreadsUnavailable => "earlier threads could not be loaded",
        NeutralCause::ContradictsEarlierReview => "an earlier review had findings",
    }
}

fn finding(record: &ReviewRecord, verified: &VerifiedReview, id: CandidateId) -> Section {
    let finding = &record.candidates[id.index()];
    let candidate = verified.candidate(id);
    let mut section = Section::new(format!("{}: {}", candidate.severity, candidate.title));
    let path = &finding.path;
    let line = finding.line;
    let side = finding.side;
    section.say(format!("{path}:{line} ({side}), confidence {}", candidate.confidence));
    let prose =
        [("Why", &finding.why), ("Evidence", &finding.evidence), ("Fix", &finding.suggested_fix)];
    section.list(prose.map(|(label, text)| format!("{label}: {}", text.as_str())));
    section
}

fn unpublished(verified: &VerifiedReview, publication: &Publication) -> Section {
    let rows = verified.candidates.iter().zip(&publication.reasons).filter_map(|(c, reason)| {
        let rule = match reason {
            PublicationReason::Published => return None,
            PublicationReason::NotConfirmed => verifier::reason(c.reason).into(),
            PublicationReason::BelowConfidence => {
                format!("its confidence of {} is under the threshold", c.confidence)
            }
            _ => verifier::fate(c.reason, *reason).into(),
        };
        Some([format!("{}:{}", c.path, c.line), c.severity.to_string(), rule, c.title.clone()])
    });
    let unverified = verified.unverified.iter().map(|finding| {
        let place = format!("{}:{}", finding.path, finding.line);
        [
            place,
            finding.severity.to_string(),
            format!("not verified: {}", finding.cause),
            finding.title.clone(),
        ]
    });
    let mut section = Section::new("Not published");
    section.table(["Where", "Severity", "Why not", "Title"], rows.chain(unverified));
    section
}

fn spending(result: &RecordingResult) -> Section {
    let rows = result.phases.iter().map(|each| {
        let spent = &each.result;
        let tokens = |tokens: Option<u64>| or_undefined(tokens, |tokens| tokens.to_string());
        [
            each.phase.to_string(),
            spent.outcome.to_string(),
            spent.model_requests.to_string(),
            spent.tool_calls.to_string(),
            tokens(spent.usage.input_tokens),
            tokens(spent.usage.output_tokens),
            or_undefined(spent.usage.cost_usd, dollars),
        ]
    });
    let mut section = Section::new("Spent");
    let columns = ["Phase", "Outcome", "Requests", "Tool calls", "Tokens in", "Tokens out", "Cost"];
    section.table(columns, rows);
    section
}
