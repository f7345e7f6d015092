//! A review that has just run, for the person who asked for it.

use retrial_corpus::recording::Header;
use retrial_harness::{
    finding::CandidateId,
    verification::{
        History, MergeVerdict, NeutralCause, Publication, PublicationReason, ReviewRecord,
        VerifiedReview,
    },
};
use retrial_replay::recording::RecordingResult;

use crate::{
    Document,
    document::Section,
    words::{count, dollars},
};

/// The outcome, each published finding, and then all that was not published or not read.
pub fn document(header: &Header, result: &RecordingResult) -> Document {
    let mut sections = vec![Section::new("")];
    match &result.review {
        Err(reason) => {
            sections[0].say(format!("No review, so nothing is known to be clean: {reason}."))
        }
        Ok(review) => {
            let verified = review.record.clone().verify();
            let publication = verified.publish(&header.policy.verification);
            sections[0].say(headline(&verified, &publication));
            let published = publication.published.iter();
            sections.extend(published.map(|&id| finding(&review.record, &verified, id)));
            sections.push(unpublished(&verified, &publication));
            sections.push(gaps(&review.record, &verified));
        }
    }
    let mut losses = Section::new("Lost on the way");
    losses.list(result.losses.iter().map(ToString::to_string));
    sections.extend([losses, spending(result)]);
    Document::new(format!("Review of {} by {}", header.case, header.provider.model), sections)
}

fn headline(verified: &VerifiedReview, publication: &Publication) -> String {
    let verdict = match verified.conclude(publication, &History::default()) {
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

fn reason(cause: NeutralCause) -> &'static str {
    match cause {
        NeutralCause::UndecidedCandidate => "the verifier left a candidate undecided",
        NeutralCause::InsufficientCoverage => "not all of the change was read",
        NeutralCause::WithheldFinding => "a confirmed finding was withheld",
        NeutralCause::ThreadsUnavailable => "earlier threads could not be loaded",
        NeutralCause::ContradictsEarlierReview => "an earlier review had findings",
    }
}

fn finding(record: &ReviewRecord, verified: &VerifiedReview, id: CandidateId) -> Section {
    let (finding, candidate) = (&record.candidates[id.index()], verified.candidate(id));
    let mut section = Section::new(format!("{}: {}", candidate.severity, candidate.title));
    let (path, line, side) = (&finding.path, finding.line, finding.side);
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
            PublicationReason::NotConfirmed => c.reason.to_string(),
            PublicationReason::BelowConfidence => format!("{reason} ({})", c.confidence),
            _ => reason.to_string(),
        };
        Some([format!("{}:{}", c.path, c.line), c.severity.to_string(), rule, c.title.clone()])
    });
    let mut section = Section::new("Not published");
    section.table(["Where", "Severity", "Rule", "Title"], rows);
    section
}

fn gaps(record: &ReviewRecord, verified: &VerifiedReview) -> Section {
    let mut section = Section::new("Not read");
    if verified.coverage_sufficient == Some(false) {
        let sides = record.discovery_coverage.iter().chain(&record.verifier_coverage).cloned();
        section.list(sides.reduce(|a, b| a.merge(b)).into_iter().flat_map(|all| all.limitations));
    }
    section
}

fn spending(result: &RecordingResult) -> Section {
    let rows = result.phases.iter().map(|each| {
        let spent = &each.result;
        let counts =
            [spent.model_requests, spent.tool_calls, spent.input_tokens, spent.output_tokens];
        let cost = if spent.cost_complete { dollars(spent.cost_usd) } else { "n/a".to_owned() };
        let names = [each.phase.to_string(), spent.outcome.to_string()];
        names.into_iter().chain(counts.map(|n| n.to_string())).chain([cost]).collect::<Vec<_>>()
    });
    let mut section = Section::new("Spent");
    let columns = ["Phase", "Outcome", "Requests", "Tool calls", "Tokens in", "Tokens out", "Cost"];
    section.table(columns, rows);
    section
}
